package flap

import (
	"slices"
	"unicode/utf8"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/remedy"
)

func adviseOnFlap(w *describe.Writer, t *describe.Text, v *Verdict) {
	values := w.BlameCommand(v.Identity, v.Path, "--all")
	r := w.Record(v.Flips.Last().After)
	read, wasRead := cloudsValue(w, v)
	rival, hasRival := rivalOf(w, v)
	switch chart := chartOf(r.URN, r.Parent); {
	case v.Ignored && !v.Open:
		t.Advise("It is under ignoreChanges. "+describe.NothingLeft, values)
		return
	case v.Origin != nil:
		t.Advise("Mend the flap of "+words.Join(" of ", v.Origin.Path, v.Origin.Identity.URN().Short())+", which this follows.", values)
		return
	case chart != "" && v.Cause == Volatile:
		t.Prescribe(remedy.PinInValues, values, chart)
		return
	case chart != "":
		t.Advise("Change it through the values of "+chart+". ignoreChanges on a chart does not reach its resources.", values)
		return
	case v.Cause == Volatile:
		t.Prescribe(remedy.HoldStill, values)
	case hasRival:
		t.Prescribe(remedy.YieldField, values, rival.Name)
	case v.Cause == DefaultInjection && wasRead:
		t.Prescribe(remedy.SetDefault, values, read)
	case v.Shuffled:
		t.Advise("The cloud returns the members in no steady order, so no order in the program ends this.", values)
	case wasRead && isCloudsForm(v):
		t.Prescribe(remedy.WriteAsCloud, values, read)
	case wasRead:
		t.Advise("Something outside Pulumi also sets this value. Stop it, or leave the value to it as below.", values)
	case v.Cause == Reorder:
		t.Prescribe(remedy.SortList, values)
	default:
		t.Prescribe(remedy.SameAnywhere, values)
	}
	if !v.Ignored {
		t.Prescribe(remedy.IgnorePath, "", v.Path)
	}
	if v.Unreadable() {
		t.Advise("If you have the stack's passphrase or key, hist can tell whether the secret changed.", w.Hist("ingest", "--decrypt"))
	}
}

// chartOf names the Helm chart that made a resource, or returns "".
func chartOf(urn, parent state.URN) string {
	if providers.IsChart(parent.Type()) && providers.IsKubernetes(urn.Type()) {
		return parent.Short()
	}
	return ""
}

// rivalOf returns who else writes the field of a Kubernetes object that keeps going back and forth.
func rivalOf(w *describe.Writer, v *Verdict) (rival providers.Manager, found bool) {
	if read := v.Flips.ByRefresh(); v.Cause == Oscillation && len(read) > 0 {
		rival, found, _ = providers.ManagerOf(w.Record(read.Last().After).Side(diff.Outputs), state.PathOf(v.Path))
	}
	return rival, found
}

// isCloudsForm reports whether the other value is how the cloud keeps the program's, and no one's edit.
func isCloudsForm(v *Verdict) bool {
	return v.Hidden() || v.Flips[0].Cosmetic != 0 || v.Flips.AreRestatements() || v.Flips.Returns() == len(v.Flips)-1
}

// asOfNow returns what the cloud would make of the value that the program asks for now, given what it
// made of an earlier one; or nil if that does not tell. A refresh may also have read someone's edit,
// so of a list only the order is taken.
func asOfNow(asked any, read history.Change) *history.Change {
	inCloud, _ := read.New.([]any)
	members, isList := asked.([]any)
	switch {
	case read.Cosmetic&diff.Order != 0 && isList && inCloud != nil:
		places := diff.Pair(inCloud, members)
		if slices.Contains(places, -1) {
			return nil
		}
		ordered := slices.Repeat([]any{state.Absent}, len(inCloud))
		for i, place := range places {
			if ordered[place] = members[i]; diff.Equivalent(members[i], inCloud[place]) {
				ordered[place] = inCloud[place] // which may also be spelled in the cloud's way
			}
		}
		read.New = slices.DeleteFunc(ordered, state.IsAbsent)
	case !diff.Equivalent(asked, read.Old) && !diff.Equivalent(asked, read.New):
		return nil
	}
	return &read
}

// longestToPaste is the length up to which advice has the value itself.
const longestToPaste = 300

// cloudsValue returns the value that the cloud last gave for a flap's input, if it gave one.
func cloudsValue(w *describe.Writer, v *Verdict) (text string, known bool) {
	change := v.Lasting
	if read := v.Flips.ByRefresh(); len(read) > 0 {
		if compared := w.CompareInput(read.Last().Event, v.Path); len(compared.Changes) > 0 {
			change = new(compared.With(compared.Changes[0]))
		}
	}
	if change == nil {
		return "", false
	}
	asked := change.OldPath.Get(w.Desired(v.Identity, w.Latest()).Side(diff.Inputs))
	if change = asOfNow(asked, *change); change == nil {
		return "the program has changed it since the last refresh, so refresh first, and hist then shows the value.", true
	}
	if !v.Flips.Last().ByRefresh && !state.IsAbsent(asked) && len(diff.Values(asked, change.New)) == 0 {
		return "the last update did so, and the next refreshes will show whether that has ended it.", true
	}
	value := w.Mask.Change(*change).New
	switch text = value.Short(longestToPaste + 1); {
	case value.IsZero():
		return "that is, leave it out.", true
	case utf8.RuneCountInString(text) > longestToPaste:
		return "this command shows the value.", true
	case !value.Is(change.New):
		return "hist hides a part of the value, so do not paste what it shows.", true
	}
	return v.Path + " = " + text, true
}
