package describe

import (
	"fmt"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/explain"
	"github.com/stackhist/hist/query/internal/flap"
)

func (w *Writer) absence(a explain.Absence) Text {
	var t Text
	first, n := a.Missing[0], len(a.Missing)
	switch {
	case a.Verdict != nil:
		t = w.Verdict(a.Verdict)
	case a.Left != index.Never:
		t.Summary = oneOrCount(first.Subject, n) + " left the state in " + w.Label(a.Left)
		t.cite("left in", w.origin(a.Left))
		t.advise("If that is not meant, check that the program is not older than that version.", w.diff(a.Left))
	default:
		t = w.goneInText(a)
	}
	if a.CreatedAgain {
		t.Summary += fmt.Sprintf("; this update %s %s again", tense(a.Run, "would create", "created"), words.Choose(n, "it", "them"))
	}
	if n > 1 {
		t.cite("in the text", shortNames(explain.Subjects(a.Missing), 5))
	}
	return t
}

func (w *Writer) goneInText(a explain.Absence) Text {
	first := a.Missing[0]
	t := Text{Summary: "the refresh found " + oneOrCount(first.Subject, len(a.Missing)) + " gone"}
	t.cite("seen", "only in this text: no recorded refresh has found that")
	t.cite("happened", "after "+w.version(w.LastSeen(first.Identity, a.Base+1)))
	if a.WholeProvider != "" {
		t.cite(Guess, "these are all that "+a.WholeProvider.Short()+" manages, so its credentials or region may point at the wrong place")
		t.advise("Check which account and region the run uses before you let it go on.", "")
	} else {
		t.advise("If it was deleted on purpose, take it out of the program; otherwise an update creates it again.", w.log(first.Identity))
	}
	return t
}

func (w *Writer) deletion(d explain.Deletion) Text {
	first, n := d.Deleted[0], len(d.Deleted)
	t := Text{Summary: oneOrCount(first.Subject, n) + " " + passive(d.Run, n, "deleted")}
	advice := tense(d.Run, "If that is not meant, check that the program is the latest, and on the right branch.", "See what it held.")
	if d.Kind == state.KindDestroy {
		t.Summary += " by a destroy"
		advice = "See what it held."
	}
	if n > 1 {
		t.cite("resources", shortNames(explain.Subjects(d.Deleted), 5))
	}
	for _, birth := range lists.Head(d.Births, 2) {
		t.cite("created", words.Choose(len(d.Births), "", shortNames(birth.URNs, 1)+" in ")+w.origin(birth.Ordinal))
	}
	if d.Ordinal != index.Never {
		t.cite("match", w.fit(d.Run))
	}
	if d.DoneSince {
		t.cite("done since", "gone in "+w.origin(first.Identity.Gone))
	}
	if len(d.Renames) > 0 {
		t.cite(Guess, "the run also creates one of the same type, so perhaps "+words.List(lists.Map(d.Renames, renaming), 3))
		t.advise("To Pulumi a new name or parent makes another resource. If it is meant to be the same, give it an alias.", "")
	}
	t.advise(advice, w.log(first.Identity))
	return t
}

func renaming(r explain.Rename) string {
	if r.NewName == "" {
		return r.URN.Short() + " only gets another parent"
	}
	return r.URN.Short() + " is only renamed to " + r.NewName
}

func (w *Writer) bareUpdate(b explain.BareUpdate) Explanation {
	e := Explanation{Effect: flap.Updates, Reason: "the text names no property"}
	if len(b.Step.Options) > 0 {
		e.Reason = "its option " + words.List(b.Step.Options, 3) + " changes"
	}
	if b.Behind != nil {
		e.Text = w.Verdict(b.Behind)
		e.Reason = "perhaps because " + e.Summary
	}
	e.Summary = b.Step.Subject.Short() + " " + passive(b.Run, 1, "updated") + ": " + e.Reason
	w.adviseLog(&e.Text, b.Step.Identity)
	return e
}
