package browse

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Provider is a provider with its users and what changed while it lived.
type Provider struct {
	*history.Provider
	// Users name it now if InUse is set, and otherwise did when it was last live.
	Users   []state.URN
	InUse   bool
	Changes []ProviderChange
}

// ProviderChange is a change of a provider's configuration.
type ProviderChange struct {
	Ordinal int
	history.Change
}

// Providers lists the providers in a scope: those that are live or in use first, then the newest.
func Providers(h *history.History, s history.Scope) []Provider {
	var found []Provider
	for _, p := range slices.Backward(h.Providers()) {
		if s.Admits(p.Identity) && s.Meets(p.From, max(p.Until-1, index.Never)) {
			users, inUse := usersOf(h, p)
			found = append(found, Provider{p, users, inUse, changesOf(h, p)})
		}
	}
	current := func(p Provider) bool { return p.Until == index.Never || p.InUse }
	slices.SortStableFunc(found, func(a, b Provider) int { return lists.TrueFirst(current(a), current(b)) })
	return found
}

func usersOf(h *history.History, p *history.Provider) (urns []state.URN, inUse bool) {
	at := h.Latest()
	users := h.UsersAt(p, at)
	inUse = len(users) > 0 && h.ProviderOf(h.Record(p.Row).Ref(), at) == p
	if !inUse && p.Until != index.Never {
		at = h.Previous(p.Until)
		users = h.UsersAt(p, at)
	}
	return lists.Map(users, func(id *index.Identity) state.URN { return id.URNAt(at) }), inUse
}

func changesOf(h *history.History, p *history.Provider) []ProviderChange {
	var changes []ProviderChange
	for _, e := range h.Timeline(p.Identity) {
		if e.Created() || !p.LiveAt(e.Ordinal) {
			continue
		}
		compared := h.Compare(&e)
		for _, c := range compared.Changes {
			if c.Side == diff.Inputs && (!c.Unknown || h.HidesCause(&e)) {
				changes = append(changes, ProviderChange{e.Ordinal, compared.With(c)})
			}
		}
	}
	return changes
}

// Settings returns a provider's inputs without what only picks its plugin.
func Settings(provider *history.Record) map[string]any {
	settings := map[string]any{}
	for key, value := range provider.Side(diff.Inputs) {
		if !state.IsBookkeeping(key, true) && !providers.IsPluginDetail(key) {
			settings[key] = value
		}
	}
	return settings
}
