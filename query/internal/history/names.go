package history

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/suggest"
	"github.com/stackhist/hist/internal/words"
)

// Resource returns the one resource that text names. Of the ways to name one, the most exact that
// fits anything decides; of several that fit, one that is there at the version is preferred.
func (h *History) Resource(text string, ordinal int) (*index.Identity, error) {
	return h.ResourceAmong(h.AllIdentities(), "resource", text, ordinal)
}

// ResourceAmong is Resource, where all but a URN must name one of some candidates. noun says what they are.
func (h *History) ResourceAmong(candidates []*index.Identity, noun, text string, ordinal int) (*index.Identity, error) {
	if id := h.Holder(URN(text), ordinal); id != nil {
		return id, nil
	}
	// Pulumi's errors name a provider by its URN and id.
	if urn, cloudID := state.ProviderRef(text).Split(); urn.IsProvider() && cloudID != "" {
		if id := h.Holder(urn, ordinal); id != nil {
			return id, nil
		}
	}
	for _, fits := range waysToName(text) {
		matches := lists.Where(candidates, fits)
		if len(matches) == 0 {
			continue
		}
		if len(matches) == 1 {
			return matches[0], nil
		}
		there := lists.Where(matches, func(id *index.Identity) bool { return h.Holds(id, ordinal) })
		// Of those, one that has the name then goes before one that has only had it.
		there = lists.Prefer(there, func(id *index.Identity) bool { return id.URNAt(ordinal).Name() == text })
		if len(there) == 1 {
			return there[0], nil
		}
		return nil, h.ambiguous(text, matches)
	}
	return nil, errs.Errorf("%w", &UnknownError{h.Stack().String(), noun, text}).
		Hint("%s", suggest.Hint(URN(text).Name(), lists.Map(candidates, h.Argument)))
}

// waysToName returns the tests of whether a text names a resource, the most exact first.
func waysToName(text string) []func(*index.Identity) bool {
	folded := strings.ToLower(text)
	contains := func(name string) bool { return strings.Contains(strings.ToLower(name), folded) }
	byURN := func(fits func(URN) bool) func(*index.Identity) bool {
		return func(id *index.Identity) bool { return HadURN(id, fits) }
	}
	byID := func(fits func(string) bool) func(*index.Identity) bool {
		return func(id *index.Identity) bool {
			return slices.ContainsFunc(id.IDs, func(had index.Since[string]) bool { return fits(had.Value) })
		}
	}
	return []func(*index.Identity) bool{
		byURN(func(urn URN) bool { return urn.Name() == text || TypedName(urn) == text || urn.Short() == text }),
		byID(func(id string) bool { return id == text }),
		byURN(func(urn URN) bool { return contains(urn.Name()) }),
		byURN(func(urn URN) bool { return contains(string(urn)) }),
		byID(contains),
	}
}

// HadURN reports whether a resource has ever had a URN that fits.
func HadURN(id *index.Identity, fits func(URN) bool) bool {
	return slices.ContainsFunc(id.URNs, func(had index.Since[URN]) bool { return fits(had.Value) })
}

// mostMatches is how many resources an error lists.
const mostMatches = 15

func (h *History) ambiguous(text string, matches []*index.Identity) error {
	lines := []string{fmt.Sprintf("%q fits %d resources; name one of them:", text, len(matches))}
	for _, id := range lists.Head(matches, mostMatches) {
		line := words.Command(h.Argument(id))
		if id.Gone != index.Never {
			line += "  (gone since " + h.Label(id.Gone) + ")"
		}
		lines = append(lines, line)
	}
	if len(matches) > mostMatches {
		lines = append(lines, fmt.Sprintf("and %d more", len(matches)-mostMatches))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// TypedName returns the end of a URN, such as "Bucket::uploads".
func TypedName(urn URN) string { return urn.TypeName() + "::" + urn.Name() }

// Named returns the resources that have ever had a logical name.
func (h *History) Named(name string) []*index.Identity {
	if h.namesakes != nil {
		return h.namesakes[name]
	}
	h.namesakes = map[string][]*index.Identity{}
	for _, id := range h.AllIdentities() {
		for _, urn := range id.URNs {
			addOnce(h.namesakes, urn.Value.Name(), id)
		}
	}
	return h.namesakes[name]
}

// WithID returns the resources that have ever had a cloud id.
func (h *History) WithID(cloudID string) []*index.Identity {
	if h.byID != nil {
		return h.byID[cloudID]
	}
	h.byID = map[string][]*index.Identity{}
	for _, id := range h.AllIdentities() {
		for _, had := range id.IDs {
			addOnce(h.byID, had.Value, id)
		}
	}
	return h.byID[cloudID]
}

// Argument returns the shortest text by which a command finds just this resource.
func (h *History) Argument(id *index.Identity) string {
	urn := id.URN()
	sharesName := false
	for _, other := range h.Named(urn.Name()) {
		if other.Number == id.Number {
			continue
		}
		if HadURN(other, func(had URN) bool { return TypedName(had) == TypedName(urn) }) {
			return string(urn)
		}
		sharesName = true
	}
	if sharesName || urn.Name() == "" || urn.Name()[0] == '-' {
		return TypedName(urn)
	}
	return urn.Name()
}
