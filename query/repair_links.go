package query

import (
	"fmt"
	"iter"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// mendParent gives the children of a missing parent theirs back, or one that the user chose.
func (m *mender) mendParent(target URN) {
	id := m.identify(target)
	if m.follow(target, id) || id == nil && m.revertParents(target) {
		return
	}
	old := m.relicOf(id)
	namesTarget := func(text string) bool { return text == m.missingName(target) || text == string(target) }
	if at := slices.IndexFunc(m.request.Detach, namesTarget); at >= 0 {
		m.heeded[flagValue{"--detach", m.request.Detach[at]}] = true
		m.detach(target, old)
		return
	}
	children := urnsOfEntries(m.childrenOf(target))
	if old != nil && !isCloudResource(old.Resource) && m.hindrance(old) == "" {
		_, edit := m.restore(old, m.spelled(old.URN))
		edit.cite("parent of", shortNames(children, 3))
		m.follow(target, id)
		return
	}
	m.stuck[string(target)] = true
	c := m.block(integrity.Parent, children, fmt.Sprintf("%s is gone, and is the parent of %s", target.Short(), shortNames(children, 3)))
	switch {
	case old == nil:
		c.cite("why not", "no indexed version holds it, so there is nothing to put back")
	case m.hindrance(old) != "":
		c.cite("why not", "it cannot be put back: "+m.hindrance(old))
	default:
		c.cite("last held", m.describe(old.ordinal))
		c.cite("cause", m.howItLeft(old))
		c.cite("why not", "it is a cloud resource (id "+old.ID+"), and may have been removed on purpose")
		c.advise("If it still exists and the program declares it, put it back. If the program does not, the next update would delete it.",
			m.again("--restore", m.argument(id)))
	}
	c.advise("Do without it: its children keep their URNs and move under "+m.nearestAncestor(old, target).Short()+
		". If the program declares it, the next update creates it.", m.again("--detach", m.missingName(target)))
}

func (m *mender) childrenOf(parent URN) []*draftEntry {
	return lists.Where(m.entries, func(e *draftEntry) bool { return e.Parent == parent })
}

// missingName returns the text by which --detach names a parent.
func (m *mender) missingName(parent URN) string {
	return nameAmong(parent, lists.Map(m.original.Resources, func(r *state.Resource) URN { return r.Parent }))
}

// follow points the references to an earlier URN at the resource's present one, if it is there.
func (m *mender) follow(target URN, id *index.Identity) bool {
	if id == nil {
		return false
	}
	now := m.withURN(m.spelled(id.URN()))
	if now == nil || now.URN == target {
		return false
	}
	changed, kinds := m.relink(target, now.URN)
	edit := m.linkEdit(changed, kinds, string(target), string(now.URN),
		fmt.Sprintf("point %s at the present URN of %s", words.Count(len(changed), "resource"), now.URN.Short()))
	edit.cite("was", string(target))
	edit.cite("is", string(now.URN))
	if last := id.URNs[len(id.URNs)-1]; last.Value == now.URN && len(id.URNs) > 1 {
		edit.cite("renamed by", m.describe(last.Ordinal))
	}
	return true
}

func (m *mender) linkEdit(changed []*draftEntry, kinds []string, from, to, summary string) *Edit {
	action, urns := Repointed, urnsOfEntries(changed)
	if to == "" {
		action = Unlinked
	}
	edit := m.edit(action, urns, summary, from, to)
	edit.Fields, edit.From, edit.To = kinds, from, to
	fields := lists.Map(kinds, func(kind string) string { return fieldNames[kind] })
	edit.cite("changes", fmt.Sprintf("the %s of %s", words.List(fields, 6), shortNames(urns, 3)))
	return edit
}

// pastRecord is a resource as it stood from one version until before another.
type pastRecord struct {
	*record
	from, until int
}

// pastOf yields the earlier records of an entry's own incarnation, newest first: what another
// incarnation referred to says nothing about this one. It yields none if one of the entries with
// its URN cannot be told from it.
func (m *mender) pastOf(e *draftEntry, namesakes []*draftEntry) iter.Seq[pastRecord] {
	same := func(r *state.Resource) bool { return r.ID == e.ID && r.Created == e.Created }
	return func(yield func(pastRecord) bool) {
		id := m.identify(e.URN)
		if id == nil || slices.ContainsFunc(namesakes, func(twin *draftEntry) bool { return twin != e && same(twin.Resource) }) {
			return
		}
		until := len(m.versions)
		for _, event := range slices.Backward(m.timeline(id)) {
			r := m.record(event.After)
			if !event.Deleted() && same(r.Resource) && (!yield(pastRecord{r, event.Ordinal, until}) || event.Replaced || event.Created()) {
				return
			}
			until = event.Ordinal
		}
	}
}

func (d *draft) byURN() map[URN][]*draftEntry {
	entries := map[URN][]*draftEntry{}
	for _, e := range d.entries {
		entries[e.URN] = append(entries[e.URN], e)
	}
	return entries
}

// revertParents undoes the change of a parent to one that never existed, if the history has the
// earlier parent of every child.
func (m *mender) revertParents(target URN) bool {
	var parents []URN
	children, entries := map[URN][]*draftEntry{}, m.byURN()
	for _, child := range m.childrenOf(target) {
		past := lists.Where(slices.Collect(m.pastOf(child, entries[child.URN])), func(r pastRecord) bool {
			return m.spelled(r.URN) == child.URN && m.identify(r.Parent) != nil
		})
		if len(past) == 0 {
			return false
		}
		parent := m.spelled(past[0].Parent)
		if children[parent] == nil {
			parents = append(parents, parent)
		}
		children[parent] = append(children[parent], child)
	}
	for _, parent := range parents {
		m.reparent(children[parent], target, parent).
			cite("why", fmt.Sprintf("that was the parent before, and no version has %s", target))
	}
	return true
}

func (m *mender) reparent(children []*draftEntry, from, to URN) *Edit {
	for _, child := range children {
		m.set(child, "parent", unlessEmpty(to))
	}
	summary := fmt.Sprintf("make %s the parent of %s", to.Short(), words.Count(len(children), "resource"))
	if to == "" {
		summary = fmt.Sprintf("leave %s without a parent", words.Count(len(children), "resource"))
	}
	return m.linkEdit(children, []string{integrity.Parent}, string(from), string(to), summary)
}

// detach does what a refresh does for the children of a resource that it finds gone.
func (m *mender) detach(target URN, old *relic) {
	m.reparent(m.childrenOf(target), target, m.nearestAncestor(old, target)).
		cite("why", "you asked to do without "+target.Short()+"; no URN changes")
	m.detached[target] = true
	m.absent = append(m.absent, target)
}

// nearestAncestor returns the closest ancestor of a missing resource that is in the state, else
// the root, else "".
func (m *mender) nearestAncestor(old *relic, missing URN) URN {
	for seen := map[URN]bool{missing: true}; old != nil && !seen[old.Parent]; {
		seen[old.Parent] = true
		id := m.identify(old.Parent)
		if id != nil && m.withURN(m.spelled(id.URN())) != nil {
			return m.spelled(id.URN())
		}
		old = m.relicOf(id)
	}
	if root := preferLive(lists.Where(m.entries, func(e *draftEntry) bool { return e.Type == state.RootType })); root != nil {
		return root.URN
	}
	return ""
}

// mendDependency mends the references of every kind but parent and provider to a missing resource.
// They only order steps, and the next update writes them afresh.
func (m *mender) mendDependency(target URN) {
	id := m.identify(target)
	if m.follow(target, id) {
		return
	}
	old := m.relicOf(id)
	if old != nil && !m.detached[target] && !m.leftByRun(old) && m.restorableUnasked(old) {
		e, edit := m.restore(old, m.spelled(old.URN))
		dependents := lists.Where(m.entries, func(other *draftEntry) bool {
			return other != e && slices.ContainsFunc(other.needs(), func(n need) bool { return n.target == string(target) })
		})
		edit.cite("needed by", shortNames(urnsOfEntries(dependents), 3))
		m.follow(target, id)
		return
	}
	readers := urnsOfEntries(lists.Where(m.entries, func(e *draftEntry) bool {
		return slices.ContainsFunc(e.PropertyDependencies, func(d state.PropertyDependency) bool { return d.On == target })
	}))
	changed, kinds := m.relink(target, "")
	edit := m.linkEdit(changed, kinds, string(target), "",
		fmt.Sprintf("drop the references of %s to %s, which is gone", words.Count(len(changed), "resource"), target.Short()))
	if old == nil {
		edit.cite("why", "no indexed version holds it")
		return
	}
	edit.cite("last held", m.describe(old.ordinal))
	edit.cite("cause", m.howItLeft(old))
	if m.detached[target] {
		return
	}
	m.absent, m.readersOfAbsent = append(m.absent, target), append(m.readersOfAbsent, readers...)
	if why := m.hindrance(old); why != "" {
		edit.cite("why", "it cannot be put back: "+why)
	} else if isCloudResource(old.Resource) {
		edit.cite("why", "it is a cloud resource (id "+old.ID+"), and may have been removed on purpose")
		edit.advise("If it still exists and the program declares it, put it back instead:", m.again("--restore", m.argument(id)))
	}
}

// restorableUnasked reports whether an entry and its missing ancestors can all be put back.
func (m *mender) restorableUnasked(old *relic) bool {
	for seen := map[URN]bool{}; old != nil && !seen[old.URN] && !isCloudResource(old.Resource) && m.hindrance(old) == ""; {
		seen[old.URN] = true
		parent := m.identify(old.Parent)
		if old.Parent == "" || parent != nil && m.withURN(m.spelled(parent.URN())) != nil {
			return true
		}
		old = m.relicOf(parent)
	}
	return false
}
