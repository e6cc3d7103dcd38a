package drift

import (
	"slices"

	"github.com/stackhist/hist/internal/access"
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
			l.enterGone(r.Observation)
		case r.HasValues():
			l.enter(r.Observation, Judge(l.flaps, r.Observation), l.all)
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

func (l *Ledger) enterGone(o history.Observation) {
	h := l.flaps.History
	switch excuse, by := JudgeGone(h, o); {
	case excuse == None:
		l.Drift = append(l.Drift, l.newVerdict(o, "", nil, fateOfGone(h, o.Identity, o.Ordinal)))
	case l.all:
		l.Ignored = append(l.Ignored, Ignored{URN: o.Before.URN, Ordinal: o.Ordinal, Excuse: excuse, By: by})
	}
}

// fateOfGone is for a resource that a version found gone, and may itself have made again.
func fateOfGone(h *history.History, id *index.Identity, ordinal int) Fate {
	switch {
	case h.Holds(id, ordinal):
		return ended(CreatedAgain, ordinal)
	case h.IsClean(ordinal):
		return ended(LeftGone, ordinal)
	}
	return fateOfDeletion(h, id, ordinal)
}

// enterPaths is for the events that the first release stored, which have no values.
func (l *Ledger) enterPaths(r history.Reading) {
	for _, path := range r.Logged.Paths {
		isFlip := func(f *flap.Verdict) bool { return state.Overlap(f.Path, path) && f.Flips.At(r.Ordinal) }
		if !slices.ContainsFunc(l.flaps.Of(r.Identity), isFlip) {
			l.Drift = append(l.Drift, l.newVerdict(r.Observation, path, nil, fateOfPath(l.flaps.History, r.Identity, r.Ordinal, path)))
		}
	}
}

func fateOfPath(h *history.History, id *index.Identity, ordinal int, path string) Fate {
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

// feedsNamedFlap: the cloud comes back with this value after each update, and the provider acts on it
// each time. Open access is reported however often it is opened.
func (j *judge) feedsNamedFlap(e *Edit) bool {
	for _, f := range j.flaps.Of(j.Identity) {
		if f.Named == nil || f.Lasting == nil || !state.Overlap(f.Path, e.Path.String()) || !f.Open && !f.Flips.At(j.Ordinal) {
			continue
		}
		if diff.Equivalent(j.After.At(diff.Outputs, f.Path), f.Named.Held) {
			return e.Access() != access.Opens
		}
	}
	return false
}

// wasPreviewedSince reports whether an earlier preview than the one being judged has read the
// resource after a version.
func (j *judge) wasPreviewedSince(ordinal int) bool {
	if j.Preview == nil {
		return false
	}
	all := j.Previews()
	for _, p := range slices.Backward(all[:slices.Index(all, j.Preview)]) {
		if p.Base >= ordinal && p.Events.Read && p.IsFull() {
			_, _, upgraded := j.Upgraded(j.Identity, p.Base, j.Ordinal)
			return !upgraded
		}
	}
	return false
}

// countPreviews adds, by path, the previews that read another value than the one before.
func (j *judge) countPreviews(counts map[string]int) {
	if j.Preview == nil {
		return
	}
	const near = 16 // on each side: enough to tell a gauge, however many there are
	all, last := j.Previews(), map[string]uint64{}
	at := slices.Index(all, j.Preview)
	for _, p := range all[max(at-near, 0):min(at+near, len(all))] {
		for _, c := range history.ReadingOf(j.ReadingsOf(p), j.Identity).OutputChanges("") {
			if path, digest := c.Path.String(), diff.Digest(c.New); last[path] != digest {
				last[path] = digest
				counts[path]++
			}
		}
	}
}
