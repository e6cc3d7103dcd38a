package review

import (
	"maps"
	"slices"
	"sync"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/fleet"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/match"
)

// Output is one of the stack's own outputs, with the stacks that read it.
type Output struct {
	Name    string
	Readers []fleet.Reader
	Removed bool
}

// removal is how much of an output goes: a key within it, or all.
type removal int

const (
	inPart removal = iota + 1
	whole
)

// judgeOutputs finds what the preview does to other stacks. They are read only if it could matter.
func (r *reviewer) judgeOutputs() {
	root := lists.Find(r.OfType(state.RootType), func(id *index.Identity) bool { return id.Gone == index.Never })
	if root == nil || r.Kind == state.KindRefresh {
		return
	}
	held := r.RecordAt(root, r.Base)
	exported := held.Side(diff.Outputs)
	readers := sync.OnceValues(func() (map[string][]fleet.Reader, error) { return r.options.Neighbours.ReadersOf(r.History) })
	changed, removed, shown := outputChanges(r.Run, exported)
	destroyed := r.destroyedNames()
	stack := &Step{Verdict: Unknown, Severity: analysis.Info, Step: &match.Step{Subject: held.URN}}
	stack.Identity, stack.Op, stack.Before, stack.After = root, state.OpUpdate, held, held
	names := maps.Clone(changed)
	for name := range exported {
		names[name] = true
	}
	r.OutputsHidden = !shown && len(exported) > 0 && r.hidesOutputs()
	for _, name := range slices.Sorted(maps.Keys(names)) {
		var holders []*Step
		for _, leaf := range state.LeafValues(exported[name]) {
			text, _ := leaf.(string)
			holders = append(holders, destroyed[text]...)
		}
		if !changed[name] && len(holders) == 0 && !r.OutputsHidden {
			continue
		}
		found, _ := readers()
		output := Output{name, lists.Where(found[name], func(r fleet.Reader) bool { return !r.Untraced }), removed[name] == whole}
		r.NeedsNeighbours = r.NeedsNeighbours || removed[name] != 0 || slices.ContainsFunc(holders, func(s *Step) bool { return s.Op == state.OpDelete })
		switch isRead := len(output.Readers) > 0; {
		case output.Removed && !isRead && len(found[name]) > 0, removed[name] == inPart && isRead:
			stack.Outputs = append(stack.Outputs, Output{name, found[name], true})
		case output.Removed && !isRead:
			r.Unread = append(r.Unread, name)
		case output.Removed:
			stack.Verdict, stack.Outputs = Destructive, append(stack.Outputs, output)
		case r.OutputsHidden && isRead:
			stack.Outputs = append(stack.Outputs, output)
		case changed[name] && len(holders) == 0 && (isRead || len(r.Steps) == 0): // beside steps, that is to be expected
			r.Outputs = append(r.Outputs, output)
		}
		for _, s := range lists.Distinct(holders) {
			s.takeOutput(output)
		}
	}
	if len(r.Unread) > 0 {
		r.doubtUnread(stack, readers)
	}
	switch {
	case stack.Verdict == Destructive:
		stack.add(Unintended, "")
	case len(stack.Outputs) > 0:
		stack.add(Unverified, "")
	default:
		return
	}
	r.Steps = append(r.Steps, stack)
}

// doubtUnread keeps an output from passing as unread while some stack could not be looked at.
func (r *reviewer) doubtUnread(stack *Step, readers func() (map[string][]fleet.Reader, error)) {
	why := r.options.NeighboursUnknown
	if _, err := readers(); err != nil {
		why = words.FirstLine(err.Error())
	}
	if why == "" {
		return
	}
	for _, name := range r.Unread {
		stack.Outputs = append(stack.Outputs, Output{Name: name, Removed: true})
	}
	r.hole("hist cannot tell whether another stack reads %s: %s.", r.words.Mask.Text(words.List(r.Unread, 3)), why)
	r.Unread = nil
}

// hidesOutputs reports whether the form of the text leaves out the stack's outputs even if they change.
func (r *reviewer) hidesOutputs() bool {
	return r.Form != transcript.Events && r.Form != transcript.Diff && (r.Form != transcript.Table || r.hasRefreshPhase)
}

// outputChanges returns the stack's outputs that a text shows as changed, those of them that go,
// and whether it shows the outputs at all.
func outputChanges(run *match.Run, exported map[string]any) (changed map[string]bool, removed map[string]removal, shown bool) {
	changed, removed = map[string]bool{}, map[string]removal{}
	for _, s := range run.Steps {
		if s.Type != state.RootType || s.Refresh {
			continue
		}
		shown = shown || s.Outputs != nil || s.Op == state.OpDelete
		if s.Outputs != nil {
			before, after := s.Outputs.Complete(exported)
			for _, c := range diff.Properties(diff.Outputs, before, after) {
				name := c.Path.Property()
				changed[name] = changed[name] || c.Real()
				if value, isThere := after[name]; !isThere || value == nil && c.Real() {
					removed[name] = whole
				} else if _, ofList := c.Exchange(); c.Removed() && c.Real() && !ofList {
					removed[name] = inPart
				}
			}
		}
		if s.Op == state.OpDelete {
			for name := range exported {
				changed[name], removed[name] = true, whole
			}
		}
	}
	return changed, removed, shown
}

// destroyedNames returns the steps that delete or replace an object, by its id and by each output
// that holds the id, such as an ARN. An id that a surviving resource has too names that one, as a
// bucket's policy has the bucket's.
func (r *reviewer) destroyedNames() map[string][]*Step {
	steps := lists.Where(r.Steps, func(s *Step) bool {
		return !s.IsStranger && (s.Op == state.OpDelete || s.Op == state.OpReplace) && !s.SparesCloud()
	})
	destroyed := map[*index.Identity]bool{}
	for _, s := range steps {
		destroyed[s.Identity] = true
	}
	survives := func(id *index.Identity) bool { return id.Gone == index.Never && !destroyed[id] }
	names := map[string][]*Step{}
	for _, s := range steps {
		id := s.Before.ID
		if id == "" || s.After.ID == id || slices.ContainsFunc(r.WithID(id), survives) {
			continue
		}
		names[id] = append(names[id], s)
		for _, output := range s.Before.Side(diff.Outputs) {
			if text, _ := output.(string); text != id && history.Contains(text, id) {
				names[text] = append(names[text], s)
			}
		}
	}
	return names
}

// takeOutput notes that other stacks hold what the step destroys. A replacement leaves them a new value to read.
func (s *Step) takeOutput(output Output) {
	if len(output.Readers) == 0 {
		return
	}
	s.Outputs = append(s.Outputs, output)
	if s.Op == state.OpDelete {
		s.add(Unintended, "")
	}
}
