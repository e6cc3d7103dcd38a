package drift

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/history"
)

// VanishedAnalyzer finds the providers whose resources a refresh found gone.
var VanishedAnalyzer = &analysis.Analyzer[*Vanished]{
	Kind: analysis.Kind{Key: "vanished", Open: "VANISHED", Resolved: "VANISHED", One: "provider whose resources vanished", Many: "providers whose resources vanished"},
	Run:  func(p *analysis.Pass) []*Vanished { return LedgerOf(p).Vanished },
}

// Vanished is most resources of one provider, found gone by one refresh.
type Vanished struct {
	analysis.Head
	Provider state.URN
	Ordinal  int
	URNs     []state.URN
	// Survivors counts the others.
	Survivors int
	// Planned is as for a Verdict.
	Planned bool
}

// Places has each resource at the refresh.
func (v *Vanished) Places(h *history.History) []analysis.Place {
	return analysis.AtURNs(h, v.Ordinal, v.URNs...)
}

// vanished groups deletions by provider, and makes those of most of a provider echoes of one verdict.
func vanished(h *history.History, drift []*Verdict) []*Vanished {
	type loss struct {
		provider state.ProviderRef
		ordinal  int
	}
	lossOf := func(d *Verdict) loss {
		return loss{h.RecordUpTo(d.Identity, d.Ordinal).Provider, d.Ordinal}
	}
	var found []*Vanished
	for _, group := range lists.Group(lists.Where(drift, func(d *Verdict) bool { return d.Gone() && (!d.FromEvents || d.Planned) }), lossOf) {
		at := lossOf(group[0])
		p := h.ProviderOf(at.provider, at.ordinal)
		if p == nil || len(group) == 1 {
			continue
		}
		survivors := lists.Count(h.UsersAt(p, at.ordinal), func(id *index.Identity) bool { return h.RecordAt(id, at.ordinal).Managed() })
		if group[0].Planned { // the state still has them
			survivors -= len(group)
		}
		if !lost.IsMost(len(group), survivors) {
			continue
		}
		open := slices.ContainsFunc(group, func(d *Verdict) bool { return d.Open })
		v := &Vanished{
			Head:     analysis.New("vanished", open, analysis.Critical, history.FirstURN(p.Identity), h.Versions[at.ordinal].Key),
			Provider: at.provider.URN(), Ordinal: at.ordinal, URNs: lists.Map(group, (*Verdict).URN), Survivors: survivors, Planned: group[0].Planned,
		}
		for _, d := range group {
			d.EchoOf = v.ID
		}
		found = append(found, v)
	}
	return found
}
