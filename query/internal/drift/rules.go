package drift

import (
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/flap"
	"github.com/stackhist/hist/query/internal/timeline"
)

// Excuse is why a change by a refresh is no drift.
type Excuse int

// The excuses.
const (
	None Excuse = iota
	NotManaged
	AfterGap
	EarlierRun
	Cosmetic
	Ungoverned
	OutputUnchanged
	WasUngoverned
	EmptyValue
	Repeat
	Flaps
	MayBeDefault
	AnotherResource
	EndsDrift
	RemovedByEdit
)

// judge decides about what one refresh did to one resource.
type judge struct {
	*timeline.History
	timeline.Comparison
	flaps    *flap.Finder
	event    *index.Event
	identity *index.Identity
	// live and former are the relatives, once loaded.
	live, former []relative

	// One refresh can change thousands of paths, so what each is held against is indexed.
	kinds state.PathIndex[changeKind]
	// byInnerPath goes by a change's path below its top-level property.
	byInnerPath map[string][]diff.Change
	governed    map[string]bool
	flapping    *state.PathIndex[bool]
	later       map[[2]int]*standing // by version and side
}

// changeKind is what the rules ask about the other changes at a path.
type changeKind struct {
	side        diff.Side
	real, added bool
	// member is set for a list member that came or went as a whole.
	member bool
	depth  int
}

func kindOf(c diff.Change) changeKind {
	_, atIndex := c.Path[len(c.Path)-1].(int)
	return changeKind{c.Side, c.Real(), c.Added(), atIndex && (state.IsAbsent(c.Old) || state.IsAbsent(c.New)), len(c.Path)}
}

func newJudge(flaps *flap.Finder, e *index.Event) *judge {
	h := flaps.History
	j := &judge{History: h, Comparison: h.Compare(e), flaps: flaps, event: e, identity: h.Reader.Identity(e.Identity)}
	j.byInnerPath, j.governed, j.later = map[string][]diff.Change{}, map[string]bool{}, map[[2]int]*standing{}
	for _, c := range j.Changes {
		j.kinds.Add(state.WithoutIndexes(c.Path.String()), kindOf(c))
		if inner := c.Path[1:].String(); inner != "" {
			j.byInnerPath[inner] = append(j.byInnerPath[inner], c)
		}
	}
	for _, c := range e.Changes {
		if c.Governed {
			j.governed[c.Path] = true
		}
	}
	return j
}

// kindsAround returns the kinds of change that overlap with one.
func (j *judge) kindsAround(c diff.Change) []changeKind {
	return j.kinds.Around(state.WithoutIndexes(c.Path.String()))
}

// notSeenHere says why nothing in the event can be drift.
func (j *judge) notSeenHere() Excuse {
	switch {
	case !j.Before.Managed() || j.Before.PendingReplacement:
		return NotManaged
	case j.Versions[j.event.Ordinal].AfterGap:
		return AfterGap
	case j.event.Early || j.event.Replaced:
		return EarlierRun
	}
	return None
}

// excuseForLeaving says why a resource's leaving is no drift.
func (j *judge) excuseForLeaving() Excuse {
	if reason := j.notSeenHere(); reason != None {
		return reason
	}
	if j.Uncounted(j.event.Ordinal, "delete") {
		return RemovedByEdit
	}
	return None
}

// inputShows reports whether an output's change is also that of an input, which then stands for both.
func (j *judge) inputShows(output diff.Change) bool {
	return slices.ContainsFunc(j.kindsAround(output), func(c changeKind) bool {
		return c.side == diff.Inputs && c.real == output.Real() && sameChange(c, kindOf(output))
	})
}

// sameChange reports whether an input and an output that overlap changed in the same place.
func sameChange(input, output changeKind) bool {
	if input.added && output.member && output.depth < input.depth {
		return false // the input is inside a member that stayed
	}
	return !input.added || output.added || output.depth < input.depth
}

// excuseFor says why a change is no drift.
func (j *judge) excuseFor(c diff.Change) Excuse {
	path := c.Path.String()
	if c.Cosmetic != 0 {
		return Cosmetic
	}
	if reason := j.notSeenHere(); reason != None {
		return reason
	}
	if c.Side == diff.Outputs && !j.governed[path] {
		return Ungoverned
	}
	if c.Side == diff.Inputs {
		outputs := lists.Where(j.kindsAround(c), func(output changeKind) bool { return output.side == diff.Outputs && output.real })
		if len(outputs) == 0 {
			return OutputUnchanged
		}
		if !slices.ContainsFunc(outputs, func(output changeKind) bool { return sameChange(kindOf(c), output) }) {
			return WasUngoverned
		}
	}
	switch {
	case c.Added() && state.IsEmpty(c.New):
		return EmptyValue
	case j.repeated(c) != "":
		return Repeat
	case j.flapsAt(path):
		return Flaps
	case c.Added() && j.earlierRefreshesAreMissing():
		return MayBeDefault
	case j.isAnotherResource(c):
		return AnotherResource
	case j.undoesDrift(c):
		return EndsDrift
	}
	return None
}

// repeated returns the property whose change a merged copy of it repeats, as tagsAll does that of
// tags, and effectiveLabels that of labels.
func (j *judge) repeated(c diff.Change) string {
	merged, _ := c.Path[0].(string)
	for _, other := range j.byInnerPath[c.Path[1:].String()] {
		own, _ := other.Path[0].(string)
		if providers.IsMergedCopy(merged, own) && other.Side == c.Side && diff.Digest(other.New) == diff.Digest(c.New) {
			return own
		}
	}
	return ""
}

// flapsAt reports whether a change is one of a flap's own flips.
func (j *judge) flapsAt(path string) bool {
	if j.flapping == nil {
		j.flapping = new(state.PathIndex[bool])
		for _, f := range j.flaps.Of(j.identity) {
			if respelling := f.Cause == flap.Reorder || f.Cause == flap.JSONFormat; !respelling && !f.Hidden() && f.Flips.At(j.event.Ordinal) {
				j.flapping.Add(state.WithoutIndexes(f.Path), true)
			}
		}
	}
	return len(j.flapping.Around(state.WithoutIndexes(path))) > 0
}

// earlierRefreshesAreMissing reports whether gaps hide every earlier refresh that there may have been.
func (j *judge) earlierRefreshesAreMissing() bool {
	earlier := j.Versions[:j.event.Ordinal]
	mayBeRefresh := func(v index.Version) bool { return v.Kind == state.KindRefresh || v.Kind == state.KindUnknown }
	hidden := func(v index.Version) bool { return mayBeRefresh(v) && (v.Gap != "" || v.AfterGap) }
	return slices.ContainsFunc(earlier, hidden) &&
		!slices.ContainsFunc(earlier, func(v index.Version) bool { return v.Kind == state.KindRefresh && !hidden(v) })
}

// undoesDrift reports whether a refresh found the value that the program had set, after an earlier
// refresh had found another.
func (j *judge) undoesDrift(c diff.Change) bool {
	path := c.Path.String()
	set := j.LastSet(j.identity, c.Side, path, j.event.Ordinal-1)
	if set == nil || !diff.Equivalent(c.Path.Get(j.Record(set.After).Side(c.Side)), c.New) {
		return false
	}
	for ordinal := j.event.Ordinal - 1; ordinal > set.Ordinal && !j.IsFull(ordinal, state.KindUpdate); ordinal-- {
		if e := j.EventAt(j.identity, ordinal); e != nil && timeline.Touches(e, diff.Outputs, path) {
			return true
		}
	}
	return false
}
