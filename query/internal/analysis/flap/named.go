package flap

import (
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// The causes that only the engine's events show.
const (
	// ProviderDiff means that the provider sees a difference for which the values give no reason.
	ProviderDiff Cause = "provider-diff"
	// Unapplied means that previews show a new input which the updates of the same code do not have.
	Unapplied Cause = "unapplied"
)

// Account is what the engine says of a flap: the runs in which the provider gave its path as a difference.
type Account struct {
	Updates  []int
	Previews []*history.Preview
	// NeedsRefresh is set if each of them had a refresh phase.
	NeedsRefresh bool
	// Held is what the cloud had at the path in the last of them.
	Held any
}

// namedFlaps finds the paths that the provider took for changed, run after run, while the program held
// still. They take the place of what was inferred from modification times, as do runs that refute that.
func (f *Finder) namedFlaps(id *index.Identity, known []*Verdict) []*Verdict {
	trials := f.trials()
	if len(trials.all) == 0 {
		return known
	}
	var idle Flips
	if at := slices.IndexFunc(known, (*Verdict).Hidden); at >= 0 && known[at].Effect != Harmless {
		idle = known[at].Flips
	}
	var named []*Verdict
	for _, path := range trials.suspectPaths(f.History, id) {
		if slices.ContainsFunc(known, func(v *Verdict) bool { return !v.Hidden() && state.Overlap(v.Path, path) }) {
			continue
		}
		if hits, ended := f.rowsOf(f.sightings(id, path, idle)); len(hits) > 0 {
			named = append(named, f.namedVerdict(id, path, hits, ended))
		}
	}
	unrefuted := idle.Count(func(x Flip) bool { return !f.refutes(id, x.Ordinal) })
	if len(named) > 0 || len(idle) > 0 && unrefuted < minFlips {
		known = lists.Where(known, func(v *Verdict) bool { return !v.Hidden() })
	}
	return append(known, named...)
}

// refutes reports whether an update's events account for its write of a resource: it took no step, or
// one with a path, which is judged by that path.
func (f *Finder) refutes(id *index.Identity, ordinal int) bool {
	t := f.trials().updates[ordinal]
	if t == nil {
		return false
	}
	step := t.stepOf(id)
	return step == nil || len(step.Paths) > 0
}

// rowsOf returns the hits that came in rows long enough to be a flap, and whether a run has since
// shown the path to be quiet.
func (f *Finder) rowsOf(sightings []sighting) (hits []sighting, ended bool) {
	var row []sighting
	endRow := func(byMiss bool) {
		if f.isFlap(row) {
			hits, ended = append(hits, row...), byMiss
		}
		row = nil
	}
	for _, s := range sightings {
		applied := slices.ContainsFunc(row, sighting.isUpdate)
		switch {
		case s.outcome == hit:
			row = append(row, s)
		case s.outcome == written && !applied: // what the previews showed may have been applied, once
			row = nil
		// A preview may be of other code than the updates, and an update that is quiet says nothing of previews.
		case s.outcome == miss && s.isUpdate() == applied && (s.read || !needsRefresh(row)):
			endRow(true)
		}
	}
	endRow(false)
	return hits, ended
}

func (f *Finder) isFlap(row []sighting) bool {
	// A diff that was previewed and then applied once may be over.
	if len(row) < minFlips || slices.IndexFunc(row, sighting.isUpdate) == len(row)-1 || !slices.ContainsFunc(row, sighting.isNamed) {
		return false
	}
	// A secret may really have been changed a few times over.
	mayBeSecret := slices.ContainsFunc(row, func(s sighting) bool { return s.unsure })
	return !mayBeSecret || len(row) >= manyFlips || flipsOf(row).Reruns(f.History) >= repeated
}

func needsRefresh(row []sighting) bool {
	return !slices.ContainsFunc(row, func(s sighting) bool { return !s.read })
}

func flipsOf(row []sighting) Flips {
	return lists.Map(row, func(s sighting) Flip { return Flip{Event: s.event} })
}

func (f *Finder) namedVerdict(id *index.Identity, path string, hits []sighting, ended bool) *Verdict {
	named := lists.Where(hits, sighting.isNamed)
	last := named[len(named)-1]
	account := &Account{NeedsRefresh: needsRefresh(hits), Held: last.held.At(diff.Outputs, path)}
	for _, s := range named {
		if s.isUpdate() {
			account.Updates = append(account.Updates, s.event.Ordinal)
		} else {
			account.Previews = append(account.Previews, s.preview)
		}
	}
	effect := Updates
	if last.step.Op == "replace" {
		effect = Replaces
	}
	cause, lasting := ProviderDiff, differenceAt(f.Desired(id, last.event.Ordinal), last.held, path)
	switch {
	case !last.isUpdate() && slices.Contains(last.step.Asked, path):
		cause, lasting = Unapplied, nil
	case lasting != nil:
		cause = causeOfDifference(lasting.Change)
	}
	v := f.newVerdict(id, path, cause, effect, flipsOf(hits))
	if v.Named, v.Lasting = account, lasting; lasting != nil {
		v.Inner = innerPath(lasting.Change)
	}
	// Only a later run that could have shown it ends it: updates without a refresh phase may be many.
	if v.Open, v.Severity = true, effect.severity(); ended || id.Gone != index.Never || v.Ignored && !f.ignoredAt(last, path) {
		v.Settle()
	}
	return v
}

func (f *Finder) ignoredAt(s sighting, path string) bool {
	return f.Record(s.event.After).OptionCovers("ignoreChanges", state.PathOf(path))
}

// differenceAt returns the likeliest way in which what the cloud held differs from the program's
// wish around a path, or nil.
func differenceAt(wish, held *history.Record, path string) *history.Change {
	byKind := map[difference]diff.Change{}
	for _, c := range slices.Backward(diff.Properties(diff.Inputs, wish.Side(diff.Inputs), held.Side(diff.Outputs))) {
		if !state.Overlap(c.Path.String(), path) && !state.Overlap(c.OldPath.String(), path) {
			continue
		}
		kind := differenceOf(held, c)
		// An output of its own is no difference, unless the provider says so and takes it for an input.
		if kind == noDifference && c.Real() && c.Added() && !state.IsEmpty(c.New) && held.Has(diff.Inputs, path) {
			kind = addedDefault
		}
		if kind != noDifference {
			byKind[kind] = c
		}
	}
	if len(byKind) == 0 {
		return nil
	}
	both := wish.With(nil, held.Side(diff.Outputs))
	return &history.Change{Before: both, After: both, Change: byKind[slices.Min(slices.Collect(maps.Keys(byKind)))]}
}
