package drift

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/safe"
)

func (v *Verdict) Describe(w *describe.Writer) describe.Text {
	t := describe.Text{Title: titleOfDrift(w, v), Summary: summarizeDrift(w, v)}
	t.Cite("access", cmp.Or(words.After("it ", v.opening(w)), AccessWords[v.Access]))
	if v.Open && v.Edit != nil {
		t.Cite("effect", words.After("it ", v.Edit.outage()))
	}
	CiteWriter(w, &t, v)
	citePreviews(&t, v.Previewed)
	if v.Edit != nil && describe.Policy(w.Mask.Change(v.Edit.Change)) == "" {
		inside := w.Mask.Change(v.Edit.Change).Inside
		for _, inner := range lists.Head(inside[min(len(inside), describe.PlacesInSentence):], describe.MostPlaces) {
			t.Cite("also", describe.Place(inner))
		}
	}
	if left := v.Resolution.Left; left != nil {
		t.Cite("by now", Phrase(w, left))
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
	if !v.Planned {
		t.Cite("outcome", string(v.Resolution.Outcome())+": "+cmp.Or(resolutionInEvents(v), resolution(w, v)))
	}
	t.Cite("doubt", v.Doubt())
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
		t.Cite("happened", span)
		return
	}
	t.Cite("happened", span)
	t.Cite("written by", describe.Manager(*v.Edit.Manager))
}

// opening says in what way an open drift lets in everyone or allows everything, or returns "". The
// sentence quotes the state, so it is not used where the mask hides any of the value.
func (v *Verdict) opening(w *describe.Writer) string {
	if !v.Open || v.Edit == nil || v.Access != access.Opens || !w.Mask.ShowsAll(v.Edit.Change) || !w.Mask.ShowsAll(v.Current().Change) {
		return ""
	}
	return w.Mask.Text(v.Current().AccessVerdict().Sentence)
}

func titleOfDrift(w *describe.Writer, v *Verdict) string {
	name := v.URN().Short()
	switch opening := v.opening(w); {
	case v.Gone():
		return name + " was found missing"
	case opening != "":
		return name + " " + opening
	case v.Edit == nil:
		return name + ": " + v.Path + " changed"
	case v.Open && v.Edit.outage() != "":
		return name + " " + v.Edit.outage()
	}
	shown := v.Edit
	if shown.Members != nil || shown.Access() == access.Opens { // otherwise the later value has a finding of its own
		shown = v.Current()
	}
	place := placeOf(w, shown)
	return name + ": " + strings.Replace(Phrase(w, shown), place, describe.ShortPath(place), 1)
}

func summarizeDrift(w *describe.Writer, v *Verdict) string {
	name := v.URN().Short()
	switch {
	case v.FromEvents && v.Gone():
		return name + " had been deleted outside Pulumi"
	case v.Gone():
		return fmt.Sprintf("%s (id %s) was found missing by a refresh", name, w.RecordUpTo(v.Identity, v.Ordinal).ID)
	case v.Edit == nil:
		return v.Path + " of " + name + " had been changed outside Pulumi"
	case v.Planned && !history.IsKnown(v.Edit.New):
		return w.Mask.Text(v.Path) + " of " + name + " was probably changed outside Pulumi"
	}
	return name + " was changed outside Pulumi: " + Phrase(w, v.Edit)
}

// Phrase puts a change in the cloud into a sentence, with its path.
func Phrase(w *describe.Writer, e *Edit) string {
	if e.Cosmetic&diff.Order != 0 {
		return e.Path.String() + " has the same members in another order"
	}
	if e.Members == nil {
		return w.Phrase(e.Change)
	}
	return placeOf(w, e) + " " + EditedValues(w, e)
}

// placeOf names the value that changed, or the list whose members did.
func placeOf(w *describe.Writer, e *Edit) string {
	if e.Members == nil {
		return w.Place(e.Change)
	}
	return cmp.Or(w.Mask.Named(e.After, e.Side, e.Members.List), e.Members.List.String())
}

// EditedValues says what a change in the cloud did, without its path.
func EditedValues(w *describe.Writer, e *Edit) string {
	if e.Members != nil {
		part := func(member any) safe.Value { return w.Mask.Part(e.Change, member) }
		return safe.Exchange(e.Members.List.String(), lists.Map(e.Members.Came, part), lists.Map(e.Members.Went, part))
	}
	c := w.Mask.Change(e.Change)
	if policy := describe.Policy(c); policy != "" {
		return policy
	}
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
	TakenIn:          "the program has set this value since ",
	Disregarded:      "it is under ignoreChanges in ",
	LeftState:        "the resource left the state in ",
	LeftGone:         "not created again by ",
}

func resolution(w *describe.Writer, v *Verdict) string {
	switch ending := v.Resolution.Ending; {
	case ending == RevertedInRun:
		return "by the same run, as the engine's events show"
	case ending == KeptInRun:
		return "the run did not put the earlier state back"
	case ending == CreatedAgain && v.cameBackEmpty(w.History):
		return "created again, without its data, in " + w.VersionLine(v.Resolution.Ordinal)
	case ending != NotEnded:
		return endings[ending] + w.VersionLine(v.Resolution.Ordinal)
	case v.Resolution.Survived != index.Never && v.Edit != nil && v.Edit.Before.OptionCovers("ignoreChanges", v.Edit.Path):
		return "it is under ignoreChanges, and update " + w.Label(v.Resolution.Survived) + " left it in place"
	case v.Resolution.Survived != index.Never:
		return "the program does not set it, and update " + w.Label(v.Resolution.Survived) + " left it in place"
	case v.Ordinal == w.Latest():
		return "no update has run since"
	}
	return "no full update has succeeded since"
}

var reasons = map[Reason]string{
	NotManaged:       "Pulumi does not manage this resource",
	AfterGap:         "it may be the work of the version before, whose state is missing",
	EarlierRun:       "an earlier, interrupted run did it",
	OwnUpdate:        "the update itself may have done it",
	BackAsSet:        "it is back as it was set",
	Bookkeeping:      "the provider's or the server's bookkeeping",
	ByServer:         "Kubernetes itself wrote it, in a field that the program does not set",
	Flaps:            "it flaps, and has had this value before",
	TimeOfRun:        "it is the time of a run",
	Gauge:            "most refreshes change this output",
	FilledIn:         "a default that the cloud filled in",
	Upgraded:         "the provider was upgraded, and reports other outputs",
	OutputUnchanged:  "the output did not change",
	RemovedByEdit:    "the refresh counted no deletion, so a state edit removed it",
	Rotated:          "its provider dropped it so that it is made anew, as for a planned rotation",
	Expired:          "the program has it deleted once it has finished",
	ReadOnly:         "a read-only output",
	Automatic:        "the program leaves it to the cloud, which scales or upgrades the resource by itself",
	BesidePatch:      "the stack only patches other fields of this object",
	LooksLikeStatus:  "it looks like a status, a counter or a time",
	MayBeDefault:     "it may be a default that the cloud filled in",
	NoLongerReported: "the provider no longer reports it",
	MayBeFlap:        "it may be a known flap, but the text shows no values",
}

// Why says why a change in the cloud is not called drift.
func (i Ignored) Why(w *describe.Writer) string {
	switch i.Reason {
	case FormatOnly:
		return words.Join(": ", "format only", strings.Join(i.Edit.Cosmetic.Names(), ", "))
	case Repeat:
		return "it repeats the change of " + i.Edit.Repeats
	case AnotherResource:
		return "the stack's own " + i.Edit.Relative.URN().Short() + ", seen from this resource"
	case OwnDeletion:
		return "probably deleted by update " + w.Label(i.By) + ", which replaced or renamed it under the same cloud id and then deleted the original"
	case Revoked:
		return "taken out by update " + w.Label(i.By) + ", with the list that it showed in"
	}
	return reasons[i.Reason]
}

func (v *Vanished) Describe(w *describe.Writer) describe.Text {
	held := w.Previous(v.Ordinal)
	share := fmt.Sprintf("all %d", len(v.URNs))
	if v.Survivors > 0 {
		share = fmt.Sprintf("%d of the %d", len(v.URNs), len(v.URNs)+v.Survivors)
	}
	if v.Planned {
		t := describe.Text{Summary: fmt.Sprintf("the refresh found %s resources of %s gone", share, v.Provider.Short())}
		t.Cite("resources", describe.Names(v.URNs, 3))
		t.Cite("cause", wrongPlace)
		t.Advise("Check which account and region the run uses before you let it go on.", "")
		return t
	}
	t := describe.Text{Summary: fmt.Sprintf("refresh %s found %s resources of %s gone", w.Label(v.Ordinal), share, v.Provider.Short())}
	t.Cite("last seen", w.VersionLine(held))
	t.Cite("gone in", w.VersionLine(v.Ordinal))
	t.Cite("resources", describe.Names(v.URNs, 3))
	t.Cite("cause", wrongPlace)
	adviseOnVanished(w, &t, v)
	return t
}

const wrongPlace = "possibly credentials for another account, region or cluster, or without permission to read: to a refresh, that looks just like a deletion"

// Doubt says why a drift may be no edit, or returns "".
func (v *Verdict) Doubt() string {
	if e := v.Edit; e != nil && e.FirstRead && e.Manager == nil && e.Members == nil && !e.Asked {
		return "this was the resource's first refresh, so it may be a default that the cloud filled in"
	}
	return ""
}

// NamedPlace is [Verdict.Place] for a reader, with each member of a list under its name.
func (v *Verdict) NamedPlace(w *describe.Writer) string {
	if v.Edit == nil || v.Edit.Members != nil {
		return w.Mask.Text(v.Place())
	}
	return w.Place(v.Edit.Change)
}
