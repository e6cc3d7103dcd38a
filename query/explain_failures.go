package query

import (
	"cmp"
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
	at := slices.IndexFunc(x.diagnosis.Failures, func(f *Failure) bool { return slices.Contains(f.ordinals, r.ordinal) })
	if at < 0 {
		return false
	}
	f := x.diagnosis.Failures[at]
	failed := lists.Where(r.steps, func(s *textStep) bool { return s.Failed })
	names := lists.Map(lists.Where(r.Steps, func(s transcript.Step) bool { return s.Failed && s.Type != state.RootType }),
		func(s transcript.Step) string { return shortName(s.Resource) })
	var urn URN
	var path string
	if len(failed) > 0 {
		urn = failed[0].urn
		if at := slices.IndexFunc(f.Changes, func(c InputChange) bool { return c.URN == urn }); at >= 0 {
			path = f.Changes[at].Path
		} else if len(failed[0].Changes) > 0 {
			path = failed[0].Changes[0].Path
		}
	}
	e := x.add(AboutFailure, urn, path, false, Warning, f.ID)
	sure := len(r.fit) > 1 || r.Version != "" || slices.Contains(r.fit, sameError)
	e.Summary = fmt.Sprintf("the text %s %s %s, which failed%s", either(sure, "best matches", "may be of"), x.versions[r.ordinal].Kind, x.label(r.ordinal),
		when(len(names) > 0, either(sure, " on ", "; it shows an error on ")+words.List(slices.Compact(names), 2)))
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
	withProvider := func(s *textStep) string {
		provider := x.recordUpTo(s.identity, r.ordinal).Provider.URN()
		return words.Join(", under ", s.urn.Short(), when(!provider.IsDefaultProvider(), provider.Short()))
	}
	if len(f.Providers) == 0 {
		for _, s := range lists.Head(failed, 2) {
			e.cite("failed on", withProvider(s))
			e.cite("it tried", words.List(lists.Map(x.shownChanges(s), phraseShown), 3))
		}
	}
	for _, op := range []transcript.Op{transcript.OpReplace, transcript.OpDelete, transcript.OpUpdate, transcript.OpCreate} {
		if done := lists.Where(r.steps, func(s *textStep) bool { return s.Op == op && !s.Failed && !s.Refresh }); len(done) > 0 {
			e.cite("got done", fmt.Sprintf("%sd %s%s", op, withProvider(done[0]), when(len(done) > 1, fmt.Sprintf(", and %d more", len(done)-1))))
		}
	}
	e.cite("not reached", words.List(lists.Map(r.unreached, func(s transcript.Step) string { return shortName(s.Resource) }), 3))
	restOn(e, lists.Where(x.diagnosis.Cascades, func(c *Cascade) bool { return c.ordinal == r.ordinal })...)
	for _, d := range x.said.Diagnostics {
		x.citeSuspects(e, d)
	}
	if !f.Open {
		e.settle()
		e.Summary += "; " + *f.CleanAgain + " was clean again"
		if !sure {
			e.Next = []Step{{"If the text is of that run, nothing is left to do. If it is newer, its run is not in the history.", x.command("log")}}
		}
	}
	return true
}

const sameError = "the same error"

// phraseFit says why a run is taken for its version.
func (x *explainer) phraseFit(r *textRun) string {
	reasons := cmp.Or(words.List(r.fit, 4), "it is the latest version, and nothing in the text speaks against it")
	rivals := words.List(lists.Map(r.rivals, x.label), 4)
	return x.label(r.ordinal) + ": " + reasons + when(rivals != "", "; "+rivals+words.Choose(len(r.rivals), " fits", " fit")+" as well")
}

// versionsWithError returns the versions that recorded one of the text's errors, on the same resource.
func (x *explainer) versionsWithError() map[int]bool {
	found := map[int]bool{}
	for _, d := range x.said.Diagnostics {
		if id := x.identify(d.Resource); id != nil && d.Type != state.RootType {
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
			if events := x.recorded(ordinal).Events; events != nil && slices.ContainsFunc(events.Errors, func(e state.ErrorEvent) bool {
				return URN(e.URN) == id.URNAt(ordinal) && same(e.Message)
			}) {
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
	// An error that was pasted without its run may still be one that a version recorded.
	erred := slices.Sorted(maps.Keys(x.versionsWithError()))
	if len(erred) > 0 && !slices.ContainsFunc(x.said.Runs, func(r transcript.Run) bool { return r.Kind != "" }) {
		last := len(erred) - 1
		r := &textRun{ordinal: erred[last], rivals: erred[:last], fit: []string{sameError}}
		for _, d := range x.said.Diagnostics {
			if id := x.identify(d.Resource); id != nil && d.Type != state.RootType {
				r.Steps = append(r.Steps, transcript.Step{Resource: d.Resource, Failed: true})
				r.steps = append(r.steps, &textStep{Step: r.Steps[len(r.Steps)-1], identity: id, urn: id.URNAt(r.ordinal), before: x.record(0)})
			}
		}
		if x.explainFailure(r) {
			return
		}
	}
	told, failed := false, lists.Where(x.said.Steps(), func(s transcript.Step) bool { return s.Failed })
	for _, d := range x.said.Diagnostics {
		var urn URN
		id := x.identify(d.Resource)
		if id != nil && d.Type != state.RootType {
			urn = id.URN()
		}
		draft := &Explanation{}
		if x.citeSuspects(draft, d); urn == "" && len(draft.Findings) == 0 {
			continue
		}
		e := x.add(AboutFailure, urn, "", false, Warning)
		e.Evidence, e.Next, told = append(e.Evidence, draft.Evidence...), append(e.Next, draft.Next...), true
		restOn(e, draft.Findings...)
		e.Summary = either(urn == "", "the program", urn.Short()) + " failed; no version records this run, and no open finding accounts for it"
		if len(e.Findings) > 0 {
			e.Summary = either(urn == "", "the program", urn.Short()) + " failed, perhaps because " + e.Findings[0].Common().Summary
		}
		if urn == "" {
			continue
		}
		before := slices.Sorted(maps.Keys(x.sameErrors(id, d.Message)))
		e.cite("same error", when(len(before) > 0, "in "+words.List(lists.Map(before, x.label), 5)))
		restOn(e, lists.Where(x.diagnosis.Failures, func(f *Failure) bool {
			return slices.ContainsFunc(before, func(ordinal int) bool { return slices.Contains(f.ordinals, ordinal) })
		})...)
		for _, s := range failed {
			if !s.Refresh && s.Name == d.Name && x.identify(s.Resource) == id && len(s.Changes) > 0 {
				e.cite("it tried", words.List(lists.Map(x.shownChanges(&textStep{Step: s, before: x.recordUpTo(id, x.latest())}), phraseShown), 3))
				break
			}
		}
		if set := x.lastSet(id, diff.Inputs, "", x.latest()); set != nil {
			e.cite(either(set.Created(), "created", "last set"), x.describe(set.Ordinal))
		}
		if provider := x.recordUpTo(id, x.latest()).Provider.URN(); !provider.IsDefaultProvider() {
			e.cite("under", provider.Short())
		}
		e.advise("See what has happened to it.", x.command("log", x.argument(id)))
	}
	if !told && len(x.said.Diagnostics) > 0 {
		x.unmatched("The error names no resource that has a history, and no failed version fits it.")
	}
}

// citeSuspects adds the open findings that may lie behind an error: those about its resource, and
// lost outputs that the resource reads or the error names.
func (x *explainer) citeSuspects(e *Explanation, d transcript.Diagnostic) {
	var urn URN
	var dependencies []URN
	id := x.identify(d.Resource)
	if id != nil && d.Type != state.RootType {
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
