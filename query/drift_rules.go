package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// driftJudge decides about what one refresh did to one resource.
type driftJudge struct {
	*History
	event         *index.Event
	identity      *index.Identity
	before, after *record
	changes       []diff.Change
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

// standing is what really differs, after a later event, from how things were before the refresh.
type standing struct {
	changes   []diff.Change
	byOldPath state.PathIndex[int]
}

func (h *History) newDriftJudge(e *index.Event) *driftJudge {
	j := &driftJudge{History: h, event: e, identity: h.reader.Identity(e.Identity)}
	j.before, j.after, j.changes = h.changesOf(e)
	j.byInnerPath, j.governed, j.later = map[string][]diff.Change{}, map[string]bool{}, map[[2]int]*standing{}
	for _, c := range j.changes {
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
func (j *driftJudge) kindsAround(c diff.Change) []changeKind {
	return j.kinds.Around(state.WithoutIndexes(c.Path.String()))
}

// notSeenHere says why nothing in the event can be drift, or returns "".
func (j *driftJudge) notSeenHere() string {
	switch {
	case !j.before.managed() || j.before.PendingReplacement:
		return "Pulumi does not manage this resource"
	case j.versions[j.event.Ordinal].AfterGap:
		return "may be the work of the version before, whose state is missing"
	case j.event.Early || j.event.Replaced:
		return "the work of an earlier run that left no entry"
	}
	return ""
}

// notGone says why a resource's leaving is no drift, or returns "".
func (j *driftJudge) notGone() string {
	if reason := j.notSeenHere(); reason != "" {
		return reason
	}
	return when(j.uncounted(j.event.Ordinal, "delete"), "the refresh counted no deletion, so a state edit removed it")
}

// inputShows reports whether an output's change is also that of an input, which then stands for both.
func (j *driftJudge) inputShows(output diff.Change) bool {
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

// notDrift says why a change is no drift, or returns "".
func (j *driftJudge) notDrift(c diff.Change) string {
	path := c.Path.String()
	if c.Cosmetic != 0 {
		return "cosmetic: " + strings.Join(c.Cosmetic.Names(), ", ")
	}
	if reason := j.notSeenHere(); reason != "" {
		return reason
	}
	if c.Side == diff.Outputs && !j.governed[path] {
		return "an output that no input governs"
	}
	if c.Side == diff.Inputs {
		outputs := lists.Where(j.kindsAround(c), func(output changeKind) bool { return output.side == diff.Outputs && output.real })
		if len(outputs) == 0 {
			return "the output did not change"
		}
		if !slices.ContainsFunc(outputs, func(output changeKind) bool { return sameChange(kindOf(c), output) }) {
			return "an output that no input governed"
		}
	}
	switch {
	case c.Added() && state.IsEmpty(c.New):
		return "an empty value"
	case j.repeated(c) != "":
		return "it repeats the change of " + j.repeated(c)
	case j.flapsAt(path):
		return "it flaps"
	case c.Added() && j.earlierRefreshesAreMissing():
		return "may be a default: the earlier refreshes that would tell are not in the index"
	case j.isAnotherResource(c):
		return "another resource of the stack, seen from this one"
	case j.undoesDrift(c):
		return "it ends an earlier drift"
	}
	return ""
}

// repeated returns the property whose change a merged copy of it repeats, as tagsAll does that of
// tags, and effectiveLabels that of labels.
func (j *driftJudge) repeated(c diff.Change) string {
	merged, _ := c.Path[0].(string)
	for _, other := range j.byInnerPath[c.Path[1:].String()] {
		own, _ := other.Path[0].(string)
		if len(own) < len(merged) && other.Side == c.Side &&
			strings.Contains(strings.ToLower(merged), strings.ToLower(own)) && diff.Digest(other.New) == diff.Digest(c.New) {
			return own
		}
	}
	return ""
}

// flapsAt reports whether a change is one of a flap's own flips.
func (j *driftJudge) flapsAt(path string) bool {
	if j.flapping == nil {
		j.flapping = new(state.PathIndex[bool])
		for _, f := range j.flapsOf(j.identity) {
			if respelling := f.Cause == Reorder || f.Cause == JSONFormat; !respelling && !f.Hidden && f.flippedAt(j.event.Ordinal) {
				j.flapping.Add(state.WithoutIndexes(f.Path), true)
			}
		}
	}
	return len(j.flapping.Around(state.WithoutIndexes(path))) > 0
}

// earlierRefreshesAreMissing reports whether gaps hide every earlier refresh that there may have been.
func (j *driftJudge) earlierRefreshesAreMissing() bool {
	earlier := j.versions[:j.event.Ordinal]
	mayBeRefresh := func(v index.Version) bool { return v.Kind == state.KindRefresh || v.Kind == state.KindUnknown }
	hidden := func(v index.Version) bool { return mayBeRefresh(v) && (v.Gap != "" || v.AfterGap) }
	return slices.ContainsFunc(earlier, hidden) &&
		!slices.ContainsFunc(earlier, func(v index.Version) bool { return v.Kind == state.KindRefresh && !hidden(v) })
}

// undoesDrift reports whether a refresh found the value that the program had set, after an earlier
// refresh had found another.
func (j *driftJudge) undoesDrift(c diff.Change) bool {
	path := c.Path.String()
	set := j.lastSet(j.identity, c.Side, path, j.event.Ordinal-1)
	if set == nil || !diff.Equivalent(c.Path.Get(j.record(set.After).side(c.Side)), c.New) {
		return false
	}
	for ordinal := j.event.Ordinal - 1; ordinal > set.Ordinal && !j.isFull(ordinal, state.KindUpdate); ordinal-- {
		if e := j.eventAt(j.identity, ordinal); e != nil && touches(e, diff.Outputs, path) {
			return true
		}
	}
	return false
}

func (j *driftJudge) deletion() *Drift {
	outcome, settled, verdict := j.fate(j.identity, j.event.Ordinal, func(e *index.Event) string { return when(e.Created(), "back") })
	d := j.newDrift(j.identity, j.event.Ordinal, "", outcome, settled, verdict)
	d.Summary = fmt.Sprintf("%s (id %s) was found gone", d.URN.Short(), j.before.ID)
	return d
}

func (j *driftJudge) changed(c diff.Change) *Drift {
	path := c.Path.String()
	outcome, settled, verdict := j.fate(j.identity, j.event.Ordinal, func(e *index.Event) string {
		if e.Deleted() {
			return when(j.record(e.Before).Option("retainOnDelete") != true, "the resource was deleted")
		}
		if !touches(e, c.Side, path) {
			return ""
		}
		now := j.standingAfter(e, c.Side)
		remaining := lists.Map(now.byOldPath.Around(c.OldPath.String()), func(at int) diff.Change { return now.changes[at] })
		drifted := func(now diff.Change) bool { return diff.Equivalent(now.New, c.New) || keepsMembers(now, c) }
		switch {
		case slices.ContainsFunc(remaining, drifted), c.Added() && slices.ContainsFunc(now.changes, drifted):
			return ""
		case len(remaining) == 0 && c.Side == diff.Inputs && !j.isRefresh(e.Ordinal) && !touches(e, diff.Outputs, c.Path[:1].String()):
			return "" // the provider saw no difference, so the cloud still has the drifted value
		case len(remaining) == 0:
			return when(j.isRefresh(e.Ordinal), "found ") + "put back"
		case j.isRefresh(e.Ordinal):
			return ""
		}
		return "set to a third value"
	})
	d := j.newDrift(j.identity, j.event.Ordinal, path, outcome, settled, verdict)
	shown := j.change(j.before, j.after, c)
	d.Old, d.New = shown.Old, shown.New
	d.cite("doubt", when(c.Added() && j.isFirstRefresh(), "this was the resource's first refresh, so it may be a default that the cloud filled in"))
	d.Summary = fmt.Sprintf("%s was changed outside Pulumi: %s", d.URN.Short(), shown.phrase())
	return d
}

// keepsMembers reports whether a list still has all that a drift added, and lacks all that it removed.
func keepsMembers(now, drift diff.Change) bool {
	list, isList := now.New.([]any)
	if _, wasList := drift.New.([]any); !isList || !wasList {
		return false
	}
	came, went := membersExchanged(drift)
	return len(came)+len(went) > 0 && len(without(came, list)) == 0 && len(without(went, list)) == len(went)
}

func (j *driftJudge) standingAfter(e *index.Event, side diff.Side) *standing {
	key := [2]int{e.Ordinal, int(side)}
	if j.later[key] == nil {
		s := &standing{changes: lists.Where(diff.Properties(side, j.before.side(side), j.record(e.After).side(side)), diff.Change.Real)}
		for at, c := range s.changes {
			s.byOldPath.Add(c.OldPath.String(), at)
		}
		j.later[key] = s
	}
	return j.later[key]
}

func (j *driftJudge) isFirstRefresh() bool {
	return !slices.ContainsFunc(j.versions[j.identity.URNs[0].Ordinal:j.event.Ordinal], func(v index.Version) bool { return v.Kind == state.KindRefresh })
}
