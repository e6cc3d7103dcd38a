package flap

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/history"
)

// hiddenFlaps finds a perpetual diff that leaves the inputs as they were: the provider acts on a
// lasting difference between them and the cloud, or a flap begins and ends inside `up --refresh`.
// Its sign is a modification time that moves run after run while the resource holds still.
func (f *Finder) hiddenFlaps(id *index.Identity) []*Verdict {
	if flips := f.inRows(id, f.isIdleReplacement); len(flips) > 0 {
		return f.hiddenAt(id, flips, Replaces, true)
	}
	flips := f.inRows(id, f.isIdleWrite)
	if len(flips) == 0 {
		return nil
	}
	r := f.Record(flips.Last().After)
	if !r.Managed() || len(r.InitErrors) > 0 {
		return nil
	}
	refreshExplains := len(r.Disagreements()) > 0 && flips.Count(f.refreshedFirst) == len(flips)
	if !refreshExplains && f.mayBeRotations(flips) {
		return nil
	}
	effect := f.hiddenEffect(flips.Last(), len(r.Disagreements()) > 0)
	if f.mayBeRead(flips.Last()) && effect == Harmless || effect != Updates && len(r.Disagreements()) == 0 {
		return nil
	}
	return f.hiddenAt(id, flips, effect, !f.mayBeReadsOfASecret(flips))
}

// hiddenAt returns a flap for each lasting difference that may be behind some writes. If there is none
// and the writes are sure to be a flap, it returns one without a path.
func (f *Finder) hiddenAt(id *index.Identity, flips Flips, effect Effect, isSure bool) []*Verdict {
	var flaps []*Verdict
	r := f.Record(flips.Last().After)
	for _, c := range lastingDifferences(f.Record(flips[max(len(flips)-minFlips, 0)].After), r) {
		v := f.newVerdict(id, c.OldPath.String(), causeOfDifference(c), effect, flips)
		v.Lasting, v.Inner = &history.Change{Before: r, After: r, Change: c}, innerPath(c)
		flaps = append(flaps, v)
	}
	if len(flaps) == 0 && isSure {
		v := f.newVerdict(id, "", Unseen, effect, flips)
		v.Inner = f.newContent(flips.Last().Event)
		flaps = append(flaps, v)
	}
	return flaps
}

// newContent returns an output that stands for what the resource is made of, and that an event changed; or "".
// Such is the hash of an image's source, which no input shows.
func (f *Finder) newContent(e *index.Event) string {
	for _, c := range e.Changes {
		if c.Side == diff.Outputs && c.Real() && f.FactsAt(e, c).Has(facts.Watched) {
			return c.Path
		}
	}
	return ""
}

func (f *Finder) refreshedFirst(x Flip) bool { return f.Versions[x.Ordinal].Refreshing }

// mayBeRead reports whether the run's refresh alone can have moved the time, by reading a new count.
func (f *Finder) mayBeRead(x Flip) bool { return f.refreshedFirst(x) && x.Has(index.Change.Real) }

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

// hiddenEffect tells from a run's counts whether the resources that it wrote were updated or only read.
func (f *Finder) hiddenEffect(x Flip, respelled bool) Effect {
	if f.Uncounted(x.Ordinal, "update") {
		return Harmless
	}
	// A refresh alone cannot move the time and leave no trace, unless it respells what the update spells back.
	if !f.refreshedFirst(x) || !respelled && !f.mayBeRead(x) {
		return Updates
	}
	unaccounted, idle := f.Recorded(x.Ordinal).Counts["update"], 0
	for _, e := range f.AllEvents(x.Ordinal) {
		switch {
		case !e.Modified || e.Replaced:
		case e.Has(func(c index.Change) bool { return f.isEdit(&e, c) }):
			unaccounted--
		default:
			idle++
		}
	}
	switch {
	case unaccounted >= idle:
		return Updates
	case unaccounted == 0:
		return Harmless
	}
	return UnknownEffect
}

func (f *Finder) isEdit(e *index.Event, c index.Change) bool {
	return c.Real() && f.IsReadableInput(e, c)
}

// inRows returns a resource's events of some kind, where at least minFlips updates in a row had one.
func (f *Finder) inRows(id *index.Identity, isOfKind func(*index.Event) bool) Flips {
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
		if !v.AfterGap && v.Kind == state.KindUpdate && isOfKind(e) {
			row = append(row, Flip{Event: e})
		}
	}
	endRow()
	return found
}

// isIdleWrite reports whether an event wrote a resource, and changed nothing but what moves with
// every write: a revision, a time, a status.
func (f *Finder) isIdleWrite(e *index.Event) bool {
	changesSetting := func(c index.Change) bool {
		if c.Unknown || c.Side == diff.Outputs && c.Cosmetic != 0 || f.IsBookkeeping(e, c) {
			return false
		}
		return c.Side != diff.Outputs || c.Added || c.Removed || providers.InUsersMap(state.PathOf(c.Path))
	}
	if !e.Modified || e.Replaced || e.Renamed || e.Early || e.Has(changesSetting) {
		return false
	}
	// New content is a release, unless the code is known to be the same.
	return f.IsRerun(e.Ordinal) || f.newContent(e) == ""
}

// isIdleReplacement reports whether an event replaced a resource for no reason but the provider's own.
func (f *Finder) isIdleReplacement(e *index.Event) bool {
	isReason := func(c index.Change) bool {
		return c.Side == diff.Inputs && c.Unknown || c.Side == diff.Options && c.Path != "id"
	}
	if !e.Replaced || e.Has(isReason) || f.HasReadableInput(e) || f.ToldToReplace(e.Ordinal) || !f.IsRerun(e.Ordinal) && f.newContent(e) != "" {
		return false
	}
	after := f.Record(e.After)
	return after.Managed() && !slices.ContainsFunc(after.Dependencies, func(urn state.URN) bool {
		dependency := f.Holder(urn, e.Ordinal)
		return dependency != nil && f.Born(dependency, e.Ordinal) == e.Ordinal
	})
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

// repeatedLoss finds a resource that no refresh has found, several times in a row.
func (f *Finder) repeatedLoss(id *index.Identity) []*Verdict {
	var row Flips
	events := f.Timeline(id)
	for i := 1; i < len(events); i++ {
		if !events[i].Deleted() || !f.IsRefresh(events[i].Ordinal) {
			continue
		}
		if f.NextRead(f.Born(id, events[i].Ordinal-1)) != events[i].Ordinal { // an earlier refresh did find it
			row = nil
		}
		made := events[i-1]
		made.Ordinal = events[i].Ordinal
		row = append(row, Flip{Event: &made, ByRefresh: true})
	}
	if len(row) < minFlips {
		return nil
	}
	v, last := f.newVerdict(id, "", Lost, Replaces, row), row.Last().Ordinal
	// It is over once a refresh has found the resource, or an update has done without it.
	wasFound := f.NextRead(last) != index.Never && id.Gone == index.Never
	if v.Open, v.Severity = true, analysis.Warning; wasFound || id.Gone != index.Never && f.CleanRunSince(id.Gone) {
		v.Settle()
	}
	return []*Verdict{v}
}
