package query

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// Vanished is every resource of one provider, found gone by one refresh.
type Vanished struct {
	Provider URN    `json:"provider"`
	Version  string `json:"version"`
	// LastHeld is the last version that has them.
	LastHeld string `json:"last_held"`
	URNs     []URN  `json:"urns"`
	Finding
}

// vanished groups deletions by provider, and makes those of a whole provider echoes of one finding.
func (h *History) vanished(drift []*Drift) []*Vanished {
	type place struct {
		provider state.ProviderRef
		ordinal  int
	}
	var places []place
	groups := map[place][]*Drift{}
	for _, d := range drift {
		if d.Kind == Deleted && h.isRefresh(d.ordinal) {
			at := place{h.record(h.eventAt(d.identity, d.ordinal).Before).Provider, d.ordinal}
			if groups[at] == nil {
				places = append(places, at)
			}
			groups[at] = append(groups[at], d)
		}
	}
	found := []*Vanished{}
	for _, at := range places {
		p, group := h.instanceOf(at.provider, at.ordinal), groups[at]
		if p == nil || len(group) < 2 || slices.ContainsFunc(h.usersAt(p, at.ordinal), func(id *index.Identity) bool {
			return h.record(h.rowAt(id, at.ordinal)).managed()
		}) {
			continue
		}
		held := h.previous(at.ordinal)
		v := &Vanished{
			Provider: at.provider.URN(), Version: h.label(at.ordinal), LastHeld: h.label(held), URNs: lists.Map(group, func(d *Drift) URN { return d.URN }),
			Finding: newFinding("vanished", slices.ContainsFunc(group, func(d *Drift) bool { return d.Open }), Critical, mark(p.identity), h.versions[at.ordinal].Key),
		}
		for _, d := range group {
			d.EchoOf = v.ID
		}
		v.Summary = fmt.Sprintf("refresh %s found all %d resources of %s gone", v.Version, len(group), v.Provider.Short())
		v.cite("last held", h.describe(held))
		v.cite("gone in", h.describe(at.ordinal))
		v.cite("resources", shortNames(v.URNs, 3))
		v.cite("cause", "possibly credentials for another account, region or cluster: to a refresh, that looks just like a deletion")
		if v.Open {
			v.advise("Check the credentials before any update, which would create them all again. If the resources still exist, this is the state that has them:",
				h.command("export", v.LastHeld))
			v.advise("Before you import it, make sure that nothing else has changed since.", h.command("diff", v.LastHeld, "latest"))
		} else {
			v.advise("If they were created again, the first ones may still exist; their ids are here.", h.command("diff", v.Version))
		}
		found = append(found, v)
	}
	return found
}

// Dropped are resources that left the state without a run deleting them.
type Dropped struct {
	Version string `json:"version"`
	URNs    []URN  `json:"urns"`
	Finding
}

// dropped finds the versions that lack more resources than they count as deleted, newest first.
func (h *History) dropped(s *scope, refs []*Ref, resets []*Reset) []*Dropped {
	found := []*Dropped{}
	for ordinal := s.to; ordinal >= s.from; ordinal-- {
		v := &h.versions[ordinal]
		if v.Tally.Deleted == 0 || v.AfterGap || v.Provisional {
			continue
		}
		counts := h.recorded(ordinal).Counts
		if counts == nil && v.Kind != state.KindUnrecorded && v.Kind != state.KindImport || counts["delete"] >= v.Tally.Deleted {
			continue
		}
		var gone []*record
		for _, e := range h.reader.Events(ordinal) {
			if r := h.record(e.Before); e.Deleted() && !r.External && !r.PendingReplacement && !r.URN.IsDefaultProvider() && r.Type != state.RootType {
				gone = append(gone, r)
			}
		}
		// A run that failed may not have counted its last steps.
		if len(gone) <= counts["delete"] || counts["delete"] > 0 && v.Result != state.Succeeded ||
			!slices.ContainsFunc(gone, func(r *record) bool { return h.admitsURN(s, r.URN, ordinal-1) }) {
			continue
		}
		d := h.newDropped(ordinal, gone, counts["delete"])
		if at := slices.IndexFunc(resets, func(r *Reset) bool { return r.ordinal == ordinal && r.Whole }); at >= 0 {
			d.EchoOf = resets[at].ID
		} else if at := slices.IndexFunc(refs, func(ref *Ref) bool { return ref.from == ordinal && URN(ref.Target) == d.URNs[0] }); at >= 0 && len(gone) == 1 {
			d.EchoOf = refs[at].ID
		}
		found = append(found, d)
	}
	return found
}

func (h *History) newDropped(ordinal int, gone []*record, counted int) *Dropped {
	d := &Dropped{
		Version: h.label(ordinal), URNs: lists.Map(gone, func(r *record) URN { return r.URN }),
		Finding: newFinding("dropped", h.isNews(ordinal), Warning, h.onset(ordinal), string(gone[0].URN)),
	}
	held := h.label(h.previous(ordinal))
	d.Summary = fmt.Sprintf("%s left the state after %s, and no run counts %s as deleted", shortNames(d.URNs, 2), held, words.Choose(len(gone), "it", "them"))
	if counted > 0 {
		d.Summary = fmt.Sprintf("%d resources left the state in %s, which counts only %d as deleted", len(gone), d.Version, counted)
		d.cite("resources", shortNames(d.URNs, 5))
	}
	d.cite("gone in", h.describe(ordinal))
	if h.versions[ordinal].Refreshing {
		d.cite("cause", "found gone by the run's refresh, or removed by a state edit after "+held)
	} else {
		d.cite("cause", h.whoEdited("removed", ordinal, d.Version+" does not count it"))
	}
	d.cite("last id", when(len(gone) == 1, gone[0].ID))
	d.advise("What left the state this way may still exist in the cloud, unmanaged. Its last id and values are here:",
		h.blameCommand(h.holder(gone[0].URN, ordinal-1), "", "--at", held))
	return d
}
