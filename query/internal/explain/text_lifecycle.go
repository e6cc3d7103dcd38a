package explain

import (
	"fmt"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/hazard"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/remedy"
)

func (w Writer) absence(a Absence) describe.Text {
	var t describe.Text
	first, n := a.Missing[0], len(a.Missing)
	switch {
	case a.Verdict != nil:
		t = a.Verdict.Describe(w.Writer)
	case a.Left != index.Never:
		t.Summary = describe.OneOrCount(first.Subject, n) + " left the state in " + w.Label(a.Left)
		t.Cite("left in", w.OriginLine(a.Left))
		t.Advise("If that is not meant, check that the program is not older than that version.", w.DiffCommand(a.Left))
	default:
		t = w.goneInText(a)
	}
	if a.CreatedAgain {
		t.Summary += fmt.Sprintf("; this update %s %s again", tense(a.Run, "would create", "created"), words.Choose(n, "it", "them"))
	}
	if n > 1 {
		t.Cite("in the text", describe.Names(Subjects(a.Missing), 5))
	}
	return t
}

func (w Writer) goneInText(a Absence) describe.Text {
	first := a.Missing[0]
	t := describe.Text{Summary: "the refresh found " + describe.OneOrCount(first.Subject, len(a.Missing)) + " gone"}
	t.Cite("seen", "only in this text: no recorded refresh has found that")
	t.Cite("happened", "after "+w.VersionLine(w.LastSeen(first.Identity, a.Base+1)))
	if a.WholeProvider != "" {
		t.Cite(describe.Guess, "these are most of what "+a.WholeProvider.Short()+" manages, so its credentials or region may point at the wrong place")
		t.Advise("Check which account and region the run uses before you let it go on.", "")
	} else {
		t.Advise("If it was deleted on purpose, take it out of the program; otherwise an update creates it again.", w.LogCommand(first.Identity))
	}
	return t
}

func (w Writer) deletion(d Deletion) describe.Text {
	first, n := d.Deleted[0], len(d.Deleted)
	t := describe.Text{Summary: describe.OneOrCount(first.Subject, n) + " " + passive(d.Run, n, "deleted")}
	advice := tense(d.Run, "If that is not meant, check that the program is the latest, and on the right branch.", "See what it held.")
	if d.Kind == state.KindDestroy {
		t.Summary += " by a destroy"
		advice = "See what it held."
	}
	retained := lists.Where(d.Deleted, func(s *Step) bool { return s.Before.Managed() && s.SparesCloud() })
	if len(retained) == n {
		t.Summary += " from the state, and retained in the cloud"
	} else {
		t.Cite("retained", words.After("in the cloud: ", describe.Names(Subjects(retained), 5)))
	}
	if n > 1 {
		t.Cite("resources", describe.Names(Subjects(d.Deleted), 12))
	}
	for _, birth := range lists.Head(d.Births, 2) {
		t.Cite("created", words.Choose(len(d.Births), "", describe.Names(birth.URNs, 1)+" in ")+w.OriginLine(birth.Ordinal))
	}
	if d.Ordinal != index.Never {
		t.Cite("match", w.fit(d.Run))
	}
	if d.DoneSince {
		t.Cite("done since", "gone in "+w.OriginLine(first.Identity.Gone))
	}
	if len(d.Renames) > 0 {
		t.Cite(describe.Guess, "the run also creates one of the same type, so perhaps "+words.List(lists.Map(d.Renames, renaming), 3))
		t.Prescribe(remedy.AddAlias, "", d.Renames[0].URN)
	}
	t.Advise(advice, w.LogCommand(first.Identity))
	return t
}

func renaming(r Rename) string {
	if r.NewName == "" {
		return r.URN.Short() + " only gets another parent"
	}
	return r.URN.Short() + " is only renamed to " + r.NewName
}

func (w Writer) bareUpdate(b BareUpdate) Explanation {
	e := Explanation{Effect: flap.Updates, Reason: "the text names no property"}
	if len(b.Step.Options) > 0 {
		e.Reason = "its option " + words.List(b.Step.Options, 3) + " changes"
	}
	if b.Behind != nil {
		e.Text = b.Behind.Describe(w.Writer)
		e.Reason = "perhaps because " + e.Summary
	}
	e.Summary = b.Step.Subject.Short() + " " + passive(b.Run, 1, "updated") + ": " + e.Reason
	w.adviseLog(&e.Text, b.Step.Identity)
	return e
}

func (w Writer) danger(d Danger) describe.Text {
	var t describe.Text
	first, n := d.Steps[0], len(d.Steps)
	names, others := describe.Names(Subjects(d.Steps), 3), words.List(d.Others, 3)
	switch d.Kind {
	case hazard.SharedID:
		t.Summary = fmt.Sprintf("to delete %s is to delete the live object of %s", names, others)
		t.Cite("same id", first.Before.ID)
		t.Cite("afterwards", "the state would still list "+others+", and only a refresh would find that gone")
		if first.Op == transcript.OpDelete {
			w.PrescribeRemoval(&t, remedy.ForgetEntry, first.Subject, first.Subject.Short())
			break
		}
		t.Advise("Do not run this update until one entry stands for the object. See how:", w.Hist("doctor"))
	case hazard.ProviderMoved:
		t.Summary = fmt.Sprintf("%s would get another %s, but %s would stay in %s", names, d.Move.Setting, others, d.Move.From)
		t.Cite("the text", words.List(lists.Map(lists.Where(first.Differences, func(d *Difference) bool { return len(d.Made) > 0 }), w.Made), 3))
		t.Cite("risk", "a later refresh may look for them in the wrong place and drop them from the state, or an update may replace them")
		t.Prescribe(remedy.PointBack, "", d.Move.Setting, d.Move.From)
	case hazard.TwoOwners:
		relative, list := d.Contest.Contested.URN(), state.Property(d.Contest.Path)
		t.Summary = fmt.Sprintf("the update of %s would probably take out %s: both own its %s", names, relative.Short(), list)
		t.Cite("cause", fmt.Sprintf("the program sets %s in full, and a refresh reads %s into it", list, relative.Short()))
		if !d.Contest.IsCoarse() {
			t.Cite("update", w.Made(d.Contest))
		}
		w.PrescribeRemoval(&t, remedy.OneOwner, relative, relative.Short(), list, names)
	case hazard.RenamedUnaliased:
		t.Summary = fmt.Sprintf("%s would be created under the physical name of %s, and deleting that may then delete the live object", others, names)
		t.Cite("or else", "if the cloud refuses a second object of that name, the update fails")
		t.Prescribe(remedy.AddAlias, "", first.Subject)
	default:
		t.Summary = fmt.Sprintf("%s may end up deleted: %s a fixed name, so the new copy is the old one, which the update then deletes",
			names, words.Choose(n, "it has", "each has"))
		t.Cite("if", "the provider is replaced, and still reaches the same cluster or account")
		t.Advise("Keep the provider from being replaced. If the update has run, refresh and update again, which creates the objects anew, empty.", "")
	}
	if n > 3 {
		t.Cite("resources", describe.Names(Subjects(d.Steps), 12))
	}
	return t
}
