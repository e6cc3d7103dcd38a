package query

import (
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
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

// markFailedSteps sets Failed on the steps that the summary and the run's version show not to have ended.
func (x *explainer) markFailedSteps(r *textRun) {
	if !hidesFailedStep(r.Run) {
		return
	}
	trace := func(s transcript.Step) *index.Event {
		if id := x.identifyStep(s); id != nil && r.ordinal != index.Never {
			return x.eventAt(id, r.ordinal)
		}
		return nil
	}
	traceless := map[transcript.Op]int{}
	for _, s := range lists.Where(r.Steps, writes) {
		traceless[s.Op] += oneIf(trace(s) == nil)
	}
	failed := func(s transcript.Step) bool {
		if e := trace(s); e != nil {
			return s.Op != transcript.OpDeleteReplaced && x.isLeftUnfinished(e)
		}
		return traceless[s.Op] == r.uncounted[s.Op]
	}
	r.Steps = slices.Clone(r.Steps)
	for i, s := range r.Steps {
		r.Steps[i].Failed = s.Failed || writes(s) && failed(s)
	}
	for _, s := range r.steps {
		s.Failed = writes(s.Step) && failed(s.Step)
	}
}

// isLeftUnfinished reports whether an event left a resource unhealthy, or deleted and not yet made again.
func (h *History) isLeftUnfinished(e *index.Event) bool {
	after := h.record(e.After)
	return len(after.InitErrors) > 0 || after.PendingReplacement
}

// beginsReplacement reports whether an event is the first half of a replacement that deletes first.
func beginsReplacement(e *index.Event) bool {
	return e.Has(func(c index.Change) bool {
		return c.Side == diff.Options && c.Path == "pendingReplacement" && !c.Removed
	})
}
