package lost

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/objects"
	"github.com/stackhist/hist/query/internal/history"
)

// Cause is how an entry left the state, and so what became of its object.
type Cause int

// After the first three, the object may well exist.
const (
	// Edited means that no run accounts for it: a state edit, an import or a killed run.
	Edited Cause = iota
	// NotFound means that a refresh did not find it, and may have looked in the wrong place.
	NotFound
	// Retained means that a run took it out of the state alone, as retainOnDelete asks.
	Retained
	// Uncertain means that a run deleted some of what left, and nothing says which.
	Uncertain
	// FoundGone means that a refresh did not find it, and did find most others of its provider.
	FoundGone
	// Deleted means that the stack deleted it.
	Deleted
)

// MayExist reports whether nothing in the history says that the object was deleted.
func (c Cause) MayExist() bool { return c < Uncertain }

// How many resources must go at once before their provider is suspected: if they are all that it
// has, and if some survive, as global ones do when the region is wrong.
const (
	fewestOfAll  = 2
	fewestOfMost = 3
)

// IsMost reports whether so many of a provider's resources are gone that it may be looking in the wrong place.
func IsMost(gone, survivors int) bool {
	return survivors == 0 && gone >= fewestOfAll || gone >= fewestOfMost && gone > survivors
}

// judge says how each of the entries that a version lacks left.
func (f *Finder) judge(left []*Entry, ordinal int) {
	h, v := f.h, &f.h.Versions[ordinal]
	deletes := v.Kind == state.KindUpdate || v.Kind == state.KindDestroy
	var unfound, removed, replaced, oldCopies []*Entry
	for _, e := range left {
		switch {
		case deletes && h.FoundGone(e.URN, ordinal), h.IsRefresh(ordinal) && e.Custom && !e.URN.IsProvider():
			unfound = append(unfound, e)
		case !deletes:
		case e.Delete:
			oldCopies = append(oldCopies, e)
		case h.Holds(e.Identity, ordinal):
			replaced = append(replaced, e)
		default:
			removed = append(removed, e)
		}
	}
	f.judgeUnfound(unfound, ordinal)
	f.judgeSteps(removed, ordinal, "delete", "discard")
	f.judgeSteps(replaced, ordinal, "replace", "import-replacement", "read-replacement")
	// No run counts the old copies that it deletes, so an edit shows only in what left along with them.
	wasEdited := slices.ContainsFunc(removed, func(e *Entry) bool { return e.Managed() && e.Cause == Edited })
	for _, e := range oldCopies {
		if e.Cause = Deleted; wasEdited {
			e.Cause = Uncertain
		}
	}
	for _, e := range left {
		switch {
		case (e.Cause == Deleted || e.Cause == Uncertain) && e.Option("retainOnDelete") == true:
			e.Cause = Retained
		case v.AfterGap && e.Cause.MayExist():
			e.Cause = Uncertain
		}
	}
}

// judgeUnfound believes a full refresh if it found most of what the same provider has.
func (f *Finder) judgeUnfound(unfound []*Entry, ordinal int) {
	h := f.h
	if len(unfound) == 0 || h.IsRefresh(ordinal) && h.Uncounted(ordinal, "delete") {
		return
	}
	users := map[state.ProviderRef]int{}
	for _, r := range h.Reader.Outline(h.Previous(ordinal)).Resources {
		if history.RecordOf(r).Managed() && !r.PendingReplacement {
			users[r.Provider]++
		}
	}
	for _, group := range lists.Group(unfound, func(e *Entry) state.ProviderRef { return e.Provider }) {
		gone := lists.Count(group, func(e *Entry) bool { return e.Managed() })
		survivors, cause := users[group[0].Provider]-gone, NotFound
		if h.Reads(ordinal) && survivors > 0 && !IsMost(gone, survivors) {
			cause = FoundGone
		}
		for _, e := range group {
			e.Cause = cause
		}
	}
}

// judgeSteps tells the entries that a run had a step for from those that an edit before it took out:
// one by one from the engine's events, or else all alike from the run's counts.
func (f *Finder) judgeSteps(left []*Entry, ordinal int, ops ...string) {
	counts, counted := f.h.Recorded(ordinal).Counts, 0
	for _, op := range ops {
		counted += counts[op]
	}
	cause := Uncertain
	switch {
	case counts != nil && counted == 0:
		cause = Edited
	case counts == nil, counted >= lists.Count(left, func(e *Entry) bool { return !e.URN.IsDefaultProvider() && !e.External }):
		cause = Deleted
	}
	events, stepped := f.h.Logged(ordinal), map[state.URN]bool{}
	hasSteps := cause == Uncertain && events != nil && events.Whole
	if hasSteps {
		for _, step := range events.Steps {
			if slices.Contains(ops, step.Op) && !step.Failed {
				stepped[state.URN(step.URN)] = true
			}
		}
	}
	for _, e := range left {
		switch {
		case !hasSteps:
			e.Cause = cause
		case stepped[e.URN] || stepped[e.Identity.URNAt(ordinal)]:
			e.Cause = Deleted
		}
	}
}

// judgeObject finds the deletions that the entry itself does not show.
func (f *Finder) judgeObject(e *Entry, leftWith []*Entry) {
	if e.Cause == Deleted || !e.Managed() || e.Identity == nil {
		return
	}
	if e.PendingReplacement {
		e.Cause, e.By = Deleted, f.h.LastEvent(e.Identity, e.Held).Ordinal
	} else if by := f.deletedThroughTwin(e); by != index.Never {
		e.Cause, e.By = Deleted, by
	} else if len(e.beside) > 1 && slices.ContainsFunc(leftWith, func(twin *Entry) bool { return f.tookAlong(twin, e) }) {
		e.Cause = Deleted
	} else if owner := f.ownerOf(e, leftWith); owner != nil && owner.Cause == Deleted {
		e.Cause, e.By = Deleted, owner.By
	}
}

// tookAlong reports whether the run that one entry left in deleted the object of another with it.
func (f *Finder) tookAlong(twin, e *Entry) bool {
	return twin.Cause == Deleted && twin.By == e.Left && !twin.PendingReplacement && f.sameObject(e, twin.Resource)
}

// deletedThroughTwin returns the update that deleted a live entry's object along with another entry
// for it, or index.Never. A replacement that kept its id may as well have deleted the old one first.
func (f *Finder) deletedThroughTwin(e *Entry) int {
	if e.Delete {
		return index.Never
	}
	by := objects.DeletedBy(f.h, e.Identity, e.Held)
	if event := f.h.EventAt(e.Identity, by); event != nil && event.Replaced && e.Cause != FoundGone {
		if likely, possible := objects.ReplacedItself(f.h, event); possible && !likely {
			return index.Never
		}
	}
	return by
}

// ownerOf returns the resource that an entry's deletedWith names, if that has left the state too.
func (f *Finder) ownerOf(e *Entry, leftWith []*Entry) *Entry {
	owner := f.h.Holder(e.DeletedWith, e.Held)
	if owner == nil || owner.Gone == index.Never {
		return nil
	}
	if owner.Gone > e.Left {
		leftWith = f.after(f.h.Previous(owner.Gone))
	}
	return lists.Find(leftWith, func(other *Entry) bool { return other.Identity == owner && !other.Delete })
}
