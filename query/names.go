package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/suggest"
	"github.com/stackhist/hist/internal/words"
)

// resource returns the one resource that text names. Of the ways to name one, the most exact that
// fits anything decides; of several that fit, one that is there at the version is preferred.
func (h *History) resource(text string, ordinal int) (*index.Identity, error) {
	return h.resourceAmong(h.reader.Identities(), "resource", text, ordinal)
}

// resourceAmong is resource, where all but a URN must name one of some candidates. noun says what they are.
func (h *History) resourceAmong(candidates []*index.Identity, noun, text string, ordinal int) (*index.Identity, error) {
	if id := h.holder(URN(text), ordinal); id != nil {
		return id, nil
	}
	// Pulumi's errors name a provider by its URN and id.
	if urn, cloudID := state.ProviderRef(text).Split(); urn.IsProvider() && cloudID != "" {
		if id := h.holder(urn, ordinal); id != nil {
			return id, nil
		}
	}
	folded := strings.ToLower(text)
	contains := func(name string) bool { return strings.Contains(strings.ToLower(name), folded) }
	ways := []func(*index.Identity) bool{
		byURN(func(urn URN) bool { return urn.Name() == text || typedName(urn) == text || urn.Short() == text }),
		byID(func(id string) bool { return id == text }),
		byURN(func(urn URN) bool { return contains(urn.Name()) }),
		byURN(func(urn URN) bool { return contains(string(urn)) }),
		byID(contains),
	}
	for _, fits := range ways {
		matches := lists.Where(candidates, fits)
		if len(matches) > 1 {
			if there := lists.Where(matches, func(id *index.Identity) bool { return h.rowAt(id, ordinal) != 0 }); len(there) == 1 {
				matches = there
			}
		}
		switch len(matches) {
		case 0:
		case 1:
			return matches[0], nil
		default:
			return nil, h.ambiguous(text, matches)
		}
	}
	return nil, fmt.Errorf("%s has no %s %q\n%s", h.Stack(), noun, text, suggest.Hint(URN(text).Name(), lists.Map(candidates, h.argument)))
}

func byURN(fits func(URN) bool) func(*index.Identity) bool {
	return func(id *index.Identity) bool {
		return slices.ContainsFunc(id.URNs, func(urn index.Since[URN]) bool { return fits(urn.Value) })
	}
}

func byID(fits func(string) bool) func(*index.Identity) bool {
	return func(id *index.Identity) bool {
		return slices.ContainsFunc(id.IDs, func(cloudID index.Since[string]) bool { return fits(cloudID.Value) })
	}
}

func (h *History) ambiguous(text string, matches []*index.Identity) error {
	const shown = 15
	lines := []string{fmt.Sprintf("%q fits %d resources; name one of them:", text, len(matches))}
	for _, id := range lists.Head(matches, shown) {
		line := words.Command(h.argument(id))
		if id.Gone != index.Never {
			line += "  (gone since " + h.label(id.Gone) + ")"
		}
		lines = append(lines, line)
	}
	if len(matches) > shown {
		lines = append(lines, fmt.Sprintf("and %d more", len(matches)-shown))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// typedName returns the end of a URN, such as "Bucket::uploads".
func typedName(urn URN) string { return urn.TypeName() + "::" + urn.Name() }

// named returns the resources that have ever had a logical name.
func (h *History) named(name string) []*index.Identity {
	if h.namesakes == nil {
		h.namesakes = map[string][]*index.Identity{}
		for _, id := range h.reader.Identities() {
			for _, urn := range id.URNs {
				had := urn.Value.Name()
				if known := h.namesakes[had]; len(known) == 0 || known[len(known)-1] != id {
					h.namesakes[had] = append(known, id)
				}
			}
		}
	}
	return h.namesakes[name]
}

// argument returns the shortest text by which a command finds just this resource.
func (h *History) argument(id *index.Identity) string {
	urn := id.URN()
	others := lists.Where(h.named(urn.Name()), func(other *index.Identity) bool { return other.Number != id.Number })
	switch {
	case len(others) == 0 && urn.Name() != "" && urn.Name()[0] != '-':
		return urn.Name()
	case !slices.ContainsFunc(others, byURN(func(other URN) bool { return typedName(other) == typedName(urn) })):
		return typedName(urn)
	}
	return string(urn)
}

// ResourceNames returns, for each resource that the stack has had, the shortest text that names it.
func (h *History) ResourceNames() []string {
	return lists.Map(h.reader.Identities(), h.argument)
}
