package explain

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis/runs"
	"github.com/stackhist/hist/query/internal/history"
)

// Run is a run of the text, with its resources looked up.
type Run struct {
	transcript.Run
	// Known are the steps that do something to a resource that the history has. Unreached are those
	// that the run's preview had and the run did not get to.
	Known     []*Step
	Unreached []transcript.Step
	// Ordinal is the version that the run became, or index.Never. Base is the one that it ran on.
	Ordinal, Base int
	// Fit is what it has in common with that version, and Rivals are the versions that fit as well.
	Fit    []Likeness
	Rivals []int

	// Strangers are the steps on resources that the history lacks, or that the text does not tell apart.
	Strangers []transcript.Step

	// uncounted is how many steps of each operation failed, where the text does not say which.
	uncounted map[transcript.Op]int
}

// Step is a step on a known resource.
type Step struct {
	transcript.Step
	Identity *index.Identity
	// Subject is the resource's URN, which the text may lack.
	Subject state.URN
	// Before is the resource as the run found it.
	Before *history.Record
	// Differences are its changes, once they are judged.
	Differences []*Difference
	// Node is its place among the run's steps, and Cause why it replaces, deletes or creates again.
	// Danger is set if it takes a live object with it. Each may be nil.
	Node   *Node
	Cause  *Cause
	Danger *Cause
	// OldCopy is the one that it deletes, if that is all it does.
	OldCopy *runs.Unfinished

	// conflicts is set if it fails on another manager's field.
	conflicts bool
}

// SparesCloud reports whether a deletion of the resource only takes it out of the state.
func (s *Step) SparesCloud() bool {
	return s.Retained || !s.Before.Managed() || s.Before.Option("retainOnDelete") == true
}

// Subjects returns the URN of each step.
func Subjects(steps []*Step) []state.URN {
	return lists.Map(steps, func(s *Step) state.URN { return s.Subject })
}

// effective returns the steps that took effect, or would.
func (r *Run) effective() []*Step {
	return lists.Where(r.Known, func(s *Step) bool { return r.Preview || !s.Failed })
}

func (x *explainer) explainRuns() {
	var own []transcript.Run
	for _, r := range x.said.Runs {
		if x.owns(r.Stack) {
			own = append(own, r)
		} else {
			x.unmatched(RunOfOtherStack, r.Stack.String())
		}
	}
	errorsUntold := len(x.said.Runs) == 0
	var last *Run
	for i, run := range own {
		if i+1 < len(own) && carriesOut(own[i+1], run) {
			continue
		}
		var preview transcript.Run
		if i > 0 && carriesOut(run, own[i-1]) {
			preview = own[i-1]
		}
		r := x.resolve(run, preview)
		x.explainRun(r)
		last = r
		errorsUntold = errorsUntold || r.Failed && x.failureOf(r) == nil
	}
	x.explainStuck(last)
	if errorsUntold {
		x.explainErrors()
	}
	if len(x.result.Causes)+len(x.result.Unmatched)+x.said.UnreadCount == 0 {
		x.unmatched(NothingToExplain)
	}
}

func (x *explainer) explainRun(r *Run) {
	x.result.Runs = append(x.result.Runs, r)
	x.explainKilled(r)
	x.explainOldCopies(r)
	x.explainDifferences(r)
	if failure := x.failureOf(r); r.Failed && failure != nil {
		x.explainFailure(r, failure)
	} else {
		x.explainPlan(r)
	}
	x.explainCreations(r)
	x.explainDeletions(r)
	x.explainDangers(r)
	unknown := lists.Where(r.Strangers, func(s transcript.Step) bool { return s.Op != transcript.OpCreate && !x.twins[s.Short()] })
	if len(unknown) > 0 {
		x.unmatched(UnknownResources, lists.Map(unknown, transcript.Step.Short)...)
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

// stepKey tells the steps of a run apart: by resource if the history has it, and otherwise by name.
type stepKey struct {
	identity *index.Identity
	name     string
	refresh  bool
}

func (x *explainer) keyOf(s transcript.Step) stepKey {
	if id := x.identifyStep(s); id != nil {
		return stepKey{identity: id, refresh: s.Refresh}
	}
	return stepKey{name: s.Short(), refresh: s.Refresh}
}

// resolve looks up a run's resources and its version. Its preview may show more of each change.
func (x *explainer) resolve(run, preview transcript.Run) *Run {
	r := &Run{Run: run, Ordinal: index.Never, Base: x.Latest(), uncounted: uncountedSteps(run)}
	planned, reached := map[stepKey]transcript.Step{}, map[stepKey]bool{}
	for _, s := range lists.Where(preview.Steps, acts) {
		planned[x.keyOf(s)] = s
	}
	for _, s := range lists.Where(run.Steps, acts) {
		key := x.keyOf(s)
		reached[key] = true
		if len(s.Changes) == 0 {
			s.Changes, s.Inputs, s.ReplaceKeys = planned[key].Changes, cmp.Or(planned[key].Inputs, s.Inputs), planned[key].ReplaceKeys
		}
		if key.identity != nil {
			r.Known = append(r.Known, &Step{Step: s, Identity: key.identity})
		} else {
			r.Strangers = append(r.Strangers, s)
		}
	}
	r.Unreached = lists.Where(preview.Steps, func(s transcript.Step) bool { return writes(s) && !reached[x.keyOf(s)] })
	if !r.Preview && !x.wasKilled(r) {
		x.matchVersion(r)
		x.findFailedSteps(r)
	}
	if r.Ordinal != index.Never {
		r.Base = x.Previous(r.Ordinal)
	}
	for _, s := range r.Known {
		s.Before = x.RecordUpTo(s.Identity, r.Base)
		s.Subject = s.Identity.URNAt(max(r.Ordinal, r.Base))
		s.conflicts = slices.ContainsFunc(x.said.Diagnostics, func(d transcript.Diagnostic) bool {
			return d.Problem != nil && d.Problem.Kind == transcript.ApplyConflict && x.culprit(d) == s.Identity
		})
		if s.URN != "" && !s.Shortened() && x.Holder(state.URN(s.URN), x.Latest()) == nil {
			s.Subject = state.URN(s.URN)
		}
	}
	return r
}

// acts reports whether a step changes a resource, or finds it changed.
func acts(s transcript.Step) bool {
	return s.Type != state.RootType && s.Op != transcript.OpSame && s.Op != transcript.OpRead && s.Op != transcript.OpDiscard
}

// writes reports whether a step changes a resource, which a refresh never does.
func writes(s transcript.Step) bool { return acts(s) && !s.Refresh }

// failsOnResource reports whether a step is marked as failed. The stack's own row only repeats that one did.
func failsOnResource(s transcript.Step) bool { return s.Failed && s.Type != state.RootType }
