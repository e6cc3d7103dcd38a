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
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/explain"
	"github.com/stackhist/hist/query/internal/fleet"
	"github.com/stackhist/hist/query/internal/history"
)

// Output is one of the stack's own outputs, with the stacks that read it.
type Output struct {
	Name    string
	Readers []fleet.Reader
	Removed bool
}

// judgeOutputs finds what the preview does to other stacks. They are read only if it could matter.
func (r *Review) judgeOutputs(h *history.History, run *explain.Run) {
	root := lists.Find(h.OfType(state.RootType), func(id *index.Identity) bool { return id.Gone == index.Never })
	if root == nil {
		return
	}
	exported := h.RecordAt(root, h.Latest()).Side(diff.Outputs)
	readers := sync.OnceValue(func() map[string][]fleet.Reader { return fleet.ReadersOf(h) })
	changed, removed := outputChanges(run, exported)
	destroyed := r.destroyedNames(h)
	var lost []Output
	names := maps.Clone(changed)
	for name := range exported {
		names[name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		var holders []*Step
		for _, leaf := range state.LeafValues(exported[name]) {
			text, _ := leaf.(string)
			holders = append(holders, destroyed[text]...)
		}
		if !changed[name] && len(holders) == 0 {
			continue
		}
		output := Output{name, readers()[name], removed[name]}
		switch {
		case len(output.Readers) == 0 && output.Removed:
			r.Unread = append(r.Unread, name)
		case output.Removed:
			lost = append(lost, output)
		case len(holders) == 0 && (len(output.Readers) > 0 || len(r.Steps) == 0): // beside steps, that is to be expected
			r.Outputs = append(r.Outputs, output)
		}
		for _, s := range lists.Distinct(holders) {
			s.takeOutput(output)
		}
	}
	if len(lost) > 0 {
		stack := transcript.Resource{URN: string(root.URN()), Type: state.RootType, Name: root.URN().Name()}
		r.Steps = append(r.Steps, &Step{
			Step: transcript.Step{Resource: stack, Op: transcript.OpUpdate}, Verdict: Destructive, Severity: analysis.Critical, Outputs: lost,
		})
	}
}

// outputChanges returns the stack's outputs that a text shows as changed, and those of them that go.
func outputChanges(run *explain.Run, exported map[string]any) (changed, removed map[string]bool) {
	changed, removed = map[string]bool{}, map[string]bool{}
	for _, s := range run.Steps {
		if s.Type != state.RootType || s.Refresh {
			continue
		}
		if s.Outputs != nil {
			before, after := s.Outputs.Complete(exported)
			for _, c := range diff.Properties(diff.Outputs, before, after) {
				name := c.Path.Property()
				_, kept := after[name]
				changed[name], removed[name] = changed[name] || c.Real(), !kept
			}
		}
		if s.Op == transcript.OpDelete {
			for name := range exported {
				changed[name], removed[name] = true, true
			}
		}
	}
	return changed, removed
}

// destroyedNames returns the steps that delete or replace an object, by its id and by each output
// that holds the id, such as an ARN. An id that a surviving resource has too names that one, as a
// bucket's policy has the bucket's.
func (r *Review) destroyedNames(h *history.History) map[string][]*Step {
	steps := lists.Where(r.Steps, func(s *Step) bool {
		return s.Known != nil && (s.Op == transcript.OpDelete || s.Op == transcript.OpReplace) && !s.SparesCloud()
	})
	destroyed := map[*index.Identity]bool{}
	for _, s := range steps {
		destroyed[s.Known.Identity] = true
	}
	survives := func(id *index.Identity) bool { return id.Gone == index.Never && !destroyed[id] }
	names := map[string][]*Step{}
	for _, s := range steps {
		id := s.Known.Before.ID
		if id == "" || slices.ContainsFunc(h.WithID(id), survives) {
			continue
		}
		names[id] = append(names[id], s)
		for _, output := range s.Known.Before.Side(diff.Outputs) {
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
	if s.Op == transcript.OpDelete {
		s.Severity = analysis.Critical
	}
}
