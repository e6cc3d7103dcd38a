package history

import (
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
)

// The index stores nothing that depends on knowledge of providers. This file adds that to its events.

// FactsOf returns what is known of a resource's property, or of its type for an empty path.
func (h *History) FactsOf(r *Record, path state.Path) *facts.Property {
	return h.Facts.Type(r.Type).Property(path)
}

// FactsAt is FactsOf for a change of an event.
func (h *History) FactsAt(e *index.Event, c index.Change) *facts.Property {
	key := propertyKey{h.Numbered(e.Identity).URNAt(e.Ordinal).Type(), c.Path}
	p := h.properties[key]
	if p == nil {
		p = h.Facts.Type(key.resourceType).Property(state.PathOf(c.Path))
		h.properties[key] = p
	}
	return p
}

type propertyKey struct{ resourceType, path string }

// IsBookkeeping reports whether a change is to an output that is the provider's or the server's own record.
func (h *History) IsBookkeeping(e *index.Event, c index.Change) bool {
	return c.Side == diff.Outputs && !c.Governed && h.FactsAt(e, c).Has(facts.Bookkeeping)
}

// Tally counts events by what happened, and takes bookkeeping for no change.
func (h *History) Tally(events []index.Event) (tally index.Tally) {
	for _, e := range events {
		e.Changes = lists.Where(e.Changes, func(c index.Change) bool { return !h.IsBookkeeping(&e, c) })
		tally.Count(&e)
	}
	return tally
}

// IsGenerated reports whether a path is that of an input which the provider made up anew for a
// replacement, such as a name.
func (h *History) IsGenerated(e *index.Event, path string) bool {
	return e.Replaced && (h.IsPlanned(e.Ordinal) || h.mayBeGenerated(e, path)) && h.wasGenerated(e, path)
}

type inputKey struct {
	identity int
	path     string
}

// mayBeGenerated spares loading the records of every replacement. An input that is not named like a name
// counts only if it was made up in the first replacement that changed it.
func (h *History) mayBeGenerated(e *index.Event, path string) bool {
	key := inputKey{e.Identity, path}
	may, known := h.generable[key]
	if !known {
		events := h.Timeline(h.Numbered(e.Identity))
		first := slices.IndexFunc(events, func(other index.Event) bool { return other.Replaced && Touches(&other, diff.Inputs, path) })
		may = providers.IsNameKey(path) || first < 0 || h.wasGenerated(&events[first], path)
		h.generable[key] = may
	}
	return may
}

func (h *History) wasGenerated(e *index.Event, path string) bool {
	rows := [2]uint64{e.Before, e.After}
	paths, known := h.generated[rows]
	if !known {
		compared := h.Compare(e)
		paths = Paths(lists.Where(compared.Changes, func(c diff.Change) bool {
			// Of a name that a text does not show, it can only be told where something else changes too.
			if !IsKnown(c.New) && len(compared.Side(diff.Inputs)) > 1 {
				return c.Side == diff.Inputs && providers.IsAutoName(compared.Before.URN, c.OldPath.Get(compared.Before.Side(diff.Inputs)))
			}
			return c.Side == diff.Inputs && providers.Regenerated(compared.After.Resource, c)
		}))
		h.generated[rows] = paths
	}
	return slices.Contains(paths, path)
}

// WithoutGenerated drops the names that a provider made up anew, which are effects of a replacement.
func (h *History) WithoutGenerated(e *index.Event, changes []diff.Change) []diff.Change {
	return lists.Where(changes, func(c diff.Change) bool { return !h.IsGenerated(e, c.Path.String()) })
}

// IsReadableInput reports whether a change is one of an input that the program gave and hist can read.
func (h *History) IsReadableInput(e *index.Event, c index.Change) bool {
	return c.Side == diff.Inputs && !c.Unknown && !h.IsGenerated(e, c.Path)
}

// HasReadableInput reports whether an event has such a change. It first tries those that need no records.
func (h *History) HasReadableInput(e *index.Event) bool {
	isSurely := func(c index.Change) bool {
		return c.Side == diff.Inputs && !c.Unknown && (!e.Replaced || !h.IsPlanned(e.Ordinal) && !h.mayBeGenerated(e, c.Path))
	}
	return e.Has(isSurely) || e.Has(func(c index.Change) bool { return h.IsReadableInput(e, c) })
}

// PlacesOf returns the settings of a provider that say where its resources are.
func (h *History) PlacesOf(provider *Record) []string {
	settings := slices.Sorted(maps.Keys(provider.Side(diff.Inputs)))
	return lists.Where(settings, func(setting string) bool { return h.FactsOf(provider, state.Path{setting}).Has(facts.Place) })
}
