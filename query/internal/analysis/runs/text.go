package runs

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
)

func (u *Unfinished) Describe(w *describe.Writer) describe.Text {
	var t describe.Text
	name, is := u.URN.Short(), "was"
	if u.Open {
		is = "is"
	}
	t.Cite("since", w.OriginLine(u.From))
	if u.Running {
		t.Cite("note", "the stack was locked when this was read, so a run may still be at work on it")
	}
	switch {
	case u.Kind == index.PendingOperation:
		t.Summary = fmt.Sprintf("%s %s %s pending: it may or may not have taken effect", u.Instance, name, is)
		t.Title = fmt.Sprintf("%s %s %s pending", u.Instance, name, is)
		if before := w.Previous(u.From); before != index.Never && !u.Running {
			t.Cite("cause", fmt.Sprintf("a run after %s was interrupted", w.VersionName(before)))
		}
		t.Cite("look for", words.After("the name ", w.Mask.Text(u.Name)))
	case u.Kind == index.InitErrors:
		t.Summary = fmt.Sprintf("%s %s created but unhealthy", name, is)
		for _, message := range lists.Head(u.Last.Messages, 3) {
			t.Cite("error", w.ErrorLine(message))
		}
	case u.Kind == index.PendingReplacement:
		t.Summary = fmt.Sprintf("%s %s deleted for a replacement, and not yet created again", name, is)
	case u.SameID:
		t.Summary = fmt.Sprintf("an old copy of %s %s awaiting deletion, with the same cloud id as the live one", name, is)
		t.Cite("id", u.Last.ID)
	default:
		t.Summary = fmt.Sprintf("an old copy of %s %s awaiting deletion", name, is)
		t.Cite("id", u.Last.ID)
	}
	if !u.Open {
		t.Cite("ended in", w.OriginLine(u.Until))
	}
	adviseOnUnfinished(w, &t, u)
	return t
}

// Omit says what to leave out of a failure, since a text tells it better.
type Omit struct {
	Left, Culprit, Cause bool
	// FailedOn are the resources that the text blames.
	FailedOn []state.URN
}

// mostTroubles is how many errors of a failure are shown.
const mostTroubles = 2

// DescribeWithout words a series of failed runs.
func (f *Failure) DescribeWithout(w *describe.Writer, omit Omit) describe.Text {
	first, last := f.Ordinals[0], f.Ordinals[len(f.Ordinals)-1]
	t := describe.Text{Summary: fmt.Sprintf("%s %s failed", w.Versions[first].Kind, w.Label(first))}
	if first != last {
		t.Summary = fmt.Sprintf("%d runs failed, from version %s to %s", len(f.Ordinals), w.Label(first), w.Label(last))
	}
	troubled := lists.Map(f.Troubles, func(t Trouble) state.URN { return t.URN })
	troubled = slices.DeleteFunc(troubled, func(urn state.URN) bool { return urn == "" })
	if len(troubled) > 0 {
		t.Summary += ", on " + describe.Names(troubled, 1)
	} else if len(f.Troubles) > 0 {
		t.Summary += ", with an error that names no resource"
	}
	if f.LastClean != index.Never {
		t.Cite("last good", w.VersionLine(f.LastClean))
	}
	t.Cite("failed in", w.VersionLine(first))
	t.Cite("and again", words.After("in ", w.VersionNames(f.Ordinals[1:], 6)))
	t.Cite("config", w.ConfigLine(first))
	for _, trouble := range lists.Head(f.Troubles, mostTroubles) {
		t.Cite("failed on", words.Join(", under ", trouble.URN.Short(), trouble.Provider.Short()))
		t.Cite("error", w.ErrorLine(trouble.Message))
		t.Cite("last error", w.ErrorLine(trouble.Later))
	}
	isUntold := len(f.Troubles) == 0 && !omit.Culprit
	if isUntold {
		t.Cite("failed on", "unknown: Pulumi does not record a failed step or its error in the state")
		t.Cite("perhaps", words.After("one of these, which are like the resources that changed but still have the old value: ", describe.Names(f.Unreached, 3)))
	}
	t.Cite("still open", words.After("later runs succeeded, but may have been targeted, and had no step for ", describe.Names(f.Unretried, 3)))
	citeAttempts(w, &t, f)
	if !omit.Left {
		t.Cite("left behind", CountLeft(f.Left))
	}
	if f.Open {
		isRename := slices.ContainsFunc(lists.Head(slices.Concat(troubled, omit.FailedOn), mostTroubles), func(urn state.URN) bool { return adviseOnTwin(w, &t, f, urn) })
		adviseOnFailure(w, &t, f, omit.Cause || isRename)
	} else {
		t.Cite("good again", w.VersionLine(f.Until))
		t.Advise(describe.NothingLeft, w.DiffCommand(first))
	}
	if f.Open && isUntold {
		w.AdviseRecording(&t, last, "names the resource that failed, and its error")
	}
	return t
}

// citeAttempts names the inputs that failed runs changed, each distinct change once.
func citeAttempts(w *describe.Writer, t *describe.Text, f *Failure) {
	const most = 3
	groups := lists.Group(f.Changes, func(c history.Change) string { return describe.Phrase(w.Mask.Change(c)) })
	for _, group := range lists.Head(groups, most) {
		text := describe.Phrase(w.Mask.Change(group[0])) + ", on " + describe.OneOrCount(group[0].After.URN, len(group))
		if f.ChangedIn != f.Ordinals[0] {
			text += ", in " + w.VersionName(f.ChangedIn)
		}
		switch {
		case f.IsTroubled(group[0].After.URN):
			t.Cite("changed", text)
		case f.MayBeRead:
			t.Cite("changed", text+", by the update or by its refresh")
		default:
			t.Cite("applied", text)
		}
	}
	if len(groups) > most {
		t.Cite("changed", "and "+words.Count(len(groups)-most, "more input"))
	}
}

var leftNouns = []struct{ kind, one, many string }{
	{index.PendingOperation, "pending operation", "pending operations"},
	{index.InitErrors, "resource with init errors", "resources with init errors"},
	{index.PendingReplacement, "resource deleted and not created again", "resources deleted and not created again"},
	{index.PendingDelete, "old copy awaiting deletion", "old copies awaiting deletion"},
}

func CountLeft(left []*Unfinished) string {
	counts, open := map[string]int{}, 0
	for _, u := range left {
		counts[u.Kind]++
		if u.Open {
			open++
		}
	}
	var parts []string
	for _, noun := range leftNouns {
		if n := counts[noun.kind]; n > 0 {
			parts = append(parts, words.Count(n, noun.one, noun.many))
		}
	}
	text := words.List(parts, len(parts))
	if open > 0 && open < len(left) {
		text += fmt.Sprintf("; %d of them still there", open)
	}
	return text
}

func (d *Dropped) Describe(w *describe.Writer) describe.Text {
	if d.LiveGone {
		t := describe.Text{Summary: "the live state is gone from the backend, and with it " + words.Count(len(d.URNs), "resource")}
		t.Cite("last seen", w.VersionLine(d.Ordinal))
		t.Cite("cause", "not Pulumi's own commands, which remove or rename the history too; perhaps a lifecycle rule or a deletion by hand")
		adviseOnDropped(w, &t, d)
		return t
	}
	n, held := len(d.URNs), w.Label(w.Previous(d.Ordinal))
	if d.MovedTo != nil {
		t := describe.Text{Summary: fmt.Sprintf("%s moved to %s after version %s", describe.Names(d.URNs, 2), words.List(d.MovedTo, 2), held)}
		t.Cite("gone in", w.VersionLine(d.Ordinal))
		t.Advise("Check that this stack's program no longer declares what has moved.", w.Pulumi("preview"))
		return t
	}
	t := describe.Text{Summary: fmt.Sprintf("%s left the state after %s, but no run reports deleting %s", describe.Names(d.URNs, 2), "version "+held, words.Choose(n, "it", "them"))}
	if d.Counted > 0 {
		t.Summary = fmt.Sprintf("%d resources left the state in %s, which reports only %s", n, w.VersionName(d.Ordinal), words.Count(d.Counted, "deletion"))
		t.Cite("resources", describe.Names(d.URNs, 5))
	}
	t.Title = describe.OneOrCount(d.URNs[0], n) + " left the state with no deletion"
	if d.Emptied {
		t.Summary = fmt.Sprintf("the state was emptied after version %s with no destroy, and lost %s", held, words.Count(n, "resource"))
		t.Title = "the state was emptied, and lost " + words.Count(n, "resource")
		t.Cite("resources", describe.Names(d.URNs, 5))
	}
	t.Cite("gone in", w.VersionLine(d.Ordinal))
	if v := &w.Versions[d.Ordinal]; d.Emptied {
		t.Cite("cause", "the import of an empty state, or pulumi stack init after the live state was lost")
	} else if v.Refreshing && !v.Logged {
		t.Cite("cause", "found gone by the run's refresh, or removed by a state edit after version "+held)
	} else {
		t.Cite("cause", w.WhoEdited("removed", d.Ordinal, history.NotCounted))
	}
	if n == 1 {
		t.Cite("last id", d.FirstID)
	}
	adviseOnDropped(w, &t, d)
	return t
}

func (f *Failure) Describe(w *describe.Writer) describe.Text { return f.DescribeWithout(w, Omit{}) }
