package drift

import (
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/query/internal/analysis/objects"
	"github.com/stackhist/hist/query/internal/analysis/relatives"
	"github.com/stackhist/hist/query/internal/history"
)

func (l *Ledger) enterDeletion(e *index.Event) {
	h := l.flaps.History
	o := history.Observation{Identity: h.Reader.Identity(e.Identity), Base: h.Previous(e.Ordinal), Ordinal: e.Ordinal, Event: e}
	o.Before, o.After = h.Record(e.Before), h.Record(0)
	switch excuse, by := JudgeGone(h, o); {
	case excuse == None:
		l.Drift = append(l.Drift, l.newVerdict(o, "", nil, fateOfDeletion(h, o.Identity, o.Ordinal)))
	case l.all:
		l.Ignored = append(l.Ignored, Ignored{URN: o.Before.URN, Ordinal: o.Ordinal, Excuse: excuse, By: by})
	}
}

// JudgeGone says why it is no drift that a refresh found a resource gone, and which update of the
// stack did away with it, if one did.
func JudgeGone(h *history.History, o history.Observation) (excuse Excuse, by int) {
	j := &judge{History: h, Observation: o}
	switch {
	case j.notManaged(nil):
		return NotManaged, index.Never
	case j.afterGap(nil):
		return AfterGap, index.Never
	case o.Event != nil && h.Uncounted(o.Ordinal, "delete"):
		return RemovedByEdit, index.Never
	}
	if by := objects.DeletedBy(h, o.Identity, o.Base); by != index.Never {
		return OwnDeletion, by
	}
	if by := j.revokedBy(); by != index.Never {
		return Revoked, by
	}
	return None, index.Never
}

// revokedBy returns the update that took the resource out of a list of one that it depends on, or index.Never.
func (j *judge) revokedBy() int {
	born := j.Born(j.Identity, j.Base)
	for _, urn := range j.Before.Dependencies {
		owner := j.Holder(urn, j.Base)
		if owner == nil {
			continue
		}
		events, _ := j.Split(owner, j.Base)
		for i := len(events) - 1; i >= 0 && events[i].Ordinal > born && events[i].Ordinal >= j.LastSeen(j.Identity, j.Base+1); i-- {
			if e := &events[i]; !j.IsRefresh(e.Ordinal) && !e.Deleted() && j.takesOut(j.Compare(e)) {
				return e.Ordinal
			}
		}
	}
	return index.Never
}

// takesOut reports whether a change of another resource removes the judged one from a list.
func (j *judge) takesOut(owner history.Comparison) bool {
	family := relatives.Only(owner.Before, j.Before, j.Identity)
	for _, c := range owner.Changes {
		x, _ := c.Exchange()
		for _, member := range x.Went {
			if c.Side == diff.Outputs && family.Brought(relatives.Part{Value: member, Path: x.List, Whole: true}) != nil {
				return true
			}
		}
	}
	return false
}

func fateOfDeletion(h *history.History, id *index.Identity, ordinal int) Fate {
	for later := ordinal + 1; later < len(h.Versions); later++ {
		if e := h.EventAt(id, later); e != nil && e.Created() {
			return ended(CreatedAgain, later)
		}
		if h.IsClean(later) {
			return ended(LeftGone, later)
		}
	}
	return ended(NotEnded, index.Never)
}
