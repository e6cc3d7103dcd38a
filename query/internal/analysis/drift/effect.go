package drift

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Effect is what a planned update of a resource does to a drift on it.
type Effect int

// The effects, the worst first.
const (
	// Undoes means that the program asks for another value than the cloud has.
	Undoes Effect = iota
	// MayUndo means that the preview does not tell. Many providers write the whole resource, and so
	// take out what no line of their diff shows.
	MayUndo
	// Leaves means that the program now asks for the value, or that updates do not touch it.
	Leaves
)

// EffectOf says what a step that writes the resource does to a drift. isShown says whether the preview
// has the new inputs at the drift's place, or only the state's.
func (v *Verdict) EffectOf(h *history.History, s *history.Step, isShown bool) Effect {
	e := v.Current()
	if e == nil || !history.IsKnown(e.New) {
		return MayUndo
	}
	if e.isWatched() { // it stands for something that a write may replace, such as a function's code
		return MayUndo
	}
	if s.Before.OptionCovers("ignoreChanges", e.Path) || e.IsReadOnly() {
		return Leaves
	}
	desired := diff.NewTracer(s.After.Side(diff.Inputs), e.Before.Side(diff.Outputs), false).Counterpart(e.place())
	isAsked := history.IsKnown(desired) && e.isAskedBy(desired)
	// The server keeps the fields of other managers, but Pulumi takes over those of kubectl.
	isOthers := e.Manager != nil && !e.Manager.IsKubectl() && e.standsBeside()
	switch {
	case isAsked && isShown:
		return Leaves
	case s.Op == state.OpReplace && !isAsked:
		return Undoes
	case isOthers || v.survivedWrite(h, s.Base):
		return Leaves
	case e.Manager != nil && e.Manager.IsKubectl(), e.Asked && !e.standsBeside() && (!isAsked || e.Manager != nil):
		return Undoes
	}
	return MayUndo
}

// survivedWrite reports whether an update has written the resource since the drift, and left that in place.
func (v *Verdict) survivedWrite(h *history.History, upTo int) bool {
	_, later := h.Split(v.Identity, v.Ordinal)
	return !v.Planned && v.Previewed == nil && v.Resolution.Survived != index.Never && slices.ContainsFunc(later, func(e index.Event) bool {
		// What changes in an update with a refresh phase may only have been read.
		return e.Ordinal <= upTo && h.IsClean(e.Ordinal) && history.Wrote(&e) && !h.Versions[e.Ordinal].Refreshing
	})
}

// Place is the path of the list that gained or lost members, or else the drift's own.
func (v *Verdict) Place() string {
	if v.Edit != nil && v.Edit.Members != nil {
		return v.Edit.Members.List.String()
	}
	return v.Path
}

// IsIn reports whether a later record of the resource still has the drift.
func (v *Verdict) IsIn(r *history.Record) bool {
	if v.Edit == nil {
		return true
	}
	now := diff.NewTracer(r.Side(diff.Outputs), v.Edit.Before.Side(diff.Outputs), false).Counterpart(v.Edit.place())
	return !history.IsKnown(now) || v.Current().isIn(now) || !v.Edit.isUndoneIn(now)
}

// Meets reports whether the drift was open when a version's run began, or was found by it. For
// index.Never, the run is the next one.
func (v *Verdict) Meets(ordinal int) bool {
	if ordinal == index.Never {
		return v.Open
	}
	return v.Ordinal == ordinal || v.Ordinal < ordinal && (v.Open || v.Resolution.Ordinal >= ordinal)
}
