package replace

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
)

// Precedent is an earlier version in which the root of a replacement changed likewise.
type Precedent struct {
	Ordinal int
	// Properties are the inputs that changed.
	Properties []string
	// CameTrue is set if the replacement followed.
	CameTrue bool
}

// outcome is the resource whose replacement shows whether a like change of the root did the same before:
// the first that follows the root or, if none does, the root itself.
func (c *Cascade) outcome() *Link {
	return cmp.Or(lists.Find(c.Members, func(l *Link) bool { return l.Upstream == c.Root.Link }), c.Root.Link)
}

// findPrecedents returns the root's earlier like changes, and whether each led to the replacement. Where
// only the root is replaced, a like change is one at the same paths.
func (c *Cascade) findPrecedents(h *history.History) []Precedent {
	var found []Precedent
	root, outcome, base, paths := c.Root.Link, c.outcome(), h.Previous(c.Ordinal), c.Root.Paths()
	events, _ := h.Split(root.Identity, base)
	for _, e := range events {
		if e.Created() || e.Deleted() || h.IsRefresh(e.Ordinal) {
			continue
		}
		changed, atPaths := changedInputs(h, &e, paths)
		if outcome == root {
			if atPaths || len(changed)+len(root.Changes) == 0 && e.Replaced {
				found = append(found, Precedent{e.Ordinal, changed, e.Replaced})
			}
			continue
		}
		alike := e.Replaced == root.Event.Replaced && (e.Replaced || len(changed) > 0)
		if !alike || !h.Holds(outcome.Identity, h.Previous(e.Ordinal)) {
			continue
		}
		if followed, known := replacedAfter(h, outcome.Identity, e.Ordinal, base); known {
			found = append(found, Precedent{e.Ordinal, changed, followed})
		}
	}
	return found
}

// replacedAfter reports whether a resource was replaced from a version until the next full update,
// to which a failed or targeted run may leave the rest. That is not known if none came by the limit.
func replacedAfter(h *history.History, id *index.Identity, ordinal, limit int) (replaced, known bool) {
	end := ordinal
	for end < limit && !h.IsFull(end, state.KindUpdate) {
		end++
	}
	events, _ := h.Split(id, end)
	replaced = slices.ContainsFunc(events, func(e index.Event) bool { return e.Replaced && e.Ordinal >= ordinal })
	return replaced, replaced || h.IsFull(end, state.KindUpdate)
}

// changedInputs returns the top-level inputs that an event changed, without generated names, and
// whether any change was at one of the paths.
func changedInputs(h *history.History, e *index.Event, paths []string) (properties []string, atPaths bool) {
	properties = []string{}
	for _, c := range e.Changes {
		if c.Side != diff.Inputs || !c.Real() && !e.Replaced {
			continue
		}
		if property := state.Property(c.Path); !h.IsGenerated(e, c.Path) && !slices.Contains(properties, property) {
			properties = append(properties, property)
		}
		atPaths = atPaths || slices.ContainsFunc(paths, func(path string) bool { return state.Overlap(path, c.Path) })
	}
	return properties, atPaths
}

// precedentLine says what followed when the root changed likewise before.
func (c *Cascade) precedentLine(w *describe.Writer) string {
	root, outcome := c.Root.Link, c.outcome()
	var replaced, kept []string
	for _, p := range slices.Backward(c.Precedents) {
		label := w.Label(p.Ordinal)
		if !root.Event.Replaced {
			label += " (" + words.List(p.Properties, 2) + ")"
		}
		if p.CameTrue {
			replaced = append(replaced, label)
		} else {
			kept = append(kept, label)
		}
	}
	results := func(otherwise string) string {
		return words.Join(", and ", words.After("replaced in ", words.List(replaced, 3)), words.After(otherwise+" in ", words.List(kept, 3)))
	}
	switch {
	case len(c.Precedents) == 0 && outcome == root && len(root.Changes) > 0:
		return w.Mask.Text(root.Paths()[0]) + " has never changed before"
	case len(c.Precedents) == 0:
		return ""
	case outcome == root && len(root.Changes) > 0:
		return "when this input changed, it was " + results("updated in place")
	case outcome == root:
		return "it was " + results("updated in place")
	case root.Event.Replaced:
		return "when " + root.URN.Short() + " was replaced, " + outcome.URN.Short() + " was " + results("kept")
	}
	return "when " + root.URN.Short() + " was updated in place, " + outcome.URN.Short() + " was " + results("kept")
}
