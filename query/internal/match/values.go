package match

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/history"
)

// A text shows the values that a step changes, or only the names of their properties. The state
// fills in the rest.

// notShown stands for a value that the text does not give, and notComputed for one that no preview has.
var (
	notShown    = state.Special{Kind: state.HiddenKind}
	notComputed = state.Special{Kind: state.UnknownKind}
)

// complete gives each step of a run its records and its changes.
func (m *Matcher) complete(r *Run) {
	read, peers := map[*index.Identity]*history.Record{}, map[int]*history.Record{}
	for _, s := range slices.Concat(r.Known, r.Strangers) {
		s.Base, s.Ordinal, s.InText, s.Subject = r.Base, r.Base, true, m.subjectOf(r, s)
		switch {
		case s.IsStranger:
			body := &state.Body{URN: s.Subject, Type: s.Said.Type, ID: s.Said.ID, Custom: true}
			s.Before = history.RecordOf(&state.Resource{Body: body, Links: &state.Links{}})
		case s.Before == nil:
			s.Before = m.RecordUpTo(s.Identity, r.Base)
		}
		s.After = m.Record(0)
	}
	for _, s := range r.Readings() {
		s.Peers, peers[s.Identity.Number] = peers, nil
		if s.Op == state.OpDelete {
			continue
		}
		s.completeRefresh()
		if peers[s.Identity.Number] = s.After; s.HasValues() {
			read[s.Identity] = s.After
		}
	}
	writes := lists.Where(slices.Concat(r.Known, r.Strangers), func(s *Step) bool { return !s.Said.Refresh })
	for _, s := range writes {
		if s.OldCopy == nil {
			s.Before = cmp.Or(read[s.Identity], s.Before)
			m.completeWrite(s)
		}
	}
	if r.Kind != state.KindDestroy {
		m.pairRenames(writes)
	}
	m.predictLinks(writes)
}

func (m *Matcher) subjectOf(r *Run, s *Step) state.URN {
	said := state.URN(s.Said.URN)
	switch {
	case s.IsStranger: // a table has no URN, so what is not known of it is left out, as people do
		return cmp.Or(said, state.URN("urn:...::"+s.Said.Type+"::"+s.Said.Name))
	case said != "" && !s.Said.Shortened() && m.Holder(said, m.Latest()) == nil: // an alias gives it a new one
		return said
	}
	return s.Identity.URNAt(max(r.Ordinal, r.Base))
}

// completeRefresh fills in what a refresh found of a resource.
func (s *Step) completeRefresh() {
	if !s.HasValues() {
		s.Comparison = history.CompareRecords(s.Before, namedByRefresh(s))
		return
	}
	inputs := s.Before.Side(diff.Inputs)
	wasOutputs, isOutputs := cmp.Or(s.Said.Outputs, s.Said.Inputs).Complete(s.Before.Side(diff.Outputs))
	wasInputs, isInputs := inputs, inputs
	if s.Said.Inputs != nil {
		wasInputs, isInputs = s.Said.Inputs.Complete(inputs)
		s.Misfit = s.Said.Inputs.Whole && contradicts(wasInputs, inputs)
	}
	s.Comparison = history.CompareRecords(s.Before.With(wasInputs, wasOutputs), s.Before.With(isInputs, isOutputs))
}

// namedByRefresh makes up the record that a refresh read, of which a table names the properties. Where
// the state's output has more than its input already, the refresh may only have copied that over.
func namedByRefresh(s *Step) *history.Record {
	inputs, outputs := map[string]any{}, map[string]any{}
	maps.Copy(inputs, s.Before.Side(diff.Inputs))
	maps.Copy(outputs, s.Before.Side(diff.Outputs))
	for _, c := range s.Said.Changes {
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

// completeWrite fills in what a step would leave of a resource. Before is as the run's refresh left it.
func (m *Matcher) completeWrite(s *Step) {
	held, picture := s.Before, s.Said.Inputs
	before := held.Side(diff.Inputs)
	after := maps.Clone(before)
	switch {
	case s.Op == state.OpDelete || s.Op == state.OpDeleteReplaced:
		return
	case s.Op == state.OpCreate || s.Op == state.OpImport:
		if after = map[string]any{}; picture != nil {
			_, after = picture.Complete(nil)
		}
	case picture == nil:
		s.Changes = namedChanges(s.Said.Changes, after)
	default:
		before, after = s.completeInputs()
		s.Changes = m.madeChanges(s, diff.Properties(diff.Inputs, before, after))
	}
	body, links := *held.Body, *held.Links
	body.URN, body.PendingReplacement = s.Subject, false
	outputs := held.Side(diff.Outputs)
	if s.Op != state.OpUpdate {
		body.ID, outputs = state.UnknownMarker, map[string]any{}
	}
	s.Before = held.With(before, nil)
	s.After = history.RecordOf(&state.Resource{Body: &body, Links: &links, Secrets: held.Secrets}).With(after, outputs)
	for _, option := range s.Said.Options {
		s.changeOption(notShown, notShown, string(option))
	}
}

// completeInputs does not know whether the old values of a text are inputs or outputs, and takes those that fit.
func (s *Step) completeInputs() (before, after map[string]any) {
	picture, inputs, outputs := s.Said.Inputs, s.Before.Side(diff.Inputs), s.Before.Side(diff.Outputs)
	base, misfits := inputs, picture.Misfits(inputs)
	if ofOutputs := picture.Misfits(outputs); ofOutputs < misfits {
		base, misfits = outputs, ofOutputs
	}
	before, after = picture.Complete(base)
	s.Misfit = misfits > 0 || picture.Whole && contradicts(before, inputs) && contradicts(before, outputs)
	return before, after
}

// contradicts reports whether a text has another plain value than the state at some path that both have.
func contradicts(said, held map[string]any) bool {
	return slices.ContainsFunc(diff.Properties(diff.Inputs, held, said), func(c diff.Change) bool {
		text, _ := c.New.(string)
		return c.Real() && isPlain(c.Old) && isPlain(c.New) && !strings.Contains(text, "[secret]")
	})
}

// madeChanges leaves out of a step's differences those that it does not make.
func (m *Matcher) madeChanges(s *Step, differences []diff.Change) []diff.Change {
	var made []diff.Change
	for _, c := range differences {
		// --diff lists the old outputs of a replacement as if they went, or became unknown.
		isOldOutput := s.Op == state.OpReplace && !s.Said.Inputs.Whole && (state.IsEmpty(c.New) || history.IsAwaited(c.New)) &&
			state.IsAbsent(m.desiredAt(s, c))
		switch {
		case transcript.IsAlike(c.New):
			s.Alike = append(s.Alike, c.Path.String())
		case !isOldOutput:
			c.Unknown = false // the text marks the secret as changed
			made = append(made, c)
		}
	}
	return made
}

func (m *Matcher) desiredAt(s *Step, c diff.Change) any {
	if s.IsStranger {
		return c.Old
	}
	path := c.OldPath
	if x, ofList := c.Exchange(); ofList {
		path = x.List
	}
	return path.Get(m.Desired(s.Identity, s.Base).Side(diff.Inputs))
}

// namedChanges makes changes of the properties that a table names, and hides those in the new inputs.
func namedChanges(named []transcript.Change, after map[string]any) []diff.Change {
	return lists.Map(named, func(said transcript.Change) diff.Change {
		path := state.PathOf(said.Path)
		c := diff.Change{Side: diff.Inputs, Path: path, OldPath: path, Old: notShown, New: notShown}
		switch said.Kind {
		case transcript.Added:
			c.Old = state.Absent
		case transcript.Deleted:
			c.New = state.Absent
		}
		after[path.Property()] = notShown
		return c
	})
}

// changeOption adds a change of an option, unless the step has one there.
func (s *Step) changeOption(before, after any, path ...any) {
	isThere := func(c diff.Change) bool { return c.Side == diff.Options && slices.Equal(c.Path, path) }
	if !slices.ContainsFunc(s.Changes, isThere) {
		s.Changes = append(s.Changes, diff.Change{Side: diff.Options, Path: path, OldPath: path, Old: before, New: after})
	}
}

// Shows reports whether the text has a step's new value of a top-level input, or that it has none.
func (s *Step) Shows(property string) bool {
	if s.Said.Inputs == nil || s.Said.Inputs.Whole {
		return s.Said.Inputs != nil
	}
	before, after := s.Said.Inputs.Complete(nil)
	return !state.IsAbsent(state.Step(before, property)) || !state.IsAbsent(state.Step(after, property))
}

// MadeIn returns the last event at a change's path if it made just that change, as for an old text; or nil.
func MadeIn(h *history.History, s *Step, c diff.Change) *index.Event {
	set := h.LastSet(s.Identity, diff.Inputs, c.Path.String(), h.Latest())
	if set == nil || set.Created() {
		return nil
	}
	was, is := c.OldPath.Get(h.Record(set.Before).Side(diff.Inputs)), c.Path.Get(h.Record(set.After).Side(diff.Inputs))
	if diff.Equivalent(was, c.Old) && diff.Equivalent(is, c.New) {
		return set
	}
	return nil
}

// Attempt returns a failed step that a text shows apart from any run.
func (m *Matcher) Attempt(id *index.Identity, said transcript.Step) *Step {
	r := &Run{Ordinal: index.Never, Base: m.Latest()}
	s := r.add(id, said)
	m.complete(r)
	return s
}
