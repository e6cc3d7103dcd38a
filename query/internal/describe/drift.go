package describe

import (
	"fmt"
	"strings"

	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/drift"
)

func (w *Writer) drift(v *drift.Verdict) Text {
	t := Text{Summary: w.summarizeDrift(v)}
	t.cite("happened", fmt.Sprintf("between %s (%s) and %s (%s), which saw it; the history does not show who did it",
		w.Label(v.LastSeen), w.timeOf(v.LastSeen), w.Label(v.Ordinal), w.timeOf(v.Ordinal)))
	switch {
	case v.LastSet == nil:
	case v.Gone():
		t.cite("last write", w.origin(v.LastSet.Ordinal))
	default:
		t.cite("last set", w.origin(v.LastSet.Ordinal))
	}
	t.cite("outcome", string(v.Fate.Outcome())+": "+w.fate(v))
	if v.MayBeDefault {
		t.cite("doubt", "this was the resource's first refresh, so it may be a default that the cloud filled in")
	}
	switch {
	case !v.Open:
		t.advise(nothingLeft, w.blame(v.Identity, v.Path))
	case v.Gone():
		t.advise("The next update creates it again. If it was deleted on purpose, take it out of the program first.", w.pulumi("preview"))
	default:
		t.advise("The next update may put the program's value back. To keep the new one, put it in the program first.", w.pulumi("preview", "--diff"))
	}
	return t
}

func (w *Writer) summarizeDrift(v *drift.Verdict) string {
	name := v.URN().Short()
	switch {
	case v.InRun && v.Gone():
		return name + " had been deleted outside Pulumi"
	case v.InRun:
		return v.Path + " of " + name + " had been changed outside Pulumi"
	case v.Gone():
		return fmt.Sprintf("%s (id %s) was found gone", name, w.RecordUpTo(v.Identity, v.Ordinal).ID)
	}
	return name + " was changed outside Pulumi: " + phrase(w.Mask.Change(*v.Change))
}

var endings = map[drift.Ending]string{
	drift.PutBack:         "put back in ",
	drift.FoundPutBack:    "found put back in ",
	drift.SetToThirdValue: "set to a third value in ",
	drift.SetAgain:        "set again in ",
	drift.CreatedAgain:    "back in ",
	drift.ResourceDeleted: "the resource was deleted in ",
	drift.LeftAsItWas:     "left as it was by ",
}

func (w *Writer) fate(v *drift.Verdict) string {
	switch ending := v.Fate.Ending; {
	case ending == drift.RevertedInRun:
		return "by the same run, as the engine's events show"
	case ending == drift.KeptInRun:
		return "the run did not put the earlier state back"
	case ending != drift.NotEnded:
		return endings[ending] + w.version(v.Fate.Ordinal)
	case v.Ordinal == w.Latest():
		return "no run has followed"
	}
	return "no full update has succeeded since"
}

var excuses = map[drift.Excuse]string{
	drift.NotManaged:      "Pulumi does not manage this resource",
	drift.AfterGap:        "may be the work of the version before, whose state is missing",
	drift.EarlierRun:      "the work of an earlier run that left no entry",
	drift.RemovedByEdit:   "the refresh counted no deletion, so a state edit removed it",
	drift.Ungoverned:      "an output that no input governs",
	drift.OutputUnchanged: "the output did not change",
	drift.WasUngoverned:   "an output that no input governed",
	drift.EmptyValue:      "an empty value",
	drift.Flaps:           "it flaps",
	drift.MayBeDefault:    "may be a default: the earlier refreshes that would tell are not in the index",
	drift.AnotherResource: "another resource of the stack, seen from this one",
	drift.EndsDrift:       "it ends an earlier drift",
}

// Excuse says why a change by a refresh is no drift.
func Excuse(ignored drift.Ignored) string {
	switch ignored.Excuse {
	case drift.Cosmetic:
		return "cosmetic: " + strings.Join(ignored.Change.Cosmetic.Names(), ", ")
	case drift.Repeat:
		return "it repeats the change of " + ignored.Repeats
	}
	return excuses[ignored.Excuse]
}

// HiddenDrift returns the notes on what drift the history cannot show.
func (w *Writer) HiddenDrift(ledger *drift.Ledger) []string {
	hiding := w.Labels(ledger.Hiding)
	if len(hiding) == 0 {
		return []string{}
	}
	which := words.List(hiding, 4)
	if len(hiding) > 4 {
		which = "the last was " + hiding[len(hiding)-1]
	}
	return []string{fmt.Sprintf("%s ran with --refresh (%s). That hides drift: what such a run finds and reverts is in no checkpoint.",
		words.Count(len(hiding), "update"), which)}
}

func (w *Writer) vanished(v *drift.Vanished) Text {
	held := w.Previous(v.Ordinal)
	t := Text{Summary: fmt.Sprintf("refresh %s found all %d resources of %s gone", w.Label(v.Ordinal), len(v.URNs), v.Provider.Short())}
	t.cite("last held", w.version(held))
	t.cite("gone in", w.version(v.Ordinal))
	t.cite("resources", shortNames(v.URNs, 3))
	t.cite("cause", "possibly credentials for another account, region or cluster: to a refresh, that looks just like a deletion")
	if !v.Open {
		t.advise("If they were created again, the first ones may still exist; their ids are here.", w.diff(v.Ordinal))
		return t
	}
	t.advise("Check the credentials before any update, which would create them all again. "+
		"If the resources still exist, this is the state that has them:", w.hist("export", w.Label(held)))
	t.advise("Before you import it, make sure that nothing else has changed since.", w.hist("diff", w.Label(held), "latest"))
	return t
}
