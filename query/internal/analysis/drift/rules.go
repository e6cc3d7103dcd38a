package drift

import (
	"slices"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/relatives"
	"github.com/stackhist/hist/query/internal/history"
)

// Excuse is why a change in what the cloud holds is no drift.
type Excuse int

// The excuses. Each rule says what its own means.
const (
	None Excuse = iota
	Cosmetic
	NotManaged
	AfterGap
	EarlierRun
	Bookkeeping
	Controller
	Status
	Restless
	EmptyValue
	Repeat
	Flaps
	MayBeDefault
	FilledIn
	NoLongerReported
	OwnUpdate
	AnotherResource
	EndsDrift

	// These are only for inputs, and for resources that are gone.
	OutputUnchanged
	RemovedByEdit
	OwnDeletion
	Revoked
)

// rules are tried in order. A change that none excuses is drift.
var rules = []struct {
	excuse  Excuse
	applies func(*judge, *Edit) bool
}{
	{NotManaged, (*judge).notManaged},
	{AfterGap, (*judge).afterGap},
	{EarlierRun, (*judge).earlierRun},
	{Bookkeeping, (*judge).isBookkeeping},
	{Controller, (*judge).byController},
	{Status, (*judge).isStatus},
	{EmptyValue, (*judge).isEmpty},
	{Repeat, func(j *judge, e *Edit) bool { return j.repeated(e) != "" }},
	{Flaps, (*judge).flapped},
	{Flaps, (*judge).feedsNamedFlap},
	{MayBeDefault, (*judge).earlierReadsAreMissing},
	{OwnUpdate, (*judge).mayBeTheUpdates},
	{EndsDrift, (*judge).isBackAsSet},
	{AnotherResource, (*judge).followsRelative},
	{FilledIn, (*judge).isFilledIn},
	{NoLongerReported, (*judge).isNoLongerReported},
	{Restless, (*judge).isRestless},
}

// notManaged: the resource is only read, or it patches other fields of an object. e is nil for one that is gone.
func (j *judge) notManaged(e *Edit) bool {
	besidePatch := e != nil && !e.Asked && providers.IsPatch(j.Before.Type)
	return !j.Before.Managed() || j.Before.PendingReplacement || besidePatch
}

// afterGap: the change may be the work of the version before, whose state is missing.
func (j *judge) afterGap(*Edit) bool { return j.Event != nil && j.Versions[j.Ordinal].AfterGap }

// earlierRun: a run that left no entry wrote the resource.
func (j *judge) earlierRun(*Edit) bool { return j.Event != nil && (j.Event.Early || j.Event.Replaced) }

func (j *judge) isBookkeeping(e *Edit) bool {
	return providers.IsBookkeeping(j.After.Type, e.Path.String())
}

// byController: a program in the cluster wrote it, or Kubernetes made a note of its own.
func (j *judge) byController(e *Edit) bool {
	if e.Manager != nil && e.Manager.IsController() {
		return true
	}
	return !e.Asked && providers.IsKubernetes(j.After.Type) && providers.IsKubernetesOwn(e.Path)
}

// unexplained reports whether nothing but its own looks says what an output is.
func (e *Edit) unexplained() bool { return !e.Asked && !e.Settable && e.Manager == nil }

func (j *judge) isStatus(e *Edit) bool { return e.unexplained() && providers.IsStatus(e.Change.Change) }

// isEmpty: nothing came, and nobody is known to have written it. An empty rule or selector may match everything.
func (j *judge) isEmpty(e *Edit) bool { return e.Added() && state.IsEmpty(e.New) && e.Manager == nil }

// repeated returns the property whose change this one only repeats: as a merged copy does, such as
// tagsAll, as an output that is computed from a setting, or as one that comes with a feature's switch.
func (j *judge) repeated(e *Edit) string {
	for _, other := range j.byInnerPath[e.Path[1:].String()] {
		if providers.IsMergedCopy(e.Path.Property(), other.Path.Property()) && diff.Digest(other.New) == diff.Digest(e.New) {
			return other.Path.Property()
		}
	}
	if _, isText := e.New.(string); !isText || !e.unexplained() || providers.InUsersMap(e.Path) {
		return ""
	}
	for _, other := range j.Changes {
		if other.Side == diff.Inputs && other.Real() && history.Gained(e.Change.Change, other.New) {
			return other.Path.Property()
		}
		if other.Side == diff.Outputs && other.New == true && e.Added() && providers.Switches(other.Path, e.Path) && e.Access() == access.None {
			return other.Path.Property()
		}
	}
	return ""
}

// flapped: the change is one of a flap's own flips, or has the value of one. Open access is
// reported however often it is opened.
func (j *judge) flapped(e *Edit) bool {
	accounts := func(f *flap.Verdict) bool {
		return j.Event != nil && f.Flips.At(j.Ordinal) || j.Event == nil && f.Open && f.Flips.Read(e.New)
	}
	return j.flapsAt().AnyAround(state.WithoutIndexes(e.Path.String()), accounts) && e.Access() != access.Opens
}

// earlierReadsAreMissing: gaps hide every earlier refresh, which would tell a default from an edit.
func (j *judge) earlierReadsAreMissing(e *Edit) bool {
	if !e.Added() {
		return false
	}
	hidden := false
	for _, v := range j.Versions[:j.Base+1] {
		missing := v.Gap != "" || v.AfterGap
		if v.Kind == state.KindRefresh && !missing {
			return false
		}
		hidden = hidden || missing && (v.Kind == state.KindRefresh || v.Kind == state.KindUnknown)
	}
	return hidden
}

// mayBeTheUpdates: an update reads back what it writes, so its outputs can show drift. That counts
// only where the update cannot have done it.
func (j *judge) mayBeTheUpdates(e *Edit) bool {
	switch {
	case !j.byUpdate:
		return false
	case e.Removed() || e.Settable && e.Manager == nil || e.Members != nil && len(e.Members.Came) == 0:
		return true
	case e.Manager != nil:
		return e.Members == nil && e.Asked
	case e.Members != nil && !e.Asked && e.Access() != access.None:
		return j.Event.Has(changesMeaning) && j.Versions[j.Ordinal].Result != state.Succeeded
	}
	return e.Asked || !j.Versions[j.Ordinal].Refreshing || j.Event.Has(changesMeaning) || j.providerChanged()
}

func changesMeaning(c index.Change) bool { return c.Side == diff.Inputs && c.Cosmetic == 0 }

// providerChanged reports whether the update gave the resource's provider new settings, such as default tags.
func (j *judge) providerChanged() bool {
	p := j.ProviderOf(j.After.Provider, j.Ordinal)
	return j.Before.Provider != j.After.Provider || p != nil && len(j.SinceLastFullUpdate(p.Identity, j.Ordinal)) > 0
}

// isBackAsSet: the value is what the program asks for, or what an update last left there.
func (j *judge) isBackAsSet(e *Edit) bool {
	if e.Members != nil {
		return false
	}
	if e.Asked {
		return !state.IsSecret(e.wished) && diff.Equivalent(e.wished, e.New)
	}
	set := j.LastSet(j.Identity, diff.Outputs, e.Path.String(), j.Base)
	if set == nil {
		return false
	}
	left := diff.NewTracer(j.Record(set.After).Side(diff.Outputs), j.Before.Side(diff.Outputs), false).Counterpart(e.OldPath)
	return diff.Equivalent(left, e.New)
}

// followsRelative: the value is that of another resource of the stack, seen from this one.
func (j *judge) followsRelative(e *Edit) bool {
	if e.Members != nil {
		return false
	}
	if e.Removed() {
		e.Relative = j.relativeOf(e, (*relatives.Family).Took, relatives.Part{Value: e.Old, Path: e.OldPath, Whole: true})
	} else {
		e.Relative = j.relativeOf(e, (*relatives.Family).Brought, relatives.Part{Value: e.New, Path: e.Path, Whole: e.Added()})
	}
	return e.Relative != nil && (!e.Asked || e.Settable && slices.ContainsFunc(e.Path, isIndex))
}

// isFilledIn: the cloud reports a value that nobody set. The server of a Kubernetes object says who
// wrote each field. Elsewhere it goes by whether this is the first chance to see the value.
func (j *judge) isFilledIn(e *Edit) bool {
	if !e.unexplained() {
		return false
	}
	if _, _, tracked := providers.ManagerOf(j.After.Side(diff.Outputs), nil); tracked {
		return true
	}
	switch {
	case !e.Added() || providers.InUsersMap(e.Path) || e.Members != nil && len(e.Members.List) < len(e.Path):
		return false
	case state.IsAbsent(e.Old): // only a read may return it
		return !j.wasReadSince(j.lastWrite()) && j.mayBeDefaultAccess(e)
	}
	return e.FirstRead && e.Access() == access.None
}

// mayBeDefaultAccess reports whether the access that an edit brings, if any, can be what the resource
// always had: it is not open to all and no read has missed it, or the last write dropped just that.
func (j *judge) mayBeDefaultAccess(e *Edit) bool {
	if effect := e.Access(); effect == access.None || effect != access.Opens && e.FirstRead {
		return true
	}
	unwritten := j.RecordAt(j.Identity, j.lastWrite()-1)
	return diff.Equivalent(e.Path.Get(unwritten.Side(diff.Outputs)), e.New)
}

func (j *judge) lastWrite() int {
	events, _ := j.Split(j.Identity, j.Base)
	for _, e := range slices.Backward(events) {
		if !j.IsRefresh(e.Ordinal) && (e.Created() || history.Wrote(&e)) {
			return e.Ordinal
		}
	}
	return 0
}

// isNoLongerReported: a whole output is gone, as after an upgrade of the provider.
func (j *judge) isNoLongerReported(e *Edit) bool {
	if !e.unexplained() || !state.IsAbsent(e.New) || providers.InUsersMap(e.Path) || e.Members != nil && len(e.Members.List) < len(e.Path) {
		return false
	}
	return state.IsAbsent(state.Step(j.After.Side(diff.Outputs), e.Path[0])) || j.firstRead()
}

// restlessReads is how many refreshes must change an output before it counts as moving by itself.
const restlessReads = 3

// isRestless: whatever its name, an output that most refreshes change is a gauge.
func (j *judge) isRestless(e *Edit) bool {
	if !e.unexplained() || providers.InUsersMap(e.Path) || e.Access() != access.None {
		return false
	}
	changes, reads := j.readsOf()[e.Path.String()], 0
	for ordinal := j.Identity.URNs[0].Ordinal + 1; ordinal < len(j.Versions) && changes >= restlessReads; ordinal++ {
		if j.Reads(ordinal) {
			reads++
		}
	}
	return changes >= restlessReads && 2*changes > reads
}
