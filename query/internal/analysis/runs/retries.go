package runs

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// awaitRetries moves the end of a failure to the run by which each resource that failed is known to
// be in order. A success that may have been targeted speaks only for the resources that it worked on.
func (f *Failure) awaitRetries(h *history.History) {
	// A refresh leaves no sign of the resources that it read and found unchanged.
	if f.Until == index.Never || h.IsRefresh(f.Until) {
		return
	}
	var waiting []state.URN
	for _, t := range f.Troubles {
		if takesSteps(h, t) {
			waiting = append(waiting, t.URN)
		}
	}
	for ordinal := f.Until; ordinal < len(h.Versions); ordinal++ {
		v := &h.Versions[ordinal]
		if v.Result != state.Succeeded || v.Kind != state.KindUpdate && v.Kind != state.KindDestroy {
			continue
		}
		waiting = slices.DeleteFunc(waiting, func(urn state.URN) bool { return settles(h, ordinal, urn) })
		if len(waiting) == 0 {
			f.Until = ordinal
			return
		}
	}
	f.Until, f.Unretried = index.Never, waiting
}

// takesSteps is false for the program, a component and a provider. Their errors, such as expired
// credentials, end without a step.
func takesSteps(h *history.History, t Trouble) bool {
	if t.URN == "" || t.URN.IsProvider() {
		return false
	}
	id := h.Holder(t.URN, t.ordinal)
	return !h.Holds(id, t.ordinal) || h.RecordAt(id, t.ordinal).Managed()
}

// settles reports whether a run that succeeded is known to have reached a resource.
func settles(h *history.History, ordinal int, urn state.URN) bool {
	reach, events := h.Recorded(ordinal).Reach(), h.Logged(ordinal)
	if reach == state.ReachFull {
		return true
	}
	if events != nil && slices.ContainsFunc(events.Steps, func(s state.StepEvent) bool { return state.URN(s.URN) == urn }) {
		return true
	}
	id := h.Holder(urn, ordinal)
	if id != nil {
		if e := h.EventAt(id, ordinal); e != nil && isStep(e) {
			return true
		}
	}
	// Had the program still declared it, the log would show a creation, made or skipped.
	return !h.Holds(id, ordinal) && reach != state.ReachTargeted && events != nil && events.Whole
}

// isStep is false where only the ciphertext of secrets changed, as it does in every run.
func isStep(e *index.Event) bool {
	return e.Before == 0 || e.Deleted() || history.Wrote(e) || e.Has(func(c index.Change) bool { return !c.Unknown })
}
