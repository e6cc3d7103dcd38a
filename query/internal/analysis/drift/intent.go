package drift

import (
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Intent is why an update writes a value.
type Intent int

// The intents.
const (
	// NewWish means that the program asks for something else than it last did.
	NewWish Intent = iota
	// NewOrder means that it asks for the same, in another order.
	NewOrder
	// Undo means that it asks for the same, and the cloud has come to hold something else.
	Undo
	// CloudsForm means that it asks for the same, and the cloud holds what it made of that at once.
	CloudsForm
)

// Writing judges the changes that one step of an update would make to a resource.
type Writing struct {
	history  *history.History
	identity *index.Identity
	base     int
	before   map[string]any
	wish     *diff.Tracer
}

// NewWriting starts on a step that runs on the version base, and changes the values before.
func NewWriting(h *history.History, id *index.Identity, base int, before map[string]any) *Writing {
	return &Writing{h, id, base, before, diff.NewTracer(h.Wish(id, base).Side(diff.Inputs), before, false)}
}

// Wished returns what the program last asked for in the place of a change.
func (w *Writing) Wished(c diff.Change) any {
	if x, ofList := c.Exchange(); ofList {
		return w.wish.Counterpart(x.List)
	}
	return w.wish.Counterpart(c.OldPath)
}

// Intent says why the step makes a change.
func (w *Writing) Intent(c diff.Change) Intent {
	switch likeness := w.likenessToWish(c); {
	case likeness == diff.Different:
		return NewWish
	case likeness == diff.Rearranged:
		return NewOrder
	case w.wasAnswerToWish(c):
		return CloudsForm
	}
	return Undo
}

func (w *Writing) likenessToWish(c diff.Change) diff.Likeness {
	wished := w.Wished(c)
	x, ofList := c.Exchange()
	if !ofList || c.Cosmetic != 0 {
		return diff.LikenessOf(wished, c.New)
	}
	list, _ := wished.([]any)
	held, _ := x.List.Get(w.before).([]any)
	kept := diff.Without(held, x.Went)
	if len(unasked(x.Came, list, nil)) > 0 || len(unasked(x.Went, list, kept)) < len(x.Went) {
		return diff.Different
	}
	return diff.Identical
}

// wasAnswerToWish reports whether the old value is the one that the cloud returned when the program
// first asked for what it does.
func (w *Writing) wasAnswerToWish(c diff.Change) bool {
	asked := w.history.Born(w.identity, w.base)
	if set := w.history.LastAsked(w.identity, c.OldPath, w.base); set != nil {
		asked = max(asked, set.Ordinal)
	}
	answer := diff.NewTracer(w.history.RecordAt(w.identity, asked).Side(diff.Outputs), w.before, false)
	if x, ofList := c.Exchange(); ofList {
		list, _ := answer.Counterpart(x.List).([]any)
		return len(x.Came) == 0 && len(diff.Without(x.Went, list)) == 0
	}
	// A provider does not return all that it is given, so a missing value is no answer.
	return !state.IsAbsent(c.Old) && diff.Equivalent(answer.Counterpart(c.OldPath), c.Old)
}
