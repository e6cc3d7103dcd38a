package history

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
)

// A change is "format only" if the value means what it meant. For most cosmetic changes the values
// themselves prove that. An order or a letter case can mean something, and needs other evidence.

// MayMeanSomething are the cosmetic changes that need it. JSON and YAML can hold lists in another order.
const MayMeanSomething = diff.Order | diff.Case | diff.JSONFormat | diff.YAMLFormat

// IsFormatOnly reports whether there is evidence that a change of a resource's property means nothing.
func (h *History) IsFormatOnly(id *index.Identity, c diff.Change) bool {
	switch {
	case c.Cosmetic&^diff.Case == 0 && providers.RespellsPlace(c.Old, c.New) && h.Facts.Type(id.URN().Type()).Property(c.Path).Has(facts.Place):
		return true
	case c.Cosmetic == 0:
		return false
	case c.Cosmetic&MayMeanSomething == 0:
		return true
	case c.Cosmetic&(diff.JSONFormat|diff.YAMLFormat) != 0 && !reordersDocument(c):
		return true
	case c.Cosmetic&diff.Case != 0 && providers.IgnoresCase(c.New):
		return true
	}
	return h.IgnoresFormat(id, c.Path.String(), c.Cosmetic)
}

func reordersDocument(c diff.Change) bool {
	inside, _ := diff.Inside(c.Old, c.New)
	return slices.ContainsFunc(inside, func(inner diff.Change) bool { return inner.Cosmetic&diff.Order != 0 })
}

type habitKey struct {
	resourceType, path string
	how                diff.Labels
}

// IgnoresFormat reports whether the cloud is known to pay no heed to some part of a property's format.
// It needs no values.
func (h *History) IgnoresFormat(id *index.Identity, path string, how diff.Labels) bool {
	key := habitKey{id.URN().Type(), state.WithoutIndexes(path), how & MayMeanSomething}
	known, has := h.habits[key]
	if !has {
		property := h.Facts.Type(key.resourceType).Property(state.PathOf(path))
		// The order of a policy's statements and actions means nothing.
		isPolicy := how&diff.JSONFormat != 0 && property.Has(facts.Access)
		known = isPolicy || how == diff.Order && property.Has(facts.Set) || h.isHabit(key)
		h.habits[key] = known
	}
	return known
}

// habitReads is how many refreshes must find one resource reformatted, in different ways, before that is no hand edit.
const habitReads = 3

// isHabit reports whether this history shows the cloud reformatting a property by itself: in its
// answer to a write, twice in the same way, at several refreshes, or on several resources.
func (h *History) isHabit(key habitKey) bool {
	fits := func(path string, how diff.Labels) bool {
		return how&key.how != 0 && state.WithoutIndexes(path) == key.path
	}
	resources := 0
	for _, id := range h.OfType(key.resourceType) {
		flips := h.reformattings(id, fits)
		if resources += min(len(flips), 1); len(flips) >= habitReads || len(lists.Distinct(flips)) < len(flips) || resources > 1 {
			return true
		}
	}
	answered := func(id *index.Identity) bool {
		// What an update leaves may only have been read, if it had a refresh phase or did not set the property.
		written := h.Born(id, h.Latest())
		if set := h.LastSet(id, diff.Inputs, key.path, h.Latest()); set != nil && !h.Versions[set.Ordinal].Refreshing {
			written = max(written, set.Ordinal)
		}
		return slices.ContainsFunc(h.RecordAt(id, written).Disagreements(), func(c diff.Change) bool { return fits(c.Path.String(), c.Cosmetic) })
	}
	const sampled = 8
	return slices.ContainsFunc(lists.Head(h.OfType(key.resourceType), sampled), answered)
}

// reformattings returns the digests of the old and the new value, for each of the first few runs that found a
// resource's output reformatted.
func (h *History) reformattings(id *index.Identity, fits func(path string, how diff.Labels) bool) (flips [][2]uint64) {
	for ordinal := id.URNs[0].Ordinal + 1; ordinal < len(h.Versions) && len(flips) < habitReads; ordinal++ {
		if !h.Looks(ordinal) || h.IsPlanned(ordinal) {
			continue
		}
		var changes []diff.Change
		if r, e := h.ReadingIn(id, ordinal), h.EventAt(id, ordinal); r != nil {
			changes = r.Changes
		} else if e != nil && !e.Replaced && (h.IsRefresh(ordinal) || !h.Versions[ordinal].Logged) && e.Has(func(c index.Change) bool { return c.Side == diff.Outputs && fits(c.Path, c.Cosmetic) }) {
			changes = h.Compare(e).Changes
		}
		if at := slices.IndexFunc(changes, func(c diff.Change) bool { return c.Side == diff.Outputs && fits(c.Path.String(), c.Cosmetic) }); at >= 0 {
			flips = append(flips, [2]uint64{diff.Digest(changes[at].Old), diff.Digest(changes[at].New)})
		}
	}
	return flips
}

// Looks reports whether a version read the cloud, as a refresh or as the first phase of an update.
func (h *History) Looks(ordinal int) bool {
	return h.IsRefresh(ordinal) || h.Versions[ordinal].Refreshing
}
