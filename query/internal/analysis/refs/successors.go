package refs

import (
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Successor is a live provider that could take a missing one's place.
type Successor struct {
	*history.Provider
	Ref state.ProviderRef
	// TookOver is set if it is the only one, and did not merely serve beside the missing one.
	TookOver bool
	// Compared is set if the history has the missing one, and Differences are then in their settings.
	Compared    bool
	Differences []diff.Change
}

// successorsOf returns the live providers of a missing one's name or, if there is none, its package.
func successorsOf(h *history.History, v *Verdict, old *history.Provider) []Successor {
	at := v.From
	if v.Open {
		at = h.Latest()
	}
	var candidates, namesakes []*history.Provider
	for _, p := range h.Providers() {
		if !p.LiveAt(at) || p.Identity.URN().Type() != v.URN().Type() {
			continue
		}
		candidates = append(candidates, p)
		if p.Identity.URNAt(at).Name() == v.URN().Name() {
			namesakes = append(namesakes, p)
		}
	}
	if len(namesakes) > 0 {
		candidates = namesakes
	}
	var successors []Successor
	for _, p := range candidates {
		servedBeside := len(namesakes) == 0 && old != nil && p.From <= old.From
		s := Successor{
			Provider: p, Ref: state.NewProviderRef(p.Identity.URNAt(at), p.ID),
			TookOver: len(candidates) == 1 && !servedBeside, Compared: old != nil,
		}
		if old != nil {
			s.Differences = history.SettingsThatDiffer(h.Record(old.Row), h.Record(p.Row))
		}
		successors = append(successors, s)
	}
	return successors
}
