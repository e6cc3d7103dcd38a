package explain

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/replace"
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

// precedents returns the root's earlier like changes, and whether each led to outcome's replacement.
// If outcome is the root, a like change is one at the same paths.
func (x *explainer) precedents(r *Run, root, outcome *Node, paths []string) []Precedent {
	var found []Precedent
	events, _ := x.Split(root.Identity, r.Base)
	for _, e := range events {
		if e.Created() || e.Deleted() || x.IsRefresh(e.Ordinal) {
			continue
		}
		changed, atPaths := x.changedInputs(&e, paths)
		if outcome == root {
			if atPaths || len(paths) == 0 && e.Replaced {
				found = append(found, Precedent{e.Ordinal, changed, e.Replaced})
			}
			continue
		}
		alike := e.Replaced == root.IsReplaced() && (e.Replaced || len(changed) > 0)
		if !alike || !x.Holds(outcome.Identity, x.Previous(e.Ordinal)) {
			continue
		}
		if followed, known := x.replacedAfter(outcome.Identity, e.Ordinal, r.Base); known {
			found = append(found, Precedent{e.Ordinal, changed, followed})
		}
	}
	return found
}

// replacedAfter reports whether a resource was replaced from a version until the next full update,
// to which a failed or targeted run may leave the rest. That is not known if none came by the limit.
func (x *explainer) replacedAfter(id *index.Identity, ordinal, limit int) (replaced, known bool) {
	end := ordinal
	for end < limit && !x.IsFull(end, state.KindUpdate) {
		end++
	}
	events, _ := x.Split(id, end)
	replaced = slices.ContainsFunc(events, func(e index.Event) bool { return e.Replaced && e.Ordinal >= ordinal })
	return replaced, replaced || x.IsFull(end, state.KindUpdate)
}

// changedInputs returns the top-level inputs that an event changed, without generated names, and
// whether any change was at one of the paths.
func (x *explainer) changedInputs(e *index.Event, paths []string) (properties []string, atPaths bool) {
	properties = []string{}
	for _, c := range e.Changes {
		if c.Side != diff.Inputs || !c.Real() && !e.Replaced {
			continue
		}
		if property := state.Property(c.Path); !x.IsGenerated(e, c.Path) && !slices.Contains(properties, property) {
			properties = append(properties, property)
		}
		atPaths = atPaths || slices.ContainsFunc(paths, func(path string) bool { return state.Overlap(path, c.Path) })
	}
	return properties, atPaths
}

// cascadesThatFollowed returns the latest of the root's own.
func (x *explainer) cascadesThatFollowed(root *Node, precedents []Precedent) []*replace.Cascade {
	var found []*replace.Cascade
	for _, p := range slices.Backward(precedents) {
		if p.CameTrue && len(found) < MostCauses {
			found = append(found, lists.Where(x.cascadesAt(p.Ordinal), func(c *replace.Cascade) bool { return c.Root.Identity == root.Identity })...)
		}
	}
	return found
}

func (x *explainer) cascadesAt(ordinal int) []*replace.Cascade {
	if _, known := x.cascades[ordinal]; !known && ordinal != index.Never {
		x.cascades[ordinal] = replace.Find(x.History, history.Scope{From: ordinal, To: ordinal}).Cascades
	}
	return x.cascades[ordinal]
}
