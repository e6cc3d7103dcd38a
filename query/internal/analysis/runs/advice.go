package runs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/analysis/objects"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/remedy"
)

func adviseOnUnfinished(w *describe.Writer, t *describe.Text, u *Unfinished) {
	preview := w.Pulumi("preview", "--diff")
	switch {
	case !u.Open:
		t.Advise(describe.NothingLeft, w.DiffCommand(u.Until))
	case u.Kind == index.PendingOperation:
		w.AdviseRepair(t, "Look for it in the cloud. Repair then shows how to adopt it, or drops the operation.")
	case u.Kind == index.InitErrors:
		t.Advise("Mend what the error names. The next update tries again, even with equal inputs.", preview)
	case u.Kind == index.PendingReplacement && w.CleanRunSince(u.From):
		t.Cite("passed over", "by "+words.Count(w.CountFull(state.KindUpdate, u.From+1, len(w.Versions)), "full update")+" since")
		t.Prescribe(remedy.ForceReplace, w.Pulumi("up", "--replace", string(u.URN)))
	case u.Kind == index.PendingReplacement:
		t.Advise("The next update that reaches it creates it.", preview)
	case u.SameID:
		w.AdviseRepair(t, "The next update may delete the live resource along with it. "+
			"If both are the same object, take the copy marked delete out of the state first.")
	case u.canBeRevived():
		adviseRevival(w, t, []*Unfinished{u})
	default:
		t.Advise("The next update deletes it.", preview)
	}
}

// canBeRevived reports whether the work is the deletion of an object that a replacement has left in the cloud.
func (u *Unfinished) canBeRevived() bool {
	return u.Open && u.Kind == index.PendingDelete && !u.SameID && !u.Running && !u.URN.IsProvider() && u.Last.ID != ""
}

// mostRevived is how many old copies a suggested command names. The repair adds those that belong with them.
const mostRevived = 3

func adviseRevival(w *describe.Writer, t *describe.Text, copies []*Unfinished) {
	var flags []string
	for _, u := range lists.Head(copies, mostRevived) {
		flags = append(flags, "--revive", u.Last.ID)
	}
	w.PrescribeRepair(t, remedy.Revive, flags, describe.Names(lists.Map(copies, func(u *Unfinished) state.URN { return u.URN }), mostRevived))
	t.Advise("If you intended the replacement, save the old copy's data, and then preview and update again.", w.Pulumi("preview", "--diff"))
}

// originals returns the first old copy that the failed runs left of each resource, those of troubled ones first.
func (f *Failure) originals() []*Unfinished {
	copies := lists.Where(f.Left, (*Unfinished).canBeRevived)
	slices.SortStableFunc(copies, func(a, b *Unfinished) int { return a.From - b.From })
	copies = lists.Map(lists.Group(copies, func(u *Unfinished) state.URN { return u.URN }), func(group []*Unfinished) *Unfinished { return group[0] })
	slices.SortStableFunc(copies, func(a, b *Unfinished) int { return lists.TrueFirst(f.IsTroubled(a.URN), f.IsTroubled(b.URN)) })
	return copies
}

// adviseOnFailure never says to undo the change: that replaces again what has been replaced.
func adviseOnFailure(w *describe.Writer, t *describe.Text, f *Failure, isExplained bool) {
	for _, trouble := range lists.Head(f.Troubles, mostTroubles) {
		isExplained = isExplained || adviseOnTrouble(w, t, trouble)
	}
	originals := f.originals()
	for _, u := range lists.Head(originals, mostRevived) {
		t.Cite("original", u.URN.Short()+", id "+u.Last.ID+", awaits deletion")
	}
	if len(originals) > 0 {
		adviseRevival(w, t, originals)
	}
	wasInterrupted := adviseOnLeft(w, t, f)
	last, unknown := f.Ordinals[len(f.Ordinals)-1], "The cause is not known."
	if isExplained || wasInterrupted || len(originals) > 0 {
		unknown = ""
	}
	if f.LastClean == index.Never {
		t.Advise(words.Join(" ", unknown, "See what the run got done."), w.DiffCommand(last))
		return
	}
	t.Advise(words.Join(" ", unknown, "See what has changed since the last good version. "+
		"Do not import that old state, which lacks what was made since."), w.Hist("diff", w.Label(f.LastClean), "latest"))
}

// adviseOnLeft names what failed runs have deleted or left pending, and reports whether anything is pending.
func adviseOnLeft(w *describe.Writer, t *describe.Text, f *Failure) bool {
	open := func(kind string) []*Unfinished {
		return lists.Where(f.Left, func(u *Unfinished) bool { return u.Open && u.Kind == kind && !u.Running })
	}
	if deleted := lists.Map(open(index.PendingReplacement), func(u *Unfinished) state.URN { return u.URN }); len(deleted) > 0 {
		t.Cite("deleted", describe.Names(deleted, mostRevived)+", for a replacement that did not finish")
		withData := lists.Where(deleted, func(urn state.URN) bool { return w.Facts.Type(urn.Type()).HoldsData() })
		if len(withData) > 0 {
			t.Advise(describe.Names(withData, mostRevived)+" held data. The next update makes an empty copy, so find a backup.", "")
		}
	}
	pending := open(index.PendingOperation)
	for _, u := range lists.Head(pending, mostRevived) {
		t.Cite("pending", u.Instance+" "+u.URN.Short()+words.After(", with the name ", w.Mask.Text(u.Name)))
	}
	if len(pending) > 0 {
		adviseOnUnfinished(w, t, pending[0])
	}
	return len(pending) > 0
}

// adviseOnTrouble gives the remedy for a recorded error, and reports whether hist knows one.
func adviseOnTrouble(w *describe.Writer, t *describe.Text, trouble Trouble) bool {
	message := trouble.Message
	if trouble.Later != "" {
		message = trouble.Later
	}
	id := w.Holder(trouble.URN, trouble.ordinal)
	switch kind := transcript.KindOfError(message); {
	case kind == transcript.ChangedMeanwhile:
		AdviseRefresh(w, t, id, trouble.ordinal)
	case kind == transcript.ReleaseBusy:
		AdviseRollback(w, t, id)
	case kind != "" && kind != transcript.AlreadyExists:
		t.Advise("This is a known error. For its remedy, give the run's output to hist explain.", "")
	case kind == "" || trouble.URN == "":
		return strings.Contains(message, "is protected") // Pulumi's own message says what to do
	case id != nil && id.Gone != index.Never:
		lost.AdviseRestore(w, t, id, "The object was once in the state. If it is still this stack's")
		return len(t.Next) > 0
	case id != nil:
		return false
	default:
		moved := lists.Where(w.Named(trouble.URN.Name()), func(other *index.Identity) bool {
			return other.Gone == index.Never && other.URN().Type() == trouble.URN.Type()
		})
		holder := QuotedHolder(w.History, trouble.URN.Type(), message)
		if len(moved) == 1 {
			holder = moved[0]
		}
		if holder == nil {
			AdviseOnName(w, t)
			break
		}
		t.Prescribe(remedy.AddAlias, "", trouble.URN.Name(), holder.URN())
	}
	return true
}

// adviseOnTwin is for a rename without an alias that got halfway: the run made a second object, and failed on
// the first. It reports whether that is the case.
func adviseOnTwin(w *describe.Writer, t *describe.Text, f *Failure, urn state.URN) bool {
	original := w.Holder(urn, f.Ordinals[0])
	if !w.Holds(original, w.Latest()) || original.URNs[0].Ordinal >= f.Ordinals[0] {
		return false
	}
	was := w.RecordAt(original, w.Latest())
	twins := lists.Where(w.OfType(urn.Type()), func(id *index.Identity) bool {
		return id.Gone == index.Never && slices.Contains(f.Ordinals, id.URNs[0].Ordinal) &&
			objects.AskAlike(urn, was.Side(diff.Inputs), w.RecordAt(id, w.Latest()).Side(diff.Inputs))
	})
	if len(twins) != 1 {
		return false
	}
	twin := twins[0].URN()
	t.Cite(describe.Guess, fmt.Sprintf("%s was renamed to %s with no alias, so the run made a second object and tried to delete the first", urn.Short(), twin.Name()))
	t.Prescribe(remedy.RenameAgain, w.Pulumi("preview", "--diff"), urn.Name(), twin.Name(), urn)
	return true
}

// AdviseOnName is for a creation that finds its name taken, where nothing says by what.
func AdviseOnName(w *describe.Writer, t *describe.Text) {
	t.Advise("If the resource was renamed or moved, it needs an alias, which hist review names when given this preview:", w.Pulumi("preview", "--diff"))
	t.Advise("Otherwise find out whose the object is. Then give the resource another physical name, or import the object.", "")
}

// AdviseRefresh is for an update that the cloud refused, after a version, because the resource had changed. id may be nil.
func AdviseRefresh(w *describe.Writer, t *describe.Text, id *index.Identity, ordinal int) {
	if read := w.NextRead(ordinal); read != index.Never && id != nil {
		t.Advise(fmt.Sprintf("%s %s has since read it. See what was changed, and put what should stay in the program before you update again.",
			w.Versions[read].Kind, w.Label(read)), w.Hist("drift", w.Argument(id)))
		return
	}
	t.Prescribe(remedy.RefreshFirst, w.Pulumi("refresh"))
	t.Advise("Then give this preview to hist review, which marks what the update would overwrite. Put what should stay in the program.", w.Pulumi("preview", "--diff"))
}

// AdviseRollback is for a Helm release that an interrupted run has left pending. id may be nil.
func AdviseRollback(w *describe.Writer, t *describe.Text, id *index.Identity) {
	release := []string{"RELEASE"}
	if id != nil {
		outputs := w.RecordUpTo(id, w.Latest()).Side(diff.Outputs)
		if name, _ := outputs["name"].(string); name != "" && name[0] != '-' {
			release[0] = name
		}
		if namespace, _ := outputs["namespace"].(string); namespace != "" {
			release = append(release, "--namespace", namespace)
		}
	}
	t.Advise("No edit of the program helps. Make sure that no run is at work on the release, and that its last revision is pending.",
		words.Command(append([]string{"helm", "history"}, release...)...))
	t.Prescribe(remedy.RollBack, words.Command(append([]string{"helm", "rollback"}, release...)...))
}

func adviseOnDropped(w *describe.Writer, t *describe.Text, d *Dropped) {
	if d.LiveGone || d.Emptied && d.Open && lost.FinderOf(w.History).CanUndo(d.Ordinal) {
		w.PrescribeRepair(t, remedy.RestoreAll, []string{"--restore", "*"})
		return
	}
	if d.Open || d.Emptied {
		lost.Advise(w, t, d.Ordinal, d.URNs, "If the program still declares what left, and no other stack has taken it over")
	}
	t.Advise("A dropped resource may still exist in the cloud, where Pulumi no longer manages it. See its last id and values:",
		w.BlameCommand(w.Holder(d.URNs[0], d.Ordinal-1), "", "--at", w.Label(w.Previous(d.Ordinal))))
	w.AdviseWrites(t, d.Ordinal)
}
