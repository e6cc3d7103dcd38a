package history

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Feeder returns the event of a dependency that brought about a changed input, or nil. That event
// is of the same version, or of a failed or targeted run that did not reach the dependent.
func (h *History) Feeder(c Change, ordinal int) *index.Event {
	dependencies, exact := c.After.SourcesOf(c.Path.Property())
	if held, _ := c.Old.(string); h.IsPlanned(ordinal) && IsAwaited(c.New) && len(dependencies) == 0 {
		// A refresh that finds a resource gone also drops the dependencies on it, but its id stays in their inputs.
		dependencies = lists.Map(h.WithID(held), (*index.Identity).URN)
	}
	var plausible []*index.Event
	for _, urn := range dependencies {
		for _, source := range h.SinceLastFullUpdate(h.Holder(urn, ordinal), ordinal) {
			changes := h.changedValues(source)
			var brought []any
			for _, theirs := range changes {
				brought = append(brought, state.LeafValues(theirs.New)...)
			}
			if slices.ContainsFunc(brought, func(value any) bool { return Gained(c.Change, value) }) ||
				slices.ContainsFunc(changes, func(theirs diff.Change) bool { return mirrors(c.Change, theirs) }) {
				return source
			}
			// A preview does not have the values that a step of its own will compute.
			mayBeComputed := h.IsPlanned(source.Ordinal) && !IsKnown(c.New) && (isNew(source) || !state.IsSecret(c.New))
			if mayBeComputed || exact && len(brought) > 0 && mayFeedUnseen(source, brought, c) {
				plausible = append(plausible, source)
			}
		}
	}
	if plausible = lists.Prefer(plausible, isNew); len(plausible) > 0 {
		return plausible[0]
	}
	return nil
}

// isNew reports whether an event gave a resource a new id and new outputs.
func isNew(e *index.Event) bool { return e.Replaced || e.Created() }

// mayFeedUnseen reports whether a source can account for a change that does not show its values:
// a secret cannot be looked into, and a whole property may be computed from anything.
func mayFeedUnseen(source *index.Event, brought []any, c Change) bool {
	if state.IsSecret(c.New) && (source.Replaced || slices.ContainsFunc(brought, state.IsSecret)) {
		return true
	}
	return len(c.Path) == 1 && isNew(source) && len(c.Before.DependenciesOf(c.Path.Property())) > 0
}

// SinceLastFullUpdate returns, newest first, a resource's events that a version is the first full
// update to have seen.
func (h *History) SinceLastFullUpdate(id *index.Identity, ordinal int) []*index.Event {
	if id == nil {
		return nil
	}
	start := ordinal
	for start > 0 && !h.IsFull(start-1, state.KindUpdate) {
		start--
	}
	events, _ := h.Split(id, ordinal)
	var recent []*index.Event
	for i := len(events) - 1; i >= 0 && events[i].Ordinal >= start && !events[i].Deleted(); i-- {
		recent = append(recent, &events[i])
	}
	return recent
}

// changedValues returns what an event did to a resource's id and properties. A program sees the
// input where a provider returns no output.
func (h *History) changedValues(e *index.Event) []diff.Change {
	return lists.Where(h.Compare(e).Changes, func(c diff.Change) bool {
		isValue := c.Side != diff.Options || c.Path[0] == "id"
		return isValue && (c.Real() || c.Unknown && (e.Modified || e.Replaced))
	})
}

// mirrors reports whether a change gave up another's old value for its new one. That shows a
// source even where the old value held the new, as "shop-trial" holds "shop".
func mirrors(c, theirs diff.Change) bool {
	gaveUp := Contains(c.Old, theirs.Old) && !Contains(c.New, theirs.Old)
	return gaveUp && (Contains(c.New, theirs.New) || IsAwaited(c.New) && IsAwaited(theirs.New))
}

// ShortestTelling is the length from which finding one string inside another is unlikely to be chance.
const ShortestTelling = 5

// Contains reports whether a readable value, or a leaf of it, is or contains a string or number.
func Contains(value, part any) bool {
	text, _ := part.(string)
	if _, isNumber := part.(float64); !isNumber && text == "" {
		return false
	}
	for _, leaf := range state.LeafValues(value) {
		switch leaf := leaf.(type) {
		case string:
			if text != "" && leaf == text || len(text) >= ShortestTelling && strings.Contains(leaf, text) {
				return true
			}
		case float64:
			if part == any(leaf) {
				return true
			}
		}
	}
	return false
}

// Gained reports whether a change brought a string or number into a value.
func Gained(c diff.Change, part any) bool { return Contains(c.New, part) && !Contains(c.Old, part) }
