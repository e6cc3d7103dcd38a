package repair

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
)

// SameProvider says that resources are led back to the very provider that they used: in the
// version Valid or, if that is index.Never, under an earlier URN.
type SameProvider struct{ Valid int }

// Succession says that resources are pointed at another provider.
type Succession struct {
	// Old is nil if no version holds it.
	Old  *Relic
	Next *Candidate
	// Flag is the one that decided it, if the configurations did not.
	Flag string
}

// Obstacle is why no provider can be given to resources.
type Obstacle int

// The obstacles.
const (
	SeveralMatch Obstacle = iota
	KnownToDiffer
	SeveralLikely
	NotInHistory
	Hindered
)

// MissingProvider is a provider whose successor the user must choose.
type MissingProvider struct {
	Ref state.ProviderRef
	// Old is nil if no version holds it.
	Old      *Relic
	Obstacle Obstacle
	Options  []*Candidate
}

func (SameProvider) grounds()    {}
func (Succession) grounds()      {}
func (MissingProvider) grounds() {}

// orphans are resources that name one missing provider, and last worked with one and the same.
type orphans struct {
	entries []*draftEntry
	// names is their reference now. used is the last that was valid, in the version valid; without
	// one in the history, it is names.
	names, used state.ProviderRef
	valid       int
}

func (m *mender) mendProvider(target state.ProviderRef) error {
	if slices.ContainsFunc(m.entries, func(e *draftEntry) bool { return slices.Contains(e.supplies()[1:], string(target)) }) {
		return nil // put back for others in this round
	}
	var groups []*orphans
	entries := m.byURN()
	for _, e := range m.entries {
		if e.Provider != target {
			continue
		}
		used, valid := m.lastValidProvider(e, entries[e.URN])
		group := lists.Find(groups, func(o *orphans) bool { return o.used == used })
		if group == nil {
			group = &orphans{names: target, used: used, valid: valid}
			groups = append(groups, group)
		}
		group.entries, group.valid = append(group.entries, e), max(group.valid, valid)
	}
	for _, o := range groups {
		if err := m.rehome(o); err != nil {
			return err
		}
	}
	return nil
}

// lastValidProvider returns the last provider that an entry named while a version held it, and that version.
func (m *mender) lastValidProvider(e *draftEntry, namesakes []*draftEntry) (state.ProviderRef, int) {
	for past := range m.pastOf(e, namesakes) {
		valid := m.lastHeld(past.Provider, past.until)
		if valid < past.from {
			continue
		}
		if past.Provider.ID() == e.Provider.ID() && past.Provider.URN().Type() == e.Provider.URN().Type() {
			return e.Provider, valid
		}
		return past.Provider, valid
	}
	return e.Provider, index.Never
}

// lastHeld returns the last version before another that had a provider, live or as an old copy,
// or index.Never. It goes by the id, which unlike the URN survives a rename.
func (m *mender) lastHeld(ref state.ProviderRef, before int) int {
	urn, id := ref.Split()
	last := index.Never
	consider := func(held state.URN, from, until int) {
		if until == index.Never || until > before {
			until = before
		}
		if from < until && held.Type() == urn.Type() {
			last = max(last, m.Previous(until))
		}
	}
	for _, p := range m.Providers() {
		if p.ID == id {
			consider(p.Identity.URN(), p.From, p.Until)
		}
	}
	for _, e := range m.UnfinishedWork() {
		if e.Kind == index.PendingDelete && e.Last.ID == id {
			consider(state.URN(e.Last.Target), e.From, e.Until)
		}
	}
	return last
}

// rehome gives orphans the first provider that fits: the one they used, the user's choice, a
// successor with the same configuration, or the old one put back.
func (m *mender) rehome(o *orphans) error {
	isUsed := func(r *state.Resource) bool {
		return r.ID == o.used.ID() && r.Type == o.used.URN().Type() && state.IsProviderType(r.Type)
	}
	if same := lists.Where(m.entries, func(e *draftEntry) bool { return isUsed(e.Resource) }); len(urnsOf(same)) == 1 {
		m.leadBack(o, preferLive(same))
		return nil
	}
	old := m.relicAt(m.lastHeld(o.used, len(m.Versions)), isUsed)
	candidates := m.candidatesFor(o, old)
	chosen, err := m.chosenFor(o, candidates)
	if err != nil {
		return err
	}
	ask := func(obstacle Obstacle, options []*Candidate) {
		m.stuck[string(o.names)] = true
		m.block(integrity.Provider, urnsOf(o.entries), MissingProvider{o.names, old, obstacle, options})
	}
	matching := lists.Where(candidates, func(c *Candidate) bool { return c.Likeness == SameConfig })
	likely := likeliest(o, candidates)
	switch {
	case chosen != nil:
		m.succeed(o, Succession{old, chosen, "--use-provider"})
	case len(matching) == 1:
		m.succeed(o, Succession{old, matching[0], ""})
	case len(matching) > 1:
		ask(SeveralMatch, matching)
	case m.request.Repoint && len(likely) == 1 && likely[0].Likeness != OtherConfig:
		m.succeed(o, Succession{old, likely[0], "--repoint"})
	case m.request.Repoint && len(likely) == 1:
		ask(KnownToDiffer, likely)
	case m.request.Repoint && len(likely) > 1:
		ask(SeveralLikely, likely)
	case old == nil:
		ask(NotInHistory, likely)
	case old.isHindered():
		ask(Hindered, likely)
	default:
		m.restoreProvider(o, old, likely)
	}
	return nil
}

func (m *mender) pointAt(o *orphans, provider *state.Resource, grounds Grounds) *Edit {
	to := integrity.ProviderRef(provider)
	for _, e := range o.entries {
		m.set(e, "provider", jsonText(to))
	}
	return m.linkEdit(o.entries, []string{integrity.Provider}, string(o.names), string(to), grounds)
}

func (m *mender) leadBack(o *orphans, provider *draftEntry) {
	grounds := SameProvider{Valid: o.valid}
	if o.used == o.names {
		grounds.Valid = index.Never
	}
	m.pointAt(o, provider.Resource, grounds)
}

func (m *mender) succeed(o *orphans, s Succession) {
	edit := m.pointAt(o, s.Next.Resource, s)
	if s.Next.Likeness != SameConfig {
		edit.doubt()
	}
	if urn := m.spelled(o.used.URN()); s.Old != nil && !urn.IsDefaultProvider() && m.withURN(urn) == nil {
		m.absent = append(m.absent, urn)
	}
}

func (m *mender) restoreProvider(o *orphans, old *Relic, likely []*Candidate) {
	e, edit := m.restore(m.spelled(o.used.URN()), &Restoration{Old: old, Need: AsProvider, NeededBy: urnsOf(o.entries), PassedOver: likely})
	if e.Delete {
		edit.Severity = analysis.Warning
		m.result.Expect = append(m.result.Expect, Expectation{Prospect: ReplacementResumes, URNs: []state.URN{e.URN}, Users: len(o.entries)})
	}
	if e.Ref() != o.names {
		m.leadBack(o, e)
	}
}
