package review

import (
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/match"
)

// intent is how a value that an update writes compares with what the program last asked for.
type intent int

const (
	sameValue intent = iota
	newOrder
	newValue
)

// program is what a resource's program asked for in the last update before a step.
type program struct {
	history *history.History
	step    *match.Step
	desired *diff.Tracer
	// unchanged are the properties of which the step writes just what was asked for before.
	unchanged map[string]bool
}

func newProgram(h *history.History, s *match.Step) *program {
	desired := h.Desired(s.Identity, s.Base).Side(diff.Inputs)
	p := &program{h, s, diff.NewTracer(desired, s.Before.Side(diff.Inputs), false), map[string]bool{}}
	for property, value := range s.After.Side(diff.Inputs) {
		p.unchanged[property] = history.IsKnown(value) && diff.Digest(value) == diff.Digest(state.Step(desired, property))
	}
	return p
}

func (p *program) intent(c diff.Change) intent {
	if p.unchanged[c.Path.Property()] {
		return sameValue
	}
	x, ofList := c.Exchange()
	if !ofList || c.Cosmetic != 0 {
		desired := p.desired.Counterpart(c.OldPath)
		// --diff prints a change to an empty value as a removal.
		if state.IsAbsent(c.New) && state.IsEmpty(desired) && c.Cosmetic == 0 {
			return sameValue
		}
		return map[diff.Likeness]intent{diff.Identical: sameValue, diff.Rearranged: newOrder, diff.Different: newValue}[diff.LikenessOf(desired, c.New)]
	}
	desired, _ := p.desired.Counterpart(x.List).([]any)
	held, _ := x.List.Get(p.step.Before.Side(diff.Inputs)).([]any)
	addsNew := len(drift.Unasked(x.Came, desired, nil)) > 0
	dropsAsked := len(drift.Unasked(x.Went, desired, diff.Without(held, x.Went))) < len(x.Went)
	if addsNew || dropsAsked {
		return newValue
	}
	return sameValue
}

// wasAnswer reports whether a change's old value is the one that the cloud returned when the program
// first asked for what it does.
func (p *program) wasAnswer(c diff.Change) bool {
	h, s := p.history, p.step
	asked := h.Born(s.Identity, s.Base)
	if set := h.LastAsked(s.Identity, c.OldPath, s.Base); set != nil {
		asked = max(asked, set.Ordinal)
	}
	answer := diff.NewTracer(h.RecordAt(s.Identity, asked).Side(diff.Outputs), s.Before.Side(diff.Inputs), false)
	if x, ofList := c.Exchange(); ofList {
		list, _ := answer.Counterpart(x.List).([]any)
		return len(x.Came) == 0 && len(diff.Without(x.Went, list)) == 0
	}
	// A provider does not return all that it is given, so a missing value is no answer.
	return !state.IsAbsent(c.Old) && diff.Equivalent(answer.Counterpart(c.OldPath), c.Old)
}
