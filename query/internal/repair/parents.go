package repair

import (
	"slices"

	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// MissingParent is a parent that cannot be put back unasked.
type MissingParent struct {
	URN state.URN
	// Old is nil if no version holds it.
	Old *Relic
	// Name is how --detach takes it, and Ancestor is where its children would then go.
	Name     string
	Ancestor state.URN
}

// EarlierParent says that children get back the parent that they had, since no version has their new one.
type EarlierParent struct{}

// Detached says that children do without their parent: as the user asked, or since they come back and it cannot.
type Detached struct{ Asked bool }

func (MissingParent) grounds() {}
func (EarlierParent) grounds() {}
func (Detached) grounds()      {}

// mendParent gives the children of a missing parent theirs back, or one that the user chose.
func (m *mender) mendParent(target state.URN) {
	id := m.identify(target)
	if now := m.renamedEntry(target, id); now != nil {
		m.followRename(target, id)
		return
	}
	if earlier := m.earlierParents(target); id == nil && earlier != nil {
		for _, children := range lists.Group(m.childrenOf(target), func(e *draftEntry) state.URN { return earlier[e] }) {
			m.reparent(children, target, earlier[children[0]], EarlierParent{})
		}
		return
	}
	old := m.relicOf(id)
	name := nameAmong(target, lists.Map(m.original.Resources, func(r *state.Resource) state.URN { return r.Parent }))
	if at := slices.IndexFunc(m.request.Detach, func(text string) bool { return text == name || text == string(target) }); at >= 0 {
		m.heeded[flagValue{"--detach", m.request.Detach[at]}] = true
		m.detach(target, old, Detached{Asked: true})
		return
	}
	children := urnsOf(m.childrenOf(target))
	if old != nil && (old.isHarmless() || m.comesAlong(old, target)) {
		m.restore(old.URN, &Restoration{Old: old, Need: AsParent, NeededBy: children})
		m.followRename(target, id)
		return
	}
	if !slices.ContainsFunc(m.childrenOf(target), func(e *draftEntry) bool { return !e.bringsAll }) {
		m.detach(target, old, Detached{})
		return
	}
	m.stuck[string(target)] = true
	m.block(integrity.Parent, children, MissingParent{target, old, name, m.nearestAncestor(old, target)})
}

func (m *mender) childrenOf(parent state.URN) []*draftEntry {
	return lists.Where(m.entries, func(e *draftEntry) bool { return e.Parent == parent })
}

// earlierParents returns the last known parent of each child of a missing one. It returns nil unless
// the history has one for every child.
func (m *mender) earlierParents(target state.URN) map[*draftEntry]state.URN {
	parents, entries := map[*draftEntry]state.URN{}, m.byURN()
	for _, child := range m.childrenOf(target) {
		for past := range m.pastOf(child, entries[child.URN]) {
			if m.spelled(past.URN) == child.URN && m.identify(past.Parent) != nil {
				parents[child] = m.spelled(past.Parent)
				break
			}
		}
		if parents[child] == "" {
			return nil
		}
	}
	return parents
}

func (m *mender) reparent(children []*draftEntry, from, to state.URN, grounds Grounds) {
	for _, child := range children {
		m.set(child, "parent", unlessEmpty(to))
	}
	m.linkEdit(children, []string{integrity.Parent}, string(from), string(to), grounds)
}

// detach does what a refresh does for the children of a resource that it finds gone.
func (m *mender) detach(target state.URN, old *Relic, grounds Detached) {
	m.reparent(m.childrenOf(target), target, m.nearestAncestor(old, target), grounds)
	m.detached[target] = true
	m.absent = append(m.absent, target)
}

// nearestAncestor returns the closest ancestor of a missing resource that is in the state, else
// the root, else "".
func (m *mender) nearestAncestor(old *Relic, missing state.URN) state.URN {
	seen := map[state.URN]bool{missing: true}
	for old != nil && !seen[old.Parent] {
		seen[old.Parent] = true
		id := m.identify(old.Parent)
		if e := m.entryOf(id); e != nil {
			return e.URN
		}
		old = m.relicOf(id)
	}
	if root := preferLive(lists.Where(m.entries, func(e *draftEntry) bool { return e.Type == state.RootType })); root != nil {
		return root.URN
	}
	return ""
}
