package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/runs"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/match"
	"github.com/stackhist/hist/query/internal/review"
)

func (w Writer) pending(p Pending) describe.Text {
	first := p.Operations[0].Describe(w.Writer)
	t := describe.Text{Summary: first.Summary}
	t.Cite("likewise", words.List(lists.Map(p.Operations[1:], func(u *runs.Unfinished) string { return u.Instance + " " + u.URN.Short() }), 5))
	t.Retell(first)
	if c := p.CutShort; c != nil {
		t.Cite("cut short", "the interrupted run was replacing "+c.Root.URN.Short()+words.Choose(len(c.Members), "", " and what depends on it"))
	}
	if p.MayBeUnmanaged {
		t.Next = []describe.Advice{{
			Text:    "It is no longer pending. Look for it in the cloud if nobody has: it may exist without being in the state.",
			Command: w.DiffCommand(p.Operations[0].Until),
		}}
	}
	return t
}

func (w Writer) failedRun(f FailedRun) describe.Text {
	// The failure counts what the whole series left, which is beside the point once that is over.
	leftPart := len(f.Left) > 0 && len(f.Left) != len(f.Failure.Left)
	t := w.matched(f.Run, f.Failure.DescribeWithout(w.Writer, runs.Omit{
		Left: leftPart && !f.Failure.Open, Culprit: len(f.Erred) > 0 || f.Named != "", Cause: f.HasKnownError || len(f.Suspects) > 0,
		FailedOn: lists.Map(lists.Where(f.Culprits, func(s *match.Step) bool { return s.Op == state.OpDelete }), func(s *match.Step) state.URN { return s.Subject }),
	}))
	matches, on := "may be of", "; it shows an error on "
	if f.Sure {
		matches, on = "best matches", " on "
	}
	t.Summary = fmt.Sprintf("the text %s %s %s, which failed", matches, w.Versions[f.Ordinal].Kind, w.Label(f.Ordinal)) +
		words.After(on, cmp.Or(words.List(slices.Compact(lists.Map(f.Erred, transcript.Step.Short)), 2), f.Named.Short()))
	if leftPart {
		t.Cite("left by "+w.Label(f.Ordinal), runs.CountLeft(f.Left))
	}
	if len(f.Failure.Providers()) == 0 {
		for _, s := range lists.Head(f.Culprits, 2) {
			t.Cite("failed on", w.withProvider(f.Run, s))
			w.citeAttempt(&t, s)
		}
	}
	w.citeProgress(&t, f.Run)
	w.citeSuspects(&t, f.Suspects)
	if f.Failure.Open {
		return t
	}
	t.Summary += "; " + w.Label(f.Failure.Until) + " was clean again"
	if !f.Sure {
		t.Next = []describe.Advice{{Text: "If the text is of that run, nothing is left to do. If it is newer, its run is not in the history.", Command: w.Hist("log")}}
	}
	return t
}

// withProvider names a step's resource, and its provider unless that is a default one.
func (w Writer) withProvider(r *match.Run, s *match.Step) string {
	provider := w.RecordUpTo(s.Identity, r.Ordinal).Provider.URN()
	if provider.IsDefaultProvider() {
		return s.Subject.Short()
	}
	return s.Subject.Short() + words.After(", under ", provider.Short())
}

func (w Writer) citeAttempt(t *describe.Text, s *match.Step) {
	t.Cite("it tried", words.List(lists.Map(s.Side(diff.Inputs), func(c diff.Change) string {
		return review.Writer{Writer: w.Writer}.Phrase(s, s.With(c))
	}), 3))
}

// citeProgress says how far a failed run came.
func (w Writer) citeProgress(t *describe.Text, r *match.Run) {
	for _, op := range []state.Op{state.OpReplace, state.OpDelete, state.OpUpdate, state.OpCreate} {
		done := lists.Where(r.Known, func(s *match.Step) bool { return s.Op == op && !s.Said.Failed && !s.Said.Refresh })
		if len(done) > 0 {
			others := words.Choose(len(done), "", fmt.Sprintf(", and %d more", len(done)-1))
			t.Cite("got done", string(op)+"d "+w.withProvider(r, done[0])+others)
		}
	}
	t.Cite("not done", words.List(lists.Map(r.Unreached, transcript.Step.Short), 3))
}

func (w Writer) citeSuspects(t *describe.Text, suspects []analysis.Verdict) {
	for _, v := range suspects {
		suspect := v.Describe(w.Writer)
		t.Cite("may be why", suspect.Summary)
		t.Next = append(t.Next, suspect.Next[0])
	}
}

func (w Writer) errorInText(e Error) describe.Text {
	what := "the program"
	if e.Identity != nil {
		what = e.Identity.URN().Short()
	}
	t := describe.Text{Summary: what + " failed; no version records this run, and no open finding accounts for it"}
	if len(e.Suspects) > 0 {
		t.Summary = what + " failed, perhaps because " + e.Suspects[0].Describe(w.Writer).Summary
	}
	w.citeSuspects(&t, e.Suspects)
	if e.Identity == nil {
		return t
	}
	t.Cite("same error", words.After("in ", words.List(w.Labels(e.SameIn), 5)))
	if e.Attempt != nil {
		w.citeAttempt(&t, e.Attempt)
	}
	if set := w.LastSet(e.Identity, diff.Inputs, "", w.Latest()); set.Created() {
		t.Cite("created", w.OriginLine(set.Ordinal))
	} else {
		t.Cite("last set", w.OriginLine(set.Ordinal))
	}
	if provider := w.RecordUpTo(e.Identity, w.Latest()).Provider.URN(); !provider.IsDefaultProvider() {
		t.Cite("under", provider.Short())
	}
	w.adviseLog(&t, e.Identity)
	return t
}
