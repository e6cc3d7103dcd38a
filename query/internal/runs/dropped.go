package runs

import (
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/finding"
	"github.com/stackhist/hist/query/internal/timeline"
)

// Dropped are resources that left the state without a run deleting them.
type Dropped struct {
	finding.Head
	Ordinal int
	URNs    []state.URN
	// FirstID is the cloud id of the first of them.
	FirstID string
	// Counted is how many deletions the run does count.
	Counted int
}

// Places has each resource at the version that lacks it.
func (d *Dropped) Places(h *timeline.History) []finding.Place {
	return finding.AtURNs(h, d.Ordinal, d.URNs...)
}

// FindDropped finds the versions that lack more resources than they count as deleted, newest first.
func FindDropped(h *timeline.History, s timeline.Scope) []*Dropped {
	var found []*Dropped
	for ordinal := s.To; ordinal >= s.From; ordinal-- {
		if d := droppedIn(h, ordinal); d != nil && h.AdmitsAny(s, ordinal-1, d.URNs...) {
			found = append(found, d)
		}
	}
	return found
}

func droppedIn(h *timeline.History, ordinal int) *Dropped {
	v := &h.Versions[ordinal]
	if v.Tally.Deleted == 0 || v.AfterGap || v.Provisional {
		return nil
	}
	counts := h.Recorded(ordinal).Counts
	counted := counts["delete"]
	switch {
	case counts == nil && v.Kind != state.KindUnrecorded && v.Kind != state.KindImport, counted >= v.Tally.Deleted:
		return nil
	case counted > 0 && v.Result != state.Succeeded: // a run that failed may not have counted its last steps
		return nil
	}
	d := &Dropped{Ordinal: ordinal, Counted: counted}
	var gone []*timeline.Record
	for _, e := range h.Reader.Events(ordinal) {
		if e.Deleted() && isCounted(h.Record(e.Before)) && !h.FoundGone(h.Record(e.Before).URN, ordinal) {
			gone = append(gone, h.Record(e.Before))
		}
	}
	if len(gone) <= counted || !slices.ContainsFunc(gone, (*timeline.Record).Managed) {
		return nil
	}
	gone = leftInCloud(gone, h.Snapshot(ordinal))
	if len(gone) == 0 {
		return nil
	}
	d.URNs, d.FirstID = lists.Map(gone, func(r *timeline.Record) state.URN { return r.URN }), gone[0].ID
	stillOut := slices.ContainsFunc(gone, func(r *timeline.Record) bool { return h.RecordAt(h.Holder(r.URN, ordinal-1), h.Latest()).ID != r.ID })
	d.Head = finding.New("dropped", stillOut && !h.CleanRunSince(ordinal), finding.Warning, h.Onset(ordinal), string(d.URNs[0]))
	return d
}

// leftInCloud returns those of some resources that stand for an object which a state no longer has.
// A provider or a component is nothing in a cloud.
func leftInCloud(gone []*timeline.Record, now *state.Snapshot) []*timeline.Record {
	type object struct{ resourceType, id string }
	held := map[object]bool{}
	for _, r := range now.Resources {
		held[object{r.Type, r.ID}] = providers.IDNamesObject(r.Type, r.ID)
	}
	return lists.Where(gone, func(r *timeline.Record) bool { return r.Managed() && !held[object{r.Type, r.ID}] })
}

// isCounted reports whether Pulumi counts the deletion of a resource.
func isCounted(r *timeline.Record) bool {
	return !r.External && !r.PendingReplacement && !r.URN.IsDefaultProvider() && r.Type != state.RootType
}
