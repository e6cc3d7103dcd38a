package describe

import (
	"fmt"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/explain"
	"github.com/stackhist/hist/query/internal/flap"
	"github.com/stackhist/hist/query/internal/hazard"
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
		t.cite(Guess, "these are most of what "+a.WholeProvider.Short()+" manages, so its credentials or region may point at the wrong place")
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
	retained := lists.Where(d.Deleted, func(s *explain.Step) bool { return s.Before.Managed() && s.SparesCloud() })
	if len(retained) == n {
		t.Summary += " from the state, and retained in the cloud"
	} else {
		t.cite("retained", words.After("in the cloud: ", shortNames(explain.Subjects(retained), 5)))
	}
	if n > 1 {
		t.cite("resources", shortNames(explain.Subjects(d.Deleted), 12))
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
		t.prescribe(addAlias, "", d.Renames[0].URN)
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

func (w *Writer) danger(d explain.Danger) Text {
	var t Text
	first, n := d.Steps[0], len(d.Steps)
	names, others := shortNames(explain.Subjects(d.Steps), 3), words.List(d.Others, 3)
	switch d.Kind {
	case hazard.SharedID:
		t.Summary = fmt.Sprintf("to delete %s is to delete the live object of %s", names, others)
		t.cite("same id", first.Before.ID)
		t.cite("afterwards", "the state would still list "+others+", and only a refresh would find that gone")
		if first.Op == transcript.OpDelete {
			w.prescribeRemoval(&t, forgetEntry, first.Subject, first.Subject.Short())
			break
		}
		t.advise("Do not run this update until one entry stands for the object. See how:", w.hist("doctor"))
	case hazard.ProviderMoved:
		t.Summary = fmt.Sprintf("%s would get another %s, but %s would stay in %s", names, d.Move.Setting, others, d.Move.From)
		t.cite("the text", words.List(lists.Map(lists.Where(first.Differences, func(d *explain.Difference) bool { return len(d.Made) > 0 }), w.made), 3))
		t.cite("risk", "a later refresh may look for them in the wrong place and drop them from the state, or an update may replace them")
		t.prescribe(pointBack, "", d.Move.Setting, d.Move.From)
	case hazard.TwoOwners:
		relative, list := d.Contest.Contested.URN(), state.Property(d.Contest.Path)
		t.Summary = fmt.Sprintf("the update of %s would probably take out %s: both own its %s", names, relative.Short(), list)
		t.cite("cause", fmt.Sprintf("the program sets %s in full, and a refresh reads %s into it", list, relative.Short()))
		if !d.Contest.IsCoarse() {
			t.cite("update", w.made(d.Contest))
		}
		w.prescribeRemoval(&t, oneOwner, relative, relative.Short(), list, names)
	case hazard.RenamedUnaliased:
		t.Summary = fmt.Sprintf("%s would be created under the physical name of %s, and deleting that may then delete the live object", others, names)
		t.cite("or else", "if the cloud refuses a second object of that name, the update fails")
		t.prescribe(addAlias, "", first.Subject)
	default:
		t.Summary = fmt.Sprintf("%s may end up deleted: %s a fixed name, so the new copy is the old one, which the update then deletes",
			names, words.Choose(n, "it has", "each has"))
		t.cite("if", "the provider is replaced, and still reaches the same cluster or account")
		t.advise("Keep the provider from being replaced. If the update has run, refresh and update again, which creates the objects anew, empty.", "")
	}
	if n > 3 {
		t.cite("resources", shortNames(explain.Subjects(d.Steps), 12))
	}
	return t
}
