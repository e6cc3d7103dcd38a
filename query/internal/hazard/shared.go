package hazard

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/finding"
	"github.com/stackhist/hist/query/internal/timeline"
)

// SameObject reports whether two records with one id stand for one object in the cloud, as far as
// anything tells. Many ids are unique only within a bucket, a function or a region.
func SameObject(h *timeline.History, a, b *timeline.Record, ordinal int) bool {
	if a.Type != b.Type || a.ID != b.ID || !a.Managed() || !b.Managed() || !providers.IDNamesObject(a.Type, a.ID) {
		return false
	}
	if same, known := providers.SameObject(a.Side(diff.Outputs), b.Side(diff.Outputs)); known {
		return same
	}
	if a.URN != b.URN && providers.ScopesDiffer(a.Side(diff.Inputs), b.Side(diff.Inputs)) {
		return false
	}
	was, is := h.ProviderOf(a.Provider, ordinal), h.ProviderOf(b.Provider, ordinal)
	if was == is || was == nil || is == nil {
		return was == is
	}
	// Two providers side by side are there because they reach different places.
	if was.Identity != is.Identity && was.LiveAt(ordinal) && is.LiveAt(ordinal) {
		return len(timeline.SettingsThatDiffer(h.Record(was.Row).Resource, h.Record(is.Row).Resource)) == 0
	}
	_, _, moved := providers.Moved(h.Record(was.Row).Side(diff.Inputs), h.Record(is.Row).Side(diff.Inputs))
	return !moved && !newHost(h, b, ordinal)
}

// Twins returns the other live resources that stand for the same object as one at a version.
func Twins(h *timeline.History, id *index.Identity, ordinal int) []*index.Identity {
	r := h.RecordAt(id, ordinal)
	if !providers.IDNamesObject(r.Type, r.ID) { // thousands may have the id "none"
		return nil
	}
	return lists.Where(h.WithID(r.ID), func(other *index.Identity) bool {
		return other.Number != id.Number && SameObject(h, r, h.RecordAt(other, ordinal), ordinal)
	})
}

// sharedIDs finds the live resources that stand for one object. Deleting either deletes both.
func sharedIDs(h *timeline.History) []*Verdict {
	var found []*Verdict
	now, told := h.LastBefore(index.Never), map[int]bool{}
	for _, id := range h.Reader.Identities() {
		if id.Gone != index.Never || len(id.IDs) == 0 || told[id.Number] {
			continue
		}
		held := id.IDs[len(id.IDs)-1]
		if len(h.WithID(held.Value)) < 2 {
			continue
		}
		twins := Twins(h, id, now)
		if len(twins) == 0 {
			continue
		}
		v := &Verdict{Kind: SharedID, ID: held.Value, Ordinal: held.Ordinal, URNs: []state.URN{id.URN()}}
		for _, twin := range twins {
			told[twin.Number] = true
			v.URNs, v.Ordinal = append(v.URNs, twin.URN()), max(v.Ordinal, twin.IDs[len(twin.IDs)-1].Ordinal)
		}
		v.Spare, v.SpareIsHeld = spareOf(h.Snapshot(now), v.URNs)
		v.Head = finding.New("hazard", true, finding.Critical, string(SharedID), timeline.FirstURN(id), held.Value)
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
