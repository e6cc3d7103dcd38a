package hazard

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/history"
)

// Move is a provider that points to another place than the one in which its resources are.
type Move struct {
	Provider state.URN
	// Setting is the input that changed, such as region.
	Setting  string
	From, To string
}

// movedProviders finds the live providers whose region or the like changed while their resources stayed.
func movedProviders(h *history.History) []*Verdict {
	var found []*Verdict
	now := h.LastBefore(index.Never)
	for _, p := range h.Providers() {
		if p.Until != index.Never {
			continue
		}
		settings := h.Record(p.Row).Side(diff.Inputs)
		told := map[string]bool{}
		for _, e := range slices.Backward(h.Timeline(p.Identity)) {
			if e.Created() || e.Deleted() || !history.Touches(&e, diff.Inputs, "") {
				continue
			}
			m, urns := moveOf(h, p, now, e.Ordinal, h.Record(e.Before), settings)
			if len(urns) > 0 && !told[m.From] {
				told[m.From] = true
				found = append(found, &Verdict{
					Head: analysis.New("hazard", true, analysis.Critical, string(ProviderMoved), history.FirstURN(p.Identity), h.Onset(e.Ordinal)),
					Kind: ProviderMoved, Ordinal: e.Ordinal, URNs: urns, Move: &m,
				})
			}
		}
	}
	return found
}

// moveOf says where a provider's settings point that its record before a version did not, and which resources stayed.
func moveOf(h *history.History, p *history.Provider, now, ordinal int, before *history.Record, settings map[string]any) (Move, []state.URN) {
	m := Move{Provider: p.Identity.URN()}
	_, was := providers.AccountIn(before.Side(diff.Inputs))
	if m.Setting, m.To = providers.AccountIn(settings); m.To != "" && m.To != was {
		// The earlier account may never have been among the settings, but the resources have it in their ARNs.
		byAccount := map[string][]state.URN{}
		for _, id := range h.UsersAt(p, now) {
			r := h.RecordAt(id, now)
			if _, own := providers.AccountIn(r.Side(diff.Outputs)); r.Managed() && own != "" && h.Born(id, now) < ordinal {
				m.From, byAccount[own] = cmp.Or(m.From, own), append(byAccount[own], r.URN)
			}
		}
		if len(byAccount) > 0 && byAccount[m.To] == nil {
			return m, byAccount[m.From]
		}
	}
	var moved bool
	if m.Setting, m.From, moved = providers.Moved(h.PlacesOf(before), before.Side(diff.Inputs), settings); !moved {
		return m, nil
	}
	m.To, _ = settings[m.Setting].(string)
	return m, leftBehind(h, p, now, ordinal, m)
}

// leftBehind returns a provider's resources from before its move whose own outputs name the old place.
func leftBehind(h *history.History, p *history.Provider, now, moved int, m Move) []state.URN {
	var urns []state.URN
	for _, id := range h.UsersAt(p, now) {
		r := h.RecordAt(id, now)
		pinned := r.Side(diff.Inputs)[m.Setting] == m.From && !providers.FilledIn(r.Side(diff.Inputs), state.Path{m.Setting})
		if r.Managed() && !pinned && h.Born(id, now) < moved && providers.IsIn(r.Side(diff.Outputs), m.Setting, m.From) {
			urns = append(urns, r.URN)
		}
	}
	return urns
}
