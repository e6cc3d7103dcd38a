package query

import (
	"fmt"
	"strings"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// likeness is how far a provider's configuration is known to be that of another.
type likeness int

const (
	sameConfig likeness = iota
	// unreadConfig has secrets that may differ, as their key would tell.
	unreadConfig
	// incomparable has a secret where the other has a plain value, or nothing to be compared with.
	incomparable
	// otherSecrets differs in secrets alone, as after credentials were rotated.
	otherSecrets
	otherConfig
)

// candidate is a live provider of a missing one's package.
type candidate struct {
	*draftEntry
	likeness   likeness
	comparison string
}

func (m *mender) candidatesFor(o *orphans, old *relic) []*candidate {
	live := lists.Where(m.entries, func(e *draftEntry) bool {
		return e.Type == o.used.URN().Type() && state.IsProviderType(e.Type) && !e.Delete && !e.restored
	})
	return lists.Map(live, func(e *draftEntry) *candidate {
		if old == nil {
			return &candidate{e, incomparable, "there is nothing to compare it with"}
		}
		return m.compareWith(old.Resource, e)
	})
}

// likeliest narrows candidates to those of the missing provider's name, else to those that are not
// known to differ, if there are any.
func likeliest(o *orphans, candidates []*candidate) []*candidate {
	used := o.used.URN()
	candidates = lists.Prefer(candidates, func(c *candidate) bool {
		return c.URN.Name() == used.Name() || c.URN.IsDefaultProvider() && used.IsDefaultProvider()
	})
	return lists.Prefer(candidates, func(c *candidate) bool { return c.likeness != otherConfig })
}

// asIndexed returns an entry as the last version has it, if it does: only the index knows which
// secrets were found equal with their key.
func (m *mender) asIndexed(r *state.Resource) *state.Resource {
	for _, indexed := range m.lastState().Resources {
		if indexed.URN == r.URN && sameEntry(indexed, r) {
			return indexed
		}
	}
	return r
}

func (m *mender) compareWith(old *state.Resource, e *draftEntry) *candidate {
	paths := map[likeness][]string{}
	for _, c := range settingsThatDiffer(m.asIndexed(old), m.asIndexed(e.Resource)) {
		switch path := c.Path.String(); {
		case c.Unknown && isSecret(c.Old) != isSecret(c.New):
			paths[incomparable] = append(paths[incomparable], path)
		case c.Unknown:
			paths[unreadConfig] = append(paths[unreadConfig], path)
		case isSecret(c.Old) && isSecret(c.New):
			paths[otherSecrets] = append(paths[otherSecrets], path)
		default:
			paths[otherConfig] = append(paths[otherConfig], path)
		}
	}
	switch {
	case paths[otherConfig] != nil:
		return &candidate{e, otherConfig, "it differs in " + words.List(paths[otherConfig], 3)}
	case paths[otherSecrets] != nil:
		return &candidate{e, otherSecrets, "it differs in the secret " + words.List(paths[otherSecrets], 3)}
	case paths[incomparable] != nil:
		names := words.List(paths[incomparable], 3)
		return &candidate{e, incomparable, "its " + names + " cannot be compared, being secret in only one of the two"}
	case paths[unreadConfig] != nil:
		return &candidate{e, unreadConfig, "whether its secret " + words.List(paths[unreadConfig], 3) + " is the same cannot be read"}
	}
	return &candidate{e, sameConfig, "it has the same package and configuration"}
}

// chosenFor returns the provider that --use-provider names for orphans, or nil.
func (m *mender) chosenFor(o *orphans, candidates []*candidate) (*candidate, error) {
	names := func(text string, ref state.ProviderRef) bool {
		urn, id := ref.Split()
		return namesURN(text, urn) || text == id || text == words.ShortID(id) || text == string(ref)
	}
	for _, value := range m.request.UseProviders {
		text := value
		if from, to, paired := strings.Cut(value, "="); paired && names(from, o.names) {
			text = to
		}
		fits := lists.Where(candidates, func(c *candidate) bool { return names(text, c.Ref()) })
		if len(fits) == 0 {
			continue
		}
		if len(fits) > 1 {
			return nil, fmt.Errorf("--use-provider: %q fits %d providers\nname one by its id: %s",
				text, len(fits), strings.Join(lists.Map(fits, func(c *candidate) string { return c.ID }), ", "))
		}
		if earlier, taken := m.choseFor[value]; taken && earlier != o.names && text == value {
			return nil, fmt.Errorf("--use-provider: both %s and %s are missing\nsay which of them %s stands in for, as OLD=NEW",
				providerName(earlier), providerName(o.names), value)
		}
		m.heeded[flagValue{"--use-provider", value}], m.choseFor[value] = true, o.names
		return fits[0], nil
	}
	return nil, nil
}
