package drift

import (
	"slices"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/relatives"
	"github.com/stackhist/hist/query/internal/history"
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

// The endings. Those from TakenIn on adopt the drift.
const (
	NotEnded Ending = iota
	PutBack
	FoundPutBack
	SetToThirdValue
	CreatedAgain
	ResourceDeleted
	ResourceReplaced
	RevertedInRun
	// TakenIn means that the program, or another resource of it, now asks for the drifted value.
	TakenIn
	Disregarded
	LeftState
	LeftGone
	KeptInRun
)

// Fate is how and in which version a drift ended. If it has not, Ordinal is index.Never.
type Fate struct {
	Ending  Ending
	Ordinal int
	// Survived is the first full update that left it in the cloud without asking for it, or index.Never.
	Survived int
}

func ended(how Ending, ordinal int) Fate { return Fate{how, ordinal, index.Never} }

// Outcome sums the fate up.
func (f Fate) Outcome() Outcome {
	switch {
	case f.Ending == NotEnded:
		return Open
	case f.Ending >= TakenIn:
		return Adopted
	}
	return Reverted
}

// follower follows the edits of one observation through the later versions.
type follower struct {
	*history.History
	history.Observation
	// tracers find the edits' places in later rows.
	tracers map[tracerKey]*diff.Tracer
}

type tracerKey struct {
	row  uint64
	side diff.Side
}

func newFollower(h *history.History, o history.Observation) *follower {
	return &follower{h, o, map[tracerKey]*diff.Tracer{}}
}

func (f *follower) valueIn(row uint64, side diff.Side, e *Edit) any {
	key := tracerKey{row, side}
	if f.tracers[key] == nil {
		f.tracers[key] = diff.NewTracer(f.Record(row).Side(side), f.Before.Side(diff.Outputs), false)
	}
	return f.tracers[key].Counterpart(e.place())
}

func (f *follower) follow(e *Edit) Fate {
	fate, row := ended(NotEnded, index.Never), uint64(0)
	// An update can settle what its own refresh found.
	for later := f.Ordinal; later < len(f.Versions); later++ {
		event := f.EventAt(f.Identity, later)
		isClean := f.IsClean(later)
		if event == nil && !isClean {
			continue
		}
		now := f.RowAt(f.Identity, later)
		if event == nil && now == row && fate.Survived != index.Never && !f.mayGainRelative(later) {
			continue
		}
		row = now
		if how := f.ending(e, event, row, later); how != NotEnded {
			fate.Ending, fate.Ordinal = how, later
			return fate
		}
		if isClean && fate.Survived == index.Never {
			fate.Survived = later
		}
	}
	// No update need follow to show that it will be left alone. Access stays in sight until one has.
	if fate.Survived == index.Never && f.After.OptionCovers("ignoreChanges", e.Path) && e.Access() == access.None {
		return ended(Disregarded, f.Ordinal)
	}
	return fate
}

func (f *follower) mayGainRelative(ordinal int) bool { return f.Versions[ordinal].Tally.Created > 0 }

// ending says how a version did away with a drift. row is the resource there, and event may be nil.
func (f *follower) ending(e *Edit, event *index.Event, row uint64, ordinal int) Ending {
	switch {
	case row == 0 && event != nil && f.Record(event.Before).Option("retainOnDelete") == true:
		return LeftState
	case row == 0:
		return ResourceDeleted
	}
	now := f.valueIn(row, diff.Outputs, e)
	switch {
	case e.isIn(now) && f.IsClean(ordinal):
		return f.adoption(e, row, ordinal)
	case e.isIn(now):
		return NotEnded
	case event != nil && event.Replaced:
		return ResourceReplaced
	case f.IsRefresh(ordinal) && e.isUndoneIn(now):
		return FoundPutBack
	case f.IsRefresh(ordinal): // one edit upon another: the cloud is still not as it was
		return NotEnded
	case e.isUndoneIn(now):
		return PutBack
	}
	return SetToThirdValue
}

// adoption says how a full update came to ask for a drift that it left in the cloud, if it does.
func (f *follower) adoption(e *Edit, row uint64, ordinal int) Ending {
	r, wished := f.Record(row), f.valueIn(row, diff.Inputs, e)
	if r.OptionCovers("ignoreChanges", e.Path) {
		return Disregarded
	}
	if e.isAskedBy(wished) {
		return TakenIn
	}
	o := history.Observation{Identity: f.Identity, Comparison: history.Comparison{Before: r}, Base: ordinal, Ordinal: ordinal}
	family := relatives.Of(f.History, o)
	came := []any{e.New}
	if e.Members != nil {
		came = e.Members.Came
	}
	undeclared := func(value any) bool {
		return family.Brought(relatives.Part{Value: value, Path: e.place(), Whole: true}) == nil
	}
	if len(came) > 0 && !e.Asked && !slices.ContainsFunc(came, undeclared) {
		return TakenIn
	}
	return NotEnded
}

// isIn reports whether a value in the edit's place still has any of the edit.
func (e *Edit) isIn(now any) bool {
	if e.Members != nil {
		list, _ := now.([]any)
		return len(diff.Without(e.Members.Came, list)) < len(e.Members.Came) || len(diff.Without(e.Members.Went, list)) > 0
	}
	if diff.Equivalent(now, e.New) {
		return true
	}
	// A document may have changed elsewhere since.
	edited, _ := diff.Inside(e.Old, e.New)
	since, _ := diff.Inside(e.Old, now)
	return slices.ContainsFunc(edited, func(c diff.Change) bool {
		return c.Real() && slices.ContainsFunc(since, func(other diff.Change) bool {
			return slices.Equal(other.OldPath, c.OldPath) && diff.Equivalent(other.New, c.New)
		})
	})
}

func (e *Edit) isUndoneIn(now any) bool { return e.Members != nil || diff.Equivalent(now, e.Old) }

// isAskedBy reports whether the program's value in the edit's place agrees with the edit.
func (e *Edit) isAskedBy(wished any) bool {
	if e.Members == nil {
		return (!state.IsEmpty(wished) || e.Asked) && e.isIn(wished)
	}
	list, _ := wished.([]any)
	came, went := e.Members.Came, e.Members.Went
	return (len(list) > 0 || e.Asked) && len(unasked(came, list, nil)) == 0 && len(unasked(went, list, nil)) == len(went)
}
