package lost

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/remedy"
)

// mostNamed is how many resources a suggested command names one by one.
const mostNamed = 3

// Advise gives the repair for some resources that a version lost, and reports whether there is one.
// The condition says when the user would want it.
func Advise(w *describe.Writer, t *describe.Text, ordinal int, urns []state.URN, condition string) bool {
	if w.IsPlanned(w.Latest()) {
		return false
	}
	var recoverable, madeAgain, uncertain []*Entry
	for _, urn := range urns {
		for _, e := range FinderOf(w.History).outlookOf(ordinal)[w.Holder(urn, w.Previous(ordinal))] {
			switch {
			case e.isRecoverable():
				recoverable = append(recoverable, e.Entry)
			case e.Delete:
			case e.hindrance == MadeAgain && e.Cause.MayExist():
				madeAgain = append(madeAgain, e.Entry)
			case e.hindrance == NoHindrance && e.Cause == Uncertain:
				uncertain = append(uncertain, e.Entry)
			}
		}
	}
	flags := func(flag string, entries []*Entry, value func(*Entry) string) (flags []string) {
		if len(entries) > mostNamed { // the repair lists them
			return []string{"--undo", w.Label(ordinal)}
		}
		for _, e := range entries {
			flags = append(flags, flag, value(e))
		}
		return flags
	}
	switch {
	case len(recoverable) > 0:
		w.PrescribeRepair(t, remedy.Undo, []string{"--undo", w.Label(ordinal)}, condition)
	case len(madeAgain) > 0:
		w.PrescribeRepair(t, remedy.ReviveLost, flags("--revive", madeAgain, func(e *Entry) string { return e.ID }))
	case len(uncertain) > 0:
		w.PrescribeRepair(t, remedy.Restore, flags("--restore", uncertain, func(e *Entry) string { return w.Argument(e.Identity) }), condition)
	default:
		return false
	}
	return true
}

// AdviseRestore gives the repair for one resource that has left the state and is known to exist, if the state can take it back.
func AdviseRestore(w *describe.Writer, t *describe.Text, id *index.Identity, condition string) {
	if slices.ContainsFunc(FinderOf(w.History).outlookOf(id.Gone)[id], func(e outlook) bool { return !e.Delete && e.hindrance == NoHindrance }) {
		w.PrescribeRepair(t, remedy.Restore, []string{"--restore", w.Argument(id)}, condition)
	}
}

// outlook is a lost cloud resource, and what keeps it out of the last version.
type outlook struct {
	*Entry
	hindrance Hindrance
}

func (o outlook) isRecoverable() bool { return o.Cause.MayExist() && o.hindrance == NoHindrance }

// outlookOf returns the cloud resources that a version lost, by resource.
func (f *Finder) outlookOf(ordinal int) map[*index.Identity][]outlook {
	if f.outlooks[ordinal] != nil {
		return f.outlooks[ordinal]
	}
	if f.latest == nil {
		f.latest = f.Into(f.h.Snapshot(f.h.LastBefore(index.Never)))
	}
	found := map[*index.Identity][]outlook{}
	for _, first := range lists.Where(f.after(f.h.Previous(ordinal)), func(e *Entry) bool { return e.Managed() && e.Identity != nil }) {
		if e := f.last(first); e.Identity != nil {
			hindrance, _ := f.latest.Hindrance(e, e.Identity.URN())
			found[first.Identity] = append(found[first.Identity], outlook{e, hindrance})
		}
	}
	f.outlooks[ordinal] = found
	return found
}

// MovedTo returns the other stacks that have all of some resources that a version lost, or nil.
func (f *Finder) MovedTo(ordinal int, urns []state.URN) (stacks []string) {
	for _, urn := range urns {
		outlooks := f.outlookOf(ordinal)[f.h.Holder(urn, f.h.Previous(ordinal))]
		if len(outlooks) == 0 || outlooks[0].hindrance != InOtherStack {
			return nil
		}
		stacks = append(stacks, outlooks[0].Elsewhere.Stack)
	}
	return lists.Distinct(stacks)
}

// CanUndo reports whether undoing a version would put a cloud resource back into the last one.
func (f *Finder) CanUndo(ordinal int) bool {
	for _, outlooks := range f.outlookOf(ordinal) {
		if slices.ContainsFunc(outlooks, outlook.isRecoverable) {
			return true
		}
	}
	return false
}

// WasDeleted reports whether the stack deleted the object of a resource that has left the state.
func WasDeleted(h *history.History, id *index.Identity) bool {
	return slices.ContainsFunc(FinderOf(h).outlookOf(id.Gone)[id], func(e outlook) bool { return !e.Delete && e.Cause == Deleted })
}
