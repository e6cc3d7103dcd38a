// Package drift finds what refreshes saw changed or gone outside Pulumi, and what became of it.
package drift

import (
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/finding"
	"github.com/stackhist/hist/query/internal/flap"
	"github.com/stackhist/hist/query/internal/timeline"
)

// Verdict is a change that a refresh found, made outside Pulumi.
type Verdict struct {
	finding.Head
	Identity *index.Identity
	// It happened after LastSeen, the last version to write or read the resource, and before Ordinal.
	LastSeen, Ordinal int
	// Path is empty if the resource was gone.
	Path string
	// Change has the values, unless the resource was gone or only the engine's events show it.
	Change *timeline.Change
	// InRun is set if the refresh was the first phase of an update.
	InRun bool
	// LastSet is the event that last set the value, or nil.
	LastSet *index.Event
	// MayBeDefault is set for a value that the resource's first refresh added.
	MayBeDefault bool
	Fate         Fate
}

// Gone reports whether the whole resource was found gone.
func (v *Verdict) Gone() bool { return v.Path == "" }

// URN returns the resource's name when the drift was seen.
func (v *Verdict) URN() state.URN { return v.Identity.URNAt(v.Ordinal) }

// Places has the refresh that saw it.
func (v *Verdict) Places(*timeline.History) []finding.Place {
	return []finding.Place{finding.At(v.Identity, v.Ordinal)}
}

// Ignored is a change by a refresh that is no drift.
type Ignored struct {
	URN     state.URN
	Ordinal int
	// Change is nil if the resource left the state.
	Change *timeline.Change
	Excuse Excuse
	// Repeats is the property that a merged copy repeats.
	Repeats string
}

// Ledger is the drift of a stack: what is open first, and then the newest.
type Ledger struct {
	Drift    []*Verdict
	Vanished []*Vanished
	// Ignored is filled only if the scope asks for all.
	Ignored []Ignored
	// Refreshes counts the refreshes that were looked at.
	Refreshes int
	// Hiding are the updates whose own refresh left no record, oldest first.
	Hiding []int
}

// Find lists what refreshes found changed or gone.
func Find(flaps *flap.Finder, s timeline.Scope) *Ledger {
	h, ledger := flaps.History, &Ledger{}
	for ordinal := s.To; ordinal >= s.From; ordinal-- {
		switch v := &h.Versions[ordinal]; {
		case v.Kind == state.KindRefresh:
			ledger.Refreshes++
			for _, e := range h.Events(s, ordinal) {
				ledger.enter(flaps, &e, s.All)
			}
		case v.Kind != state.KindUpdate:
		case h.RecordsEdits() && h.Recorded(ordinal).Events != nil:
			ledger.Drift = append(ledger.Drift, foundInRun(flaps, s, ordinal)...)
		case v.Refreshing:
			ledger.Hiding = append(ledger.Hiding, ordinal)
		}
	}
	slices.Reverse(ledger.Hiding)
	slices.SortStableFunc(ledger.Drift, func(a, b *Verdict) int { return finding.WorseFirst(&a.Head, &b.Head) })
	ledger.Vanished = vanished(h, ledger.Drift)
	return ledger
}

// enter sorts what a refresh did to one resource into the ledger.
func (l *Ledger) enter(flaps *flap.Finder, e *index.Event, all bool) {
	mayDrift := e.Deleted() || e.Has(func(c index.Change) bool { return c.Side == diff.Outputs && c.Real() })
	if e.Created() || !all && !mayDrift {
		return
	}
	j := newJudge(flaps, e)
	ignored := Ignored{URN: j.identity.URNAt(e.Ordinal), Ordinal: e.Ordinal}
	if e.Deleted() {
		if ignored.Excuse = j.excuseForLeaving(); ignored.Excuse == None {
			l.Drift = append(l.Drift, j.deletion())
		} else if all {
			l.Ignored = append(l.Ignored, ignored)
		}
		return
	}
	for _, c := range j.Changes {
		if c.Side == diff.Options || c.Unknown || c.Side == diff.Outputs && j.inputShows(c) {
			continue
		}
		if ignored.Excuse = j.excuseFor(c); ignored.Excuse == None {
			l.Drift = append(l.Drift, j.changed(c))
		} else if all {
			ignored.Change, ignored.Repeats = new(j.With(c)), j.repeated(c)
			l.Ignored = append(l.Ignored, ignored)
		}
	}
}

func newVerdict(h *timeline.History, id *index.Identity, ordinal int, path string, fate Fate) *Verdict {
	return &Verdict{
		Head:     finding.New("drift", fate.Outcome() == Open, finding.Warning, timeline.FirstURN(id), path, h.Versions[ordinal].Key),
		Identity: id, Ordinal: ordinal, Path: path, Fate: fate,
		LastSeen: h.LastSeen(id, ordinal), LastSet: h.LastSet(id, diff.Inputs, path, ordinal-1),
	}
}

// foundInRun returns the drift that the engine's events show `up --refresh` to have found.
func foundInRun(flaps *flap.Finder, s timeline.Scope, ordinal int) []*Verdict {
	h := flaps.History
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
			if path != "" && slices.ContainsFunc(flaps.Of(id), isFlip) {
				continue
			}
			v := newVerdict(h, id, ordinal, path, fateInRun(h, id, ordinal, path))
			v.InRun = true
			found = append(found, v)
		}
	}
	return found
}
