package query

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
)

// citePrecedents says what followed when the root changed likewise before. If the root is all that
// is replaced, that is whether a change at the same paths replaced it.
func (x *explainer) citePrecedents(e *Explanation, r *textRun, root *planNode, replaced []*planNode, paths []string) {
	outcome := replaced[0]
	if outcome == root && len(replaced) > 1 {
		outcome = replaced[1]
	}
	e.Precedents = x.precedents(r, root, outcome, paths)
	versions := func(verb string, cameTrue bool) string {
		var labels []string
		for _, p := range slices.Backward(e.Precedents) {
			if p.CameTrue == cameTrue {
				labels = append(labels, p.Version+when(root.Op == transcript.OpUpdate, " ("+words.List(p.Paths, 2)+")"))
			}
		}
		return when(len(labels) > 0, verb+" in "+words.List(labels, 3))
	}
	switch {
	case len(e.Precedents) == 0:
		e.cite("before", "the history has no like change of "+root.urn.Short())
	case outcome == root:
		fates := words.Join(", and ", versions("replaced", true), versions("updated in place", false))
		e.cite("before", when(len(paths) > 0, "on a change there, ")+"it was "+fates)
	default:
		change := either(root.isReplaced(), "replaced", "updated in place")
		fates := words.Join(", and ", versions("replaced", true), versions("kept", false))
		e.cite("before", fmt.Sprintf("when it was %s, %s was %s", change, outcome.urn.Short(), fates))
	}
	cascades := lists.Where(x.diagnosis.Cascades, func(c *Cascade) bool {
		return c.Root.URN == root.identity.URNAt(c.ordinal) &&
			slices.ContainsFunc(e.Precedents, func(p Precedent) bool { return p.CameTrue && p.Version == c.Version })
	})
	restOn(e, lists.Head(cascades, 3)...)
}

// precedents returns the root's earlier like changes, and whether each led to outcome's replacement.
func (x *explainer) precedents(r *textRun, root, outcome *planNode, paths []string) []Precedent {
	var found []Precedent
	events, _ := x.split(root.identity, r.base)
	for _, event := range events {
		if event.Created() || event.Deleted() || x.isRefresh(event.Ordinal) {
			continue
		}
		changed, atPaths := changedInputs(&event, paths)
		var alike bool
		if outcome == root {
			alike = atPaths || len(paths) == 0 && event.Replaced
		} else {
			outcomeExisted := x.rowAt(outcome.identity, x.previous(event.Ordinal)) != 0
			alike = outcomeExisted && event.Replaced == root.isReplaced() && (event.Replaced || len(changed) > 0)
		}
		if !alike {
			continue
		}
		// A failed or targeted run may leave the rest to the next one.
		end := event.Ordinal
		for outcome != root && end < r.base && !x.isFull(end, state.KindUpdate) {
			end++
		}
		upToEnd, _ := x.split(outcome.identity, end)
		followed := slices.ContainsFunc(upToEnd, func(other index.Event) bool { return other.Replaced && other.Ordinal >= event.Ordinal })
		if followed || outcome == root || x.isFull(end, state.KindUpdate) {
			found = append(found, Precedent{x.label(event.Ordinal), changed, followed})
		}
	}
	return found
}

// changedInputs returns the top-level inputs that an event changed, without generated names, and
// whether any change was at one of the paths.
func changedInputs(e *index.Event, paths []string) (properties []string, atPaths bool) {
	properties = []string{}
	for _, c := range e.Changes {
		if c.Side != diff.Inputs || !c.Real() && !e.Replaced {
			continue
		}
		if property := state.Property(c.Path); !c.Generated && !slices.Contains(properties, property) {
			properties = append(properties, property)
		}
		atPaths = atPaths || slices.ContainsFunc(paths, func(path string) bool { return state.Overlap(path, c.Path) })
	}
	return properties, atPaths
}
