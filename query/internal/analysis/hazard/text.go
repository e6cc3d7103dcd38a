package hazard

import (
	"cmp"
	"fmt"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/remedy"
)

func (v *Verdict) Describe(w *describe.Writer) describe.Text {
	switch {
	case v.Kind == ProviderMoved:
		return movedProvider(w, v)
	case v.Kind == TwoOwners:
		return describeTwoOwners(w, v)
	case v.Deletion == nil:
		return sharedID(w, v)
	case w.IsPlanned(v.Ordinal):
		return plannedDeletion(w, v)
	}
	return ownDeletion(w, v)
}

const positionsShift = "the inputs move from one resource to another, as when resources are named by their positions in a list"

func plannedDeletion(w *describe.Writer, v *Verdict) describe.Text {
	var t describe.Text
	n, names, former := len(v.URNs), describe.Names(v.URNs, 3), describe.Names(v.Deletion.Former, 3)
	t.Cite("cloud id", w.RecordAt(w.Holder(v.URNs[0], v.Ordinal), v.Ordinal).ID)
	switch v.Kind {
	case SharedID:
		t.Summary = fmt.Sprintf("deleting %s would also delete %s, since both are one object in the cloud", former, names)
		t.Cite("afterwards", "the state would still list "+names+", and only a refresh would find that gone")
		w.PrescribeRemoval(&t, remedy.ForgetEntry, v.Deletion.Former[0], v.Deletion.Former[0].Short())
	case RenamedUnaliased:
		t.Summary = fmt.Sprintf("%s would be renamed to %s with no alias, so the update would fail with \"already exists\" or delete the live object", former, names)
		for i, urn := range lists.Head(v.URNs, describe.MostPlaces) {
			t.Prescribe(remedy.AddAlias, "", urn.Name(), v.Deletion.Former[i])
		}
	case TakenOver:
		t.Summary = fmt.Sprintf("%s would take over the object of %s, which the update then deletes", names, former)
		t.Cite("cause", positionsShift)
		t.Prescribe(remedy.NameByContent, "")
	default:
		t.Summary = fmt.Sprintf("%s would be replaced under the same cloud id, so the update would fail with \"already exists\" or delete the live object", names)
		t.Cite("cause", "the new copy is the same object as the original, which Pulumi deletes afterwards")
		if e := w.EventAt(w.Holder(v.URNs[0], v.Ordinal), v.Ordinal); history.Touches(e, diff.Options, "provider") {
			t.Cite("if", "the new provider still reaches the same cluster or account")
			t.Advise("Keep the provider from being replaced.", "")
		} else {
			w.AdviseDeletingFirst(&t, v.URNs[0])
		}
	}
	if n > 3 {
		t.Cite("resources", describe.Names(v.URNs, 12))
	}
	return t
}

func ownDeletion(w *describe.Writer, v *Verdict) describe.Text {
	var t describe.Text
	d, n, names := v.Deletion, len(v.URNs), describe.Names(v.URNs, 2)
	did := fmt.Sprintf("replaced %s under the same cloud id, and then deleted the original", words.Choose(n, "it", "each"))
	if v.Kind == RenamedUnaliased || v.Kind == TakenOver {
		did = fmt.Sprintf("created %s as the same object as %s, and then deleted that", words.Choose(n, "it", "them"), describe.Names(d.Former, 2))
	}
	if v.Kind == SharedID {
		did = fmt.Sprintf("deleted %s, another entry for the same object", describe.Names(d.Former, 2))
	}
	t.Cite("update", w.VersionLine(v.Ordinal))
	if d.FoundGone == index.Never {
		t.Summary = fmt.Sprintf("%s may be gone: update %s %s", names, w.Label(v.Ordinal), did)
		t.Title = fmt.Sprintf("%s may have been deleted by update %s", describe.Names(v.URNs, 1), w.Label(v.Ordinal))
		doubt := "no refresh has run since, and only a refresh can confirm it"
		if v.Kind == SameIDReplaced || v.Kind == TakenOver {
			doubt = "no refresh has run since. If Pulumi deleted before it created, all is well, but the history does not record the order"
		}
		t.Cite(describe.Guess, doubt)
	} else {
		t.Summary = fmt.Sprintf("%s %s probably deleted by update %s, which %s", names, words.Choose(n, "was", "were"), w.Label(v.Ordinal), did)
		t.Title = fmt.Sprintf("%s %s probably deleted by update %s", describe.Names(v.URNs, 1), words.Choose(n, "was", "were"), w.Label(v.Ordinal))
		t.Cite("found gone", w.VersionLine(d.FoundGone))
	}
	if v.Kind == RenamedUnaliased {
		t.Cite("cause", "to Pulumi a resource with a new name is another resource, unless it has an alias")
	}
	if v.Kind == TakenOver {
		t.Cite("cause", positionsShift)
	}
	if n > 2 {
		t.Cite("resources", describe.Names(v.URNs, 8))
	}
	if !v.Open {
		t.Cite("ended in", w.VersionLine(d.Restored))
	}
	adviseOnDeletion(w, &t, v)
	return t
}

func sharedID(w *describe.Writer, v *Verdict) describe.Text {
	t := describe.Text{Summary: fmt.Sprintf("%s are one object in the cloud, so deleting or replacing one of them deletes it for all", describe.Names(v.URNs, 3))}
	t.Cite("id", v.ID)
	t.Cite("since", w.OriginLine(v.Ordinal))
	w.PrescribeRemoval(&t, remedy.DropOneEntry, v.Spare, v.Spare.Short(), v.Kept().Short())
	if v.SpareIsHeld && !w.IsSST() {
		t.Advise("Pulumi refuses that while the entry is protected or others depend on it. Deploy those changes first, with the entry still in the program.", "")
	}
	return t
}

func movedProvider(w *describe.Writer, v *Verdict) describe.Text {
	m, to := v.Move, cmp.Or(v.Move.To, "another "+v.Move.Setting)
	t := describe.Text{Summary: fmt.Sprintf("%s %s to %s, but %s %s in %s", m.Provider.Short(), w.Tense(v.Ordinal, "would point", "now points"),
		to, describe.OneOrCount(v.URNs[0], len(v.URNs)), w.Tense(v.Ordinal, "would stay", "stayed"), m.From)}
	if !w.IsPlanned(v.Ordinal) {
		t.Cite("changed in", w.OriginLine(v.Ordinal))
	}
	t.Cite("resources", describe.Names(v.URNs, 5))
	t.Cite("risk", "a refresh may look in "+to+" and drop them from the state, or an update may replace them")
	t.Prescribe(remedy.PointBack, w.Pulumi("preview"), m.Setting, m.From)
	return t
}

func describeTwoOwners(w *describe.Writer, v *Verdict) describe.Text {
	c := v.Contest
	owner, relative := c.Owner.URNAt(v.Ordinal).Short(), c.Relative.URNAt(v.Ordinal).Short()
	t := describe.Text{Summary: fmt.Sprintf("an update of %s takes %s out of its %s, since both manage that list", owner, relative, c.Path)}
	t.Cite("first seen", w.VersionLine(v.Ordinal))
	if c.Listed {
		t.Cite("cause", fmt.Sprintf("the program sets %s of %s in full, and a refresh reads %s into it", c.Path, owner, relative))
	} else {
		t.Cite("cause", fmt.Sprintf("a refresh reads %s into %s of %s, and an update then takes out what the program does not list there", relative, c.Path, owner))
	}
	switch {
	case !v.Open:
		t.Advise(describe.NothingLeft, w.BlameCommand(c.Owner, c.Path))
	case c.Relative.Gone != index.Never:
		t.Prescribe(remedy.OneOwnerLeft, w.Pulumi("preview", "--diff"), relative, c.Path, owner)
	default:
		w.PrescribeRemoval(&t, remedy.OneOwner, c.Relative.URN(), relative, c.Path, owner)
	}
	return t
}
