package history

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
)

// Change is a difference with the two records that it lies between, which say whether its values
// are credentials.
type Change struct {
	Before, After *Record
	diff.Change
}

// Access says what a change of a resource of some type has to do with who can reach or do what.
func (c Change) Access(t *facts.Type) access.Verdict {
	if c.Side == diff.Options {
		return access.Verdict{}
	}
	before, after := cmp.Or(c.Before, RecordOf(nil)), cmp.Or(c.After, RecordOf(nil))
	return access.OfChange(t, before.forAccess(c.Side), after.forAccess(c.Side), c.Change)
}

func (r *Record) forAccess(side diff.Side) *access.Properties {
	if r.granting[side] == nil {
		r.granting[side] = &access.Properties{Load: func() map[string]any { return r.Side(side) }}
	}
	return r.granting[side]
}

// Comparison is what differs between two records.
type Comparison struct {
	Before, After *Record
	Changes       []diff.Change
}

// With returns one of its changes together with the records.
func (c Comparison) With(change diff.Change) Change { return Change{c.Before, c.After, change} }

// Compare compares the rows of an event.
func (h *History) Compare(e *index.Event) Comparison {
	if h.IsPlanned(e.Ordinal) {
		return h.plan.steps[e.Identity].Comparison
	}
	// Several rules ask about one event in turn.
	if known := h.compared.Find(e.After); known != nil && known.Before.Row == e.Before {
		return Comparison{known.Before, known.After, slices.Clone(known.Changes)}
	}
	before, after := h.Record(e.Before), h.Record(e.After)
	changes := slices.DeleteFunc(diff.Decoder(h.decoder.property).Resources(before.Resource, after.Resource, nil), func(c diff.Change) bool {
		// The index knows which references only followed a rename.
		return c.Side == diff.Options && !e.Created() && !Touches(e, diff.Options, c.Path.String())
	})
	h.compared.Add(e.After, &Comparison{before, after, changes}, 2*decodedWeight*(len(before.Text)+len(after.Text)))
	return Comparison{before, after, slices.Clone(changes)}
}

// comparedInputs are the input changes of an event, by path.
type comparedInputs struct {
	event         *index.Event
	before, after *Record
	byPath        map[string][]diff.Change
}

// keptComparisons covers the flips that are sampled of one flap, which its siblings share.
const keptComparisons = 10

// CompareInput returns an event's changes at one input. The event must be one of a timeline.
func (h *History) CompareInput(e *index.Event, path string) Comparison {
	for _, known := range h.lastCompared {
		if known.event == e {
			return Comparison{known.before, known.after, known.byPath[path]}
		}
	}
	all := h.Compare(e)
	byPath := map[string][]diff.Change{}
	for _, c := range all.Changes {
		if c.Side == diff.Inputs {
			byPath[c.Path.String()] = append(byPath[c.Path.String()], c)
		}
	}
	if len(byPath) > 1 {
		kept := lists.Head(h.lastCompared, keptComparisons-1)
		h.lastCompared = slices.Insert(kept, 0, &comparedInputs{e, all.Before, all.After, byPath})
	}
	return Comparison{all.Before, all.After, byPath[path]}
}

// Paths returns the printed path of each change.
func Paths(changes []diff.Change) []string {
	return lists.Map(changes, func(c diff.Change) string { return c.Path.String() })
}

// Side returns the changes of the inputs, the outputs or the options.
func (c Comparison) Side(side diff.Side) []diff.Change {
	return lists.Where(c.Changes, func(change diff.Change) bool { return change.Side == side })
}
