package explain

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
)

// With --diff, Pulumi prints a step when it starts, and an error without its resource. Which step
// failed then shows only in the summary, which counts those that ended, and in the history.

// hidesFailedStep reports whether a run failed on a step that the text does not mark.
func hidesFailedStep(run transcript.Run) bool {
	return run.Failed && !run.Preview && run.Kind != state.KindRefresh && !slices.ContainsFunc(run.Steps, failsOnResource)
}

// uncountedSteps returns, by operation, how many steps such a run began and did not end.
func uncountedSteps(run transcript.Run) map[transcript.Op]int {
	uncounted := map[transcript.Op]int{}
	if !hidesFailedStep(run) || run.Counts == nil {
		return uncounted
	}
	for _, op := range []transcript.Op{transcript.OpCreate, transcript.OpUpdate, transcript.OpDelete} {
		begun := lists.Count(run.Steps, func(s transcript.Step) bool { return s.Op == op && writes(s) })
		uncounted[op] = max(begun-run.Counts[op], 0)
	}
	return uncounted
}

// findFailedSteps sets Failed on the steps that the summary and the run's version show not to have ended.
func (x *explainer) findFailedSteps(r *Run) {
	if !hidesFailedStep(r.Run) {
		return
	}
	traceless := map[transcript.Op]int{}
	for _, s := range r.Steps {
		if writes(s) && x.traceOf(r, s) == nil {
			traceless[s.Op]++
		}
	}
	failed := func(s transcript.Step) bool {
		if e := x.traceOf(r, s); e != nil {
			after := x.Record(e.After)
			return s.Op != transcript.OpDeleteReplaced && (len(after.InitErrors) > 0 || after.PendingReplacement)
		}
		return traceless[s.Op] == r.uncounted[s.Op]
	}
	r.Steps = slices.Clone(r.Steps)
	for i, s := range r.Steps {
		r.Steps[i].Failed = s.Failed || writes(s) && failed(s)
	}
	for _, s := range r.Known {
		s.Failed = writes(s.Step) && failed(s.Step)
	}
}

// traceOf returns what a run's version did to a step's resource, or nil.
func (x *explainer) traceOf(r *Run, s transcript.Step) *index.Event {
	if id := x.identifyStep(s); id != nil && r.Ordinal != index.Never {
		return x.EventAt(id, r.Ordinal)
	}
	return nil
}
