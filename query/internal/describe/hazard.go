package describe

import (
	"fmt"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/hazard"
)

func (w *Writer) hazard(v *hazard.Verdict) Text {
	switch v.Kind {
	case hazard.SharedID:
		return w.sharedID(v)
	case hazard.ProviderMoved:
		return w.movedProvider(v)
	case hazard.TwoOwners:
		return w.twoOwners(v)
	}
	return w.ownDeletion(v)
}

func (w *Writer) ownDeletion(v *hazard.Verdict) Text {
	var t Text
	d, n, names := v.Deletion, len(v.URNs), shortNames(v.URNs, 2)
	did := fmt.Sprintf("replaced %s under the same cloud id, and then deleted the original", words.Choose(n, "it", "each"))
	if v.Kind == hazard.RenamedUnaliased {
		did = fmt.Sprintf("created %s under the cloud id of %s, and then deleted that", words.Choose(n, "it", "them"), shortNames(d.Former, 2))
	}
	t.cite("update", w.version(v.Ordinal))
	if d.FoundGone == index.Never {
		t.Summary = fmt.Sprintf("%s may be gone: update %s %s", names, w.Label(v.Ordinal), did)
		t.cite(Guess, "no refresh has looked since. A checkpoint does not say whether the deletion came first, which is harmless")
	} else {
		t.Summary = fmt.Sprintf("%s %s probably deleted by update %s, which %s", names, words.Choose(n, "was", "were"), w.Label(v.Ordinal), did)
		t.cite("found gone", w.version(d.FoundGone))
	}
	if v.Kind == hazard.RenamedUnaliased {
		t.cite("cause", "to Pulumi a resource with a new name is another resource, unless it has an alias")
	}
	if n > 2 {
		t.cite("resources", shortNames(v.URNs, 8))
	}
	switch {
	case !v.Open:
		t.cite("ended in", w.version(d.Restored))
		t.advise("What the objects held is not restored by creating them again.", w.diff(v.Ordinal))
	case d.FoundGone == index.Never:
		t.prescribe(refreshThenUpdate, w.pulumi("refresh"))
	default:
		t.prescribe(makeAgain, w.pulumi("preview"))
	}
	return t
}

func (w *Writer) sharedID(v *hazard.Verdict) Text {
	t := Text{Summary: fmt.Sprintf("%s are one object in the cloud: to delete or replace one is to delete it for all", shortNames(v.URNs, 3))}
	t.cite("id", v.ID)
	t.cite("since", w.origin(v.Ordinal))
	w.prescribeRemoval(&t, dropOneEntry, v.Spare, v.Spare.Short(), v.Kept().Short())
	if v.SpareIsHeld && !w.isSST() {
		t.advise("Pulumi refuses that while the entry is protected or others depend on it. Deploy those changes first, with the entry still in the program.", "")
	}
	return t
}

func (w *Writer) movedProvider(v *hazard.Verdict) Text {
	m := v.Move
	t := Text{Summary: fmt.Sprintf("%s now has %s %s, but %s stayed in %s",
		m.Provider.Short(), m.Setting, m.To, oneOrCount(v.URNs[0], len(v.URNs)), m.From)}
	t.cite("changed in", w.origin(v.Ordinal))
	t.cite("resources", shortNames(v.URNs, 5))
	t.cite("risk", "a refresh may look in "+m.To+" and drop them from the state, or an update may replace them")
	t.prescribe(pointBack, w.pulumi("preview"), m.Setting, m.From)
	return t
}

func (w *Writer) twoOwners(v *hazard.Verdict) Text {
	c := v.Contest
	owner, relative := c.Owner.URNAt(v.Ordinal).Short(), c.Relative.URNAt(v.Ordinal).Short()
	t := Text{Summary: fmt.Sprintf("%s and %s both own %s of the latter: its updates take out what the former put in", relative, owner, c.Path)}
	t.cite("first seen", w.version(v.Ordinal))
	t.cite("cause", fmt.Sprintf("the program sets %s of %s in full, and a refresh reads %s into it", c.Path, owner, relative))
	switch {
	case !v.Open:
		t.advise(nothingLeft, w.blame(c.Owner, c.Path))
	case c.Relative.Gone != index.Never:
		t.prescribe(oneOwnerLeft, w.pulumi("preview", "--diff"), relative, c.Path, owner)
	default:
		w.prescribeRemoval(&t, oneOwner, c.Relative.URN(), relative, c.Path, owner)
	}
	return t
}
