package drift

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/remedy"
	"github.com/stackhist/hist/query/internal/safe"
)

func (v *Verdict) Describe(w *describe.Writer) describe.Text {
	t := describe.Text{Summary: summarizeDrift(w, v)}
	t.Cite("access", AccessWords[v.Access])
	CiteWriter(w, &t, v)
	citePreviews(&t, v.Previewed)
	if v.Edit != nil {
		inside := w.Mask.Change(v.Edit.Change).Inside
		for _, inner := range lists.Head(inside[min(len(inside), describe.PlacesInSentence):], describe.MostPlaces) {
			t.Cite("also", describe.Place(inner))
		}
	}
	for _, e := range v.Along {
		t.Cite("also", Phrase(w, e))
	}
	switch {
	case v.LastSet == nil:
	case v.Gone():
		t.Cite("last write", w.OriginLine(v.LastSet.Ordinal))
	case v.Edit == nil || v.Edit.Asked:
		t.Cite("last set", w.OriginLine(v.LastSet.Ordinal))
	}
	t.Cite("outcome", string(v.Fate.Outcome())+": "+cmp.Or(fateInEvents(v), fate(w, v)))
	if v.Edit != nil && v.Edit.FirstRead && v.Edit.Manager == nil && v.Edit.Members == nil {
		t.Cite("doubt", "this was the resource's first refresh, so it may be a default that the cloud filled in")
	}
	adviseOnDrift(w, &t, v)
	return t
}

var AccessWords = map[access.Effect]string{
	access.Closes:  "it no longer lets in everyone, or allows everything",
	access.Touches: "it changes who can reach or do what",
	access.Opens:   "it lets in everyone, or allows everything",
}

// CiteWriter says when the drift came about and, if the resource records it, by whom.
func CiteWriter(w *describe.Writer, t *describe.Text, v *Verdict) {
	span := driftSpan(w, v)
	if v.Edit == nil || v.Edit.Manager == nil {
		t.Cite("happened", span+"; the history does not show who did it")
		return
	}
	t.Cite("happened", span)
	t.Cite("written by", describe.Manager(*v.Edit.Manager))
}

func adviseOnDrift(w *describe.Writer, t *describe.Text, v *Verdict) {
	preview := w.Pulumi("preview", "--diff")
	isServerSide := v.Edit != nil && v.Edit.Manager != nil && !providers.AppliesClientSide(v.Edit.After.Side(diff.Outputs))
	switch {
	case !v.Open && v.Gone():
		t.Advise(describe.NothingLeft, w.LogCommand(v.Identity))
	case !v.Open:
		t.Advise(describe.NothingLeft, w.BlameIfKnown(v.Identity, v.Path))
	case v.Previewed.Unknown() && !v.Unmanaged():
		adviseOnPreviewed(w, t, v)
	case v.Gone():
		t.Prescribe(remedy.MakeAgain, w.Pulumi("preview"))
	case v.Fate.Survived != index.Never && isServerSide && v.Edit.Manager.IsKubectl():
		t.Prescribe(remedy.UndoByHand, w.Pulumi("refresh"), "No preview shows this, yet the next update that changes the object may remove it.")
	case v.Fate.Survived != index.Never:
		t.Prescribe(remedy.UndoByHand, w.Pulumi("refresh"), "Pulumi will never revert this.")
	case v.Unmanaged():
		t.Prescribe(remedy.UndoByHand, w.Pulumi("refresh"), "Do not count on an update to revert this: the program does not set it.")
	case isServerSide && !v.Edit.Removed():
		t.Prescribe(remedy.TakeField, preview, v.Edit.Manager.Name)
	default:
		t.Prescribe(remedy.KeepDrift, preview)
	}
}

func summarizeDrift(w *describe.Writer, v *Verdict) string {
	name := v.URN().Short()
	switch {
	case v.FromEvents && v.Gone():
		return name + " had been deleted outside Pulumi"
	case v.Gone():
		return fmt.Sprintf("%s (id %s) was found gone", name, w.RecordUpTo(v.Identity, v.Ordinal).ID)
	case v.Edit == nil:
		return v.Path + " of " + name + " had been changed outside Pulumi"
	}
	return name + " was changed outside Pulumi: " + Phrase(w, v.Edit)
}

// Phrase puts a change in the cloud into a sentence, with its path.
func Phrase(w *describe.Writer, e *Edit) string {
	if e.Members == nil {
		return describe.Phrase(w.Mask.Change(e.Change))
	}
	return e.Members.List.String() + " " + EditedValues(w, e)
}

// EditedValues says what a change in the cloud did, without its path.
func EditedValues(w *describe.Writer, e *Edit) string {
	if e.Members != nil {
		part := func(member any) safe.Value { return w.Mask.Part(e.Change, member) }
		return safe.Exchange(e.Members.List.String(), lists.Map(e.Members.Came, part), lists.Map(e.Members.Went, part))
	}
	c := w.Mask.Change(e.Change)
	if len(c.Inside) > 0 {
		return describe.Places(c.Inside)
	}
	return c.Gist(describe.EvidenceWidth)
}

var endings = map[Ending]string{
	PutBack:          "put back in ",
	FoundPutBack:     "found put back in ",
	SetToThirdValue:  "set to a third value in ",
	CreatedAgain:     "back in ",
	ResourceDeleted:  "the resource was deleted in ",
	ResourceReplaced: "the resource was replaced in ",
	TakenIn:          "the program asks for it since ",
	Disregarded:      "it is under ignoreChanges in ",
	LeftState:        "Pulumi let go of the resource in ",
	LeftGone:         "not created again by ",
}

func fate(w *describe.Writer, v *Verdict) string {
	switch ending := v.Fate.Ending; {
	case ending == RevertedInRun:
		return "by the same run, as the engine's events show"
	case ending == KeptInRun:
		return "the run did not put the earlier state back"
	case ending != NotEnded:
		return endings[ending] + w.VersionLine(v.Fate.Ordinal)
	case v.Fate.Survived != index.Never:
		return "it is not in the program, and update " + w.Label(v.Fate.Survived) + " left it in place"
	case v.Ordinal == w.Latest():
		return "no run has followed"
	}
	return "no full update has succeeded since"
}

var excuses = map[Excuse]string{
	NotManaged:       "Pulumi does not manage this resource",
	AfterGap:         "may be the work of the version before, whose state is missing",
	EarlierRun:       "the work of an earlier run that left no entry",
	Bookkeeping:      "the provider's or the server's bookkeeping",
	Controller:       "written by a controller, or by Kubernetes itself",
	Status:           "a status, a counter or a time",
	Restless:         "an output that most refreshes change",
	EmptyValue:       "an empty value",
	Flaps:            "it flaps",
	MayBeDefault:     "may be a default: the earlier refreshes that would tell are not in the index",
	FilledIn:         "a default that the cloud filled in",
	NoLongerReported: "an output that the provider no longer reports",
	OwnUpdate:        "may be the work of the update itself",
	EndsDrift:        "it is back as it was set",
	OutputUnchanged:  "the output did not change",
	RemovedByEdit:    "the refresh counted no deletion, so a state edit removed it",
}

// Reason says why a change in the cloud is no drift.
func Reason(w *describe.Writer, ignored Ignored) string {
	switch ignored.Excuse {
	case Cosmetic:
		return "cosmetic: " + strings.Join(ignored.Edit.Cosmetic.Names(), ", ")
	case Repeat:
		return "it repeats the change of " + ignored.Edit.Repeats
	case AnotherResource:
		return "the stack's own " + ignored.Edit.Relative.URN().Short() + ", seen from this resource"
	case OwnDeletion:
		return "probably deleted by update " + w.Label(ignored.By) + ", along with an old copy that had its id"
	case Revoked:
		return "taken out by update " + w.Label(ignored.By) + ", with the list that it showed in"
	}
	return excuses[ignored.Excuse]
}

func (v *Vanished) Describe(w *describe.Writer) describe.Text {
	held := w.Previous(v.Ordinal)
	share := fmt.Sprintf("all %d", len(v.URNs))
	if v.Survivors > 0 {
		share = fmt.Sprintf("%d of the %d", len(v.URNs), len(v.URNs)+v.Survivors)
	}
	t := describe.Text{Summary: fmt.Sprintf("refresh %s found %s resources of %s gone", w.Label(v.Ordinal), share, v.Provider.Short())}
	t.Cite("last held", w.VersionLine(held))
	t.Cite("gone in", w.VersionLine(v.Ordinal))
	t.Cite("resources", describe.Names(v.URNs, 3))
	t.Cite("cause", "possibly credentials for another account, region or cluster, or without permission to read: to a refresh, that looks just like a deletion")
	if !v.Open {
		t.Advise("If they were created again, the first ones may still exist; their ids are here.", w.DiffCommand(v.Ordinal))
		return t
	}
	t.Prescribe(remedy.RestoreIDs, w.ExportCommand(held)+" > before.json")
	t.Advise("Make sure that nothing else has changed since.", w.Hist("diff", w.Label(held), "latest"))
	t.Advise("Only then import it.", w.Pulumi("stack", "import", "--file", "before.json"))
	return t
}
