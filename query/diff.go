package query

import (
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/identity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Diff is what differs between two versions.
type Diff struct {
	// From is nil when To is the first version.
	From *Update `json:"from"`
	To   Update  `json:"to"`
	// ToStack is set when To is a version of another stack.
	ToStack   string         `json:"to_stack,omitempty"`
	Config    []Change       `json:"config"`
	Resources []ResourceDiff `json:"resources"`
	// Reencrypted counts the resources that differ in nothing but ciphertext. They are not listed.
	Reencrypted int `json:"reencrypted"`
}

// Action is what happened to a resource.
type Action string

// The actions. A resource that was renamed and also changed has the action of the change.
const (
	Created  Action = "created"
	Deleted  Action = "deleted"
	Replaced Action = "replaced"
	Changed  Action = "changed"
	Renamed  Action = "renamed"
	// Respelled means that all changes were cosmetic.
	Respelled Action = "respelled"
	// Touched means that the engine wrote the resource, and nothing readable changed.
	Touched Action = "touched"
)

// ResourceDiff is how one resource differs.
type ResourceDiff struct {
	URN         URN      `json:"urn"`
	RenamedFrom URN      `json:"renamed_from,omitempty"`
	ID          string   `json:"id,omitempty"`
	Action      Action   `json:"action"`
	Changes     []Change `json:"changes"`
	// OldCopy is set for what a replacement left behind to be deleted.
	OldCopy bool `json:"old_copy,omitempty"`
	// Note says why the difference may not be the work of the version that shows it.
	Note string `json:"note,omitempty"`
}

func (h *History) resourceDiff(before, after *record, changes []diff.Change, replaced, renamed bool) ResourceDiff {
	d := ResourceDiff{URN: after.URN, ID: after.ID, Action: Touched, Changes: h.changes(before, after, changes)}
	switch {
	case before.Row == 0:
		d.Action = Created
		return d
	case after.Row == 0:
		d.URN, d.ID, d.Action = before.URN, before.ID, Deleted
		return d
	case replaced:
		d.Action = Replaced
	case slices.ContainsFunc(changes, diff.Change.Real):
		d.Action = Changed
	case renamed:
		d.Action = Renamed
	case slices.ContainsFunc(changes, func(c diff.Change) bool { return c.Cosmetic != 0 }):
		d.Action = Respelled
	}
	if renamed {
		d.RenamedFrom = before.URN
	}
	return d
}

// Diff compares two versions. If from is empty, it shows what the version to changed.
func (h *History) Diff(from, to string, f Filter) (*Diff, error) {
	later, err := h.stateVersion(to)
	if err != nil {
		return nil, err
	}
	earlier := h.previous(later)
	if from != "" {
		if earlier, err = h.stateVersion(from); err != nil {
			return nil, err
		}
	}
	c := comparison{from: h, to: h, earlier: earlier, later: later, renames: diff.Renames{}}
	for _, id := range h.reader.Identities() {
		if was, is := id.URNAt(earlier), id.URNAt(later); was != is && h.rowAt(id, earlier) != 0 && h.rowAt(id, later) != 0 {
			c.renames[was] = is
		}
	}
	return c.run(f)
}

// DiffStacks compares a version of this stack with one of another. Resources are paired by type and
// name, and only their inputs are compared unless the filter asks for all.
func (h *History) DiffStacks(from string, other *History, to string, f Filter) (*Diff, error) {
	earlier, err := h.stateVersion(from)
	if err != nil {
		return nil, err
	}
	later, err := other.stateVersion(to)
	if err != nil {
		return nil, err
	}
	c := comparison{from: h, to: other, earlier: earlier, later: later, renames: diff.Renames{}}
	name := other.snapshot(later).Stack()
	for _, r := range h.snapshot(earlier).Resources {
		c.renames[r.URN] = r.URN.InStack(name)
	}
	return c.run(f)
}

type comparison struct {
	from, to       *History
	earlier, later int
	renames        diff.Renames
	scope          *scope
	result         *Diff
}

func (c *comparison) run(f Filter) (*Diff, error) {
	var err error
	if c.scope, err = c.from.scope(f); err != nil {
		return nil, err
	}
	c.result = &Diff{To: c.to.update(c.later), Resources: []ResourceDiff{}}
	c.result.Config = c.from.compareConfig(c.from.configAt(c.earlier), c.to.configAt(c.later))
	if c.from != c.to {
		c.result.ToStack = c.to.Stack().String()
	}
	before, after := &state.Snapshot{}, c.to.snapshot(c.later)
	if c.earlier != index.Never {
		from := c.from.update(c.earlier)
		c.result.From, before = &from, c.from.snapshot(c.earlier)
	}

	// A resource that took over a URN comes before one that had it and is gone.
	unpaired := map[slot][]*state.Resource{}
	for _, r := range before.Resources {
		at := slotOf(r, c.renames.Apply(r.URN))
		if unpaired[at] = append(unpaired[at], r); at.urn != r.URN {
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
		c.add(was, r)
	}
	for _, r := range before.Resources {
		if !paired[r] {
			c.add(r, nil)
		}
	}
	return c.result, nil
}

// slot is where a resource stands in a state: under its URN, or beside it as an old copy.
type slot struct {
	urn     URN
	oldCopy string
}

func slotOf(r *state.Resource, urn URN) slot {
	if r.Delete {
		return slot{urn, r.ID + " " + r.Created}
	}
	return slot{urn: urn}
}

func (c *comparison) add(was, is *state.Resource) {
	before, after := recordOf(was), recordOf(is)
	if !c.admits(before, after) {
		return
	}
	sameStack := c.from == c.to
	var changes []diff.Change
	replaced := false
	if was != nil && is != nil {
		changes = diff.Resources(was, is, c.renames)
		if !sameStack && !c.scope.all {
			changes = lists.Where(changes, func(c diff.Change) bool { return c.Side == diff.Inputs })
		}
		replaced = sameStack && c.wasReplaced(was, is)
	}
	d := c.from.resourceDiff(before, after, changes, replaced, sameStack && before.URN != after.URN)
	if d.Action == Touched && (!sameStack || before.Modified() == after.Modified()) {
		if len(changes) > 0 {
			c.result.Reencrypted++
		}
		return
	}
	d.OldCopy = before.Delete || after.Delete
	switch {
	case !sameStack || c.earlier != c.from.previous(c.later):
	case d.OldCopy:
		d.Note = when(d.Action == Deleted, c.from.doubtOfOldCopy(c.later))
	default:
		if id := c.from.holder(d.URN, c.later); id != nil && c.from.eventAt(id, c.later) != nil {
			d.Note = c.from.doubt(c.from.eventAt(id, c.later))
		}
	}
	c.result.Resources = append(c.result.Resources, d)
}

func (c *comparison) admits(before, after *record) bool {
	if before.Row != 0 {
		return c.from.admitsURN(c.scope, before.URN, c.earlier)
	}
	if c.from == c.to {
		return c.from.admitsURN(c.scope, after.URN, c.later)
	}
	return c.scope.admits(&index.Identity{Number: index.Never, URNs: []index.Since[URN]{{Value: after.URN}}})
}

// wasReplaced asks the timeline where the records alone do not show a replacement.
func (c *comparison) wasReplaced(was, is *state.Resource) bool {
	if is.Created != "" || is.Delete {
		return identity.Replaced(was, is, false, false)
	}
	id := c.from.holder(is.URN, c.later)
	return id != nil && is.Custom && slices.ContainsFunc(c.from.timeline(id), func(e index.Event) bool {
		return (e.Replaced || e.Created()) && min(c.earlier, c.later) < e.Ordinal && e.Ordinal <= max(c.earlier, c.later)
	})
}

// Export returns a version as `pulumi stack export` would have given it, as compact JSON. Nothing
// in it is masked.
func (h *History) Export(version string) ([]byte, error) {
	ordinal, err := h.stateVersion(version)
	if err != nil {
		return nil, err
	}
	return h.snapshot(ordinal).Export(), nil
}
