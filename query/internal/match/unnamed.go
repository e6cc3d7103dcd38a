package match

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
	return run.Failed && !run.Preview && run.Kind != state.KindRefresh && !slices.ContainsFunc(run.Steps, FailsOnResource)
}

// uncountedSteps returns, by operation, how many steps such a run began and did not end.
func uncountedSteps(run transcript.Run) map[state.Op]int {
	uncounted := map[state.Op]int{}
	if !hidesFailedStep(run) || run.Counts == nil {
		return uncounted
	}
	for _, op := range []state.Op{state.OpCreate, state.OpUpdate, state.OpDelete} {
		begun := lists.Count(run.Steps, func(s transcript.Step) bool { return s.Op == op && Writes(s) })
		uncounted[op] = max(begun-run.Counts[op], 0)
	}
	return uncounted
}

// findFailedSteps sets Failed on the steps that the summary and the run's version show not to have ended.
func (m *Matcher) findFailedSteps(r *Run) {
	if !hidesFailedStep(r.Run) {
		return
	}
	traceless := map[state.Op]int{}
	for _, s := range r.Steps {
		if Writes(s) && m.traceOf(r, s) == nil {
			traceless[s.Op]++
		}
	}
	failed := func(s transcript.Step) bool {
		if e := m.traceOf(r, s); e != nil {
			after := m.Record(e.After)
			return s.Op != state.OpDeleteReplaced && (len(after.InitErrors) > 0 || after.PendingReplacement)
		}
		return traceless[s.Op] == r.uncounted[s.Op]
	}
	r.Steps = slices.Clone(r.Steps)
	for i, s := range r.Steps {
		r.Steps[i].Failed = s.Failed || Writes(s) && failed(s)
	}
	for _, s := range r.Known {
		s.Said.Failed = Writes(s.Said) && failed(s.Said)
	}
}

// traceOf returns what a run's version did to a step's resource, or nil.
func (m *Matcher) traceOf(r *Run, s transcript.Step) *index.Event {
	if id := m.identifyStep(s); id != nil && r.Ordinal != index.Never {
		return m.EventAt(id, r.Ordinal)
	}
	return nil
}
