package describe

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/runs"
	"github.com/stackhist/hist/query/internal/timeline"
)

// How much of an error's start and end is shown. The cause is usually at the end.
const (
	errorStart = 200
	errorEnd   = 600
)

var urnInText = regexp.MustCompile(`urn:pulumi:\S+[^\s:]`)

// errorLine puts an error on one line.
func (w *Writer) errorLine(message string) string {
	message = urnInText.ReplaceAllStringFunc(message, func(urn string) string { return state.URN(urn).Short() })
	text := []rune(strings.Join(strings.Fields(w.Mask.Text(message)), " "))
	if len(text) <= errorStart+errorEnd {
		return string(text)
	}
	return string(text[:errorStart]) + " … " + string(text[len(text)-errorEnd:])
}

func (w *Writer) unfinished(u *runs.Unfinished) Text {
	var t Text
	name, is := u.URN.Short(), "was"
	if u.Open {
		is = "is"
	}
	t.cite("since", w.origin(u.From))
	if u.Running {
		t.cite("note", "the stack was locked when this was read, so a run may still be at work on it")
	}
	preview := w.pulumi("preview", "--diff")
	switch {
	case u.Kind == index.PendingOperation:
		t.Summary = fmt.Sprintf("%s %s %s pending: whether it took effect cannot be known", u.Instance, name, is)
		if before := w.Previous(u.From); before != index.Never && !u.Running {
			t.cite("cause", fmt.Sprintf("a run after %s was interrupted", w.Label(before)))
		}
		t.cite("look for", words.After("the name ", w.Mask.Text(u.Name)))
		w.adviseRepair(&t, "Look for it in the cloud. Repair then shows how to adopt it, or drops the operation.")
	case u.Kind == index.InitErrors:
		t.Summary = fmt.Sprintf("%s %s created but unhealthy", name, is)
		for _, message := range lists.Head(u.Last.Messages, 3) {
			t.cite("error", w.errorLine(message))
		}
		t.advise("Mend what the error names. The next update tries again, even with equal inputs.", preview)
	case u.Kind == index.PendingReplacement:
		t.Summary = fmt.Sprintf("%s %s deleted for a replacement, and not yet created again", name, is)
		t.advise("The next update that reaches it creates it.", preview)
	case u.SameID:
		t.Summary = fmt.Sprintf("an old copy of %s %s awaiting deletion, with the same cloud id as the live one", name, is)
		t.cite("id", u.Last.ID)
		w.adviseRepair(&t, "The next update may delete the live resource along with it. "+
			"If both are the same object, take the copy marked delete out of the state first.")
	default:
		t.Summary = fmt.Sprintf("an old copy of %s %s awaiting deletion", name, is)
		t.advise("The next update deletes it.", preview)
	}
	if !u.Open {
		t.cite("ended in", w.origin(u.Until))
		t.Next = []Step{{Text: nothingLeft, Command: w.diff(u.Until)}}
	}
	return t
}

// failureParts says what to leave out of a failure, since a text tells it better.
type failureParts struct{ withoutLeft, withoutCulprit bool }

// failure words a series of failed runs.
func (w *Writer) failure(f *runs.Failure, parts failureParts) Text {
	first, last := f.Ordinals[0], f.Ordinals[len(f.Ordinals)-1]
	t := Text{Summary: fmt.Sprintf("%s %s failed", w.Versions[first].Kind, w.Label(first))}
	if first != last {
		t.Summary = fmt.Sprintf("%d runs failed, from %s to %s", len(f.Ordinals), w.Label(first), w.Label(last))
	}
	troubled := lists.Map(f.Troubles, func(t runs.Trouble) state.URN { return t.URN })
	troubled = slices.DeleteFunc(troubled, func(urn state.URN) bool { return urn == "" })
	if len(troubled) > 0 {
		t.Summary += ", on " + shortNames(troubled, 1)
	} else if len(f.Troubles) > 0 {
		t.Summary += ", with an error that names no resource"
	}
	if f.LastClean != index.Never {
		t.cite("last clean", w.version(f.LastClean))
	}
	t.cite("failed in", w.version(first))
	t.cite("and again", words.After("in ", words.List(w.Labels(f.Ordinals[1:]), 6)))
	t.cite("config", w.configChanges(first))
	for _, trouble := range lists.Head(f.Troubles, 2) {
		t.cite("failed on", words.Join(", under ", trouble.URN.Short(), trouble.Provider.Short()))
		t.cite("error", w.errorLine(trouble.Message))
		t.cite("last error", w.errorLine(trouble.Later))
	}
	isUntold := len(f.Troubles) == 0 && !parts.withoutCulprit
	if isUntold {
		t.cite("failed on", "the checkpoint cannot tell: a step that fails leaves neither its change nor its error there")
		t.cite("perhaps", words.After("like what did change, but still with the old value: ", shortNames(f.Unreached, 3)))
	}
	t.cite("still open", words.After("later runs succeeded, but may have been targeted, and had no step for ", shortNames(f.Unretried, 3)))
	w.citeAttempts(&t, f)
	if !parts.withoutLeft {
		t.cite("left behind", countLeft(f.Left))
	}
	switch {
	case !f.Open:
		t.cite("clean again", w.version(f.Until))
		t.advise(nothingLeft, w.diff(first))
	case f.LastClean != index.Never:
		t.advise("See what has changed since the last clean version. Undo it in the program: "+
			"importing that old state would lose track of what was made since.", w.hist("diff", w.Label(f.LastClean), "latest"))
	default:
		t.advise("See what the run got done.", w.diff(last))
	}
	if f.Open && isUntold {
		w.adviseRecording(&t, last, "names the resource that failed, and its error")
	}
	return t
}

// citeAttempts names the inputs that failed runs changed, each distinct change once.
func (w *Writer) citeAttempts(t *Text, f *runs.Failure) {
	const most = 3
	groups := lists.Group(f.Changes, func(c timeline.Change) string { return phrase(w.Mask.Change(c)) })
	for _, group := range lists.Head(groups, most) {
		text := phrase(w.Mask.Change(group[0])) + ", on " + oneOrCount(group[0].After.URN, len(group))
		if f.ChangedIn != f.Ordinals[0] {
			text += ", in " + w.Label(f.ChangedIn)
		}
		if f.IsTroubled(group[0].After.URN) {
			t.cite("changed", text)
		} else {
			t.cite("went through", text)
		}
	}
	if len(groups) > most {
		t.cite("went through", "and "+words.Count(len(groups)-most, "more input"))
	}
}

// oneOrCount names one resource, and counts several.
func oneOrCount(first state.URN, n int) string {
	return words.Choose(n, first.Short(), words.Count(n, "resource"))
}

var leftNouns = []struct{ kind, one, many string }{
	{index.PendingOperation, "pending operation", "pending operations"},
	{index.InitErrors, "resource with init errors", "resources with init errors"},
	{index.PendingReplacement, "resource deleted and not created again", "resources deleted and not created again"},
	{index.PendingDelete, "old copy awaiting deletion", "old copies awaiting deletion"},
}

func countLeft(left []*runs.Unfinished) string {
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

func (w *Writer) dropped(d *runs.Dropped) Text {
	n, held := len(d.URNs), w.Label(w.Previous(d.Ordinal))
	t := Text{Summary: fmt.Sprintf("%s left the state after %s, and no run counts %s as deleted", shortNames(d.URNs, 2), held, words.Choose(n, "it", "them"))}
	if d.Counted > 0 {
		t.Summary = fmt.Sprintf("%d resources left the state in %s, which counts only %d as deleted", n, w.Label(d.Ordinal), d.Counted)
		t.cite("resources", shortNames(d.URNs, 5))
	}
	t.cite("gone in", w.version(d.Ordinal))
	if v := &w.Versions[d.Ordinal]; v.Refreshing && !v.Logged {
		t.cite("cause", "found gone by the run's refresh, or removed by a state edit after "+held)
	} else {
		t.cite("cause", w.whoEdited("removed", d.Ordinal, timeline.NotCounted))
	}
	if n == 1 {
		t.cite("last id", d.FirstID)
	}
	t.advise("What left the state this way may still exist in the cloud, unmanaged. Its last id and values are here:",
		w.blame(w.Holder(d.URNs[0], d.Ordinal-1), "", "--at", held))
	w.adviseWrites(&t, d.Ordinal)
	return t
}
