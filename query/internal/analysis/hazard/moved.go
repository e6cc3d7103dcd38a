package hazard

import (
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
			setting, from, moved := providers.Moved(h.PlacesOf(h.Record(e.Before)), h.Record(e.Before).Side(diff.Inputs), settings)
			if !moved || told[from] {
				continue
			}
			told[from] = true
			to := providers.PlaceIn(settings[setting])
			if urns := leftBehind(h, p, now, e.Ordinal, Move{Setting: setting, From: from}); len(urns) > 0 {
				found = append(found, &Verdict{
					Head: analysis.New("hazard", true, analysis.Critical, string(ProviderMoved), history.FirstURN(p.Identity), h.Onset(e.Ordinal)),
					Kind: ProviderMoved, Ordinal: e.Ordinal, URNs: urns, Move: &Move{p.Identity.URN(), setting, from, to},
				})
			}
		}
	}
	return found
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
