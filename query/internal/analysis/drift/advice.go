package drift

import (
	"time"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/remedy"
)

const ifTheyExist = "Check your credentials first, because an update would create every missing resource again. If a resource is still in the cloud"

func adviseOnDrift(w *describe.Writer, t *describe.Text, v *Verdict) {
	preview := w.Pulumi("preview", "--diff")
	isServerSide := v.Edit != nil && v.Edit.Manager != nil && !providers.AppliesClientSide(v.Edit.After.Side(diff.Outputs))
	switch {
	case !v.Open && v.cameBackEmpty(w.History):
		t.Advise("The new one started empty. If you need the original's data, restore it from a backup.", w.LogCommand(v.Identity))
	case v.Resolution.Ending == LeftState && v.Access == access.Opens:
		t.Advise("It was still open when it left the state, so check it in the cloud.", w.BlameIfKnown(v.Identity, v.Path))
	case !v.Open && v.Gone():
		t.Advise(describe.NothingLeft, w.LogCommand(v.Identity))
	case !v.Open:
		t.Advise(describe.NothingLeft, w.BlameIfKnown(v.Identity, v.Path))
	case v.Edit != nil && v.Edit.IsReadOnly() && v.Edit.outage() != "":
		t.Advise("No update changes this. Find out whether it was meant, and act in the cloud if it was not.", w.BlameIfKnown(v.Identity, v.Path))
	case v.Edit != nil && v.Edit.isWatched():
		t.Advise("No program can set this output, so a preview does not show it. Find out what was changed before you update the resource, "+
			"because an update may overwrite it.", w.BlameIfKnown(v.Identity, v.Path))
	case v.Edit != nil && v.Edit.IsReadOnly():
		t.Advise("No program can set this output, so no update puts it back. If the change is wrong, undo it where it was made.", w.BlameIfKnown(v.Identity, v.Path))
	case v.Previewed.Unknown() && !v.Unmanaged():
		adviseOnPreviewed(w, t, v)
	case v.Gone():
		if !v.Planned {
			lost.Advise(w, t, v.Ordinal, []state.URN{v.URN()}, ifTheyExist)
		}
		t.Prescribe(remedy.MakeAgain, w.Pulumi("preview"))
	case v.Resolution.Survived != index.Never && isServerSide && v.Edit.Manager.IsKubectl():
		undoByHand(w, t, v, "No preview shows this, yet the next update that changes the object may remove it.")
	case v.Resolution.Survived != index.Never:
		undoByHand(w, t, v, "Pulumi will never revert this.")
	case v.Unmanaged():
		undoByHand(w, t, v, "Do not count on an update to revert this: the program does not set it.")
	case isServerSide && !v.Edit.Removed():
		t.Prescribe(remedy.TakeField, preview, v.Edit.Manager.Name)
	case !v.canBeDeclared():
		undoByHand(w, t, v, "The program does not set this, and may not be able to.")
	default:
		t.Prescribe(remedy.KeepDrift, preview)
	}
	AdviseAudit(w, t, v)
}

// AdviseLeftInPlace is the advice on a drift that an update is seen not to revert.
func AdviseLeftInPlace(w *describe.Writer, t *describe.Text, v *Verdict) {
	undoByHand(w, t, v, "This update leaves it in place.")
	AdviseAudit(w, t, v)
}

// canBeDeclared reports whether there is evidence that a program can ask for the new value.
func (v *Verdict) canBeDeclared() bool {
	return v.Edit == nil || !v.Edit.IsReadOnly() && (v.Edit.isSetting() || v.Edit.Manager != nil)
}

func undoByHand(w *describe.Writer, t *describe.Text, v *Verdict, why string) {
	otherwise := ""
	if v.canBeDeclared() {
		otherwise = ", or put it in the program"
	}
	t.Prescribe(remedy.UndoByHand, w.Pulumi("refresh"), why, otherwise)
}

// adviseOnPreviewed is for drift that the state does not have.
func adviseOnPreviewed(w *describe.Writer, t *describe.Text, v *Verdict) {
	if v.Gone() {
		t.Advise("First make sure that it is gone: to a refresh, credentials for another account, region or cluster look the same.", "")
		t.Prescribe(remedy.RefreshThenUpdate, w.Pulumi("refresh"))
		return
	}
	keep := ""
	if v.canBeDeclared() {
		keep = "To keep the new value, put it in the program."
	}
	t.Advise(words.Join(" ", "An update without a refresh does not see this.", keep, "This shows whether an update with --refresh would undo it:"),
		w.Pulumi("preview", "--refresh", "--diff"))
}

// AdviseAudit gives the command that asks the cloud who made an open drift.
func AdviseAudit(w *describe.Writer, t *describe.Text, v *Verdict) {
	if !v.Open || v.LastSeen == index.Never {
		return
	}
	// The resource was read or written at some time within each of the two runs.
	audit := providers.Audit{Resource: w.RecordUpTo(v.Identity, v.Ordinal).Resource, From: time.Unix(w.Versions[v.LastSeen].Start, 0)}
	switch p := v.Previewed; {
	case w.Versions[v.LastSeen].Start == 0: // an export has no times
		return
	case p != nil:
		audit.Until = time.Unix(p.First.Time, 0).Add(longestPreview)
	case !v.Planned:
		audit.Until = time.Unix(w.Versions[v.Ordinal].End+1, 0)
	}
	if provider := w.ProviderOf(audit.Provider, v.Ordinal); provider != nil {
		audit.Settings = w.Record(provider.Row).Side(diff.Inputs)
	}
	if command := audit.Command(); command != nil {
		t.Advise("The cloud's audit log shows who did it.", words.Command(command...))
	}
}

// longestPreview allows for a preview, of which only one time is known.
const longestPreview = 30 * time.Minute

func adviseOnVanished(w *describe.Writer, t *describe.Text, v *Vanished) {
	if !lost.Advise(w, t, v.Ordinal, v.URNs, ifTheyExist) && v.Open {
		t.Advise("Check the credentials before any update, which would create them all again. "+
			"If they still exist, import each by the id that it had.", w.DiffCommand(v.Ordinal))
	} else if len(t.Next) == 0 {
		t.Advise(describe.NothingLeft, w.DiffCommand(v.Ordinal))
	}
}
