package explain

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/history"
)

// A text shows the values that a step changes, or only the names of their properties. The state
// fills in the rest.

// notShown stands for a value that the text does not give.
var notShown = state.Special{Kind: state.HiddenKind}

// lacksValue reports whether the text hides any of a change's values.
func lacksValue(c diff.Change) bool {
	hidden := func(leaf any) bool {
		special, _ := leaf.(state.Special)
		return special.Kind == state.HiddenKind || state.IsSecret(leaf)
	}
	return slices.ContainsFunc(state.LeafValues(c.Old), hidden) || slices.ContainsFunc(state.LeafValues(c.New), hidden)
}

// awaitsValue reports whether some of a change's new value is known only once the update runs.
func awaitsValue(c diff.Change) bool {
	return slices.ContainsFunc(state.LeafValues(c.New), func(leaf any) bool {
		special, _ := leaf.(state.Special)
		return special.Kind == state.UnknownKind
	})
}

// observeRefresh returns what a refresh found of a resource.
func observeRefresh(s *Step) history.Comparison {
	inputs, outputs := s.Before.Side(diff.Inputs), s.Before.Side(diff.Outputs)
	if s.Outputs == nil && s.Inputs == nil {
		return history.CompareRecords(s.Before, namedByRefresh(s))
	}
	wasOutputs, isOutputs := cmp.Or(s.Outputs, s.Inputs).Complete(outputs)
	wasInputs, isInputs := inputs, inputs
	if s.Inputs != nil {
		wasInputs, isInputs = s.Inputs.Complete(inputs)
	}
	return history.CompareRecords(s.Before.With(wasInputs, wasOutputs), s.Before.With(isInputs, isOutputs))
}

// namedByRefresh makes up the record that a refresh read, of which a table names the properties. Where
// the state's output has more than its input already, the refresh may only have copied that over.
func namedByRefresh(s *Step) *history.Record {
	inputs, outputs := map[string]any{}, map[string]any{}
	maps.Copy(inputs, s.Before.Side(diff.Inputs))
	maps.Copy(outputs, s.Before.Side(diff.Outputs))
	for _, c := range s.Changes {
		key := state.Property(c.Path)
		input, output := state.Step(inputs, key), state.Step(outputs, key)
		isInput := !state.IsAbsent(input) || c.Kind == transcript.Added
		elaborates := !state.IsEmpty(output) && diff.Digest(input) != diff.Digest(output) && (state.IsAbsent(input) || diff.Covers(output, input))
		switch {
		case isInput && elaborates:
			inputs[key] = output
		case isInput:
			inputs[key], outputs[key] = notShown, notShown
		default:
			outputs[key] = notShown
		}
	}
	return s.Before.With(inputs, outputs)
}

// observeWrite returns what an update or a replacement changes. read is the resource as the run's
// refresh left it. fits is false if the text contradicts all that the state has.
func observeWrite(s *Step, read *history.Record) (c history.Comparison, fits bool) {
	if s.Inputs == nil {
		return namedByWrite(s, read), true
	}
	// The text does not say whether its old values are inputs or outputs.
	base, misfits := read.Side(diff.Inputs), s.Inputs.Misfits(read.Side(diff.Inputs))
	if ofOutputs := s.Inputs.Misfits(read.Side(diff.Outputs)); ofOutputs < misfits {
		base, misfits = read.Side(diff.Outputs), ofOutputs
	}
	before, after := s.Inputs.Complete(base)
	return history.Comparison{
		Before: read.With(before, nil), After: read.With(after, nil), Changes: diff.Properties(diff.Inputs, before, after),
	}, misfits == 0
}

func namedByWrite(s *Step, read *history.Record) history.Comparison {
	compared := history.Comparison{Before: read, After: read}
	for _, named := range s.Changes {
		path := state.PathOf(named.Path)
		c := diff.Change{Side: diff.Inputs, Path: path, OldPath: path, Old: notShown, New: notShown}
		switch named.Kind {
		case transcript.Added:
			c.Old = state.Absent
		case transcript.Deleted:
			c.New = state.Absent
		}
		compared.Changes = append(compared.Changes, c)
	}
	return compared
}

// isEffect reports whether a change is only an output of the old resource that a replacement lists:
// one that the program never set, and that goes or becomes unknown.
func (s *Step) isEffect(c diff.Change, wished any) bool {
	listsOutputs := s.Op == transcript.OpReplace && s.Inputs != nil && !s.Inputs.Whole
	return listsOutputs && state.IsAbsent(wished) && (state.IsEmpty(c.New) || awaitsValue(c))
}

// holdsValue reports whether an input has the value that the text shows, and whether that can be told.
func holdsValue(r *history.Record, path string, v transcript.Value) (held, known bool) {
	switch input := r.At(diff.Inputs, path); input.(type) {
	case string, float64, bool:
		return v.Kind == transcript.Shown && diff.Equivalent(input, v.Like(input)), v.Kind == transcript.Shown
	}
	return false, false
}
