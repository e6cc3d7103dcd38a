package access

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// scanner collects what a resource's properties grant.
type scanner struct {
	grants []grant
	// marked are the paths of the values that are about access.
	marked []state.Path
}

// object is one that holds a value.
type object struct {
	facts   *facts.Property
	path    state.Path
	members map[string]any
}

// place is where a scan is.
type place struct {
	facts *facts.Property
	path  state.Path
	// around are the objects that hold it, the outermost first.
	around []object
	// denied is set within a rule that lets nobody in.
	denied bool
}

func scan(t *facts.Type, properties any) *scanner {
	s := &scanner{}
	s.value(place{facts: t.Property(nil)}, properties)
	return s
}

func (s *scanner) value(at place, value any) {
	if at.facts.Has(facts.Bookkeeping) || at.facts.Has(facts.ReadOnly) {
		return
	}
	if len(at.path) > 0 {
		s.inspect(at, value)
	}
	switch value := value.(type) {
	case []any:
		for i, member := range value {
			s.value(place{at.facts.Child(i), at.path.Child(i), at.around, at.denied}, member)
		}
	case map[string]any:
		own := object{at.facts, at.path, value}
		around, denied := append(slices.Clip(at.around), own), at.denied || own.denies()
		for _, key := range at.facts.Keys(value) {
			s.value(place{at.facts.Child(key), at.path.Child(key), around, denied}, state.Step(value, key))
		}
	}
}

func (s *scanner) inspect(at place, value any) {
	if isAccess(at.facts) && !state.IsEmpty(value) && isLeaf(value) {
		s.marked = append(s.marked, at.path)
	}
	var found []grant
	if row := at.facts.RowFor(facts.Opens, value); row != nil {
		found = at.listed(row, value)
	} else if source, isText := value.(string); isText && source != "" && at.facts.Has(facts.Source) {
		found = at.traffic(source)
	} else if grants, isPolicy := policyGrants(value); isPolicy && (!at.facts.Has(facts.Map) || isAccess(at.facts)) {
		s.marked = append(s.marked, at.path)
		for _, g := range grants {
			g.scope = at.path
			found = append(found, g)
		}
	} else if isText && IsRange(source) && !at.facts.InSchema() && !at.facts.Has(facts.Map) && !IsOutbound(at.path.String()) {
		// With no facts at all, a range of addresses is likely to be a list of those who may come in.
		s.marked = append(s.marked, at.path)
		if isAccess(at.facts) {
			found = at.traffic(source)
		} else {
			found = []grant{rangeGrant(at.path, source)}
		}
	}
	if row := at.facts.RowFor(facts.Restricts, value); row != nil && !isMember(at.path) && !admitsEveryone(value) {
		found = append(found, grant{phrase: row.Text(value), kind: row.Text(value), limits: true, scope: at.path})
	}
	if len(found) > 0 {
		s.marked = append(s.marked, at.path)
	}
	if !at.denied {
		s.grants = append(s.grants, found...)
	}
}

// admitsEveryone reports whether a list of sources, or a text with commas, has one that stands for anybody.
func admitsEveryone(value any) bool {
	sources := strings.FieldsFunc(strings.Join(texts(value), ","), func(r rune) bool { return r == ',' || r == ' ' })
	return slices.ContainsFunc(sources, IsEveryone)
}

// rangeGrant is for a range of which nothing is known. It counts as open only where it has become everyone.
func rangeGrant(path state.Path, source string) grant {
	place := strings.TrimSuffix(state.WithoutIndexes(path.String()), "[0]")
	g := grant{phrase: "lists " + quote(source) + " in " + quote(place), kind: "range " + place, target: source, implied: true, scope: path}
	if IsEveryone(source) {
		g.target, g.wide, g.onlyIfWidened = "*", true, true
	}
	return g
}

func isLeaf(value any) bool {
	switch value.(type) {
	case []any, map[string]any:
		return false
	}
	return true
}

// denies reports whether an object is a rule that lets nobody in.
func (o object) denies() bool {
	for key, member := range o.members {
		if o.facts.Child(key).RowFor(facts.Denies, member) != nil {
			return true
		}
	}
	return false
}

// listed returns what a value grants that a row lists as opening.
func (at place) listed(row *facts.Row, value any) []grant {
	inList := at.path.InList()
	g := grant{phrase: row.Text(value), wide: true, scope: at.path}
	g.byDefault = row.IsDefault() && !inList
	g.implied = g.byDefault && state.IsEmpty(value)
	g.kind = g.phrase
	for _, o := range at.around {
		if grantees := o.grantees(at.path); len(grantees) > 0 {
			return g.toEach(grantees, o.path)
		}
	}
	// One member of a list that is open does not excuse the next.
	if holder := at.around[len(at.around)-1]; isMember(holder.path) {
		others := maps.Clone(holder.members)
		maps.DeleteFunc(others, func(key string, member any) bool { return key == at.path[len(holder.path)] || state.IsEmpty(member) })
		g.kind += fmt.Sprint(diff.Digest(others))
	}
	return []grant{g}
}

func isMember(path state.Path) bool {
	if len(path) == 0 {
		return false
	}
	_, isIndex := path[len(path)-1].(int)
	return isIndex
}

// grantees names those to whom an object gives what is at a path, unless that path leads to them.
func (o object) grantees(path state.Path) (names []string) {
	for _, key := range slices.Sorted(maps.Keys(o.members)) {
		if !o.facts.Child(key).Has(facts.Grantee) || key == path[len(o.path)] {
			continue
		}
		for _, grantee := range asList(o.members[key]) {
			if object, isObject := grantee.(map[string]any); isObject {
				grantee = object["name"]
			}
			name, isPlain := facts.Plain(grantee)
			if !isPlain {
				name = "someone"
			}
			names = append(names, name)
		}
	}
	return names
}

func (g grant) toEach(grantees []string, scope state.Path) (grants []grant) {
	for _, name := range grantees {
		grants = append(grants, grant{phrase: g.phrase + " to " + quote(name), kind: g.kind + " " + name, wide: true, scope: scope})
	}
	return grants
}

// quote cuts a text from a state to what fits in a sentence.
func quote(text string) string { return words.Shorten(text, 60) }

// asList returns the members of a list, or else the value itself unless it is empty.
func asList(value any) []any {
	if list, isList := value.([]any); isList || state.IsEmpty(value) {
		return list
	}
	return []any{value}
}

// marks reports whether something at or below a path is about access.
func (s *scanner) marks(path state.Path) bool {
	return slices.ContainsFunc(s.marked, func(marked state.Path) bool { return overlap(marked, path) })
}

func overlap(a, b state.Path) bool {
	shared := min(len(a), len(b))
	return slices.Equal(a[:shared], b[:shared])
}

// IsOutbound reports whether a printed path is about where traffic may go, where "anywhere" is the usual answer.
func IsOutbound(path string) bool {
	text := strings.ToLower(path)
	return strings.Contains(text, "egress") || strings.Contains(text, "route") || strings.Contains(text, "destination")
}
