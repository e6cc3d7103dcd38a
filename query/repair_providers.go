package query

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// orphans are resources that name one missing provider, and last worked with one and the same.
type orphans struct {
	entries []*draftEntry
	// names is their reference now. used is the last that was valid, in the version valid; without
	// one in the history, it is names.
	names, used state.ProviderRef
	valid       int
}

func providerName(ref state.ProviderRef) string {
	urn, id := ref.Split()
	return fmt.Sprintf("%s (id %s)", urn.Short(), words.ShortID(id))
}

func providerID(ref state.ProviderRef) string {
	_, id := ref.Split()
	return id
}

func (m *mender) mendProvider(target state.ProviderRef) error {
	if slices.ContainsFunc(m.entries, func(e *draftEntry) bool {
		return state.IsProviderType(e.Type) && integrity.ProviderRef(e.Resource) == target
	}) {
		return nil // put back for others in this round
	}
	var groups []*orphans
	entries := m.byURN()
	for _, e := range lists.Where(m.entries, func(e *draftEntry) bool { return e.Provider == target }) {
		used, valid := target, index.Never
		for past := range m.pastOf(e, entries[e.URN]) {
			if valid = m.lastHeld(past.Provider, past.until); valid >= past.from {
				used = past.Provider
				break
			}
			valid = index.Never
		}
		if providerID(used) == providerID(target) && used.URN().Type() == target.URN().Type() {
			used = target
		}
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

// lastHeld returns the last version before another that had a provider, live or as an old copy,
// or index.Never. It goes by the id, which unlike the URN survives a rename.
func (m *mender) lastHeld(ref state.ProviderRef, before int) int {
	urn, id := ref.Split()
	last := index.Never
	consider := func(held URN, from, until int) {
		if until == index.Never || until > before {
			until = before
		}
		if from < until && held.Type() == urn.Type() {
			last = max(last, m.previous(until))
		}
	}
	for _, p := range m.providerInstances() {
		if p.id == id {
			consider(p.identity.URN(), p.from, p.until)
		}
	}
	for _, e := range m.unfinishedWork() {
		if e.Kind == index.PendingDelete && e.Last.ID == id {
			consider(URN(e.Last.Target), e.From, e.Until)
		}
	}
	return last
}

// rehome gives orphans the first provider that fits: the one they used, the user's choice, a
// successor with the same configuration, or the old one put back.
func (m *mender) rehome(o *orphans) error {
	isUsed := func(r *state.Resource) bool {
		return r.ID == providerID(o.used) && r.Type == o.used.URN().Type() && state.IsProviderType(r.Type)
	}
	if same := lists.Where(m.entries, func(e *draftEntry) bool { return isUsed(e.Resource) }); len(urnsOfEntries(same)) == 1 {
		m.repoint(o, preferLive(same))
		return nil
	}
	old := m.relicAt(m.lastHeld(o.used, len(m.versions)), isUsed)
	candidates := m.candidatesFor(o, old)
	chosen, err := m.chosenFor(o, candidates)
	if err != nil {
		return err
	}
	matching := lists.Where(candidates, func(c *candidate) bool { return c.likeness == sameConfig })
	likely := likeliest(o, candidates)
	switch {
	case chosen != nil:
		m.succeed(o, old, chosen, "you chose it")
	case len(matching) == 1:
		m.succeed(o, old, matching[0], "")
	case len(matching) > 1:
		m.askForProvider(o, old, matching,
			fmt.Sprintf("%d providers have its configuration, and only the program says which is meant", len(matching)))
	case m.request.Repoint && len(likely) == 1 && likely[0].likeness != otherConfig:
		m.succeed(o, old, likely[0], "you gave --repoint")
	case m.request.Repoint && len(likely) == 1:
		m.askForProvider(o, old, likely,
			"--repoint does not take a provider that is known to differ: Pulumi would not notice if the resources are not there")
	case m.request.Repoint && len(likely) > 1:
		m.askForProvider(o, old, likely, "--repoint does not choose among several providers")
	case old == nil:
		m.askForProvider(o, old, likely, "no indexed version holds it, so it can be neither put back nor compared")
	case m.hindrance(old) != "":
		m.askForProvider(o, old, likely, "it cannot be put back: "+m.hindrance(old))
	default:
		m.restoreProvider(o, old, likely)
	}
	return nil
}

func (m *mender) pointAt(o *orphans, provider *draftEntry) *Edit {
	to := integrity.ProviderRef(provider.Resource)
	for _, e := range o.entries {
		m.set(e, "provider", jsonText(to))
	}
	return m.linkEdit(o.entries, []string{integrity.Provider}, string(o.names), string(to),
		fmt.Sprintf("point %s at %s", words.Count(len(o.entries), "resource"), providerName(to)))
}

// repoint leads orphans back to the very provider that they used.
func (m *mender) repoint(o *orphans, provider *draftEntry) {
	edit := m.pointAt(o, provider)
	if o.used == o.names {
		edit.cite("why", "it is the same provider, by its id; the references still had the URN "+string(o.names.URN()))
		return
	}
	edit.cite("instead of", providerName(o.names)+", which is not in the state")
	edit.cite("why", "it is the provider that was used at the last valid version")
	edit.cite("last valid", m.describe(o.valid))
}

func (m *mender) succeed(o *orphans, old *relic, next *candidate, why string) {
	edit := m.pointAt(o, next.draftEntry)
	edit.cite("instead of", providerName(o.names)+", which is gone")
	if old != nil {
		edit.cite("last held", m.describe(old.ordinal))
	}
	edit.cite("why", words.Join("; ", why, next.comparison))
	if edit.Unverified = next.likeness != sameConfig; edit.Unverified {
		edit.Severity = Warning
		edit.Summary += ", unverified"
		edit.cite("risk", "if it reaches another account, region or cluster, no preview will say so, "+
			"and the next refresh drops these resources from the state")
		edit.advise("After the import, check that it finds them. This changes nothing:", m.pulumi("refresh", "--preview-only"))
	}
	if urn := m.spelled(o.used.URN()); old != nil && !urn.IsDefaultProvider() && m.withURN(urn) == nil {
		m.absent = append(m.absent, urn)
	}
}

func (m *mender) restoreProvider(o *orphans, old *relic, likely []*candidate) {
	e, edit := m.restore(old, m.spelled(o.used.URN()))
	edit.cite("used by", shortNames(urnsOfEntries(o.entries), 3))
	for _, c := range lists.Head(likely, 3) {
		edit.cite("passed over", providerName(c.Ref())+": "+c.comparison)
	}
	if e.Delete {
		edit.Severity = Warning
		m.expect("The interrupted replacement of %s may resume, and replace the %s that %s it.",
			e.URN.Short(), words.Count(len(o.entries), "resource"), words.Choose(len(o.entries), "uses", "use"))
	}
	if len(likely) == 1 && likely[0].likeness == unreadConfig && !m.reader.Decrypted() {
		edit.advise("With the stack's key, hist can tell whether the two match:", m.again("--decrypt"))
	}
	if len(likely) == 1 && likely[0].likeness != otherConfig {
		edit.advise("If you know that both reach the same place, use the new one instead:", m.again("--repoint"))
	}
	if e.Ref() != o.names {
		m.repoint(o, e)
	}
}

func (m *mender) askForProvider(o *orphans, old *relic, options []*candidate, why string) {
	m.stuck[string(o.names)] = true
	urns := urnsOfEntries(o.entries)
	c := m.block(integrity.Provider, urns, fmt.Sprintf("%s is gone, but %s still %s it",
		providerName(o.names), words.Count(len(urns), "resource"), words.Choose(len(urns), "uses", "use")))
	c.cite("used by", shortNames(urns, 3))
	if old != nil {
		c.cite("last held", m.describe(old.ordinal))
	}
	c.cite("why not", why)
	for _, option := range options {
		caveat := when(option.likeness != sameConfig, ", if you know that it reaches the same place")
		c.advise(fmt.Sprintf("Use %s%s: %s.", providerName(option.Ref()), caveat, option.comparison),
			m.again("--use-provider", words.ShortID(providerID(o.names))+"="+words.ShortID(option.ID)))
	}
	if len(options) == 0 {
		c.advise("The state has no other provider of this package. Copy its entry from a backup into an export, and give that with --state.",
			m.exportTo("edited.json"))
	}
}
