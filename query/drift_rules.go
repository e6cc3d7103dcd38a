package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
)

// driftJudge decides about what one refresh did to one resource.
type driftJudge struct {
	*History
	event         *index.Event
	identity      *index.Identity
	before, after *record
	changes       []diff.Change
	// relatives are the resources that depend on this one or are its children, once loaded.
	relatives []*record
}

func (h *History) newDriftJudge(e *index.Event) *driftJudge {
	j := &driftJudge{History: h, event: e, identity: h.reader.Identity(e.Identity)}
	j.before, j.after, j.changes = h.changesOf(e)
	return j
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
	return slices.ContainsFunc(j.changes, func(c diff.Change) bool {
		return c.Side == diff.Inputs && c.Real() == output.Real() && j.sameChange(c, output)
	})
}

// sameChange reports whether an input and an output changed in the same place.
func (j *driftJudge) sameChange(input, output diff.Change) bool {
	return state.Overlap(input.Path.String(), output.Path.String()) && (!input.Added() || output.Added() || len(output.Path) < len(input.Path))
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
	if c.Side == diff.Outputs && !slices.ContainsFunc(j.event.Changes, func(known index.Change) bool { return known.Governed && known.Path == path }) {
		return "an output that no input governs"
	}
	if c.Side == diff.Inputs {
		outputs := where(j.changes, func(output diff.Change) bool {
			return output.Side == diff.Outputs && output.Real() && state.Overlap(path, output.Path.String())
		})
		if len(outputs) == 0 {
			return "the output did not change"
		}
		if !slices.ContainsFunc(outputs, func(output diff.Change) bool { return j.sameChange(c, output) }) {
			return "an output that no input governed"
		}
	}
	switch {
	case c.Added() && state.IsEmpty(c.New):
		return "an empty value"
	case j.repeated(c) != "":
		return "it repeats the change of " + j.repeated(c)
	case j.flapsAt(j.identity, path, j.event.Ordinal):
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
	for _, other := range j.changes {
		own, _ := other.Path[0].(string)
		if len(c.Path) > 1 && len(own) < len(merged) && other.Side == c.Side && slices.Equal(other.Path[1:], c.Path[1:]) &&
			strings.Contains(strings.ToLower(merged), strings.ToLower(own)) && diff.Digest(other.New) == diff.Digest(c.New) {
			return own
		}
	}
	return ""
}

// earlierRefreshesAreMissing reports whether gaps hide every earlier refresh that there may have been.
func (j *driftJudge) earlierRefreshesAreMissing() bool {
	earlier := j.versions[:j.event.Ordinal]
	mayBeRefresh := func(v index.Version) bool { return v.Kind == state.KindRefresh || v.Kind == state.KindUnknown }
	hidden := func(v index.Version) bool { return mayBeRefresh(v) && (v.Gap != "" || v.AfterGap) }
	return slices.ContainsFunc(earlier, hidden) &&
		!slices.ContainsFunc(earlier, func(v index.Version) bool { return v.Kind == state.KindRefresh && !hidden(v) })
}

// isAnotherResource reports whether what appeared or went is declared by a resource that depends
// on this one, such as a subnet in its network's list or a rule in its security group.
func (j *driftJudge) isAnotherResource(c diff.Change) bool {
	var leaves []any
	state.Leaves(c.New, c.Path, func(_ state.Path, leaf any) {
		if text, ok := leaf.(string); ok && text != "" && !holds(c.Old, leaf) {
			leaves = append(leaves, leaf)
		}
	})
	if _, isList := c.New.([]any); len(leaves) == 0 || !c.Added() && !isList {
		return false
	}
	property := strings.ToLower(strings.TrimSuffix(state.Property(c.Path.String()), "s"))
	return slices.ContainsFunc(j.loadRelatives(), func(other *record) bool {
		if slices.ContainsFunc(leaves, func(leaf any) bool { return strings.EqualFold(leaf.(string), other.ID) }) && other.ID != j.after.ID {
			return true
		}
		declared := count(leaves, func(leaf any) bool { return holds(other.side(diff.Inputs), leaf) })
		named := property != "tag" && property != "label" && strings.Contains(strings.ToLower(typedName(other.URN)), property)
		return declared > 0 && (named || declared > 1 && 2*declared > len(leaves))
	})
}

func (j *driftJudge) loadRelatives() []*record {
	if j.relatives == nil {
		j.relatives = []*record{}
		for _, r := range j.snapshot(j.event.Ordinal).Resources {
			if r.Custom && !r.Delete && (r.Parent == j.after.URN || slices.Contains(r.Dependencies, j.after.URN)) {
				j.relatives = append(j.relatives, recordOf(r))
			}
		}
	}
	return j.relatives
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
			return "the resource was deleted"
		}
		if !touches(e, c.Side, path) {
			return ""
		}
		remaining := where(diff.Properties(c.Side, j.before.side(c.Side), j.record(e.After).side(c.Side)), func(now diff.Change) bool {
			return now.Real() && (now.OldPath.Matches(c.OldPath) || c.OldPath.Matches(now.OldPath) || c.Added() && diff.Equivalent(now.New, c.New))
		})
		switch {
		case len(remaining) == 0:
			return when(j.isRefresh(e.Ordinal), "found ") + "put back"
		case j.isRefresh(e.Ordinal) || slices.ContainsFunc(remaining, func(now diff.Change) bool { return diff.Equivalent(now.New, c.New) }):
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

func (j *driftJudge) isFirstRefresh() bool {
	return !slices.ContainsFunc(j.versions[j.identity.URNs[0].Ordinal:j.event.Ordinal], func(v index.Version) bool { return v.Kind == state.KindRefresh })
}
