package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// branch is a resource in a cascade.
type branch struct {
	Name, What string
	Changes    []change
	Children   []branch
	// More stands for the children that are left out.
	More string
}

const (
	mostLeaves = 20
	mostCauses = 8
)

// onlyFollows reports whether a resource was updated in place because of the one above it.
func onlyFollows(node *query.Node) bool { return node.Action == query.Changed && node.Through != "" }

func (t text) branch(node *query.Node) branch {
	b := branch{Name: t.clean(node.URN.Short()), What: t.clean(whatBefell(node))}
	if node.Through == "" { // below the root, a resource's changes are only the effects
		b.Changes = t.causes(node)
	}
	children := slices.Clone(node.Children)
	slices.SortStableFunc(children, func(a, b *query.Node) int {
		return cmp.Or(lists.TrueFirst(len(a.Children) > 0, len(b.Children) > 0), lists.TrueFirst(onlyFollows(b), onlyFollows(a)))
	})
	for i, child := range children {
		if i >= mostLeaves && len(child.Children) == 0 {
			b.More = countOf(children[i:])
			break
		}
		b.Children = append(b.Children, t.branch(child))
	}
	return b
}

func whatBefell(node *query.Node) string {
	var what string
	switch {
	case onlyFollows(node):
		what = words.Join(" in ", "only updated", node.Version)
	case node.Action != "":
		what = words.Join(" in ", string(node.Action), node.Version)
	}
	if node.Through == "" {
		return what
	}
	return words.Join(", ", what, words.Join(" from ", "through "+node.Through, node.Follows.Short()))
}

func countOf(rest []*query.Node) string {
	text := "and " + words.Count(len(rest), "more resource")
	if updated := lists.Count(rest, onlyFollows); updated > 0 {
		text += fmt.Sprintf(", %d of them only updated", updated)
	}
	return text
}

// causes returns a root's changes. One that took another's place has none of its own, so it gets
// that of the first resource which moved to it.
func (t text) causes(root *query.Node) []change {
	shown, omitted := t.changes(root.Changes, mostCauses)
	if omitted > 0 {
		shown = append(shown, change{Remark: "and " + words.Count(omitted, "more change")})
	}
	moved := lists.Find(root.Children, func(child *query.Node) bool { return len(child.Changes) > 0 })
	if len(shown) > 0 || root.Action == query.Replaced || moved == nil {
		return shown
	}
	shown, _ = t.changes(moved.Changes, 1)
	for i := range shown {
		shown[i].Remark = words.Join("; ", shown[i].Remark, "in "+t.clean(moved.URN.Short()))
	}
	return shown
}
