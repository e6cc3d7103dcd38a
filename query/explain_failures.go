package query

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
)

// The errors in a text are compared and never repeated: they may quote a credential of any shape.

// explainFailure tells the story of the failed version that a run became, and reports whether there is one.
func (x *explainer) explainFailure(r *textRun) bool {
	f := lists.Find(x.diagnosis.Failures, func(f *Failure) bool { return slices.Contains(f.ordinals, r.ordinal) })
	if f == nil {
		return false
	}
	failed := lists.Where(r.steps, func(s *textStep) bool { return s.Failed })
	var urn URN
	var path string
	if len(failed) > 0 {
		urn, path = failed[0].urn, suspectPath(f, failed[0])
	}
	e := x.add(AboutFailure, urn, path, false, Warning, f.ID)
	sure := len(r.fit) > 1 || r.Version != "" || slices.Contains(r.fit, sameError)
	e.Summary = fmt.Sprintf("the text %s %s %s, which failed",
		either(sure, "best matches", "may be of"), x.versions[r.ordinal].Kind, x.label(r.ordinal))
	if erred := lists.Where(r.Steps, failsOnResource); len(erred) > 0 {
		e.Summary += either(sure, " on ", "; it shows an error on ") + words.List(slices.Compact(lists.Map(erred, stepName)), 2)
	}
	e.cite("match", x.phraseFit(r))
	e.retell(f)
	// The finding counts what the whole series left.
	if left := lists.Where(x.diagnosis.Unfinished, func(u *Unfinished) bool { return u.from == r.ordinal }); len(left) > 0 {
		restOn(e, left...)
		if len(left) != len(f.LeftBehind) {
			e.Evidence = lists.Where(e.Evidence, func(told Evidence) bool { return f.Open || told.Label != "left behind" })
			e.cite("left by "+x.label(r.ordinal), describeLeft(left))
		}
	}
	if len(f.Providers) == 0 {
		for _, s := range lists.Head(failed, 2) {
			e.cite("failed on", x.withProvider(r, s))
			x.citeAttempt(e, s)
		}
	}
	x.citeProgress(e, r)
	restOn(e, lists.Where(x.diagnosis.Cascades, func(c *Cascade) bool { return c.ordinal == r.ordinal })...)
	for _, d := range x.said.Diagnostics {
		x.citeSuspects(e, d)
	}
	if !f.Open {
		e.settle()
		e.Summary += "; " + *f.CleanAgain + " was clean again"
		if !sure {
			e.Next = []Step{{
				Text:    "If the text is of that run, nothing is left to do. If it is newer, its run is not in the history.",
				Command: x.command("log"),
			}}
		}
	}
	return true
}

// suspectPath returns the input that a failed step changed, as the history or else the text has it.
func suspectPath(f *Failure, s *textStep) string {
	if at := slices.IndexFunc(f.Changes, func(c InputChange) bool { return c.URN == s.urn }); at >= 0 {
		return f.Changes[at].Path
	}
	if len(s.Changes) > 0 {
		return s.Changes[0].Path
	}
	return ""
}

// withProvider names a step's resource, and its provider unless that is a default one.
func (x *explainer) withProvider(r *textRun, s *textStep) string {
	provider := x.recordUpTo(s.identity, r.ordinal).Provider.URN()
	return words.Join(", under ", s.urn.Short(), when(!provider.IsDefaultProvider(), provider.Short()))
}

func (x *explainer) citeAttempt(e *Explanation, s *textStep) {
	inputs := lists.Where(inputChanges(s), func(c transcript.Change) bool { return !c.Output })
	tried := lists.Map(inputs, func(c transcript.Change) string { return phraseShown(x.shown(s.before, c)) })
	e.cite("it tried", words.List(tried, 3))
}

// citeProgress says how far a failed run came.
func (x *explainer) citeProgress(e *Explanation, r *textRun) {
	for _, op := range []transcript.Op{transcript.OpReplace, transcript.OpDelete, transcript.OpUpdate, transcript.OpCreate} {
		if done := lists.Where(r.steps, func(s *textStep) bool { return s.Op == op && !s.Failed && !s.Refresh }); len(done) > 0 {
			others := when(len(done) > 1, fmt.Sprintf(", and %d more", len(done)-1))
			e.cite("got done", fmt.Sprintf("%sd %s%s", op, x.withProvider(r, done[0]), others))
		}
	}
	e.cite("not done", words.List(lists.Map(r.unreached, stepName), 3))
}

const sameError = "the same error"

// versionsWithError returns the versions that recorded one of the text's errors, on the same resource.
func (x *explainer) versionsWithError() map[int]bool {
	found := map[int]bool{}
	for _, d := range x.said.Diagnostics {
		if id := x.culprit(d); id != nil {
			maps.Copy(found, x.sameErrors(id, d.Message))
		}
	}
	return found
}

func (x *explainer) sameErrors(id *index.Identity, message string) map[int]bool {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	message = squeeze(message)
	same := func(known string) bool {
		known = squeeze(known)
		return min(len(known), len(message)) > 2*shortestTelling && (strings.Contains(message, known) || strings.Contains(known, message))
	}
	found := map[int]bool{}
	for _, e := range x.unfinishedWork() {
		if e.Kind == index.InitErrors && URN(e.First.Target) == id.URNAt(e.From) && slices.ContainsFunc(e.First.Messages, same) {
			found[e.From] = true
		}
	}
	for _, f := range x.diagnosis.Failures {
		for _, ordinal := range f.ordinals {
			fits := func(e state.ErrorEvent) bool { return URN(e.URN) == id.URNAt(ordinal) && same(e.Message) }
			if events := x.recorded(ordinal).Events; events != nil && slices.ContainsFunc(events.Errors, fits) {
				found[ordinal] = true
			}
		}
	}
	return found
}

// explainErrors tells what the history has on the errors of a run that is no version, such as a preview.
func (x *explainer) explainErrors() {
	if len(x.said.Faults)+len(x.said.Problems) > 0 {
		return
	}
	if r := x.runOfBareErrors(); r != nil && x.explainFailure(r) {
		return
	}
	failed := lists.Where(x.said.Steps(), func(s transcript.Step) bool { return s.Failed && !s.Refresh && len(s.Changes) > 0 })
	told := false
	for _, d := range x.said.Diagnostics {
		told = x.tellError(d, failed) || told
	}
	if !told && len(x.said.Diagnostics) > 0 {
		x.unmatched("The error names no resource that has a history, and no failed version fits it.")
	}
}

// runOfBareErrors makes up the run of errors that were pasted without it, if a version recorded them.
func (x *explainer) runOfBareErrors() *textRun {
	erred := slices.Sorted(maps.Keys(x.versionsWithError()))
	if len(erred) == 0 || slices.ContainsFunc(x.said.Runs, func(r transcript.Run) bool { return r.Kind != "" }) {
		return nil
	}
	last := len(erred) - 1
	r := &textRun{ordinal: erred[last], rivals: erred[:last], fit: []string{sameError}}
	for _, d := range x.said.Diagnostics {
		if id := x.culprit(d); id != nil {
			step := transcript.Step{Resource: d.Resource, Failed: true}
			r.Steps = append(r.Steps, step)
			r.steps = append(r.steps, &textStep{Step: step, identity: id, urn: id.URNAt(r.ordinal), before: x.record(0)})
		}
	}
	return r
}

// tellError tells of one error, and reports whether the history had anything on it.
func (x *explainer) tellError(d transcript.Diagnostic, failed []transcript.Step) bool {
	id, suspects := x.culprit(d), &Explanation{}
	x.citeSuspects(suspects, d)
	if id == nil && len(suspects.Findings) == 0 {
		return false
	}
	urn, subject := URN(""), "the program"
	if id != nil {
		urn, subject = id.URN(), id.URN().Short()
	}
	e := x.add(AboutFailure, urn, "", false, Warning)
	e.Evidence, e.Next = append(e.Evidence, suspects.Evidence...), append(e.Next, suspects.Next...)
	restOn(e, suspects.Findings...)
	e.Summary = subject + " failed; no version records this run, and no open finding accounts for it"
	if len(e.Findings) > 0 {
		e.Summary = subject + " failed, perhaps because " + e.Findings[0].Common().Summary
	}
	if id == nil {
		return true
	}

	before := slices.Sorted(maps.Keys(x.sameErrors(id, d.Message)))
	e.cite("same error", when(len(before) > 0, "in "+words.List(lists.Map(before, x.label), 5)))
	restOn(e, lists.Where(x.diagnosis.Failures, func(f *Failure) bool {
		return slices.ContainsFunc(before, func(ordinal int) bool { return slices.Contains(f.ordinals, ordinal) })
	})...)
	last := x.recordUpTo(id, x.latest())
	if at := slices.IndexFunc(failed, func(s transcript.Step) bool { return s.Name == d.Name && x.identify(s.Resource) == id }); at >= 0 {
		x.citeAttempt(e, &textStep{Step: failed[at], before: last})
	}
	if set := x.lastSet(id, diff.Inputs, "", x.latest()); set != nil {
		e.cite(either(set.Created(), "created", "last set"), x.describeOrigin(set.Ordinal))
	}
	if provider := last.Provider.URN(); !provider.IsDefaultProvider() {
		e.cite("under", provider.Short())
	}
	x.adviseLog(e, id)
	return true
}

// citeSuspects adds the open findings that may lie behind an error: those about its resource, and
// lost outputs that the resource reads or the error names.
func (x *explainer) citeSuspects(e *Explanation, d transcript.Diagnostic) {
	var urn URN
	var dependencies []URN
	if id := x.culprit(d); id != nil {
		urn, dependencies = id.URN(), x.recordUpTo(id, x.latest()).Dependencies
	}
	terms := strings.FieldsFunc(d.Message, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' })
	named := func(output string) bool { return len(output) >= shortestTelling && slices.Contains(terms, output) }
	suspects := slices.Concat(
		openOnes(x.diagnosis.Refs, func(f *Ref) bool {
			return f.Upstream != nil && (slices.Contains(f.Referrers, urn) || named(f.Output))
		}),
		openOnes(x.diagnosis.LostOutputs, func(f *LostOutputs) bool {
			return f.URN == urn || slices.Contains(dependencies, f.URN) || slices.ContainsFunc(f.Paths, named)
		}),
		openOnes(x.diagnosis.Vanished, func(f *Vanished) bool { return slices.Contains(f.URNs, urn) }),
		openOnes(x.diagnosis.Dropped, func(f *Dropped) bool { return slices.Contains(f.URNs, urn) }),
		openOnes(x.diagnosis.Unfinished, func(f *Unfinished) bool { return f.URN == urn && f.Kind != index.PendingDelete }),
		openOnes(x.diagnosis.Drift, func(f *Drift) bool {
			return f.EchoOf == "" && (f.URN == urn || f.Kind == Deleted && slices.Contains(dependencies, f.URN))
		}),
	)
	for _, f := range lists.Head(suspects, 3) {
		known := len(e.Findings)
		if restOn(e, f); len(e.Findings) > known {
			e.cite("may be why", f.Common().Summary)
			e.Next = append(e.Next, f.Common().Next[0])
		}
	}
}

// openOnes returns the open findings that pass a test.
func openOnes[T AnyFinding](findings []T, keep func(T) bool) []AnyFinding {
	return lists.Map(lists.Where(findings, func(f T) bool { return f.Common().Open && keep(f) }), func(f T) AnyFinding { return f })
}
