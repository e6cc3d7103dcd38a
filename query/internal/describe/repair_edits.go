package describe

import (
	"fmt"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/refs"
	"github.com/stackhist/hist/query/internal/repair"
)

// Edit words one change to a state.
func (w RepairWriter) Edit(e *repair.Edit) Text {
	var t Text
	if len(e.Fields) > 0 {
		fields := lists.Map(e.Fields, func(kind string) string { return fieldNames[kind] })
		t.cite("changes", fmt.Sprintf("the %s of %s", words.List(fields, 6), shortNames(e.URNs, 3)))
	}
	entries, from, to := words.Count(e.Entries, "resource"), state.URN(e.From), state.URN(e.To)
	switch grounds := e.Grounds.(type) {
	case repair.Twin:
		t.Summary = fmt.Sprintf("take the old copy of %s out of the state", grounds.URN.Short())
		t.cite("why", "you asked for it, so that no update deletes the live one along with it")
		t.cite("id", e.CloudID+"; "+whereabouts(grounds))
	case repair.Discarded:
		discarded(&t, e, grounds)
	case repair.Rename:
		t.Summary = fmt.Sprintf("point %s at the present URN of %s", entries, to.Short())
		t.cite("was", e.From)
		t.cite("is", e.To)
		if grounds.By != index.Never {
			t.cite("renamed by", w.version(grounds.By))
		}
	case repair.EarlierParent:
		t.Summary = reparenting(entries, to)
		t.cite("why", "that was the parent before, and no version has "+e.From)
	case repair.Detached:
		t.Summary = reparenting(entries, to)
		t.cite("why", "you asked to do without "+from.Short()+"; no URN changes")
	case repair.GoneForGood:
		t.Summary = fmt.Sprintf("drop the references of %s to %s, which is gone", entries, from.Short())
		w.goneForGood(&t, grounds)
	case repair.EmptyURNs:
		t.Summary = "drop the empty URNs among the dependencies of " + entries
		t.cite("why", "they name nothing, and Pulumi refuses to write them")
	case repair.Extension:
		t.Summary = fmt.Sprintf("put %s back as it was in %s", extensionName(grounds.Ref), w.Label(grounds.Ordinal))
		t.cite("needed by", shortNames(e.URNs, 3))
	case repair.OutOfOrder:
		t.Summary = fmt.Sprintf("move %s, so that each resource follows what it needs", shortNames(e.URNs, 3))
		citeOrder(&t, grounds.Faults)
	case repair.Pending:
		t.Summary = "drop " + words.Count(len(grounds.Operations), "pending operation")
		citePending(&t, grounds)
		t.cite("why", "you asked for it; what an interrupted run did create stays in the cloud, unmanaged")
		w.adviseAdoption(&t, grounds)
	case repair.SameProvider:
		w.sameProvider(&t, e, grounds)
	case repair.Succession:
		w.succession(&t, e, grounds)
	case *repair.Restoration:
		w.restoration(&t, e, grounds)
	}
	return t
}

func discarded(t *Text, e *repair.Edit, d repair.Discarded) {
	if e.Action == repair.MarkedDelete {
		t.Summary = "mark " + state.NewProviderRef(e.URNs[0], e.CloudID).Short() + " delete"
		t.cite("why", "you chose another copy, and resources still use this one")
		return
	}
	t.Summary = fmt.Sprintf("take copy %d of %s out of the state", d.Number, e.URNs[0].Short())
	t.cite("why", "you chose another copy"+words.After(", with the id ", d.KeptID))
	if d.Unmanaged {
		t.cite("note", "if "+e.CloudID+" exists in the cloud, it stays there, unmanaged")
	}
}

func reparenting(entries string, parent state.URN) string {
	if parent == "" {
		return "leave " + entries + " without a parent"
	}
	return "make " + parent.Short() + " the parent of " + entries
}

func (w RepairWriter) goneForGood(t *Text, g repair.GoneForGood) {
	if g.Old == nil {
		t.cite("why", "no indexed version holds it")
		return
	}
	w.citeLeaving(t, g.Old)
	switch {
	case g.Detached:
	case g.Old.Hindrance != repair.NoHindrance:
		t.cite("why", "it cannot be put back: "+w.hindrance(g.Old))
	case g.Old.InCloud():
		t.cite("why", mayBeOnPurpose(g.Old))
		t.advise("If it still exists and the program declares it, put it back instead:", w.again("--restore", g.Old.Argument))
	}
}

func citeOrder(t *Text, late []integrity.Fault) {
	const most = 3
	for _, fault := range lists.Head(late, most) {
		t.cite("why", fmt.Sprintf("%s came after %s, whose %s it is",
			refs.TargetURN(fault.Kind, fault.Target).Short(), shortNames(fault.Referrers, 2), fieldNames[fault.Kind]))
	}
	if len(late) > most {
		t.cite("why", "and "+words.Count(len(late)-most, "more fault")+" of this kind")
	}
}

func pointing(e *repair.Edit) string {
	return "point " + words.Count(e.Entries, "resource") + " at " + state.ProviderRef(e.To).Short()
}

func (w RepairWriter) sameProvider(t *Text, e *repair.Edit, s repair.SameProvider) {
	t.Summary = pointing(e)
	from := state.ProviderRef(e.From)
	if s.Valid == index.Never {
		t.cite("why", "it is the same provider, by its id; the references still had the URN "+string(from.URN()))
		return
	}
	t.cite("instead of", from.Short()+", which is not in the state")
	t.cite("why", "it is the provider that was used at the last valid version")
	t.cite("last valid", w.version(s.Valid))
}

var decidingFlags = map[string]string{"--use-provider": "you chose it", "--repoint": "you gave --repoint"}

func (w RepairWriter) succession(t *Text, e *repair.Edit, s repair.Succession) {
	t.Summary = pointing(e)
	t.cite("instead of", state.ProviderRef(e.From).Short()+", which is gone")
	if s.Old != nil {
		t.cite("last held", w.version(s.Old.Ordinal))
	}
	t.cite("why", words.Join("; ", decidingFlags[s.Flag], comparison(s.Next.Comparison)))
	if e.Unverified {
		t.Summary += ", unverified"
		t.cite("risk", "if it reaches another account, region or cluster, no preview will say so, "+
			"and the next refresh drops these resources from the state")
		w.adviseLooking(t, "After the import, check that it finds them.")
	}
}

var needLabels = map[repair.Need]string{repair.AsParent: "parent of", repair.AsDependency: "needed by", repair.AsProvider: "used by"}

func (w RepairWriter) restoration(t *Text, e *repair.Edit, r *repair.Restoration) {
	name := e.URNs[0].Short()
	if e.URNs[0].IsProvider() {
		name = state.NewProviderRef(e.URNs[0], e.CloudID).Short()
	}
	t.Summary = fmt.Sprintf("put %s back as it was in %s", name, w.Label(r.Old.Ordinal))
	if r.MarkedDelete {
		t.Summary += ", marked delete"
	}
	w.citeLeaving(t, r.Old)
	if len(r.Old.Secrets) > 0 {
		t.cite("secrets", "copied as ciphertext; the stack still has the same key")
	}
	t.cite(needLabels[r.Need], shortNames(r.NeededBy, 3))
	if r.Need == repair.Asked {
		t.cite("why", "you asked for it")
	}
	if e.Unverified {
		t.cite("id", r.Old.ID)
		t.cite("risk", "hist cannot see whether it still exists; if the program no longer declares it, the next update deletes it in the cloud")
	}
	for _, c := range lists.Head(r.PassedOver, 3) {
		t.cite("passed over", c.Ref().Short()+": "+comparison(c.Comparison))
	}
	if len(r.PassedOver) != 1 || r.PassedOver[0].Likeness == repair.OtherConfig {
		return
	}
	if r.PassedOver[0].Likeness == repair.UnreadConfig && !w.Reader.Decrypted() {
		t.advise("With the stack's key, hist can tell whether the two match:", w.again("--decrypt"))
	}
	t.advise("If you know that both reach the same place, use the new one instead:", w.again("--repoint"))
}
