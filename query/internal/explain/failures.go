package explain

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/outputs"
	"github.com/stackhist/hist/query/internal/analysis/refs"
	"github.com/stackhist/hist/query/internal/analysis/runs"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/match"
)

// The errors in a text are compared and never repeated: they may quote a credential of any shape.

// FailedRun is a run of the text that became a failed version.
type FailedRun struct {
	*match.Run
	Failure *runs.Failure
	// Sure is set if more than one thing, or an error, ties the run to its version.
	Sure bool
	// Erred are the steps that failed, and Culprits those of them on known resources.
	Erred    []transcript.Step
	Culprits []*match.Step
	// Named is the resource that an error names, where the text marks no step as failed.
	Named state.URN
	// HasKnownError is set if an error in the text has a cause of its own.
	HasKnownError bool
	// Left is the unfinished work that began in this very run.
	Left []*runs.Unfinished
	// Suspects are the open verdicts that may lie behind its errors.
	Suspects []analysis.Verdict
}

// Error is an error of a run that is no version, such as a preview.
type Error struct {
	// Identity is nil for an error of the program.
	Identity *index.Identity
	Suspects []analysis.Verdict
	// SameIn are the versions that recorded the same error.
	SameIn []int
	// Attempt is the step that failed, if the text shows its changes.
	Attempt *match.Step
}

func (s FailedRun) describe(w Writer) Explanation { return Explanation{Text: w.failedRun(s)} }

func (s Error) describe(w Writer) Explanation { return Explanation{Text: w.errorInText(s)} }

// failureOf returns the series of failures that a run's version is in, or nil.
func (x *explainer) failureOf(r *match.Run) *runs.Failure {
	if r.Ordinal == index.Never {
		return nil
	}
	return lists.Find(runs.FailureAnalyzer.On(x.Pass), func(f *runs.Failure) bool { return slices.Contains(f.Ordinals, r.Ordinal) })
}

func (x *explainer) explainFailure(r *match.Run, f *runs.Failure) {
	story := FailedRun{
		Run: r, Failure: f, Sure: len(r.Fit) > 1 || r.Version != "" || slices.Contains(r.Fit, match.SameError),
		Erred:    lists.Where(r.Steps, match.FailsOnResource),
		Culprits: lists.Where(r.Known, func(s *match.Step) bool { return s.Said.Failed }),
		Left:     lists.Where(runs.UnfinishedAnalyzer.On(x.Pass), func(u *runs.Unfinished) bool { return u.From == r.Ordinal }),
	}
	cause := Cause{Topic: AboutFailure}
	for _, d := range x.Said.Diagnostics {
		story.HasKnownError = story.HasKnownError || d.Problem != nil || x.overtakenIn(d) != nil
		if id := x.Culprit(d); id != nil && len(story.Erred) == 0 {
			story.Named, cause.URN = id.URNAt(r.Ordinal), id.URNAt(r.Ordinal)
		}
	}
	if len(story.Culprits) > 0 {
		cause.URN, cause.Path = story.Culprits[0].Subject, suspectPath(f, story.Culprits[0])
	}
	c := x.add(cause, analysis.Warning, f.ID)
	restOn(c, f)
	restOn(c, story.Left...)
	restOn(c, x.cascadesAt(r.Ordinal)...)
	told := len(c.Verdicts)
	for _, d := range x.Said.Diagnostics {
		restOn(c, x.suspects(d, r.Ordinal)...)
	}
	story.Suspects = c.Verdicts[told:]
	c.Story = story
	if !f.Open {
		c.Settle()
	}
}

// suspectPath returns the input that a failed step changed, as the history or else the text has it.
func suspectPath(f *runs.Failure, s *match.Step) string {
	for _, c := range f.Changes {
		if c.After.URN == s.Subject {
			return c.Path.String()
		}
	}
	if at := slices.IndexFunc(s.Changes, func(c diff.Change) bool { return c.Side == diff.Inputs }); at >= 0 {
		return s.Changes[at].Path.String()
	}
	return ""
}

// explainErrors explains the errors of a run that is no version.
func (x *explainer) explainErrors() {
	isKnown := func(d transcript.Diagnostic) bool { return d.Problem != nil }
	if len(x.Said.Faults)+len(x.Said.Problems) > 0 || len(x.Said.Diagnostics) == 0 || slices.ContainsFunc(x.Said.Diagnostics, isKnown) {
		return
	}
	if r := x.runOfBareErrors(); r != nil && x.failureOf(r) != nil {
		x.explainFailure(r, x.failureOf(r))
		return
	}
	failed := lists.Where(x.Said.Steps(), func(s transcript.Step) bool { return s.Failed && !s.Refresh && len(s.Changes) > 0 })
	known := 0
	for _, d := range x.Said.Diagnostics {
		if story := (Error{Identity: x.Culprit(d), Suspects: x.suspects(d, x.Latest())}); story.Identity != nil || len(story.Suspects) > 0 {
			x.explainError(story, d, failed)
			known++
		}
	}
	if known == 0 {
		x.unmatched(UnknownError)
	}
}

// runOfBareErrors makes up the run of errors that were pasted without it: a version that recorded
// them, or else the latest, which may have failed with them.
func (x *explainer) runOfBareErrors() *match.Run {
	erred := slices.Sorted(maps.Keys(x.VersionsWithError()))
	r := &match.Run{Ordinal: x.Latest()}
	switch last := len(erred) - 1; {
	case r.Ordinal == index.Never || slices.ContainsFunc(x.Said.Runs, func(r transcript.Run) bool { return r.Kind != "" }):
		return nil
	case last >= 0:
		r = &match.Run{Ordinal: erred[last], Rivals: erred[:last], Fit: []match.Likeness{match.SameError}}
	case x.Versions[r.Ordinal].Logged: // with other errors
		return nil
	}
	for _, d := range x.Said.Diagnostics {
		if id := x.Culprit(d); id != nil {
			step := transcript.Step{Resource: d.Resource, Failed: true}
			r.Steps = append(r.Steps, step)
			r.Known = append(r.Known, x.Attempt(id, step))
		}
	}
	if len(r.Known) == 0 {
		return nil
	}
	return r
}

func (x *explainer) explainError(story Error, d transcript.Diagnostic, failed []transcript.Step) {
	cause := Cause{Topic: AboutFailure}
	if id := story.Identity; id != nil {
		cause.URN, story.SameIn = id.URN(), slices.Sorted(maps.Keys(x.SameErrors(id, d.Message)))
		if at := slices.IndexFunc(failed, func(s transcript.Step) bool { return s.Name == d.Name && x.Identify(s.Resource) == id }); at >= 0 {
			story.Attempt = x.Attempt(id, failed[at])
		}
	}
	cause.Story = story
	c := x.add(cause, analysis.Warning)
	restOn(c, story.Suspects...)
	for _, f := range runs.FailureAnalyzer.On(x.Pass) {
		if slices.ContainsFunc(story.SameIn, func(ordinal int) bool { return slices.Contains(f.Ordinals, ordinal) }) {
			restOn(c, f)
		}
	}
}

// mostSuspects is how many guesses at one error are worth reading.
const mostSuspects = 3

// suspects returns the open verdicts that may lie behind an error: those about its resource, and
// lost outputs that the resource reads or the error names. None began after the run's version.
func (x *explainer) suspects(d transcript.Diagnostic, ordinal int) []analysis.Verdict {
	if d.Problem != nil { // it has a cause of its own
		return nil
	}
	var urn state.URN
	var dependencies []state.URN
	if id := x.Culprit(d); id != nil {
		urn, dependencies = id.URN(), x.RecordUpTo(id, x.Latest()).Dependencies
	}
	terms := strings.FieldsFunc(d.Message, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' })
	named := func(output string) bool {
		return len(output) >= history.ShortestTelling && slices.Contains(terms, output)
	}
	open := slices.Concat(
		openOnes(refs.Analyzer.On(x.Pass), func(v *refs.Verdict) bool {
			return v.Upstream != nil && (slices.Contains(v.Referrers, urn) || named(v.Upstream.Output))
		}),
		openOnes(outputs.Analyzer.On(x.Pass), func(v *outputs.Loss) bool {
			return v.URN() == urn || slices.Contains(dependencies, v.URN()) || slices.ContainsFunc(v.Keys, named)
		}),
		openOnes(drift.VanishedAnalyzer.On(x.Pass), func(v *drift.Vanished) bool { return slices.Contains(v.URNs, urn) }),
		openOnes(runs.DroppedAnalyzer.On(x.Pass), func(v *runs.Dropped) bool { return slices.Contains(v.URNs, urn) }),
		openOnes(runs.UnfinishedAnalyzer.On(x.Pass), func(v *runs.Unfinished) bool { return v.URN == urn && v.Kind != index.PendingDelete }),
		openOnes(drift.Analyzer.On(x.Pass), func(v *drift.Verdict) bool {
			return v.EchoOf == "" && (v.URN() == urn || v.Gone() && slices.Contains(dependencies, v.URN()))
		}),
	)
	began := func(v analysis.Verdict) bool { return v.Places(x.History)[0].First <= ordinal }
	return lists.Head(lists.Where(open, began), mostSuspects)
}
