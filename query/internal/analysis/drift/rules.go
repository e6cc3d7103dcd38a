package drift

import (
	"slices"
	"sort"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/objects"
	"github.com/stackhist/hist/query/internal/analysis/relatives"
	"github.com/stackhist/hist/query/internal/history"
)

// Reason is why a change in what the cloud holds is not called drift.
type Reason int

// Up to OwnDeletion, each reason is evidence that dismisses a change. The reasons after it are only
// likely: such a change is unexplained, and is listed apart. Each rule says what its own reason means.
const (
	None Reason = iota
	FormatOnly
	NotManaged
	AfterGap
	EarlierRun
	OwnUpdate
	BackAsSet
	Bookkeeping
	ByServer
	Repeat
	Flaps
	AnotherResource
	TimeOfRun
	Gauge
	FilledIn
	Upgraded
	// OutputUnchanged is only for inputs, and the next five only for resources that are gone.
	OutputUnchanged
	RemovedByEdit
	Revoked
	Rotated
	Expired
	OwnDeletion

	ReadOnly
	Automatic
	BesidePatch
	LooksLikeStatus
	MayBeDefault
	NoLongerReported
	MayBeFlap
)

// IsUnexplained reports whether the reason is no evidence.
func (r Reason) IsUnexplained() bool { return r >= ReadOnly }

type rule struct {
	reason  Reason
	applies func(*judge, *Edit) bool
}

// rules are tried in order on every change. One that no rule takes is drift.
var rules = []rule{
	{NotManaged, (*judge).notManaged},
	{AfterGap, (*judge).afterGap},
	{EarlierRun, (*judge).earlierRun},
	{OwnUpdate, (*judge).isTheUpdatesWork},
	{BackAsSet, (*judge).isBackAsSet},
	{Repeat, func(j *judge, e *Edit) bool { e.Repeats = j.repeated(e); return e.Repeats != "" }},
	{Flaps, (*judge).repeatsFlap},
	{AnotherResource, (*judge).followsRelative},
	{AnotherResource, (*judge).followsTwin},
	{OwnDeletion, (*judge).wasEmptiedByStack},
	{MayBeFlap, (*judge).mayBeFlap},
}

// rulesIfUnset come after those, for a value that the program does not set. Whoever wrote it, a change
// to one that the program does set is drift.
var rulesIfUnset = []rule{
	{Bookkeeping, (*judge).isBookkeeping},
	{ByServer, (*judge).byServer},
	{FilledIn, (*judge).isFilledIn},
	{Upgraded, (*judge).cameWithUpgrade},
	{TimeOfRun, (*judge).isTimeOfRun},
	{Gauge, (*judge).isGauge},
	{ReadOnly, (*judge).isReadOnly},
	{Automatic, (*judge).isAutomatic},
	{BesidePatch, (*judge).isBesidePatch},
	{LooksLikeStatus, (*judge).looksLikeStatus},
	{MayBeDefault, (*judge).mayBeDefault},
	{NoLongerReported, (*judge).isNoLongerReported},
}

// notManaged: the resource is only read, or its object has been deleted for a replacement.
func (j *judge) notManaged(*Edit) bool { return !j.Before.Managed() || j.Before.PendingReplacement }

// afterGap: the change may be the work of the version before, whose state is missing.
func (j *judge) afterGap(*Edit) bool { return j.Event != nil && j.Versions[j.Ordinal].AfterGap }

// earlierRun: a run that left no entry wrote the resource.
func (j *judge) earlierRun(*Edit) bool { return j.Event != nil && (j.Event.Early || j.Event.Replaced) }

// isTheUpdatesWork: an update reads back what it writes, so its checkpoint can show drift too. That
// counts only where the update cannot have made the change itself.
func (j *judge) isTheUpdatesWork(e *Edit) bool {
	if !j.byUpdate {
		return false
	}
	if j.OnlyRefreshed(j.Ordinal) && len(j.After.InitErrors) == 0 { // a write that fails halfway is not counted
		return false
	}
	refreshedFirst := j.Versions[j.Ordinal].Refreshing
	if refreshedFirst && j.After.OptionCovers("ignoreChanges", e.Path) && j.Before.OptionCovers("ignoreChanges", e.Path) {
		return false // an update does not write what it ignores
	}
	onlyTakesAway := e.Removed() || e.Members != nil && len(e.Members.Came) == 0
	changesInputs := j.Event.Has(func(c index.Change) bool { return c.Side == diff.Inputs && c.Real() })
	// An update that asks for nothing new has no reason to leave a value that agreed with the program, or to
	// put one edit in the place of another.
	isNewEdit := func() bool {
		return e.Real() && !e.same(e.desired, e.New) && !e.same(j.outputIn(j.RecordAt(j.Identity, j.LastWrite(j.Identity, j.Base)), e), e.New)
	}
	leavesProgram := refreshedFirst && !changesInputs && e.Asked && !e.Settable && (e.Members != nil || e.same(e.desired, e.Old) || isNewEdit())
	switch {
	case onlyTakesAway:
		return true
	case leavesProgram && !j.providerChanged():
		return false
	case e.Manager != nil: // the server says that someone else wrote it, unless Pulumi has just taken it over
		return e.Members == nil && e.Asked
	case e.Settable || e.Cosmetic != 0:
		return true
	case e.Members == nil && diff.Equivalent(j.outputIn(j.RecordAt(j.Identity, j.Born(j.Identity, j.Base)), e), e.New):
		return true // a write resets what the program leaves out
	case e.Members != nil && !e.Asked && e.Access() != access.None:
		// No update grants access that it was not asked for, but one that failed may have got halfway.
		return changesInputs && j.Versions[j.Ordinal].Result != state.Succeeded
	}
	return e.Asked || !refreshedFirst || changesInputs || j.providerChanged()
}

// providerChanged reports whether the update gave the resource's provider new settings, such as default tags.
func (j *judge) providerChanged() bool {
	p := j.ProviderOf(j.After.Provider, j.Ordinal)
	return j.Before.Provider != j.After.Provider || p != nil && len(j.SinceLastFullUpdate(p.Identity, j.Ordinal)) > 0
}

// isBackAsSet: the value is what the program asks for, or what an update last left there.
func (j *judge) isBackAsSet(e *Edit) bool {
	if e.Members != nil || !history.IsKnown(e.New) || j.byUpdate && j.OnlyRead(j.Event, e.Path) {
		return false
	}
	if e.Asked {
		return history.IsKnown(e.desired) && e.same(e.desired, e.New)
	}
	set := j.LastSet(j.Identity, diff.Outputs, e.Path.String(), j.Base)
	return set != nil && e.same(j.outputIn(j.Record(set.After), e), e.New)
}

// outputIn returns what another record of the resource has in the place of an edit.
func (j *judge) outputIn(r *history.Record, e *Edit) any {
	if j.tracers[r.Row] == nil {
		j.tracers[r.Row] = diff.NewTracer(r.Side(diff.Outputs), j.Before.Side(diff.Outputs), false)
	}
	return j.tracers[r.Row].Counterpart(e.place())
}

// repeated returns the property whose change this one only repeats: as a merged copy such as tagsAll
// does, as an output that is computed from a setting, or as the new order of a list that gained a member.
func (j *judge) repeated(e *Edit) string {
	for _, other := range j.byInnerPath[e.Path[1:].String()] {
		if providers.IsMergedCopy(e.Path.Property(), other.Path.Property()) && diff.Digest(other.New) == diff.Digest(e.New) {
			return other.Path.Property()
		}
	}
	for own, value := range j.After.Side(diff.Outputs) {
		// A new version of a provider may add such a copy, with what the resource has had all along.
		if e.Added() && providers.IsMergedCopy(e.Path.Property(), own) && e.inUsersMap() && diff.Equivalent(e.Path[1:].Get(value), e.New) {
			return own
		}
	}
	_, isText := e.New.(string)
	if e.Cosmetic != diff.Order && (!isText || e.isSetting() || e.Manager != nil) {
		return ""
	}
	for _, other := range j.Changes {
		if !other.Real() {
			continue
		}
		shifts := e.Cosmetic == diff.Order && other.Side == diff.Outputs && e.Path.Matches(other.Path)
		if shifts || other.Side == diff.Inputs && history.Gained(e.Change.Change, other.New) {
			return other.Path.Property()
		}
	}
	return ""
}

// sampledReads is how many other flips of a flap are searched for a value.
const sampledReads = 4

// repeatsFlap: the input flaps, and the cloud has come back with this very value before or since. A
// flap covers no other value, and access that is opened is reported however often it is.
func (j *judge) repeatsFlap(e *Edit) bool {
	if !history.IsKnown(e.New) || e.Access() == access.Opens {
		return false
	}
	return j.flapsAt().AnyAround(state.WithoutIndexes(e.Path.String()), func(f *flap.Verdict) bool {
		if f.Named != nil {
			return f.Lasting != nil && diff.Equivalent(j.After.At(diff.Outputs, f.Path), f.Named.Held)
		}
		others := lists.Where(f.Flips, func(x flap.Flip) bool { return x.ByRefresh && (j.Event == nil || x.Ordinal != j.Ordinal) })
		nearest := sort.Search(len(others), func(i int) bool { return others[i].Ordinal > j.Ordinal })
		return slices.ContainsFunc(lists.Head(others[max(nearest-sampledReads/2, 0):], sampledReads), func(x flap.Flip) bool {
			if x.Change != nil && x.Cosmetic != 0 && e.Real() { // a new format of a value does not account for the value
				return false
			}
			// A list item that the program had asked for by then was none of the cloud's doing.
			return e.isAllIn(j.outputIn(j.Record(x.After), e)) && (e.Members == nil || !e.isAllIn(j.outputIn(j.Record(x.Before), e)))
		})
	})
}

// mayBeFlap: a table names only the property, and refreshes are known to flip something in it.
func (j *judge) mayBeFlap(e *Edit) bool {
	return !history.IsKnown(e.New) && slices.ContainsFunc(j.flaps.Of(j.Identity), func(f *flap.Verdict) bool {
		return f.Open && f.Path != "" && state.Overlap(f.Path, e.Path.String()) && flap.NeedsRefresh(j.History, f)
	})
}

// followsRelative: the value is that of another resource of the stack, seen from this one.
func (j *judge) followsRelative(e *Edit) bool {
	if e.Members != nil || e.Cosmetic != 0 {
		return false
	}
	if e.Removed() {
		e.Relative = j.relativeOf(e, (*relatives.Family).Took, relatives.Part{Value: e.Old, Path: e.OldPath, Whole: true})
	} else {
		e.Relative = j.relativeOf(e, (*relatives.Family).Brought, relatives.Part{Value: e.New, Path: e.Path, Whole: e.Added()})
	}
	// The members of a list move, so the program's value at that index may be another member's.
	inMovedMember := e.Settable && e.Path.InList()
	return e.Relative != nil && (!e.Asked || inMovedMember)
}

// followsTwin: another entry stands for the same object, and an update has since given that one this value.
func (j *judge) followsTwin(e *Edit) bool {
	e.Relative = lists.Find(objects.Twins(j.History, j.Identity, j.Base), func(twin *index.Identity) bool {
		written := j.LastWrite(twin, j.Base)
		return written > j.LastWrite(j.Identity, j.Base) && e.isAllIn(j.outputIn(j.RecordAt(twin, written), e))
	})
	return e.Relative != nil
}

// wasEmptiedByStack: the value is gone at the first look after an update deleted another entry for the
// same object. Where the object is a grant or the like, that leaves it empty, and not missing.
func (j *judge) wasEmptiedByStack(e *Edit) bool {
	if !e.Asked || !e.Removed() || j.byUpdate {
		return false
	}
	e.By = objects.DeletedBy(j.History, j.Identity, j.Base)
	return e.By != index.Never
}
