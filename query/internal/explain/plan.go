package explain

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/replace"
	"github.com/stackhist/hist/query/internal/history"
)

// Node is a step among the steps that lead to it and follow from it.
type Node struct {
	*Step
	Above *Node
	// Through is the input or option that ties it to the step above.
	Through string
	Below   []*Node
}

func (n *Node) root() *Node {
	for n.Above != nil {
		n = n.Above
	}
	return n
}

// members appends the node and all below it, those above first.
func (n *Node) members(list []*Node) []*Node {
	list = append(list, n)
	for _, child := range n.Below {
		list = child.members(list)
	}
	return list
}

// IsReplaced reports whether the step is a replacement.
func (n *Node) IsReplaced() bool { return n.Op == transcript.OpReplace }

// isNew reports whether the step gives the resource a new id.
func (n *Node) isNew() bool { return n.Op != transcript.OpUpdate }

// explainPlan puts a run's replacements under their root causes, and explains the remaining changes.
func (x *explainer) explainPlan(r *Run) {
	recorded := x.cascadesAt(r.Ordinal)
	for _, c := range recorded {
		x.explainCascade(r, c)
	}
	for _, root := range rootsOf(r) {
		members := root.members(nil)
		if replaced := lists.Where(members, (*Node).IsReplaced); len(replaced) > 0 && len(recorded) == 0 {
			x.explainReplacements(r, root, replaced)
			continue
		}
		for _, n := range members {
			if n.Op == transcript.OpUpdate {
				x.explainUpdate(r, n)
			}
		}
	}
}

func (x *explainer) explainUpdate(r *Run, n *Node) {
	if len(n.Differences) == 0 {
		x.explainBareUpdate(r, n.Step)
	}
	for _, d := range n.Differences {
		if d.Topic != AboutChange || n.conflicts || d.Contested != nil && r.Preview {
			continue
		}
		story := Change{Run: r, Difference: d, MadeIn: x.madeIn(n.Step, d.Made[0]), Set: x.LastSet(n.Identity, diff.Inputs, d.Path, r.Base)}
		if story.Set != nil && story.Set.Created() && d.Made[0].Added() {
			story.Set = nil
		}
		if n.Above != nil && n.Through == state.Property(d.Path) {
			story.Follows = n.Above.Subject
		}
		x.add(Cause{Topic: AboutChange, URN: n.Subject, Path: d.Path, Predicted: r.Preview, Story: story}, analysis.Info)
		if x.bySteps {
			return
		}
	}
}

// plan holds a run's steps by the URN that the state knows them by.
type plan map[state.URN]*Node

// rootsOf ties a run's steps together along the providers and dependencies that the state records.
func rootsOf(r *Run) []*Node {
	var nodes, roots []*Node
	p := plan{}
	for _, s := range r.effective() {
		if !s.Refresh && (s.Op == transcript.OpUpdate || s.Op == transcript.OpReplace || s.Op == transcript.OpCreate) {
			n := &Node{Step: s}
			s.Node = n
			nodes, p[cmp.Or(s.Before.URN, s.Subject)] = append(nodes, n), n
		}
	}
	for _, n := range nodes {
		n.Above, n.Through = p.upstreamOf(n)
		if n.Above == nil {
			roots = append(roots, n)
		} else {
			n.Above.Below = append(n.Above.Below, n)
		}
	}
	return roots
}

// find returns the first step on one of some resources that fits, and is not below n.
func (p plan) find(n *Node, fits func(*Node) bool, urns ...state.URN) *Node {
	for _, urn := range urns {
		if other := p[urn]; other != nil && other.root() != n && fits(other) {
			return other
		}
	}
	return nil
}

// upstreamOf returns the step that a step follows from, and the input or option that ties them.
func (p plan) upstreamOf(n *Node) (*Node, string) {
	if provider := p.find(n, (*Node).isNew, n.Before.Provider.URN()); provider != nil && n.IsReplaced() {
		return provider, replace.ThroughProvider
	}
	if source, through := p.feederOf(n); source != nil {
		return source, through
	}
	if !n.IsReplaced() || len(n.Differences) > 0 {
		return nil, ""
	}
	if other := p.find(n, (*Node).isNew, n.Before.ReplaceWith...); other != nil {
		return other, "replaceWith"
	}
	if other := p.find(n, (*Node).isNew, n.Before.DeletedWith); other != nil {
		return other, "deletedWith"
	}
	for _, tie := range n.Before.PropertyDependencies { // one that is deleted first takes its dependents along
		if other := p.find(n, (*Node).isNew, tie.On); other != nil {
			return other, tie.Property
		}
	}
	return nil, ""
}

// feederOf returns the step that brings about one of a step's changes. For a change without a value,
// a step that gives a new id is preferred to any other.
func (p plan) feederOf(n *Node) (*Node, string) {
	changes := lists.Where(n.Differences, func(d *Difference) bool {
		return d.Topic == AboutChange || d.Topic == AboutFlap && d.Flap.Origin != nil
	})
	// Where the engine names what forces a replacement, other changes are beside the point.
	changes = lists.Prefer(changes, (*Difference).Forces)
	for _, mustBeNew := range []bool{true, false} {
		for _, d := range changes {
			c, property := d.Made[0].Change, state.Property(d.Path)
			dependencies, _ := n.Before.SourcesOf(property)
			feeds := func(other *Node) bool {
				if showsNewValue(c) {
					return feedsValue(other, c)
				}
				return other.isNew() || !mustBeNew
			}
			if other := p.find(n, feeds, dependencies...); other != nil {
				return other, property
			}
		}
	}
	return nil, ""
}

// showsNewValue reports whether the text has all of a change's new value.
func showsNewValue(c diff.Change) bool {
	return !state.IsAbsent(c.New) && !lacksValue(c) && !awaitsValue(c)
}

// feedsValue reports whether a value that the text shows comes from a dependency's step.
func feedsValue(source *Node, c diff.Change) bool {
	if source.isNew() && history.Contains(c.Old, source.Before.ID) {
		return true
	}
	for _, d := range source.Differences {
		if slices.ContainsFunc(state.LeafValues(d.Made[0].New), func(theirs any) bool { return history.Gained(c, theirs) }) {
			return true
		}
	}
	return false
}
