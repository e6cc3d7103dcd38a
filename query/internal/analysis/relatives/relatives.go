// Package relatives tells which parts of a resource's outputs are other resources of the stack. A cloud
// often shows one inside another: a subnet in its network's list, a rule in its security group, a
// policy on its bucket.
package relatives

import (
	"bytes"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// relative is a resource that refers to the one being judged, as it is or as it was.
type relative struct {
	*history.Record
	identity *index.Identity
	// recent is set if it came, changed or went since a provider last wrote or read the judged one.
	recent bool
}

// Family is the relatives of one resource at one observation.
type Family struct {
	owner *history.Record
	table *facts.Table
	// former are the relatives as they were before they last changed or went.
	live, former []relative
}

// Of returns the relatives that a resource had at an observation.
func Of(h *history.History, o history.Step) *Family {
	f := &Family{owner: o.Before, table: h.Facts}
	seen := h.LastSeen(o.Identity, o.Base+1)
	for _, id := range h.EverDependents(o.Identity) {
		f.add(h, o, id, seen, func(e *index.Event) bool { return slices.Contains(h.StandsOn(e), o.Identity.Number) })
	}
	return f
}

// ByName returns the relatives that name a resource by its id, with no dependency on it. It reads
// every resource's inputs, so it is for when the others have been tried.
func ByName(h *history.History, o history.Step) *Family {
	f := &Family{owner: o.Before, table: h.Facts}
	if len(o.Before.ID) < history.ShortestTelling {
		return f
	}
	quoted, seen := []byte(`"`+o.Before.ID+`"`), h.LastSeen(o.Identity, o.Base+1)
	for _, id := range h.EverNaming(o.Before.ID) {
		if r := h.RecordAt(id, o.Base); r.Custom && r.URN != o.Before.URN && bytes.Contains(r.InputsText, quoted) {
			f.add(h, o, id, seen, func(e *index.Event) bool { return !e.Deleted() })
		}
	}
	return f
}

// Pictured returns the resource that a part's list member names by its id, if the same run saw that
// resource make the same change: a disk that grew, in the list of the server that it is attached to.
func Pictured(h *history.History, o history.Step, p Part) *index.Identity {
	if p.Member == nil || o.Event == nil {
		return nil
	}
	becameValue := func(c diff.Change) bool {
		return c.Side == diff.Outputs && c.Real() && diff.Digest(c.New) == diff.Digest(p.Value)
	}
	for _, leaf := range lists.Where(state.LeafValues(p.Member), providers.IsIdentifier) {
		name, _ := leaf.(string)
		for _, id := range h.WithID(name) {
			if e := h.EventAt(id, o.Ordinal); e != nil && id.Number != o.Identity.Number && slices.ContainsFunc(h.Compare(e).Changes, becameValue) {
				return id
			}
		}
	}
	return nil
}

// ByFacts returns the relatives that are known to show at a path of a resource, although they may not
// depend on it: an IAMMember shows in the IAMBinding of the same role. They have the same value in every
// input that the two share, of which there must be one.
func ByFacts(h *history.History, s history.Step, path state.Path) *Family {
	f := &Family{owner: s.Before, table: h.Facts}
	owner := h.Facts.Type(s.Before.Type)
	for _, resourceType := range h.Types() {
		if !h.Facts.Type(resourceType).ShowsIn(owner, path) {
			continue
		}
		inputs, seen := s.Before.Side(diff.Inputs), h.LastSeen(s.Identity, s.Base+1)
		for _, id := range h.MayAgree(resourceType, inputs) {
			f.add(h, s, id, seen, func(e *index.Event) bool {
				return !e.Deleted() && sharesPlace(h.Record(e.After).Side(diff.Inputs), inputs)
			})
		}
	}
	return f
}

func sharesPlace(a, b map[string]any) bool {
	shared := false
	for key, value := range a {
		mine, _ := value.(string)
		if theirs, _ := b[key].(string); mine != "" && theirs != "" {
			if shared = true; mine != theirs {
				return false
			}
		}
	}
	return shared
}

// WithID returns the other resource whose id a part is, or begins with: a subnet lists a part of each
// network interface that uses it.
func WithID(h *history.History, s history.Step, p Part) *index.Identity {
	text, _ := p.Value.(string)
	if object, isObject := p.Value.(map[string]any); isObject {
		text, _ = object["id"].(string)
	}
	for ; providers.IsIdentifier(text); text = text[:max(strings.LastIndexByte(text, '/'), 0)] {
		if id := lists.Find(h.WithID(text), func(id *index.Identity) bool { return id.Number != s.Identity.Number }); id != nil {
			// Every id of Azure's begins with that of its resource group, which says nothing.
			if !strings.HasPrefix(s.Before.ID, text) {
				return id
			}
		}
	}
	return nil
}

// Only returns the family of a resource that has one relative.
func Only(h *history.History, owner, other *history.Record, id *index.Identity) *Family {
	return &Family{owner: owner, table: h.Facts, live: []relative{{other, id, true}}}
}

func (f *Family) add(h *history.History, o history.Step, id *index.Identity, seen int, refers func(*index.Event) bool) {
	events, _ := h.Split(id, o.Ordinal)
	if len(events) == 0 {
		return
	}
	load := func(e *index.Event, recent bool) relative {
		return relative{h.Record(e.After), id, recent}
	}
	last := &events[len(events)-1]
	switch peer, wasRead := o.Peers[id.Number]; {
	case !refers(last):
	case !wasRead:
		f.live = append(f.live, load(last, last.Ordinal >= seen))
	case peer == nil:
		f.former = append(f.former, load(last, true))
	default:
		f.live, f.former = append(f.live, relative{peer, id, true}), append(f.former, load(last, true))
	}
	for i := len(events) - 1; i > 0 && events[i].Ordinal >= seen; i-- {
		if refers(&events[i-1]) && (events[i].Deleted() || events[i].Replaced || events[i].Has(index.Change.Real)) {
			f.former = append(f.former, load(&events[i-1], true))
		}
	}
}

// Part is a value that came into or went from a resource's outputs.
type Part struct {
	Value any
	Path  state.Path
	// Member is the list member inside which it lies, or nil.
	Member any
	// Whole is set if it came or went as a whole, and did not take the place of another value.
	Whole bool
}

// Brought returns the relative that accounts for a part that came, or nil.
func (f *Family) Brought(p Part) *index.Identity { return f.standsFor(f.live, p) }

// Took returns the relative that stood for a part that went, and has changed or gone since; or nil.
func (f *Family) Took(p Part) *index.Identity { return f.standsFor(f.former, p) }

// Contest is a relative that shows in a list of another resource. If the program also sets that list,
// each update of the owner takes out what the relative put in.
type Contest struct {
	Owner, Relative *index.Identity
	Path            string
	Ordinal         int
	// Listed is set if the program gives the list, and TakenOut if an update has been seen to take the relative out.
	Listed, TakenOut bool
}
