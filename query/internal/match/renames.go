package match

import (
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/objects"
	"github.com/stackhist/hist/query/internal/history"
)

// Rename is a deletion and a creation that are probably one resource, under a new name or parent.
type Rename struct {
	From, To *Step
	// Guessed is set if the text has no inputs to go by, and they are only the one deletion and the one creation of their type.
	Guessed bool
	// Ambiguous is set if several deleted resources fit equally well, so that From and To may not belong together.
	Ambiguous bool
}

// pairRenames pairs deletions with creations of the same type: by name, and otherwise by their inputs.
func (m *Matcher) pairRenames(writes []*Step) {
	candidates := lists.Where(writes, func(s *Step) bool {
		return (s.Op == state.OpCreate && s.IsStranger || s.Op == state.OpDelete && !s.IsStranger) && !s.Subject.IsProvider()
	})
	for _, group := range lists.Group(candidates, func(s *Step) string { return s.Said.ShortType() }) {
		deleted := lists.Where(group, func(s *Step) bool { return s.Op == state.OpDelete })
		created := lists.Where(group, func(s *Step) bool { return s.Op == state.OpCreate })
		deleted, created = pairBy(deleted, created, func(s *Step) string { return s.Said.Name })
		deleted, created = pairBy(deleted, created, m.fixedName)
		deleted, created = m.pairByInputs(deleted, created)
		deleted, created = pairByID(deleted, created)
		if len(deleted) == 1 && len(created) == 1 && (len(inputsOf(created[0])) == 0 || !deleted[0].Before.Custom) {
			pair(deleted[0], created[0]).Guessed = true
		}
	}
}

func pair(from, to *Step) *Rename {
	from.Rename = &Rename{From: from, To: to}
	to.Rename = from.Rename
	return from.Rename
}

func isUnpaired(s *Step) bool { return s.Rename == nil }

// pairBy pairs the steps that have the same key, where that is not empty, and returns the rest.
func pairBy(deleted, created []*Step, key func(*Step) string) (stillDeleted, stillCreated []*Step) {
	waiting := map[string][]*Step{}
	for _, s := range deleted {
		waiting[key(s)] = append(waiting[key(s)], s)
	}
	for _, s := range created {
		own := key(s)
		fits := func(old *Step) bool {
			return isUnpaired(old) && (s.Said.Name == old.Said.Name || !providers.ScopesDiffer(inputsOf(old), inputsOf(s)) || keepsID(old.Before, s.After, nil))
		}
		if old := lists.Find(lists.Head(waiting[own], mostNamesakes), fits); old != nil && own != "" {
			pair(old, s)
		}
	}
	return lists.Where(deleted, isUnpaired), lists.Where(created, isUnpaired)
}

// mostNamesakes bounds the deletions that one creation is held against.
const mostNamesakes = 16

// inputsOf returns the inputs of what a step deletes or creates.
func inputsOf(s *Step) map[string]any {
	if s.Op == state.OpDelete {
		return s.Before.Side(diff.Inputs)
	}
	return s.After.Side(diff.Inputs)
}

// fixedName returns the physical name that the program gives a resource, or "" if a provider makes it up.
func (m *Matcher) fixedName(s *Step) string {
	known, name := m.Facts.Type(s.Before.Type), ""
	if found := known.Find(facts.Name, inputsOf(s)); len(found) > 0 {
		name, _ = found[0].(string)
	} else if !known.Property(nil).Has(facts.Access) { // what a grant names is what it is on
		name = providers.PhysicalName(inputsOf(s))
	}
	if providers.IsAutoName(s.Subject, name) {
		return ""
	}
	return name
}

// KeepsName returns the physical name that a replacement gives the new copy too, or "". In another
// place, such as another namespace, the name is free.
func (m *Matcher) KeepsName(s *Step) string {
	old := *s
	if old.Op = state.OpDelete; m.fixedName(&old) != m.fixedName(s) {
		return ""
	}
	moves := func(c diff.Change) bool {
		return c.Real() && history.IsKnown(c.New) && m.FactsOf(s.Before, c.Path).Has(facts.Place)
	}
	if slices.ContainsFunc(s.Side(diff.Inputs), moves) {
		return ""
	}
	return m.fixedName(s)
}

// pairByInputs pairs the steps whose inputs differ in nothing that tells two resources apart, and returns the rest.
func (m *Matcher) pairByInputs(deleted, created []*Step) (stillDeleted, stillCreated []*Step) {
	asValue := func(s *Step) any { return inputsOf(s) }
	for to, from := range diff.Pair(lists.Map(deleted, asValue), lists.Map(created, asValue)) {
		if from >= 0 && created[to].HasValues() && deleted[from].Before.Custom && m.sameInputs(deleted[from], created[to]) {
			pair(deleted[from], created[to])
		}
	}
	for _, alike := range lists.Group(deleted, essenceOf) {
		if len(alike) > 1 {
			pairAlikeByName(alike)
		}
	}
	return lists.Where(deleted, isUnpaired), lists.Where(created, isUnpaired)
}

// essenceOf sums up the inputs of a deleted resource that a rename leaves as they are.
func essenceOf(s *Step) uint64 {
	inputs := maps.Clone(inputsOf(s))
	maps.DeleteFunc(inputs, func(key string, value any) bool { return providers.FollowsName(s.Subject, state.Path{key}, value) })
	return diff.Digest(inputs)
}

// pairAlikeByName pairs again the deletions that their inputs do not tell apart. A wrong alias would
// swap two objects, so a pair stands only if one name holds the other and no further name does.
func pairAlikeByName(deleted []*Step) {
	var created []*Step
	for _, s := range deleted {
		if s.Rename != nil {
			created = append(created, s.Rename.To)
			s.Rename.To.Rename, s.Rename = nil, nil
		}
	}
	akin := func(to *Step) func(*Step) bool {
		return func(s *Step) bool { return hasPart(s.Said.Name, to.Said.Name) || hasPart(to.Said.Name, s.Said.Name) }
	}
	for _, s := range lists.Head(created, mostCompared) {
		if from := lists.Where(deleted, akin(s)); len(from) == 1 && lists.Count(created, akin(from[0])) == 1 {
			pair(from[0], s)
		}
	}
	deleted = lists.Where(deleted, isUnpaired)
	for i, s := range lists.Where(created, isUnpaired) {
		pair(deleted[i], s).Ambiguous = len(deleted) > 1
	}
}

// mostCompared bounds the steps that are each held against all the others.
const mostCompared = 200

// pairByID pairs the steps that would have the same cloud id although other inputs differ, as the
// policies of one bucket do. It returns the rest.
func pairByID(deleted, created []*Step) (stillDeleted, stillCreated []*Step) {
	for _, s := range lists.Head(lists.Where(created, (*Step).HasValues), mostCompared) {
		fits := func(old *Step) bool {
			return isUnpaired(old) && providers.IDNamesObject(old.Before.Type, old.Before.ID) && keepsID(old.Before, s.After, nil) &&
				!providers.ScopesDiffer(inputsOf(old), inputsOf(s))
		}
		if old := lists.Find(lists.Head(deleted, mostCompared), fits); old != nil {
			pair(old, s)
		}
	}
	return lists.Where(deleted, isUnpaired), lists.Where(created, isUnpaired)
}

func (m *Matcher) sameInputs(deleted, created *Step) bool {
	return objects.AskAlike(deleted.Subject, m.Desired(deleted.Identity, deleted.Base).Side(diff.Inputs), inputsOf(created))
}
