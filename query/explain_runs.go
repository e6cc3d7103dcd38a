package query

import (
	"cmp"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
)

// textRun is a run of the text, with its resources looked up.
type textRun struct {
	transcript.Run
	// steps are those that do something to a resource that the history knows. strangers are the
	// others, and unreached those that the run's preview had and the run did not get to.
	steps                []*textStep
	strangers, unreached []transcript.Step
	// uncounted is how many steps of each operation failed, where the text does not say which.
	uncounted map[transcript.Op]int
	// ordinal is the version that the run became, or index.Never. base is the one that it ran on.
	ordinal, base int
	// rivals are the versions that fit as well as ordinal, and fit says what they have in common.
	rivals []int
	fit    []string
	// updatedFor holds the flaps that the run acts on.
	updatedFor map[*Flap]bool
}

// textStep is a step on a known resource.
type textStep struct {
	transcript.Step
	identity *index.Identity
	urn      URN
	// before is the resource as the run found it.
	before *record
	// differences are its changes, once they are judged.
	differences []*difference
}

// effective returns the steps that took effect, or would.
func (r *textRun) effective() []*textStep {
	return lists.Where(r.steps, func(s *textStep) bool { return r.Preview || !s.Failed })
}

func (x *explainer) explainRuns() {
	runs := lists.Where(x.said.Runs, func(r transcript.Run) bool { return x.owns(r.Stack) })
	for _, r := range x.said.Runs {
		if !x.owns(r.Stack) {
			x.unmatched("The text also has a run of %s, which is left out; -s selects it.", r.Stack)
		}
	}
	failed := false
	for i, run := range runs {
		if i+1 < len(runs) && carriesOut(runs[i+1], run) {
			continue
		}
		var preview transcript.Run
		if i > 0 && carriesOut(run, runs[i-1]) {
			preview = runs[i-1]
		}
		r := x.resolve(run, preview)
		x.result.Runs = append(x.result.Runs, RunInText{r.Kind, r.Preview, r.Failed, x.labelOrNil(r.ordinal)})
		x.explainOldCopies(r)
		x.explainDifferences(r)
		if !r.Failed || !x.explainFailure(r) {
			failed = failed || r.Failed
			x.explainPlan(r)
		}
		x.explainCreations(r)
		x.explainDeletions(r)
		unknown := lists.Where(r.strangers, func(s transcript.Step) bool { return s.Op != transcript.OpCreate })
		if len(unknown) > 0 {
			x.unmatched("The history does not have %s.", words.List(lists.Map(unknown, stepName), 3))
		}
	}
	if failed || len(x.said.Runs) == 0 {
		x.explainErrors()
	}
	if len(x.result.Explanations)+len(x.result.Unmatched) == 0 {
		x.unmatched("The text shows no error, and no change to a resource that has a history.")
	}
}

// carriesOut reports whether a run is the one that a preview announced.
func carriesOut(run, preview transcript.Run) bool {
	return preview.Preview && !preview.Failed && !run.Preview && (len(run.Steps) > 0 || !run.Failed) &&
		(run.Kind == preview.Kind || run.Kind == "" || preview.Kind == "")
}

// resolve looks up a run's resources and its version. Its preview may show more of each change.
func (x *explainer) resolve(run, preview transcript.Run) *textRun {
	r := &textRun{Run: run, ordinal: index.Never, base: x.latest(), uncounted: uncountedSteps(run), updatedFor: map[*Flap]bool{}}
	type key struct {
		name    string
		id      *index.Identity
		refresh bool
	}
	keyOf := func(s transcript.Step) key {
		if id := x.identifyStep(s); id != nil {
			return key{"", id, s.Refresh}
		}
		return key{shortName(s.Resource), nil, s.Refresh}
	}
	planned, reached := map[key]transcript.Step{}, map[key]bool{}
	for _, s := range lists.Where(preview.Steps, acts) {
		planned[keyOf(s)] = s
	}
	for _, s := range lists.Where(run.Steps, acts) {
		k := keyOf(s)
		reached[k] = true
		if len(s.Changes) == 0 {
			s.Changes = planned[k].Changes
		}
		if k.id != nil {
			r.steps = append(r.steps, &textStep{Step: s, identity: k.id})
		} else if !x.twins[shortName(s.Resource)] {
			r.strangers = append(r.strangers, s)
		}
	}
	r.unreached = lists.Where(preview.Steps, func(s transcript.Step) bool { return writes(s) && !reached[keyOf(s)] })
	if !r.Preview {
		x.matchVersion(r)
		x.markFailedSteps(r)
	}
	if r.ordinal != index.Never {
		r.base = x.previous(r.ordinal)
	}
	for _, s := range r.steps {
		s.before = x.recordUpTo(s.identity, r.base)
		s.urn = s.identity.URNAt(max(r.ordinal, r.base))
		if s.URN != "" && x.holder(URN(s.URN), x.latest()) == nil {
			s.urn = URN(s.URN)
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

// recordUpTo returns a resource as it was at a version or, if it had gone, before that.
func (h *History) recordUpTo(id *index.Identity, ordinal int) *record {
	if events, _ := h.split(id, ordinal); len(events) > 0 {
		last := events[len(events)-1]
		return h.record(cmp.Or(last.After, last.Before))
	}
	return h.record(0)
}
