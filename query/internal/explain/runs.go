package explain

import (
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/match"
	"github.com/stackhist/hist/query/internal/review"
)

func (x *explainer) explainRuns() {
	var own []transcript.Run
	for _, r := range x.Said.Runs {
		if x.Owns(r.Stack) {
			own = append(own, r)
		} else {
			x.unmatched(RunOfOtherStack, r.Stack.String())
		}
	}
	errorsUntold := len(x.Said.Runs) == 0
	var last *match.Run
	for i, run := range own {
		if i+1 < len(own) && carriesOut(own[i+1], run) {
			continue
		}
		var preview transcript.Run
		if i > 0 && carriesOut(run, own[i-1]) {
			preview = own[i-1]
		}
		// A table and --diff print nothing when the config points a default provider elsewhere.
		if run.Preview && run.Config == nil && x.options.Checkout != nil {
			run.Config = x.options.Checkout.Config(x.Stack().Name)
		}
		r := x.Resolve(run, preview)
		x.explainRun(r)
		last = r
		errorsUntold = errorsUntold || r.Failed && x.failureOf(r) == nil
	}
	x.explainStuck(last)
	if errorsUntold {
		x.explainErrors()
	}
	if len(x.result.Causes)+len(x.result.Unmatched)+x.Said.UnreadCount == 0 {
		x.unmatched(NothingToExplain)
	}
}

func (x *explainer) explainRun(r *match.Run) {
	reviewed := review.Judge(x.Matcher, r, x.words, x.options)
	x.result.Runs = append(x.result.Runs, reviewed)
	x.explainKilled(r)
	failure := x.failureOf(r)
	if r.Failed && failure != nil {
		x.explainFailure(r, failure)
	}
	x.explainSteps(reviewed, r.Failed && failure != nil)
	unknown := lists.Where(r.Strangers, func(s *match.Step) bool {
		return s.Op != state.OpCreate && s.Op != state.OpImport && !x.Namesakes[s.Said.Short()]
	})
	if len(unknown) > 0 {
		x.unmatched(UnknownResources, lists.Map(unknown, func(s *match.Step) string { return s.Said.Short() })...)
	}
	if r.Missing > 0 {
		x.result.Unmatched = append(x.result.Unmatched, Unmatched{Lack: MissingSteps, Count: r.Missing})
	}
}

// carriesOut reports whether a run is the one that a preview announced.
func carriesOut(run, preview transcript.Run) bool {
	sameKind := run.Kind == preview.Kind || run.Kind == "" || preview.Kind == ""
	started := len(run.Steps) > 0 || !run.Failed
	return preview.Preview && !preview.Failed && !run.Preview && started && sameKind
}
