package drift

import (
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/flap"
	"github.com/stackhist/hist/query/internal/timeline"
)

// foundInRun returns the drift that the engine's events show `up --refresh` to have found.
func foundInRun(flaps *flap.Finder, s timeline.Scope, ordinal int) []*Verdict {
	h, l := flaps.History, &Ledger{flaps: flaps}
	var found []*Verdict
	for _, seen := range h.Recorded(ordinal).Events.Refreshed {
		id := h.Holder(state.URN(seen.URN), ordinal)
		if id == nil || !s.Admits(id) {
			continue
		}
		paths := seen.Paths
		if seen.Gone {
			paths = []string{""}
		}
		for _, path := range paths {
			isFlip := func(f *flap.Verdict) bool { return state.Overlap(f.Path, path) && f.Flips.At(ordinal) }
			if path == "" || !slices.ContainsFunc(flaps.Of(id), isFlip) {
				found = append(found, l.newVerdict(timeline.Observation{Identity: id, Ordinal: ordinal}, path, nil, fateInRun(h, id, ordinal, path)))
			}
		}
	}
	return found
}

func fateInRun(h *timeline.History, id *index.Identity, ordinal int, path string) Fate {
	e := h.EventAt(id, ordinal)
	if kept := e != nil && (path == "" && e.Deleted() || path != "" && timeline.Touches(e, diff.Outputs, path)); !kept {
		return ended(RevertedInRun, ordinal)
	}
	for later := ordinal; later < len(h.Versions); later++ {
		if e := h.EventAt(id, later); later > ordinal && e != nil && (e.Created() || timeline.Touches(e, diff.Inputs, path)) {
			return ended(SetToThirdValue, later)
		}
		if h.IsClean(later) {
			return ended(KeptInRun, later)
		}
	}
	return ended(NotEnded, index.Never)
}
