// Package identity follows resources from one version to the next. It is hist's one answer to
// "is this the same resource?" and "is it the same incarnation?".
//
// Pulumi has stripped aliases from the state since 3.86, and records no rename. What survives an
// alias, a new parent, `state rename` and `stack rename` is the cloud id and the creation time.
package identity

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Step is what changed between two versions, for the resources that did not plainly stay.
type Step struct {
	// Left holds resources whose URN is gone or now has another creation time, and Arrived those
	// whose URN is new or has a new creation time.
	Left, Arrived []*state.Resource
	// From and To are the stack as the URNs of each version name it.
	From, To state.StackName
	// Counts are the update's own, or nil.
	Counts map[string]int
}

// Renames returns which of the resources that left are the ones that arrived.
func Renames(step Step) diff.Renames {
	if len(step.Left) == 0 || len(step.Arrived) == 0 {
		return nil
	}
	m := matcher{Step: step, renames: diff.Renames{}, taken: map[state.URN]bool{}}
	m.byAlias()
	m.byKey(func(r *state.Resource) (key, bool) { return key{id: r.ID, created: r.Created}, r.Created != "" })
	// Several components can share a coarse creation time.
	m.byKey(func(r *state.Resource) (key, bool) {
		return key{kind: r.Type, name: r.URN.Name(), id: r.ID, created: r.Created}, r.Created != ""
	})
	m.byStackName()
	if !m.deletionsAreCounted() {
		m.byKey(func(r *state.Resource) (key, bool) {
			k := key{kind: r.Type, id: r.ID}
			if m.Counts == nil { // a stack that is deployed anew may have the same ids too, but has new providers
				k.provider = r.Provider.ID()
			}
			return k, r.Created == "" && r.ID != ""
		})
	}
	m.byMigration()
	m.byChildren()
	m.byCounts()
	return m.renames
}

type matcher struct {
	Step
	renames diff.Renames
	taken   map[state.URN]bool
}

func (m *matcher) pair(from, to *state.Resource) {
	if _, paired := m.renames[from.URN]; !paired && !m.taken[to.URN] && from.URN != to.URN {
		m.renames[from.URN], m.taken[to.URN] = to.URN, true
	}
}

func byURN(resources []*state.Resource) map[state.URN]*state.Resource {
	found := make(map[state.URN]*state.Resource, len(resources))
	for _, r := range resources {
		found[r.URN] = r
	}
	return found
}

// byStackName pairs the remaining URNs after a stack rename. One resource that provably stayed tells a
// rename from another deployment of the same program.
func (m *matcher) byStackName() {
	if m.From == m.To {
		return
	}
	arrived := byURN(m.Arrived)
	stayed := func(from *state.Resource) bool {
		to := arrived[from.URN.InStack(m.To)]
		return to != nil && to.ID == from.ID && to.Created == from.Created && (from.Created != "" || from.URN.IsProvider())
	}
	if !slices.ContainsFunc(m.Left, stayed) {
		return
	}
	for _, from := range m.Left {
		if to := arrived[from.URN.InStack(m.To)]; to != nil {
			m.pair(from, to)
		}
	}
}

func (m *matcher) byAlias() {
	left := byURN(m.Left)
	for _, to := range m.Arrived {
		aliases, _ := to.Option("aliases").([]any)
		for _, alias := range aliases {
			if name, _ := alias.(string); left[state.URN(name)] != nil {
				m.pair(left[state.URN(name)], to)
			}
		}
	}
}

type key struct{ kind, name, id, created, provider string }

// byKey pairs resources whose key is theirs alone on both sides.
func (m *matcher) byKey(keyOf func(*state.Resource) (key, bool)) {
	left, arrived := map[key][]*state.Resource{}, map[key][]*state.Resource{}
	for _, r := range m.Left {
		if _, paired := m.renames[r.URN]; !paired {
			if k, ok := keyOf(r); ok {
				left[k] = append(left[k], r)
			}
		}
	}
	for _, r := range m.Arrived {
		if k, ok := keyOf(r); ok && !m.taken[r.URN] {
			arrived[k] = append(arrived[k], r)
		}
	}
	for k, from := range left {
		if to := arrived[k]; len(from) == 1 && len(to) == 1 {
			m.pair(from[0], to[0])
		}
	}
}

// byMigration pairs the entries that a program has rewritten during its update. Those may have any type
// and times, but the engine holds them to their id and provider, and counts no step.
func (m *matcher) byMigration() {
	arrived := lists.Count(m.Arrived, func(r *state.Resource) bool { return !m.taken[r.URN] && !r.External && !r.URN.IsDefaultProvider() })
	if m.Counts == nil || m.deletionsAreCounted() || m.Counts["create"]+m.Counts["import"]+m.Counts["replace"] >= arrived {
		return
	}
	m.byKey(func(r *state.Resource) (key, bool) {
		return key{id: r.ID, provider: r.Provider.ID()}, r.Custom && r.ID != "" && r.Provider != ""
	})
}

// deletionsAreCounted reports whether the update says that it deleted all that left. Without
// creation times, only that tells a rename from a deletion and a creation under the same id.
func (m *matcher) deletionsAreCounted() bool {
	gone := 0
	for _, r := range m.Left {
		if _, paired := m.renames[r.URN]; !paired && !r.URN.IsDefaultProvider() {
			gone++
		}
	}
	return m.Counts["delete"]+m.Counts["discard"] >= gone
}

// byChildren pairs components without creation times by the children that moved between them.
func (m *matcher) byChildren() {
	left, arrived := byURN(m.Left), byURN(m.Arrived)
	for _, child := range slices.Backward(m.Left) { // children follow their parents
		moved := arrived[m.renames[child.URN]]
		if moved == nil {
			continue
		}
		from, to := left[child.Parent], arrived[moved.Parent]
		if from == nil || to == nil || from.Custom || to.Custom || from.Created != "" || to.Created != "" {
			continue
		}
		if from.Type != state.RootType && (from.Type == to.Type || from.URN.Name() == to.URN.Name()) {
			m.pair(from, to)
		}
	}
}

// byCounts pairs resources that got an alias and a replacement in one update, and so kept nothing.
// The counts then lack a creation and a deletion for each, and have a replacement to spare.
func (m *matcher) byCounts() {
	spare := m.Counts["replace"]
	if spare == 0 {
		return
	}
	left, arrived := byURN(m.Left), byURN(m.Arrived)
	counted := func(r *state.Resource) bool { return !r.External && !r.URN.IsDefaultProvider() }
	var gone, come []*state.Resource
	for _, r := range m.Left {
		if _, paired := m.renames[r.URN]; !paired && counted(r) && arrived[r.URN] == nil {
			gone = append(gone, r)
		}
	}
	for _, r := range m.Arrived {
		switch {
		case m.taken[r.URN] || !counted(r):
		case left[r.URN] == nil:
			come = append(come, r)
		default:
			spare--
		}
	}
	if spare <= 0 || len(gone)-m.Counts["delete"] != spare || len(come)-m.Counts["create"]-m.Counts["import"] != spare {
		return
	}
	rest := matcher{Step: Step{Left: gone, Arrived: come}, renames: diff.Renames{}, taken: map[state.URN]bool{}}
	dated := func(r *state.Resource) bool { return r.Custom && r.Created != "" }
	// A move to another parent keeps the name.
	rest.byKey(func(r *state.Resource) (key, bool) { return key{kind: r.Type, name: r.URN.Name()}, dated(r) })
	if len(rest.renames) < spare {
		rest.byKey(func(r *state.Resource) (key, bool) { return key{kind: r.Type}, dated(r) })
	}
	if len(rest.renames) == spare {
		for from, to := range rest.renames {
			m.pair(left[from], arrived[to])
		}
	}
}

// Replaced reports whether after is a new incarnation of before. newOldCopy says that the version
// gained an old copy of the resource; a refresh can change an id without replacing anything.
func Replaced(before, after *state.Resource, newOldCopy, refresh bool) bool {
	switch {
	case !after.Custom || after.External:
		return false
	case after.Created != "":
		return before.Created != after.Created
	case newOldCopy, before.PendingReplacement && !after.PendingReplacement:
		return true
	}
	return before.ID != after.ID && !refresh
}
