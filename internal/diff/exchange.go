package diff

import (
	"github.com/stackhist/hist/internal/state"
)

// Exchange is the members that a list gained and lost.
type Exchange struct {
	// List is where the list was.
	List       state.Path
	Came, Went []any
}

// Exchange returns the members that came and went, if a change is one of a list's members as a whole.
func (c Change) Exchange() (x Exchange, ofList bool) {
	was, wasList := c.Old.([]any)
	is, isList := c.New.([]any)
	last := len(c.OldPath) - 1
	if last >= 0 && (state.IsAbsent(c.Old) || state.IsAbsent(c.New)) {
		if _, isMember := c.OldPath[last].(int); isMember && state.IsAbsent(c.Old) {
			return Exchange{List: c.OldPath[:last], Came: []any{c.New}}, true
		} else if isMember {
			return Exchange{List: c.OldPath[:last], Went: []any{c.Old}}, true
		}
	}
	if (wasList || state.IsEmpty(c.Old)) && (isList || state.IsEmpty(c.New)) && (wasList || isList) {
		return Exchange{c.OldPath, Without(is, was), Without(was, is)}, true
	}
	return Exchange{}, false
}

// Without returns the members of a list that have no equal in meaning among some others.
func Without(members, others []any) []any {
	counts := map[uint64]int{}
	for _, other := range others {
		counts[digest(other, loose)]++
	}
	var rest []any
	for _, member := range members {
		if d := digest(member, loose); counts[d] > 0 {
			counts[d]--
		} else {
			rest = append(rest, member)
		}
	}
	return rest
}

// Covers reports whether a value has all that was asked for. It may have more, as a provider fills in defaults.
func Covers(value, asked any) bool {
	for _, c := range Values(asked, value) {
		if x, ofList := c.Exchange(); c.Real() && (len(c.Path) == 0 || !c.Added() || ofList && len(x.List) == len(c.OldPath)-1) {
			return false
		}
	}
	return true
}
