package flap

import (
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// hiddenFlaps finds a flap that begins and ends inside each run, as under `up --refresh`. Its sign
// is a modification time that moves run after run while the resource holds still.
func (f *Finder) hiddenFlaps(id *index.Identity) []*Verdict {
	flips := f.idleWrites(id)
	if len(flips) == 0 {
		return nil
	}
	r := f.Record(flips.Last().After)
	if !r.Managed() || len(r.InitErrors) > 0 {
		return nil
	}
	respelled := r.Disagreements()
	refreshExplains := len(respelled) > 0 && flips.Count(f.refreshedFirst) == len(flips)
	if !refreshExplains && f.mayBeRotations(flips) {
		return nil
	}
	var flaps []*Verdict
	for _, c := range respelled {
		cause := causeOfSpelling(c.Cosmetic)
		flaps = append(flaps, f.newVerdict(id, c.OldPath.String(), cause, f.hiddenEffect(flips.Last().Ordinal, cause), flips))
	}
	if len(flaps) == 0 && !f.mayBeReadsOfASecret(flips) {
		flaps = append(flaps, f.newVerdict(id, "", Unseen, f.hiddenEffect(flips.Last().Ordinal, Unseen), flips))
	}
	return flaps
}

func (f *Finder) refreshedFirst(x Flip) bool { return f.Versions[x.Ordinal].Refreshing }

// mayBeRotations reports whether a secret may really have been changed a few times over.
func (f *Finder) mayBeRotations(flips Flips) bool {
	return slices.ContainsFunc(flips, Flip.HasUnreadableInput) && flips.Reruns(f.History) < repeated && len(flips) < manyFlips
}

// mayBeReadsOfASecret reports whether a run counted no update. A secret output that changes on each
// read would then look the same as a flap.
func (f *Finder) mayBeReadsOfASecret(flips Flips) bool {
	return slices.ContainsFunc(flips, func(x Flip) bool { return len(x.Changes) > 0 && f.Uncounted(x.Ordinal, "update") })
}

// HasUnreadableInput reports whether a secret input had new ciphertext in the same event.
func (x Flip) HasUnreadableInput() bool {
	return x.Has(func(c index.Change) bool { return c.Side == diff.Inputs && c.Unknown })
}

func causeOfSpelling(labels diff.Labels) Cause {
	switch {
	case labels&diff.Order != 0:
		return Reorder
	case labels&diff.JSONFormat != 0:
		return JSONFormat
	}
	return Oscillation
}

// hiddenEffect tells from a run's counts whether the resources that it wrote were updated or only read.
func (f *Finder) hiddenEffect(ordinal int, cause Cause) Effect {
	if f.Uncounted(ordinal, "update") {
		return Harmless
	}
	if cause == Unseen { // a refresh alone cannot move the time and leave no trace
		return Updates
	}
	written := lists.Count(f.Reader.Events(ordinal), func(e index.Event) bool { return e.Modified && !e.Replaced })
	if f.Recorded(ordinal).Counts["update"] >= written {
		return Updates
	}
	return UnknownEffect
}

// idleWrites returns the updates that wrote a resource without changing it, where at least
// minFlips came in a row.
func (f *Finder) idleWrites(id *index.Identity) Flips {
	var found, row Flips
	endRow := func() {
		if len(row) >= minFlips {
			found = append(found, row...)
		}
		row = nil
	}
	events := f.Timeline(id)
	for i := range events {
		e, v := &events[i], &f.Versions[events[i].Ordinal]
		if len(row) > 0 && f.leftAlone(row.Last(), events[i-1].Ordinal, e.Ordinal) {
			endRow()
		}
		if e.Touched() && !e.Renamed && !e.Early && !v.AfterGap && v.Kind == state.KindUpdate {
			row = append(row, Flip{Event: e})
		}
	}
	endRow()
	return found
}

// leftAlone reports whether an update between two versions could have written a resource as last did.
func (f *Finder) leftAlone(last Flip, after, before int) bool {
	for ordinal := after + 1; ordinal < before; ordinal++ {
		if f.IsFull(ordinal, state.KindUpdate) && (f.Versions[ordinal].Refreshing || !f.refreshedFirst(last)) {
			return true
		}
	}
	return false
}
