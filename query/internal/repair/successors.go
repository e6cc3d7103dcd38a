package repair

import (
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/history"
)

// Likeness is how far a provider's configuration is known to be that of another, the closest first.
type Likeness int

// The likenesses.
const (
	SameConfig Likeness = iota
	// UnreadConfig has secrets that may differ, as their key would tell.
	UnreadConfig
	// Incomparable has a secret where the other has a plain value, or nothing to be compared with.
	Incomparable
	// OtherSecrets differs in secrets alone, as after credentials were rotated.
	OtherSecrets
	OtherConfig
)

// Comparison is the likeness of two providers, and the settings that decide it.
type Comparison struct {
	Likeness Likeness
	Paths    []string
}

// Candidate is a live provider of a missing one's package.
type Candidate struct {
	*state.Resource
	Comparison
}

func (m *mender) candidatesFor(o *orphans, old *Relic) []*Candidate {
	var candidates []*Candidate
	for _, e := range m.entries {
		if e.Type != o.used.URN().Type() || !state.IsProviderType(e.Type) || e.Delete || e.restored != nil {
			continue
		}
		c := &Candidate{e.Resource, Comparison{Likeness: Incomparable}}
		if old != nil {
			c.Comparison = m.compare(old.Resource, e.Resource)
		}
		candidates = append(candidates, c)
	}
	return candidates
}

// likeliest narrows candidates to those of the missing provider's name, else to those that are not
// known to differ, if there are any.
func likeliest(o *orphans, candidates []*Candidate) []*Candidate {
	used := o.used.URN()
	candidates = lists.Prefer(candidates, func(c *Candidate) bool {
		return c.URN.Name() == used.Name() || c.URN.IsDefaultProvider() && used.IsDefaultProvider()
	})
	return lists.Prefer(candidates, func(c *Candidate) bool { return c.Likeness != OtherConfig })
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

func (m *mender) compare(old, next *state.Resource) Comparison {
	var furthest Comparison
	for _, c := range history.SettingsThatDiffer(history.RecordOf(m.asIndexed(old)), history.RecordOf(m.asIndexed(next))) {
		likeness := likenessOf(c)
		if likeness > furthest.Likeness {
			furthest = Comparison{Likeness: likeness}
		}
		if likeness == furthest.Likeness {
			furthest.Paths = append(furthest.Paths, c.Path.String())
		}
	}
	return furthest
}

func likenessOf(c diff.Change) Likeness {
	switch {
	case c.Unknown && c.BetweenSecrets():
		return UnreadConfig
	case c.Unknown:
		return Incomparable
	case c.BetweenSecrets():
		return OtherSecrets
	}
	return OtherConfig
}

// chosenFor returns the provider that --use-provider names for orphans, or nil.
func (m *mender) chosenFor(o *orphans, candidates []*Candidate) (*Candidate, error) {
	for _, value := range m.request.UseProviders {
		text := value
		if from, to, paired := strings.Cut(value, "="); paired && namesProvider(from, o.names) {
			text = to
		}
		fits := lists.Where(candidates, func(c *Candidate) bool { return namesProvider(text, c.Ref()) })
		if len(fits) == 0 {
			continue
		}
		if len(fits) > 1 {
			ids := lists.Map(fits, func(c *Candidate) string { return c.ID })
			return nil, errs.Errorf("--use-provider: %q fits %d providers", text, len(fits)).
				Hint("name one by its id: %s", strings.Join(ids, ", "))
		}
		if earlier, taken := m.choseFor[value]; taken && earlier != o.names && text == value {
			return nil, errs.Errorf("--use-provider: both %s and %s are missing", earlier.Short(), o.names.Short()).
				Hint("say which of them %s stands in for, as OLD=NEW", value)
		}
		m.heeded[flagValue{"--use-provider", value}], m.choseFor[value] = true, o.names
		return fits[0], nil
	}
	return nil, nil
}

func namesProvider(text string, ref state.ProviderRef) bool {
	urn, id := ref.Split()
	return namesURN(text, urn) || text == id || text == words.ShortID(id) || text == string(ref)
}
