package repair

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/lost"
)

// Rename says that references follow a resource to its present URN. By is the version that
// renamed it, or index.Never.
type Rename struct{ By int }

// GoneForGood says that references are dropped, since their target stays out of the state.
type GoneForGood struct {
	// Old is nil if no version holds it.
	Old *Relic
	// Detached is set if the user chose to do without it.
	Detached bool
}

// EmptyURNs says that dependencies which name nothing are dropped.
type EmptyURNs struct{}

func (EmptyURNs) grounds()   {}
func (Rename) grounds()      {}
func (GoneForGood) grounds() {}

// renamedEntry returns the entry of a resource that is in the state under another URN than target, or nil.
func (m *mender) renamedEntry(target state.URN, id *index.Identity) *draftEntry {
	if now := m.entryOf(id); now != nil && now.URN != target {
		return now
	}
	return nil
}

// followRename points the references to an earlier URN at the resource's present one, if it has one.
func (m *mender) followRename(target state.URN, id *index.Identity) {
	now := m.renamedEntry(target, id)
	if now == nil {
		return
	}
	rename := Rename{By: index.Never}
	if last := id.URNs[len(id.URNs)-1]; last.Value == now.URN && len(id.URNs) > 1 {
		rename.By = last.Ordinal
	}
	changed, kinds := m.relink(target, now.URN)
	m.linkEdit(changed, kinds, string(target), string(now.URN), rename)
}

// mendDependency mends the references of every kind but parent and provider to a missing resource.
// They only order steps, and the next update writes them afresh.
func (m *mender) mendDependency(target state.URN) {
	id := m.identify(target)
	if m.renamedEntry(target, id) != nil {
		m.followRename(target, id)
		return
	}
	old := m.relicOf(id)
	if old != nil && !m.detached[target] && (old.Cause == lost.Edited && m.restorableUnasked(old) || m.comesAlong(old, target)) {
		m.restore(old.URN, &Restoration{Old: old, Need: AsDependency, NeededBy: urnsOf(m.needing(target))})
		m.followRename(target, id)
		return
	}
	if old != nil && !m.detached[target] {
		m.absent = append(m.absent, target)
		for _, e := range m.entries {
			if slices.ContainsFunc(e.PropertyDependencies, func(d state.PropertyDependency) bool { return d.On == target }) {
				m.readersOfAbsent = append(m.readersOfAbsent, e.URN)
			}
		}
	}
	changed, kinds := m.relink(target, "")
	m.linkEdit(changed, kinds, string(target), "", GoneForGood{old, m.detached[target]})
}

// dropEmptyDependencies takes out what Pulumi would not write, and skips when it reads.
func (m *mender) dropEmptyDependencies() {
	named := func(urns []state.URN) []state.URN {
		return lists.Where(urns, func(urn state.URN) bool { return urn != "" })
	}
	var changed []*draftEntry
	var kinds []string
	for _, e := range m.entries {
		if !integrity.HasEmptyDependency(e.Resource) {
			continue
		}
		changed = append(changed, e)
		if slices.Contains(e.Dependencies, "") {
			m.set(e, "dependencies", unlessEmpty(named(e.Dependencies)))
			kinds = append(kinds, integrity.Dependency)
		}
		if integrity.HasEmptyDependency(e.Resource) {
			m.editPropertyDependencies(e, "", named)
			kinds = append(kinds, integrity.PropertyDependency)
		}
	}
	if len(changed) > 0 {
		m.linkEdit(changed, lists.Distinct(kinds), "", "", EmptyURNs{})
	}
}

func (m *mender) needing(target state.URN) []*draftEntry {
	return lists.Where(m.entries, func(e *draftEntry) bool {
		return slices.ContainsFunc(e.needs(), func(n need) bool { return n.target == string(target) })
	})
}

// comesAlong reports whether a cloud resource that may still exist is needed by one that brings all it needs.
func (m *mender) comesAlong(old *Relic, target state.URN) bool {
	return old.InCloud() && old.Cause.MayExist() && !old.isHindered() &&
		slices.ContainsFunc(m.needing(target), func(e *draftEntry) bool { return e.bringsAll })
}

// restorableUnasked reports whether an entry and its missing ancestors can all be put back.
func (m *mender) restorableUnasked(old *Relic) bool {
	seen := map[state.URN]bool{}
	for old != nil && !seen[old.URN] && old.isHarmless() {
		seen[old.URN] = true
		parent := m.identify(old.Parent)
		if old.Parent == "" || m.entryOf(parent) != nil {
			return true
		}
		old = m.relicOf(parent)
	}
	return false
}
