package history

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
)

// The index stores nothing that depends on knowledge of providers. This file adds that to its events.

// IsBookkeeping reports whether a change is to an output that is the provider's or the server's own record.
func (h *History) IsBookkeeping(e *index.Event, c index.Change) bool {
	return c.Side == diff.Outputs && providers.IsBookkeeping(h.Reader.Identity(e.Identity).URNAt(e.Ordinal).Type(), c.Path)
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
	if !e.Replaced {
		return false
	}
	rows := [2]uint64{e.Before, e.After}
	paths, known := h.generated[rows]
	if !known {
		compared := h.Compare(e)
		paths = Paths(lists.Where(compared.Changes, func(c diff.Change) bool {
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

// HasReadableInput reports whether any of an event's changes is [History.IsReadableInput].
func (h *History) HasReadableInput(e *index.Event) bool {
	return e.Has(func(c index.Change) bool { return h.IsReadableInput(e, c) })
}
