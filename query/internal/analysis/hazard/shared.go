package hazard

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/objects"
	"github.com/stackhist/hist/query/internal/history"
)

// sharedIDs finds the live resources that stand for one object. Deleting either deletes both.
func sharedIDs(h *history.History) []*Verdict {
	var found []*Verdict
	now, told := h.LastBefore(index.Never), map[int]bool{}
	for _, id := range h.AllIdentities() {
		if id.Gone != index.Never || len(id.IDs) == 0 || told[id.Number] {
			continue
		}
		held := id.IDs[len(id.IDs)-1]
		if len(h.WithID(held.Value)) < 2 {
			continue
		}
		twins := objects.Twins(h, id, now)
		if len(twins) == 0 {
			continue
		}
		v := &Verdict{Kind: SharedID, ID: held.Value, Ordinal: held.Ordinal, URNs: []state.URN{id.URN()}}
		for _, twin := range twins {
			told[twin.Number] = true
			v.URNs, v.Ordinal = append(v.URNs, twin.URN()), max(v.Ordinal, twin.IDs[len(twin.IDs)-1].Ordinal)
		}
		v.Spare, v.SpareIsHeld = spareOf(h.Snapshot(now), v.URNs)
		v.Head = analysis.New("hazard", true, analysis.Critical, string(SharedID), history.FirstURN(id), held.Value)
		found = append(found, v)
	}
	return found
}

// spareOf returns the last of some resources that Pulumi would take out of a state or else, as held, the last.
func spareOf(snapshot *state.Snapshot, urns []state.URN) (spare state.URN, held bool) {
	for _, urn := range slices.Backward(urns) {
		holds := func(r *state.Resource) bool {
			return r.URN == urn && r.Option("protect") == true || r.Parent == urn || r.DeletedWith == urn || slices.Contains(r.Dependencies, urn)
		}
		if !slices.ContainsFunc(snapshot.Resources, holds) {
			return urn, false
		}
	}
	return urns[len(urns)-1], true
}
