package repair

import (
	"fmt"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/analysis/refs"
	"github.com/stackhist/hist/query/internal/describe"
)

// Edit words one change to a state.
func (w Writer) Edit(e *Edit) describe.Text {
	var t describe.Text
	if len(e.Fields) > 0 {
		fields := lists.Map(e.Fields, func(kind string) string { return refs.FieldNames[kind] })
		t.Cite("changes", fmt.Sprintf("the %s of %s", words.List(fields, 6), describe.Names(e.URNs, 3)))
	}
	entries, from, to := words.Count(e.Entries, "resource"), state.URN(e.From), state.URN(e.To)
	switch grounds := e.Grounds.(type) {
	case OtherStack:
		w.otherStack(&t, e.URNs, grounds)
	case Twin:
		t.Summary = fmt.Sprintf("take the old copy of %s out of the state", grounds.URN.Short())
		t.Cite("why", "you asked for it, so that no update deletes the live one along with it")
		t.Cite("id", e.CloudID+"; "+whereabouts(grounds))
	case Discarded:
		discarded(&t, e, grounds)
	case Rename:
		t.Summary = fmt.Sprintf("point %s at the present URN of %s", entries, to.Short())
		t.Cite("was", e.From)
		t.Cite("is", e.To)
		if grounds.By != index.Never {
			t.Cite("renamed by", w.VersionLine(grounds.By))
		}
	case EarlierParent:
		t.Summary = reparenting(entries, to)
		t.Cite("why", "that was the parent before, and no version has "+e.From)
	case Detached:
		t.Summary = reparenting(entries, to)
		if grounds.Asked {
			t.Cite("why", "you asked to do without "+from.Short()+"; no URN changes")
		} else {
			t.Cite("why", from.Short()+" cannot be put back; no URN changes")
		}
	case GoneForGood:
		t.Summary = fmt.Sprintf("drop the references of %s to %s, which is gone", entries, from.Short())
		w.goneForGood(&t, grounds)
	case EmptyURNs:
		t.Summary = "drop the empty URNs among the dependencies of " + entries
		t.Cite("why", "they name nothing, and Pulumi refuses to write them")
	case Extension:
		t.Summary = fmt.Sprintf("put %s back as it was in %s", refs.ExtensionName(grounds.Ref), w.VersionName(grounds.Ordinal))
		t.Cite("needed by", describe.Names(e.URNs, 3))
	case OutOfOrder:
		t.Summary = fmt.Sprintf("move %s, so that each resource follows what it needs", describe.Names(e.URNs, 3))
		citeOrder(&t, grounds.Faults)
	case Pending:
		t.Summary = "drop " + words.Count(len(grounds.Operations), "pending operation")
		citePending(&t, grounds)
		t.Cite("why", "you asked for it; what an interrupted run did create stays in the cloud, unmanaged")
		w.adviseAdoption(&t, grounds)
	case SameProvider:
		w.sameProvider(&t, e, grounds)
	case Succession:
		w.succession(&t, e, grounds)
	case *Restoration:
		w.restoration(&t, e, grounds)
	case Recovery:
		w.recovery(&t, grounds)
	case Relinked:
		t.Summary = "give " + entries + " back the references that a refresh had dropped"
	case Revival:
		w.revival(&t, e, grounds)
	}
	return t
}

func discarded(t *describe.Text, e *Edit, d Discarded) {
	if e.Action == MarkedDelete {
		t.Summary = "mark " + state.NewProviderRef(e.URNs[0], e.CloudID).Short() + " delete"
		t.Cite("why", "you chose another copy, and resources still use this one")
		return
	}
	t.Summary = fmt.Sprintf("take copy %d of %s out of the state", d.Number, e.URNs[0].Short())
	t.Cite("why", "you chose another copy"+words.After(", with the id ", d.KeptID))
	if d.Unmanaged {
		t.Cite("note", "if "+e.CloudID+" exists in the cloud, it stays there, unmanaged")
	}
}

func reparenting(entries string, parent state.URN) string {
	if parent == "" {
		return "leave " + entries + " without a parent"
	}
	return "make " + parent.Short() + " the parent of " + entries
}

func (w Writer) goneForGood(t *describe.Text, g GoneForGood) {
	if g.Old == nil {
		t.Cite("why", "no indexed version holds it")
		return
	}
	w.citeLeaving(t, g.Old)
	switch {
	case g.Detached:
	case g.Old.isHindered():
		t.Cite("why", "it cannot be put back: "+w.hindrance(g.Old))
	case g.Old.InCloud() && g.Old.Cause != lost.Deleted:
		t.Cite("why", mayBeOnPurpose(g.Old))
		t.Advise("If it still exists and the program declares it, put it back instead:", w.again("--restore", g.Old.Argument))
	}
}

func citeOrder(t *describe.Text, late []integrity.Fault) {
	const most = 3
	for _, fault := range lists.Head(late, most) {
		t.Cite("why", fmt.Sprintf("%s came after %s, whose %s it is",
			refs.TargetURN(fault.Kind, fault.Target).Short(), describe.Names(fault.Referrers, 2), refs.FieldNames[fault.Kind]))
	}
	if len(late) > most {
		t.Cite("why", "and "+words.Count(len(late)-most, "more fault")+" of this kind")
	}
}

func pointing(e *Edit) string {
	return "point " + words.Count(e.Entries, "resource") + " at " + state.ProviderRef(e.To).Short()
}

func (w Writer) sameProvider(t *describe.Text, e *Edit, s SameProvider) {
	t.Summary = pointing(e)
	from := state.ProviderRef(e.From)
	if s.Valid == index.Never {
		t.Cite("why", "it is the same provider, by its id; the references still had the URN "+string(from.URN()))
		return
	}
	t.Cite("instead of", from.Short()+", which is not in the state")
	t.Cite("why", "it is the provider that was used at the last valid version")
	t.Cite("last valid", w.VersionLine(s.Valid))
}

var decidingFlags = map[string]string{"--use-provider": "you chose it", "--repoint": "you gave --repoint"}

func (w Writer) succession(t *describe.Text, e *Edit, s Succession) {
	t.Summary = pointing(e)
	t.Cite("instead of", state.ProviderRef(e.From).Short()+", which is gone")
	if s.Old != nil {
		t.Cite("last seen", w.VersionLine(s.Old.Held))
	}
	t.Cite("why", words.Join("; ", decidingFlags[s.Flag], comparison(s.Next.Comparison)))
	if e.Unverified {
		t.Summary += ", unverified"
		t.Cite("risk", "if it reaches another account, region or cluster, no preview will say so, "+
			"and the next refresh drops these resources from the state")
		w.AdviseLooking(t, "After the import, check that it finds them.")
	}
}

var needLabels = map[Need]string{AsParent: "parent of", AsDependency: "needed by", AsProvider: "used by"}

func (w Writer) restoration(t *describe.Text, e *Edit, r *Restoration) {
	name := e.URNs[0].Short()
	if e.URNs[0].IsProvider() {
		name = state.NewProviderRef(e.URNs[0], e.CloudID).Short()
	}
	t.Summary = fmt.Sprintf("put %s back as it was in %s", name, w.VersionName(r.Old.Held))
	if r.MarkedDelete {
		t.Summary += ", marked delete"
	}
	w.citeLeaving(t, r.Old)
	if len(r.Old.Secrets) > 0 {
		t.Cite("secrets", "copied as ciphertext; the stack still has the same key")
	}
	t.Cite(needLabels[r.Need], describe.Names(r.NeededBy, 3))
	if r.Need == Asked {
		t.Cite("why", "you asked for it")
	}
	if e.Unverified {
		t.Cite("id", r.Old.ID)
		t.Cite("risk", "hist cannot see whether it still exists; if the program no longer declares it, the next update deletes it in the cloud")
	}
	for _, c := range lists.Head(r.PassedOver, 3) {
		t.Cite("passed over", c.Ref().Short()+": "+comparison(c.Comparison))
	}
	if len(r.PassedOver) != 1 || r.PassedOver[0].Likeness == OtherConfig {
		return
	}
	if r.PassedOver[0].Likeness == UnreadConfig && !w.Reader.Decrypted() {
		t.Advise("With the stack's key, hist can tell whether the two match:", w.again("--decrypt"))
	}
	t.Advise("If you know that both reach the same place, use the new one instead:", w.again("--repoint"))
}
