package access

import (
	"reflect"
	"slices"

	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/state"
)

// Properties are the inputs or outputs of a resource. They remember what they grant, since one refresh
// can change thousands of rules, and each is held against all the others.
type Properties struct {
	// Load is called only for a change that is about access.
	Load  func() map[string]any
	known map[reach]*granted
}

// reach is what a scan covers: one property or, if that is empty, the whole resource.
type reach struct {
	facts    *facts.Type
	property string
}

// granted is the grants of one scan, indexed.
type granted struct {
	grants []grant
	byKind map[string][]grant
	scopes scopes
}

// scopes is a tree of paths, with the numbers of the grants whose scope is at each, or below it.
type scopes struct {
	at, below []int
	steps     map[any]*scopes
}

// scanWith returns what the properties grant around a path, if they have a value there.
func (p *Properties) scanWith(t *facts.Type, path state.Path, value any) *granted {
	tree, key := p.Load(), reach{facts: t}
	if !t.Property(nil).Has(facts.Access) { // then no rule reaches beyond one property
		key.property = path.Property()
		tree = map[string]any{key.property: tree[key.property]}
	}
	if !state.IsAbsent(value) && !reflect.DeepEqual(path.Get(tree), value) {
		return indexGrants(scan(t, with(tree, path, value)).grants)
	}
	// A row knows a key that is left out only in lower case, so the scan is told how the change spells it.
	_, isKey := path[len(path)-1].(string)
	if _, hasParent := path[:len(path)-1].Get(tree).(map[string]any); isKey && hasParent && state.IsAbsent(value) && t.Property(path).RowFor(facts.Opens, value) != nil {
		return indexGrants(scan(t, with(tree, path, nil)).grants)
	}
	if p.known == nil {
		p.known = map[reach]*granted{}
	}
	if p.known[key] == nil {
		p.known[key] = indexGrants(scan(t, tree).grants)
	}
	return p.known[key]
}

func indexGrants(grants []grant) *granted {
	all := &granted{grants: grants, byKind: byKind(grants)}
	for i, g := range grants {
		node := &all.scopes
		for _, step := range g.scope {
			if node.steps == nil {
				node.steps = map[any]*scopes{}
			}
			if node.steps[step] == nil {
				node.steps[step] = new(scopes)
			}
			node.below = append(node.below, i)
			node = node.steps[step]
		}
		node.at = append(node.at, i)
	}
	return all
}

// at returns the grants that a change at a path may have made or ended: those at, above or below it.
func (all *granted) at(path state.Path) (grants []grant) {
	var numbers []int
	for node := &all.scopes; node != nil; node, path = node.steps[path[0]], path[1:] {
		if numbers = append(numbers, node.at...); len(path) == 0 {
			numbers = append(numbers, node.below...)
			break
		}
	}
	slices.Sort(numbers)
	for _, number := range numbers {
		grants = append(grants, all.grants[number])
	}
	return grants
}
