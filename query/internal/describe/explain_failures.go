package describe

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/explain"
	"github.com/stackhist/hist/query/internal/finding"
	"github.com/stackhist/hist/query/internal/runs"
)

func (w *Writer) pending(p explain.Pending) Text {
	first := w.unfinished(p.Operations[0])
	t := Text{Summary: first.Summary}
	t.cite("likewise", words.List(lists.Map(p.Operations[1:], func(u *runs.Unfinished) string { return u.Instance + " " + u.URN.Short() }), 5))
	t.retell(first)
	if c := p.CutShort; c != nil {
		t.cite("cut short", "the interrupted run was replacing "+c.Root.URN.Short()+words.Choose(len(c.Members), "", " and what depends on it"))
	}
	if p.MayBeUnmanaged {
		t.Next = []Step{{
			Text:    "It is no longer pending. Look for it in the cloud if nobody has: it may exist without being in the state.",
			Command: w.diff(p.Operations[0].Until),
		}}
	}
	return t
}

func (w *Writer) oldCopies(o explain.OldCopies) Text {
	names := func(copies []*runs.Unfinished) string {
		return shortNames(lists.Map(copies, func(u *runs.Unfinished) state.URN { return u.URN }), 5)
	}
	first, shared := o.First(), len(o.Shared)
	t := Text{Summary: fmt.Sprintf("the run %s %s of replaced resources",
		tense(o.Run, "would delete", "deleted"), words.Count(shared+len(o.Others), "old copy", "old copies"))}
	if o.Counts != nil && o.Counts[transcript.OpDelete] == 0 {
		t.cite("the text", fmt.Sprintf("says %d unchanged and counts no deletion: Pulumi's summary leaves old copies out", o.Counts[transcript.OpSame]))
	}
	if shared > 0 {
		t.Summary += fmt.Sprintf("; %d %s the same cloud id as a live resource", shared, words.Choose(shared, "has", "have"))
		t.cite("same id", names(o.Shared))
		t.cite("others", names(o.Others))
	} else {
		t.cite("copies", names(o.Others))
	}
	t.cite("left by", w.origin(first.From))
	if !first.Open {
		t.cite("history", "they left the state in "+w.origin(first.Until))
	}
	switch {
	case o.Preview:
		t.Next = w.unfinished(first).Next
	case shared > 0:
		w.adviseLooking(&t, "Deleting such a copy may have deleted the live resource. Check that those still exist.")
	default:
		t.advise("Nothing is left to do: that finished the replacement.", "")
	}
	return t
}

func (w *Writer) failedRun(f explain.FailedRun) Text {
	// The failure counts what the whole series left, which is beside the point once that is over.
	leftPart := len(f.Left) > 0 && len(f.Left) != len(f.Failure.Left)
	t := w.matched(f.Run, w.failure(f.Failure, failureParts{
		withoutLeft: leftPart && !f.Failure.Open, withoutCulprit: len(f.Erred) > 0 || f.Named != "",
	}))
	matches, on := "may be of", "; it shows an error on "
	if f.Sure {
		matches, on = "best matches", " on "
	}
	t.Summary = fmt.Sprintf("the text %s %s %s, which failed", matches, w.Versions[f.Ordinal].Kind, w.Label(f.Ordinal)) +
		words.After(on, cmp.Or(words.List(slices.Compact(lists.Map(f.Erred, transcript.Step.Short)), 2), f.Named.Short()))
	if leftPart {
		t.cite("left by "+w.Label(f.Ordinal), countLeft(f.Left))
	}
	if len(f.Failure.Providers()) == 0 {
		for _, s := range lists.Head(f.Culprits, 2) {
			t.cite("failed on", w.withProvider(f.Run, s))
			w.citeAttempt(&t, s)
		}
	}
	w.citeProgress(&t, f.Run)
	w.citeSuspects(&t, f.Suspects)
	if f.Failure.Open {
		if f.HasKnownError { // whose own cause has the remedy
			t.Next = []Step{{Text: "See what the run got done.", Command: w.diff(f.Ordinal)}}
		}
		return t
	}
	t.Summary += "; " + w.Label(f.Failure.Until) + " was clean again"
	if !f.Sure {
		t.Next = []Step{{Text: "If the text is of that run, nothing is left to do. If it is newer, its run is not in the history.", Command: w.hist("log")}}
	}
	return t
}

// withProvider names a step's resource, and its provider unless that is a default one.
func (w *Writer) withProvider(r *explain.Run, s *explain.Step) string {
	provider := w.RecordUpTo(s.Identity, r.Ordinal).Provider.URN()
	if provider.IsDefaultProvider() {
		return s.Subject.Short()
	}
	return s.Subject.Short() + words.After(", under ", provider.Short())
}

func (w *Writer) citeAttempt(t *Text, s *explain.Step) {
	t.cite("it tried", words.List(lists.Map(s.Tried(), w.made), 3))
}

// citeProgress says how far a failed run came.
func (w *Writer) citeProgress(t *Text, r *explain.Run) {
	for _, op := range []transcript.Op{transcript.OpReplace, transcript.OpDelete, transcript.OpUpdate, transcript.OpCreate} {
		done := lists.Where(r.Known, func(s *explain.Step) bool { return s.Op == op && !s.Failed && !s.Refresh })
		if len(done) > 0 {
			others := words.Choose(len(done), "", fmt.Sprintf(", and %d more", len(done)-1))
			t.cite("got done", string(op)+"d "+w.withProvider(r, done[0])+others)
		}
	}
	t.cite("not done", words.List(lists.Map(r.Unreached, transcript.Step.Short), 3))
}

func (w *Writer) citeSuspects(t *Text, suspects []finding.Verdict) {
	for _, v := range suspects {
		suspect := w.Verdict(v)
		t.cite("may be why", suspect.Summary)
		t.Next = append(t.Next, suspect.Next[0])
	}
}

func (w *Writer) errorInText(e explain.Error) Text {
	what := "the program"
	if e.Identity != nil {
		what = e.Identity.URN().Short()
	}
	t := Text{Summary: what + " failed; no version records this run, and no open finding accounts for it"}
	if len(e.Suspects) > 0 {
		t.Summary = what + " failed, perhaps because " + w.Verdict(e.Suspects[0]).Summary
	}
	w.citeSuspects(&t, e.Suspects)
	if e.Identity == nil {
		return t
	}
	t.cite("same error", words.After("in ", words.List(w.Labels(e.SameIn), 5)))
	if e.Attempt != nil {
		w.citeAttempt(&t, e.Attempt)
	}
	if set := w.LastSet(e.Identity, diff.Inputs, "", w.Latest()); set.Created() {
		t.cite("created", w.origin(set.Ordinal))
	} else {
		t.cite("last set", w.origin(set.Ordinal))
	}
	if provider := w.RecordUpTo(e.Identity, w.Latest()).Provider.URN(); !provider.IsDefaultProvider() {
		t.cite("under", provider.Short())
	}
	w.adviseLog(&t, e.Identity)
	return t
}
