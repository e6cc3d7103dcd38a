package hazard

import (
	"fmt"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/remedy"
)

func (v *Verdict) Describe(w *describe.Writer) describe.Text {
	switch v.Kind {
	case SharedID:
		return sharedID(w, v)
	case ProviderMoved:
		return movedProvider(w, v)
	case TwoOwners:
		return describeTwoOwners(w, v)
	}
	return ownDeletion(w, v)
}

func ownDeletion(w *describe.Writer, v *Verdict) describe.Text {
	var t describe.Text
	d, n, names := v.Deletion, len(v.URNs), describe.Names(v.URNs, 2)
	did := fmt.Sprintf("replaced %s under the same cloud id, and then deleted the original", words.Choose(n, "it", "each"))
	if v.Kind == RenamedUnaliased {
		did = fmt.Sprintf("created %s under the cloud id of %s, and then deleted that", words.Choose(n, "it", "them"), describe.Names(d.Former, 2))
	}
	t.Cite("update", w.VersionLine(v.Ordinal))
	if d.FoundGone == index.Never {
		t.Summary = fmt.Sprintf("%s may be gone: update %s %s", names, w.Label(v.Ordinal), did)
		t.Cite(describe.Guess, "no refresh has looked since. A checkpoint does not say whether the deletion came first, which is harmless")
	} else {
		t.Summary = fmt.Sprintf("%s %s probably deleted by update %s, which %s", names, words.Choose(n, "was", "were"), w.Label(v.Ordinal), did)
		t.Cite("found gone", w.VersionLine(d.FoundGone))
	}
	if v.Kind == RenamedUnaliased {
		t.Cite("cause", "to Pulumi a resource with a new name is another resource, unless it has an alias")
	}
	if n > 2 {
		t.Cite("resources", describe.Names(v.URNs, 8))
	}
	switch {
	case !v.Open:
		t.Cite("ended in", w.VersionLine(d.Restored))
		t.Advise("What the objects held is not restored by creating them again.", w.DiffCommand(v.Ordinal))
	case d.FoundGone == index.Never:
		t.Prescribe(remedy.RefreshThenUpdate, w.Pulumi("refresh"))
	default:
		t.Prescribe(remedy.MakeAgain, w.Pulumi("preview"))
	}
	return t
}

func sharedID(w *describe.Writer, v *Verdict) describe.Text {
	t := describe.Text{Summary: fmt.Sprintf("%s are one object in the cloud: to delete or replace one is to delete it for all", describe.Names(v.URNs, 3))}
	t.Cite("id", v.ID)
	t.Cite("since", w.OriginLine(v.Ordinal))
	w.PrescribeRemoval(&t, remedy.DropOneEntry, v.Spare, v.Spare.Short(), v.Kept().Short())
	if v.SpareIsHeld && !w.IsSST() {
		t.Advise("Pulumi refuses that while the entry is protected or others depend on it. Deploy those changes first, with the entry still in the program.", "")
	}
	return t
}

func movedProvider(w *describe.Writer, v *Verdict) describe.Text {
	m := v.Move
	t := describe.Text{Summary: fmt.Sprintf("%s now has %s %s, but %s stayed in %s",
		m.Provider.Short(), m.Setting, m.To, describe.OneOrCount(v.URNs[0], len(v.URNs)), m.From)}
	t.Cite("changed in", w.OriginLine(v.Ordinal))
	t.Cite("resources", describe.Names(v.URNs, 5))
	t.Cite("risk", "a refresh may look in "+m.To+" and drop them from the state, or an update may replace them")
	t.Prescribe(remedy.PointBack, w.Pulumi("preview"), m.Setting, m.From)
	return t
}

func describeTwoOwners(w *describe.Writer, v *Verdict) describe.Text {
	c := v.Contest
	owner, relative := c.Owner.URNAt(v.Ordinal).Short(), c.Relative.URNAt(v.Ordinal).Short()
	t := describe.Text{Summary: fmt.Sprintf("%s and %s both own %s of the latter: its updates take out what the former put in", relative, owner, c.Path)}
	t.Cite("first seen", w.VersionLine(v.Ordinal))
	t.Cite("cause", fmt.Sprintf("the program sets %s of %s in full, and a refresh reads %s into it", c.Path, owner, relative))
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
