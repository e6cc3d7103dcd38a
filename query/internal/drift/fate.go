package drift

import (
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/timeline"
)

// Outcome is what became of a drift, in a word.
type Outcome string

// The outcomes.
const (
	Reverted Outcome = "reverted"
	Adopted  Outcome = "adopted"
	Open     Outcome = "open"
)

// Ending is how a drift ended.
type Ending int

// The endings.
const (
	NotEnded Ending = iota
	PutBack
	FoundPutBack
	SetToThirdValue
	SetAgain
	CreatedAgain
	ResourceDeleted
	RevertedInRun
	// LeftAsItWas and KeptInRun adopt the drift.
	LeftAsItWas
	KeptInRun
)

// Fate is how and in which version a drift ended. If it has not, Ordinal is index.Never.
type Fate struct {
	Ending  Ending
	Ordinal int
}

// Outcome sums the fate up.
func (f Fate) Outcome() Outcome {
	switch f.Ending {
	case NotEnded:
		return Open
	case LeftAsItWas, KeptInRun:
		return Adopted
	}
	return Reverted
}

// follow follows a drift through the later versions. ending says how an event did away with it.
func follow(h *timeline.History, id *index.Identity, ordinal int, ending func(*index.Event) Ending) Fate {
	for later := ordinal + 1; later < len(h.Versions); later++ {
		if e := h.EventAt(id, later); e != nil {
			if how := ending(e); how != NotEnded {
				return Fate{how, later}
			}
		}
		if h.IsClean(later) {
			return Fate{LeftAsItWas, later}
		}
	}
	return Fate{NotEnded, index.Never}
}

func fateInRun(h *timeline.History, id *index.Identity, ordinal int, path string) Fate {
	e := h.EventAt(id, ordinal)
	kept := e != nil && (path == "" && e.Deleted() || path != "" && timeline.Touches(e, diff.Outputs, path))
	switch {
	case !kept:
		return Fate{RevertedInRun, ordinal}
	case h.IsFull(ordinal, state.KindUpdate):
		return Fate{KeptInRun, ordinal}
	}
	return follow(h, id, ordinal, func(e *index.Event) Ending {
		if e.Created() || !e.Deleted() && timeline.Touches(e, diff.Inputs, path) {
			return SetAgain
		}
		return NotEnded
	})
}

func (j *judge) deletion() *Verdict {
	fate := follow(j.History, j.identity, j.event.Ordinal, func(e *index.Event) Ending {
		if e.Created() {
			return CreatedAgain
		}
		return NotEnded
	})
	return newVerdict(j.History, j.identity, j.event.Ordinal, "", fate)
}

func (j *judge) changed(c diff.Change) *Verdict {
	fate := follow(j.History, j.identity, j.event.Ordinal, func(e *index.Event) Ending { return j.ending(c, e) })
	v := newVerdict(j.History, j.identity, j.event.Ordinal, c.Path.String(), fate)
	v.Change = new(j.With(c))
	v.MayBeDefault = c.Added() && j.LastOfKind(state.KindRefresh, j.event.Ordinal) < j.identity.URNs[0].Ordinal
	return v
}

// ending says how a later event did away with a drifted value.
func (j *judge) ending(c diff.Change, e *index.Event) Ending {
	if e.Deleted() && j.Record(e.Before).Option("retainOnDelete") != true {
		return ResourceDeleted
	}
	if e.Deleted() || !timeline.Touches(e, c.Side, c.Path.String()) {
		return NotEnded
	}
	now := j.standingAfter(e, c.Side)
	remaining := lists.Map(now.byOldPath.Around(c.OldPath.String()), func(at int) diff.Change { return now.changes[at] })
	drifted := func(now diff.Change) bool { return diff.Equivalent(now.New, c.New) || keepsMembers(now, c) }
	switch {
	case slices.ContainsFunc(remaining, drifted), c.Added() && slices.ContainsFunc(now.changes, drifted):
		return NotEnded
	case j.IsRefresh(e.Ordinal) && len(remaining) == 0:
		return FoundPutBack
	case j.IsRefresh(e.Ordinal):
		return NotEnded
	case len(remaining) > 0:
		return SetToThirdValue
	case c.Side == diff.Inputs && !timeline.Touches(e, diff.Outputs, c.Path[:1].String()):
		return NotEnded // the provider saw no difference, so the cloud still has the drifted value
	}
	return PutBack
}

// keepsMembers reports whether a list still has all that a drift added, and lacks all that it removed.
func keepsMembers(now, drift diff.Change) bool {
	list, isList := now.New.([]any)
	if _, wasList := drift.New.([]any); !isList || !wasList {
		return false
	}
	came, went := membersExchanged(drift)
	return len(came)+len(went) > 0 && len(without(came, list)) == 0 && len(without(went, list)) == len(went)
}

// standing is what really differs, after a later event, from how things were before the refresh.
type standing struct {
	changes   []diff.Change
	byOldPath state.PathIndex[int]
}

func (j *judge) standingAfter(e *index.Event, side diff.Side) *standing {
	key := [2]int{e.Ordinal, int(side)}
	if j.later[key] == nil {
		s := &standing{changes: lists.Where(diff.Properties(side, j.Before.Side(side), j.Record(e.After).Side(side)), diff.Change.Real)}
		for at, c := range s.changes {
			s.byOldPath.Add(c.OldPath.String(), at)
		}
		j.later[key] = s
	}
	return j.later[key]
}
