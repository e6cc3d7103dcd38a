package describe

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/query/internal/drift"
	"github.com/stackhist/hist/query/internal/safe"
)

func (w *Writer) drift(v *drift.Verdict) Text {
	t := Text{Summary: w.summarizeDrift(v)}
	t.cite("access", accessWords[v.Access])
	w.citeWriter(&t, v)
	w.citePreviews(&t, v.Previewed)
	if v.Edit != nil {
		inside := w.Mask.Change(v.Edit.Change).Inside
		for _, inner := range lists.Head(inside[min(len(inside), placesInSentence):], mostPlaces) {
			t.cite("also", place(inner))
		}
	}
	for _, e := range v.Along {
		t.cite("also", w.Edit(e))
	}
	switch {
	case v.LastSet == nil:
	case v.Gone():
		t.cite("last write", w.origin(v.LastSet.Ordinal))
	case v.Edit == nil || v.Edit.Asked:
		t.cite("last set", w.origin(v.LastSet.Ordinal))
	}
	t.cite("outcome", string(v.Fate.Outcome())+": "+cmp.Or(w.fateInEvents(v), w.fate(v)))
	if v.Edit != nil && v.Edit.FirstRead && v.Edit.Manager == nil && v.Edit.Members == nil {
		t.cite("doubt", "this was the resource's first refresh, so it may be a default that the cloud filled in")
	}
	w.adviseOnDrift(&t, v)
	return t
}

// mostPlaces is how many further changes within one string get a line of evidence.
const mostPlaces = 8

var accessWords = map[providers.Access]string{
	providers.TouchesAccess: "it changes who can reach or do what",
	providers.OpensAccess:   "it lets in everyone, or allows everything",
}

// citeWriter says when the drift came about and, if the resource records it, by whom.
func (w *Writer) citeWriter(t *Text, v *drift.Verdict) {
	span := w.driftSpan(v)
	if v.Edit == nil || v.Edit.Manager == nil {
		t.cite("happened", span+"; the history does not show who did it")
		return
	}
	t.cite("happened", span)
	t.cite("written by", Manager(*v.Edit.Manager))
}

// Manager names a writer of a Kubernetes object, and the time of its last write.
func Manager(m providers.Manager) string {
	if m.Time.IsZero() {
		return m.Name + ", as managedFields records"
	}
	return fmt.Sprintf("%s at %s, as managedFields records", m.Name, m.Time.UTC().Format(time.DateTime+" UTC"))
}

func (w *Writer) adviseOnDrift(t *Text, v *drift.Verdict) {
	preview := w.pulumi("preview", "--diff")
	isServerSide := v.Edit != nil && v.Edit.Manager != nil && !providers.AppliesClientSide(v.Edit.After.Side(diff.Outputs))
	switch {
	case !v.Open && v.Gone():
		t.advise(nothingLeft, w.log(v.Identity))
	case !v.Open:
		t.advise(nothingLeft, w.blameIfKnown(v.Identity, v.Path))
	case v.Previewed.Unknown() && !v.Unmanaged():
		w.adviseOnPreviewed(t, v)
	case v.Gone():
		t.prescribe(makeAgain, w.pulumi("preview"))
	case v.Fate.Survived != index.Never && isServerSide && v.Edit.Manager.IsKubectl():
		t.prescribe(undoByHand, w.pulumi("refresh"), "No preview shows this, yet the next update that changes the object may remove it.")
	case v.Fate.Survived != index.Never:
		t.prescribe(undoByHand, w.pulumi("refresh"), "Pulumi will never revert this.")
	case v.Unmanaged():
		t.prescribe(undoByHand, w.pulumi("refresh"), "Do not count on an update to revert this: the program does not set it.")
	case isServerSide && !v.Edit.Removed():
		t.prescribe(takeField, preview, v.Edit.Manager.Name)
	default:
		t.prescribe(keepDrift, preview)
	}
}

func (w *Writer) summarizeDrift(v *drift.Verdict) string {
	name := v.URN().Short()
	switch {
	case v.FromEvents && v.Gone():
		return name + " had been deleted outside Pulumi"
	case v.Gone():
		return fmt.Sprintf("%s (id %s) was found gone", name, w.RecordUpTo(v.Identity, v.Ordinal).ID)
	case v.Edit == nil:
		return v.Path + " of " + name + " had been changed outside Pulumi"
	}
	return name + " was changed outside Pulumi: " + w.Edit(v.Edit)
}

// Edit puts a change in the cloud into a sentence, with its path.
func (w *Writer) Edit(e *drift.Edit) string {
	if e.Members == nil {
		return phrase(w.Mask.Change(e.Change))
	}
	return e.Members.List.String() + " " + w.EditedValues(e)
}

// EditedValues says what a change in the cloud did, without its path.
func (w *Writer) EditedValues(e *drift.Edit) string {
	if e.Members != nil {
		part := func(member any) safe.Value { return w.Mask.Part(e.Change, member) }
		return exchange(e.Members.List.String(), lists.Map(e.Members.Came, part), lists.Map(e.Members.Went, part))
	}
	c := w.Mask.Change(e.Change)
	if len(c.Inside) > 0 {
		return places(c.Inside)
	}
	return Gist(c.Path, c.Old, c.New, evidenceWidth)
}

var endings = map[drift.Ending]string{
	drift.PutBack:          "put back in ",
	drift.FoundPutBack:     "found put back in ",
	drift.SetToThirdValue:  "set to a third value in ",
	drift.CreatedAgain:     "back in ",
	drift.ResourceDeleted:  "the resource was deleted in ",
	drift.ResourceReplaced: "the resource was replaced in ",
	drift.TakenIn:          "the program asks for it since ",
	drift.Disregarded:      "it is under ignoreChanges in ",
	drift.LeftState:        "Pulumi let go of the resource in ",
	drift.LeftGone:         "not created again by ",
}

func (w *Writer) fate(v *drift.Verdict) string {
	switch ending := v.Fate.Ending; {
	case ending == drift.RevertedInRun:
		return "by the same run, as the engine's events show"
	case ending == drift.KeptInRun:
		return "the run did not put the earlier state back"
	case ending != drift.NotEnded:
		return endings[ending] + w.version(v.Fate.Ordinal)
	case v.Fate.Survived != index.Never:
		return "it is not in the program, and update " + w.Label(v.Fate.Survived) + " left it in place"
	case v.Ordinal == w.Latest():
		return "no run has followed"
	}
	return "no full update has succeeded since"
}

var excuses = map[drift.Excuse]string{
	drift.NotManaged:       "Pulumi does not manage this resource",
	drift.AfterGap:         "may be the work of the version before, whose state is missing",
	drift.EarlierRun:       "the work of an earlier run that left no entry",
	drift.Bookkeeping:      "the provider's or the server's bookkeeping",
	drift.Controller:       "written by a controller, or by Kubernetes itself",
	drift.Status:           "a status, a counter or a time",
	drift.Restless:         "an output that most refreshes change",
	drift.EmptyValue:       "an empty value",
	drift.Flaps:            "it flaps",
	drift.MayBeDefault:     "may be a default: the earlier refreshes that would tell are not in the index",
	drift.FilledIn:         "a default that the cloud filled in",
	drift.NoLongerReported: "an output that the provider no longer reports",
	drift.OwnUpdate:        "may be the work of the update itself",
	drift.EndsDrift:        "it is back as it was set",
	drift.OutputUnchanged:  "the output did not change",
	drift.RemovedByEdit:    "the refresh counted no deletion, so a state edit removed it",
}

// Excuse says why a change in the cloud is no drift.
func (w *Writer) Excuse(ignored drift.Ignored) string {
	switch ignored.Excuse {
	case drift.Cosmetic:
		return "cosmetic: " + strings.Join(ignored.Edit.Cosmetic.Names(), ", ")
	case drift.Repeat:
		return "it repeats the change of " + ignored.Edit.Repeats
	case drift.AnotherResource:
		return "the stack's own " + ignored.Edit.Relative.URN().Short() + ", seen from this resource"
	case drift.OwnDeletion:
		return "probably deleted by update " + w.Label(ignored.By) + ", along with an old copy that had its id"
	case drift.Revoked:
		return "taken out by update " + w.Label(ignored.By) + ", with the list that it showed in"
	}
	return excuses[ignored.Excuse]
}

func (w *Writer) vanished(v *drift.Vanished) Text {
	held := w.Previous(v.Ordinal)
	share := fmt.Sprintf("all %d", len(v.URNs))
	if v.Survivors > 0 {
		share = fmt.Sprintf("%d of the %d", len(v.URNs), len(v.URNs)+v.Survivors)
	}
	t := Text{Summary: fmt.Sprintf("refresh %s found %s resources of %s gone", w.Label(v.Ordinal), share, v.Provider.Short())}
	t.cite("last held", w.version(held))
	t.cite("gone in", w.version(v.Ordinal))
	t.cite("resources", shortNames(v.URNs, 3))
	t.cite("cause", "possibly credentials for another account, region or cluster, or without permission to read: to a refresh, that looks just like a deletion")
	if !v.Open {
		t.advise("If they were created again, the first ones may still exist; their ids are here.", w.diff(v.Ordinal))
		return t
	}
	t.prescribe(restoreIDs, w.export(held)+" > before.json")
	t.advise("Make sure that nothing else has changed since.", w.hist("diff", w.Label(held), "latest"))
	t.advise("Only then import it.", w.pulumi("stack", "import", "--file", "before.json"))
	return t
}
