package browse

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/identity"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Action is what happened to a resource.
type Action string

// The actions.
const (
	Created   Action = "created"
	Deleted   Action = "deleted"
	Replaced  Action = "replaced"
	Changed   Action = "changed"
	Renamed   Action = "renamed"
	Respelled Action = "respelled"
	Touched   Action = "touched"
)

// Difference is how one resource differs between two states.
type Difference struct {
	history.Comparison
	Action  Action
	Renamed bool
	// Event is set if the difference is that of one version, and not of an old copy.
	Event *index.Event
}

// Record returns the resource as it is afterwards or, if it is gone, as it was.
func (d Difference) Record() *history.Record {
	if d.Action == Deleted {
		return d.Before
	}
	return d.After
}

// OldCopy reports whether the resource is what a replacement left behind to be deleted.
func (d Difference) OldCopy() bool { return d.Before.Delete || d.After.Delete }

// OfEvent returns what an event did.
func OfEvent(h *history.History, e *index.Event) Difference {
	compared := history.Comparison{Before: h.Record(e.Before), After: h.Record(e.After)}
	if !e.Created() && !e.Deleted() {
		compared = h.Compare(e)
	}
	d := newDifference(compared, e.Replaced, e.Renamed)
	d.Event = e
	return d
}

func newDifference(c history.Comparison, replaced, renamed bool) Difference {
	d := Difference{Comparison: c, Action: Touched, Renamed: renamed}
	switch {
	case c.Before.Row == 0:
		d.Action, d.Renamed = Created, false
	case c.After.Row == 0:
		d.Action, d.Renamed = Deleted, false
	case replaced:
		d.Action = Replaced
	case slices.ContainsFunc(c.Changes, diff.Change.Real), slices.ContainsFunc(c.Changes, diff.Change.ChangesSecrecy):
		d.Action = Changed
	case renamed:
		d.Action = Renamed
	case slices.ContainsFunc(c.Changes, func(c diff.Change) bool { return c.Cosmetic != 0 }):
		d.Action = Respelled
	}
	return d
}

// State is one version of one stack. Its Ordinal may be index.Never, for the state before the first.
type State struct {
	*history.History
	Ordinal int
}

func (s State) snapshot() *state.Snapshot {
	if s.Ordinal == index.Never {
		return &state.Snapshot{}
	}
	return s.Snapshot(s.Ordinal)
}

// Diff is what differs between two states.
type Diff struct {
	From, To  State
	Resources []Difference
	// Reencrypted counts the resources that differ in nothing but ciphertext. They are not listed.
	Reencrypted int

	scope   history.Scope
	renames diff.Renames
}

// Compare compares two states. Between stacks, resources are paired by type and name, and only
// their inputs are compared unless the scope, which is from's, asks for all.
func Compare(from, to State, s history.Scope) *Diff {
	d := &Diff{From: from, To: to, scope: s}
	after, before := to.snapshot(), from.snapshot()
	d.findRenames(before, after)

	// A resource that took over a URN comes before one that had it and is gone.
	unpaired := map[slot][]*state.Resource{}
	for _, r := range before.Resources {
		at := slotOf(r, d.renames.Apply(r.URN))
		unpaired[at] = append(unpaired[at], r)
		if at.urn != r.URN {
			slices.Reverse(unpaired[at])
		}
	}
	paired := map[*state.Resource]bool{}
	for _, r := range after.Resources {
		var was *state.Resource
		if at := slotOf(r, r.URN); len(unpaired[at]) > 0 {
			was, unpaired[at] = unpaired[at][0], unpaired[at][1:]
			paired[was] = true
		}
		d.add(was, r)
	}
	for _, r := range before.Resources {
		if !paired[r] {
			d.add(r, nil)
		}
	}
	return d
}

// SameStack reports whether both states are of one stack.
func (d *Diff) SameStack() bool { return d.From.History == d.To.History }

// OfOneVersion reports whether the diff is just what the later version changed.
func (d *Diff) OfOneVersion() bool {
	return d.SameStack() && d.From.Ordinal == d.To.Previous(d.To.Ordinal)
}

func (d *Diff) findRenames(before, after *state.Snapshot) {
	d.renames = diff.Renames{}
	if !d.SameStack() {
		name := after.Stack()
		for _, r := range before.Resources {
			d.renames[r.URN] = r.URN.InStack(name)
		}
		return
	}
	h, earlier, later := d.To.History, d.From.Ordinal, d.To.Ordinal
	for _, id := range h.AllIdentities() {
		if was, is := id.URNAt(earlier), id.URNAt(later); was != is && h.Holds(id, earlier) && h.Holds(id, later) {
			d.renames[was] = is
		}
	}
}

// slot is where a resource stands in a state: under its URN, or beside it as an old copy.
type slot struct {
	urn     state.URN
	oldCopy string
}

func slotOf(r *state.Resource, urn state.URN) slot {
	if r.Delete {
		return slot{urn, r.ID + " " + r.Created}
	}
	return slot{urn: urn}
}

func (d *Diff) add(was, is *state.Resource) {
	c := history.Comparison{Before: history.RecordOf(was), After: history.RecordOf(is)}
	if !d.admits(c) {
		return
	}
	replaced := false
	if was != nil && is != nil {
		c.Changes = diff.Resources(was, is, d.renames)
		replaced = d.SameStack() && d.wasReplaced(was, is)
	}
	if !d.SameStack() && !d.scope.All {
		c.Changes = lists.Where(c.Changes, func(c diff.Change) bool { return c.Side == diff.Inputs })
	}
	found := newDifference(c, replaced, d.SameStack() && c.Before.URN != c.After.URN)
	if found.Action == Touched && (!d.SameStack() || c.Before.Modified() == c.After.Modified()) {
		if len(c.Changes) > 0 {
			d.Reencrypted++
		}
		return
	}
	if d.OfOneVersion() && !found.OldCopy() {
		if id := d.To.Holder(found.Record().URN, d.To.Ordinal); id != nil {
			found.Event = d.To.EventAt(id, d.To.Ordinal)
		}
	}
	d.Resources = append(d.Resources, found)
}

func (d *Diff) admits(c history.Comparison) bool {
	switch {
	case c.Before.Row != 0:
		return d.From.AdmitsAny(d.scope, d.From.Ordinal, c.Before.URN)
	case d.SameStack():
		return d.From.AdmitsAny(d.scope, d.To.Ordinal, c.After.URN)
	}
	return d.scope.Admits(&index.Identity{Number: index.Never, URNs: []index.Since[state.URN]{{Value: c.After.URN}}})
}

// wasReplaced asks the timeline where the records alone do not show a replacement.
func (d *Diff) wasReplaced(was, is *state.Resource) bool {
	if is.Created != "" || is.Delete {
		return identity.Replaced(was, is, false, false)
	}
	id := d.To.Holder(is.URN, d.To.Ordinal)
	if id == nil || !is.Custom {
		return false
	}
	first, last := min(d.From.Ordinal, d.To.Ordinal), max(d.From.Ordinal, d.To.Ordinal)
	return slices.ContainsFunc(d.To.Timeline(id), func(e index.Event) bool {
		return (e.Replaced || e.Created()) && first < e.Ordinal && e.Ordinal <= last
	})
}
