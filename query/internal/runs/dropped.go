package runs

import (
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
	for _, e := range h.Reader.Events(ordinal) {
		if !e.Deleted() {
			continue
		}
		if r := h.Record(e.Before); isCounted(r) {
			if len(d.URNs) == 0 {
				d.FirstID = r.ID
			}
			d.URNs = append(d.URNs, r.URN)
		}
	}
	if len(d.URNs) <= counted {
		return nil
	}
	d.Head = finding.New("dropped", !h.CleanRunSince(ordinal), finding.Warning, h.Onset(ordinal), string(d.URNs[0]))
	return d
}

// isCounted reports whether Pulumi counts the deletion of a resource.
func isCounted(r *timeline.Record) bool {
	return !r.External && !r.PendingReplacement && !r.URN.IsDefaultProvider() && r.Type != state.RootType
}
