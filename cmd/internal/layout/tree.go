package layout

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// Branch is a resource in a cascade of replacements.
type Branch struct {
	// What says what happened to the resource, and through which input.
	Name, What string
	// Causes are the changes that began the cascade. They are Borrowed from the children if the root
	// only took the place of another resource, and so has none of its own.
	Causes   []query.Change
	Borrowed bool
	Children []Branch
	// More stands for the children that are left out.
	More string
}

// Tree arranges a cascade: what led further comes first, and what was only updated comes last and is counted
// after mostLeaves. With all, nothing is left out, and the changes that are only effects are shown too.
func Tree(node *query.Node, mostLeaves int, all bool) Branch {
	b := Branch{Name: node.URN.Short(), What: whatHappened(node)}
	if node.Through == "" || all {
		b.Causes = node.Changes
	}
	if node.Through == "" && !all && len(node.Changes) == 0 && node.Action != query.Replaced {
		b.Causes, b.Borrowed = firstChanges(node.Children), true
	}
	children := slices.SortedStableFunc(slices.Values(node.Children), func(a, b *query.Node) int {
		return cmp.Or(lists.TrueFirst(len(a.Children) > 0, len(b.Children) > 0), lists.TrueFirst(onlyUpdated(b), onlyUpdated(a)))
	})
	for i, child := range children {
		if rest := children[i:]; i >= mostLeaves && len(rest) > 1 && len(child.Children) == 0 && !all {
			b.More = words.Join(", ", "and "+words.Count(len(rest), "more resource"),
				Some(lists.Count(rest, onlyUpdated), "of them only updated", "of them only updated"))
			break
		}
		b.Children = append(b.Children, Tree(child, mostLeaves, all))
	}
	return b
}

// onlyUpdated reports whether a resource was updated in place because of the one above it.
func onlyUpdated(node *query.Node) bool { return node.Action == query.Changed && node.Through != "" }

func whatHappened(node *query.Node) string {
	var what string
	switch {
	case onlyUpdated(node):
		what = words.Join(" in ", "only updated", node.Version)
	case node.Action != "":
		what = words.Join(" in ", string(node.Action), node.Version)
	}
	if node.Through == "" {
		return what
	}
	return words.Join(", ", what, words.Join(" from ", "through "+node.Through, node.Follows.Short()))
}

// firstChanges returns the first change of each resource, without repeats.
func firstChanges(nodes []*query.Node) []query.Change {
	changed := lists.Where(nodes, func(node *query.Node) bool { return len(node.Changes) > 0 })
	alike := lists.Group(changed, func(node *query.Node) [3]string {
		c := node.Changes[0]
		return [3]string{c.Path, c.Old.Short(longestCompared), c.New.Short(longestCompared)}
	})
	return lists.Map(alike, func(group []*query.Node) query.Change { return group[0].Changes[0] })
}

// longestCompared spares masking the whole of a huge value.
const longestCompared = 1000
