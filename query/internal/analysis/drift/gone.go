package drift

import (
	"cmp"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/objects"
	"github.com/stackhist/hist/query/internal/analysis/relatives"
	"github.com/stackhist/hist/query/internal/history"
)

// enterGone enters a resource that a refresh did not find.
func (l *Ledger) enterGone(s history.Step) {
	h := l.flaps.History
	reason, by := l.judgeGone(s)
	if reason != None {
		l.ignore(Ignored{Identity: s.Identity, URN: s.Before.URN, Ordinal: s.Ordinal, Reason: reason, By: by}, l.all)
		return
	}
	resolution := ended(NotEnded, index.Never)
	if !s.InText {
		resolution = resolutionOfGone(h, s.Identity, s.Ordinal)
	}
	l.Drift = append(l.Drift, l.newVerdict(s, "", nil, resolution))
}

// judgeGone says why it is no drift that a refresh found a resource gone, and which update of the
// stack did away with it, if one did.
func (l *Ledger) judgeGone(s history.Step) (reason Reason, by int) {
	h := l.flaps.History
	j := &judge{History: h, Step: s}
	switch {
	case j.notManaged(nil):
		return NotManaged, index.Never
	case j.afterGap(nil):
		return AfterGap, index.Never
	case s.Event != nil && h.Uncounted(s.Ordinal, "delete"):
		return RemovedByEdit, index.Never
	case providers.IsLocal(s.Before.Type): // only its provider can drop it, as when its time is up
		return Rotated, index.Never
	}
	if providers.DeletesItself(s.Before.Type, s.Before.Side(diff.Inputs)) {
		return Expired, index.Never
	}
	if by := objects.DeletedBy(h, s.Identity, s.Base); by != index.Never {
		return OwnDeletion, by
	}
	if contest := j.revocation(); contest != nil {
		l.Contests = append(l.Contests, *contest)
		return Revoked, contest.Ordinal
	}
	return None, index.Never
}

// foldRepeatedLosses makes the losses of a resource that is gone at every refresh the echoes of that flap.
func (l *Ledger) foldRepeatedLosses() {
	for _, v := range l.Drift {
		if !v.Gone() || v.EchoOf != "" {
			continue
		}
		if f := lists.Find(l.flaps.Of(v.Identity), func(f *flap.Verdict) bool { return f.Cause == flap.Lost }); f != nil {
			v.EchoOf = f.ID
		}
	}
}

// revocation returns the update that took the resource out of a list of one that it depends on, or nil.
func (j *judge) revocation() *relatives.Contest {
	since := max(j.Born(j.Identity, j.Base)+1, j.LastSeen(j.Identity, j.Base+1))
	for _, urn := range j.Before.Dependencies {
		owner := j.Holder(urn, j.Base)
		if owner == nil {
			continue
		}
		events, _ := j.Split(owner, j.Base)
		for i := len(events) - 1; i >= 0 && events[i].Ordinal >= since; i-- {
			if e := &events[i]; !j.IsRefresh(e.Ordinal) && !e.Deleted() {
				if list := cmp.Or(j.takenOutOf(j.Compare(e)), j.takenOutUnseen(e)); list != "" {
					return &relatives.Contest{Owner: owner, Relative: j.Identity, Path: list, Ordinal: e.Ordinal, TakenOut: true}
				}
			}
		}
	}
	return nil
}

// takenOutOf returns the list of another resource from which a change removes the judged one, or "".
func (j *judge) takenOutOf(owner history.Comparison) string {
	family := relatives.Only(j.History, owner.Before, j.Before, j.Identity)
	for _, c := range owner.Changes {
		x, _ := c.Exchange()
		for _, member := range x.Went {
			if c.Side == diff.Outputs && family.Brought(relatives.Part{Value: member, Path: x.List, Whole: true}) != nil {
				return x.List.String()
			}
		}
	}
	return ""
}

// takenOutUnseen is takenOutOf for an update whose refresh read the judged resource into a list, and whose step then
// emptied that again, so that no checkpoint shows either. The provider's facts say which list that can be.
func (j *judge) takenOutUnseen(owner *index.Event) string {
	if !j.Versions[owner.Ordinal].Refreshing || !owner.Modified {
		return ""
	}
	after := j.Record(owner.After)
	for property, value := range after.Side(diff.Outputs) {
		path := state.Path{property}
		shows := j.Facts.Type(j.Before.Type).ShowsIn(j.Facts.Type(after.Type), path)
		if shows && state.IsEmpty(value) && !j.FactsOf(after, path).Has(facts.Computed) {
			return path.String()
		}
	}
	return ""
}

func resolutionOfDeletion(h *history.History, id *index.Identity, ordinal int) Resolution {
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

// resolutionOfGone is for a resource that a version found gone, and may itself have made again.
func resolutionOfGone(h *history.History, id *index.Identity, ordinal int) Resolution {
	switch {
	case h.Holds(id, ordinal):
		return ended(CreatedAgain, ordinal)
	case h.IsClean(ordinal):
		return ended(LeftGone, ordinal)
	}
	return resolutionOfDeletion(h, id, ordinal)
}

// cameBackEmpty reports whether an update created a resource anew that held data when it was found gone.
func (v *Verdict) cameBackEmpty(h *history.History) bool {
	if v.Resolution.Ending != CreatedAgain || !h.Facts.Type(v.URN().Type()).HoldsData() {
		return false
	}
	in := v.Resolution.Ordinal
	return h.Versions[in].Kind == state.KindUpdate && !h.Uncounted(in, "create") &&
		h.RecordAt(v.Identity, in).Created != h.RecordUpTo(v.Identity, v.Ordinal-1).Created
}
