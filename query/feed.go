package query

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
)

// feeder returns the event of a dependency that brought about a changed input, or nil. That event
// is of the same version, or of a failed or targeted run that did not reach the dependent.
func (h *History) feeder(before, after *record, c diff.Change, e *index.Event) *index.Event {
	property, _ := c.Path[0].(string)
	dependencies, exact := after.sourcesOf(property)
	var plausible *index.Event
	for _, urn := range dependencies {
		for _, source := range h.sinceLastFullRun(h.holder(urn, e.Ordinal), e.Ordinal) {
			brought := h.broughtBy(source)
			switch {
			case slices.ContainsFunc(brought, func(value any) bool { return holds(c.New, value) && !holds(c.Old, value) }):
				return source
			case !exact || plausible != nil || len(brought) == 0:
			// A secret cannot be looked into, and a whole property may be computed from anything.
			case isSecret(c.New) && (source.Replaced || slices.ContainsFunc(brought, isSecret)),
				len(c.Path) == 1 && (source.Replaced || source.Created()) && len(before.DependenciesOf(property)) > 0:
				plausible = source
			}
		}
	}
	return plausible
}

// sourcesOf returns the resources that may feed an input. Early releases recorded dependencies only
// per resource, and there the list is not exact. In later ones, such a dependency is a dependsOn.
func (r *record) sourcesOf(property string) (urns []URN, exact bool) {
	if len(r.PropertyDependencies) == 0 && r.Created == "" {
		return r.Dependencies, false
	}
	return r.DependenciesOf(property), true
}

// sinceLastFullRun returns, newest first, a resource's events that a version is the first full
// update to have seen.
func (h *History) sinceLastFullRun(id *index.Identity, ordinal int) []*index.Event {
	if id == nil {
		return nil
	}
	start := ordinal
	for start > 0 && !h.isFull(start-1, state.KindUpdate) {
		start--
	}
	events, _ := h.split(id, ordinal)
	var recent []*index.Event
	for i := len(events) - 1; i >= 0 && events[i].Ordinal >= start && !events[i].Deleted(); i-- {
		recent = append(recent, &events[i])
	}
	return recent
}

// broughtBy returns the new values that an event gave to a resource's id and properties. A
// program sees the input where a provider returns no output.
func (h *History) broughtBy(e *index.Event) []any {
	var values []any
	_, _, changes := h.changesOf(e)
	for _, c := range changes {
		if c.Cosmetic == 0 && (c.Side != diff.Options || c.Path[0] == "id") && (!c.Unknown || e.Modified || e.Replaced) {
			state.Leaves(c.New, c.Path, func(_ state.Path, value any) { values = append(values, value) })
		}
	}
	return values
}

// shortestTelling is the length from which finding one string inside another is unlikely to be chance.
const shortestTelling = 5

// holds reports whether a readable value, or a leaf of it, is or contains a string or number.
func holds(value, part any) bool {
	text, isText := part.(string)
	if _, isNumber := part.(float64); !isNumber && text == "" {
		return false
	}
	found := false
	state.Leaves(value, state.Path{""}, func(_ state.Path, leaf any) {
		switch leaf := leaf.(type) {
		case string:
			found = found || isText && (leaf == text || len(text) >= shortestTelling && strings.Contains(leaf, text))
		case float64:
			found = found || part == any(leaf)
		}
	})
	return found
}
