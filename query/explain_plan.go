package query

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
)

// The actions of a Node that a preview predicts.
const (
	ToReplace Action = "to replace"
	ToUpdate  Action = "to update"
	ToCreate  Action = "to create"
)

// planNode is a step among the steps that lead to it and follow from it.
type planNode struct {
	*textStep
	above   *planNode
	through string
	below   []*planNode
}

func (n *planNode) root() *planNode {
	for n.above != nil {
		n = n.above
	}
	return n
}

// members appends the node and all below it, those above first.
func (n *planNode) members(list []*planNode) []*planNode {
	list = append(list, n)
	for _, child := range n.below {
		list = child.members(list)
	}
	return list
}

func (n *planNode) isReplaced() bool { return n.Op == transcript.OpReplace }

// isNew reports whether the step gives the resource a new id.
func (n *planNode) isNew() bool { return n.Op != transcript.OpUpdate }

// explainPlan puts a run's replacements under their root causes, along the providers and
// dependencies that the state records, and tells of the remaining changes.
func (x *explainer) explainPlan(r *textRun) {
	var nodes []*planNode
	byURN := map[URN]*planNode{}
	for _, s := range r.effective() {
		if !s.Refresh && (s.Op == transcript.OpUpdate || s.Op == transcript.OpReplace || s.Op == transcript.OpCreate) {
			nodes = append(nodes, &planNode{textStep: s})
			byURN[cmp.Or(s.before.URN, s.urn)] = nodes[len(nodes)-1]
		}
	}
	for _, n := range nodes {
		if n.above, n.through = upstreamOf(n, byURN); n.above != nil {
			n.above.below = append(n.above.below, n)
		}
	}
	recorded := x.explainCascades(r)
	for _, root := range lists.Where(nodes, func(n *planNode) bool { return n.above == nil }) {
		members := root.members(nil)
		if replaced := lists.Where(members, (*planNode).isReplaced); len(replaced) > 0 && !recorded {
			x.tellReplacements(r, root, replaced)
			continue
		}
		for _, n := range lists.Where(members, func(n *planNode) bool { return n.Op == transcript.OpUpdate }) {
			for _, d := range lists.Where(n.differences, func(d *difference) bool { return d.topic == AboutChange }) {
				var follows *textStep
				if n.above != nil && n.through == state.Property(d.path) {
					follows = n.above.textStep
				}
				x.tellChange(r, d, follows)
			}
			if len(n.Changes) == 0 {
				x.tellBareUpdate(r, n.textStep)
			}
		}
	}
}

// upstreamOf returns the step that a step follows from, and the input or option that ties them.
func upstreamOf(n *planNode, steps map[URN]*planNode) (*planNode, string) {
	find := func(urns []URN, fits func(*planNode) bool) *planNode {
		for _, urn := range urns {
			if other := steps[urn]; other != nil && other.root() != n && fits(other) {
				return other
			}
		}
		return nil
	}
	isNew := (*planNode).isNew
	if provider := find([]URN{n.before.Provider.URN()}, isNew); provider != nil && n.isReplaced() {
		return provider, "provider"
	}
	changes := lists.Where(n.differences, func(d *difference) bool {
		return d.topic == AboutChange || d.topic == AboutFlap && d.flaps[0].EchoOf != ""
	})
	// Where the engine names what forces a replacement, other changes are beside the point.
	if forcing := lists.Where(changes, func(d *difference) bool { return d.first().Replace }); len(forcing) > 0 {
		changes = forcing
	}
	for _, sure := range []bool{true, false} {
		for _, d := range changes {
			c, property := d.first(), state.Property(d.path)
			dependencies, _ := n.before.sourcesOf(property)
			feeds := func(other *planNode) bool {
				if c.New.Kind == transcript.Shown {
					return feedsValue(other, c)
				}
				return other.isNew() || !sure
			}
			if other := find(dependencies, feeds); other != nil {
				return other, property
			}
		}
	}
	if n.isReplaced() && len(n.differences) == 0 {
		if other := find(n.before.ReplaceWith, isNew); other != nil {
			return other, "replaceWith"
		}
		if other := find([]URN{n.before.DeletedWith}, isNew); other != nil {
			return other, "deletedWith"
		}
		for _, tie := range n.before.PropertyDependencies { // one that is deleted first takes its dependents along
			if other := find([]URN{tie.On}, isNew); other != nil {
				return other, tie.Property
			}
		}
	}
	return nil, ""
}

// feedsValue reports whether a value that the text shows comes from a dependency's step.
func feedsValue(source *planNode, c transcript.Change) bool {
	if source.isNew() && holds(c.Old.Text, source.before.ID) {
		return true
	}
	return slices.ContainsFunc(source.Changes, func(theirs transcript.Change) bool {
		return theirs.New.Kind == transcript.Shown && holds(c.New.Text, theirs.New.Text) && !holds(c.Old.Text, theirs.New.Text)
	})
}
