package explain

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/history"
)

// Bearing is what a difference means for whoever lets the update run.
type Bearing int

// The bearings, the weightiest first.
const (
	// Undoes something that was done outside Pulumi.
	Undoes Bearing = iota
	// Asks for something new.
	Asks
	// Unclear, because the text has no values.
	Unclear
	// Idle changes nothing in meaning, or repeats a flap.
	Idle
)

// Difference is one place at which a resource differs: as a run's refresh found it, as the run
// then changes it, or both.
type Difference struct {
	Step *Step
	Path string
	// Found is what the run's refresh found there, with the judge's word on it, or nil.
	Found *drift.Edit
	// Made are the run's changes. There are several where they undo one edit of a list.
	Made []history.Change
	// Misfit is set if the state is not as the text says, so that what it filled in may be wrong.
	Misfit bool

	Topic   Topic
	Bearing Bearing
	// Flap accounts for it if the topic says so. Otherwise it is at the same place, and does not.
	Flap *flap.Verdict
	// Drift is set if the history has seen the edit too.
	Drift *drift.Verdict
	// Contested is the stack's own resource that shows at this place, and that the change would take out.
	Contested *index.Identity
}

// First returns what was found or else made.
func (d *Difference) First() history.Change {
	if d.Found != nil {
		return d.Found.Change
	}
	return d.Made[0]
}

// IsCoarse reports whether the text names the place, and hides a value there.
func (d *Difference) IsCoarse() bool {
	if len(d.Made) > 0 {
		return lacksValue(d.Made[0].Change)
	}
	return d.OnlyNamed() || lacksValue(d.Found.Change.Change)
}

// Place is the path of the edit that a difference undoes, or else its own.
func (d *Difference) Place() string {
	switch {
	case d.Drift != nil:
		return d.Drift.Path
	case d.Found != nil && d.Found.Members != nil:
		return d.Found.Members.List.String()
	case d.Found != nil:
		return d.Found.Path.String()
	}
	return d.Path
}

// Edit returns what was done outside Pulumi, if the text or the history shows its values; or nil.
func (d *Difference) Edit() *drift.Edit {
	switch {
	case d.Found != nil && !d.OnlyNamed() && !lacksValue(d.Found.Change.Change):
		return d.Found
	case d.Drift != nil:
		return d.Drift.Edit
	}
	return nil
}

// OnlyNamed reports whether the text has no value of the step at all.
func (d *Difference) OnlyNamed() bool { return d.Step.Inputs == nil && d.Step.Outputs == nil }

// Overwrites reports whether the run sets a third value where its refresh found one changed.
func (d *Difference) Overwrites() bool {
	if d.Found == nil || len(d.Made) != 1 || lacksValue(d.Found.Change.Change) || !showsNewValue(d.Made[0].Change) {
		return false
	}
	return d.Found.Path.String() == d.Made[0].OldPath.String() && !diff.Equivalent(d.Found.Old, d.Made[0].New)
}

// Forces reports whether the engine names the difference as a reason to replace the resource.
func (d *Difference) Forces() bool {
	return slices.ContainsFunc(d.Step.ReplaceKeys, func(key string) bool { return state.Overlap(key, d.Path) })
}

// Effect is what the run does to the resource because of it.
func (d *Difference) Effect() flap.Effect {
	switch {
	case len(d.Made) == 0:
		return flap.Harmless
	case d.Step.Op == transcript.OpReplace:
		return flap.Replaces
	}
	return flap.Updates
}

// explainDifferences judges each difference of a run, and tells of the flaps, drift and noise.
// Those that lead to a replacement, and plain changes, are left to explainPlan.
func (x *explainer) explainDifferences(r *Run) {
	reads, peers := map[*Step]history.Comparison{}, map[int]*history.Record{}
	for _, s := range r.Known {
		switch {
		case s.Refresh && s.Op == transcript.OpDelete:
			peers[s.Identity.Number] = nil
		case s.Refresh:
			reads[s] = observeRefresh(s)
			peers[s.Identity.Number] = reads[s].After
		}
	}
	for _, steps := range lists.Group(r.effective(), func(s *Step) int { return s.Identity.Number }) {
		j := x.newStepJudge(r, steps[0])
		for _, s := range steps {
			if read, wasRead := reads[s]; wasRead {
				j.judgeRefresh(s, read, peers)
			}
		}
		for _, s := range steps {
			if !s.Refresh && (s.Op == transcript.OpUpdate || s.Op == transcript.OpReplace) {
				j.judgeWrite(s)
			}
		}
		for _, d := range j.differences() {
			d.Step.Differences = append(d.Step.Differences, d)
			x.tellDifference(r, d)
		}
	}
}

func (x *explainer) tellDifference(r *Run, d *Difference) {
	switch {
	case d.Effect() == flap.Replaces && d.Topic != AboutDrift, d.Step.conflicts:
	case d.Topic == AboutFlap:
		x.explainFlap(r, d)
	case d.Topic == AboutDrift:
		x.explainDrift(r, d)
	case d.Topic == AboutNoise:
		x.add(Cause{Topic: AboutNoise, URN: d.Step.Subject, Path: d.Path, Predicted: r.Preview, Story: Noise{r, d}}, analysis.Info)
	}
}

// madeIn returns the last event at a change's path if it made just that change, or nil.
func (x *explainer) madeIn(s *Step, c history.Change) *index.Event {
	set := x.LastSet(s.Identity, diff.Inputs, c.Path.String(), x.Latest())
	if set == nil || set.Created() {
		return nil
	}
	was, is := c.OldPath.Get(x.Record(set.Before).Side(diff.Inputs)), c.Path.Get(x.Record(set.After).Side(diff.Inputs))
	if diff.Equivalent(was, c.Old) && diff.Equivalent(is, c.New) {
		return set
	}
	return nil
}
