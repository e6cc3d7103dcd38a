package drift

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/history"
)

// enterLog enters what the events show the refresh phase of an update to have found. It reports whether
// they show all of that, so that the checkpoint has only the update's own work to add.
func (l *Ledger) enterLog(s history.Scope, v *index.Version) (whole bool) {
	h := l.flaps.History
	events := h.Logged(v.Ordinal)
	if events == nil {
		return false
	}
	for _, r := range h.ReadingsIn(v.Ordinal) {
		switch {
		case !s.Admits(r.Identity):
		case r.Logged.Gone:
			l.enterGone(r.Step)
		case r.HasValues():
			l.enter(r.Step, l.judge(r.Step), l.all)
		default:
			l.enterPaths(r)
		}
	}
	// A step follows the whole refresh phase, and a run that did not succeed may have ended within it.
	whole = v.Refreshing && (events.Whole || !events.Read || len(events.Steps) > 0 || v.Result != state.Succeeded)
	if whole || len(events.Refreshed) > 0 {
		l.Refreshes++
		return true
	}
	return false
}

// enterPaths is for the events that the first release stored, which have no values.
func (l *Ledger) enterPaths(r history.Reading) {
	for _, path := range r.Logged.Paths {
		isFlip := func(f *flap.Verdict) bool { return state.Overlap(f.Path, path) && f.Flips.At(r.Ordinal) }
		if !slices.ContainsFunc(l.flaps.Of(r.Identity), isFlip) {
			l.Drift = append(l.Drift, l.newVerdict(r.Step, path, nil, resolutionOfPath(l.flaps.History, r.Identity, r.Ordinal, path)))
		}
	}
}

func resolutionOfPath(h *history.History, id *index.Identity, ordinal int, path string) Resolution {
	if e := h.EventAt(id, ordinal); e == nil || !history.Touches(e, diff.Outputs, path) {
		return ended(RevertedInRun, ordinal)
	}
	for later := ordinal; later < len(h.Versions); later++ {
		if e := h.EventAt(id, later); later > ordinal && e != nil && (e.Created() || history.Touches(e, diff.Inputs, path)) {
			return ended(SetToThirdValue, later)
		}
		if h.IsClean(later) {
			return ended(KeptInRun, later)
		}
	}
	return ended(NotEnded, index.Never)
}

// wasPreviewedSince reports whether an earlier preview than the one being judged has read the
// resource after a version.
func (j *judge) wasPreviewedSince(ordinal int) bool {
	if j.Preview == nil {
		return false
	}
	all := j.Previews()
	return slices.ContainsFunc(all[:slices.Index(all, j.Preview)], func(p *history.Preview) bool {
		return p.Base >= ordinal && p.Events.Read && p.IsFull()
	})
}
