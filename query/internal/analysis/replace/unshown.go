package replace

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// traceOldCopies traces the replacements that only an old copy shows, because the history has no
// state from before them. The copy says what the resource was.
func (t *tracer) traceOldCopies(ordinal int) []*Link {
	var links []*Link
	byURN := map[state.URN]*Link{}
	for _, old := range t.Snapshot(ordinal).Resources {
		id := t.Holder(old.URN, ordinal)
		if !old.Delete || !old.Custom || id == nil || byURN[old.URN] != nil || old.URN.IsDefaultProvider() {
			continue
		}
		if e := t.EventAt(id, ordinal); e != nil && e.Created() {
			byURN[old.URN] = t.newLink(new(t.Replacement(id, ordinal, old.Row, e.After)))
			links = append(links, byURN[old.URN])
		}
	}
	for _, l := range links {
		q := t.inquire(l)
		followsCopy := func(q *inquiry) *answer { return q.followsOldCopy(byURN) }
		l.answer(q, []func(*inquiry) *answer{followsCopy, (*inquiry).ownSuspect, (*inquiry).ownEdit, (*inquiry).respelling, (*inquiry).possibleSecret})
	}
	return links
}

// followsOldCopy ties a resource to its provider, or to the source of a changed input, if that has an old copy too.
func (q *inquiry) followsOldCopy(replaced map[state.URN]*Link) *answer {
	if provider := replaced[q.After.Provider.URN()]; provider != nil && q.Before.Provider != q.After.Provider && provider.Root() != q.link {
		return &answer{upstream: provider, through: ThroughProvider}
	}
	for _, c := range slices.Concat(q.suspects, q.unreadable) {
		for _, urn := range q.After.DependenciesOf(c.Path.Property()) {
			if source := replaced[urn]; source != nil && source.Root() != q.link && (c.Unknown || supplies(q.Record(source.After), c)) {
				return &answer{upstream: source, through: c.Path.Property()}
			}
		}
	}
	return nil
}

// firstOldCopies reports whether a version has old copies, and no state just before it.
func firstOldCopies(h *history.History, ordinal int) bool {
	return h.Previous(ordinal) == index.Never && slices.ContainsFunc(h.UnfinishedWork(), func(e *index.Episode) bool {
		return e.Kind == index.PendingDelete && e.From == ordinal
	})
}

// mayHideReplacements reports whether a run that shows creations counts replacements.
func mayHideReplacements(h *history.History, ordinal int) bool {
	v := &h.Versions[ordinal]
	return ordinal > 0 && !v.AfterGap && v.Tally.Created > 0 && replacementsIn(h.Recorded(ordinal).Counts) > 0
}

// restoredAndReplaced finds the resources that seem to be created again in a run which counts them
// as replaced: a state edit had put them back before it. Each is compared with what it last was.
func restoredAndReplaced(h *history.History, ordinal int, events []index.Event, shown int) []index.Event {
	counts := h.Recorded(ordinal).Counts
	unshown := replacementsIn(counts) - shown
	uncounted := h.Versions[ordinal].Tally.Created - uncountedCreations(h, events) - counts["create"] - counts["import"]
	if unshown <= 0 || uncounted != unshown {
		return nil
	}
	var found []index.Event
	for _, e := range events {
		id := h.Numbered(e.Identity)
		if last := h.LastEvent(id, ordinal-1); e.Created() && last != nil && !id.URN().IsDefaultProvider() {
			found = append(found, h.Replacement(id, ordinal, last.Before, e.After))
		}
	}
	if len(found) != unshown {
		return nil
	}
	return found
}
