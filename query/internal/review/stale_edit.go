package review

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/state"
)

// edit is what came and went at each place within an input, also inside its JSON or YAML. The members of
// a list share their places, since two branches that both add one give it the same index.
type edit map[string]*exchange

type exchange struct {
	came, went []any
	inList     bool
}

func editOf(path state.Path, before, after any) edit {
	e := edit{}
	var unread []string
	add := func(value any, side func(*exchange) *[]any) {
		leavesWithin(value, path, func(at state.Path, leaf any) {
			place := state.WithoutIndexes(at.String())
			if facts.IsUnread(leaf) {
				unread = append(unread, place)
			}
			if e[place] == nil {
				e[place] = &exchange{inList: at.InList()}
			}
			*side(e[place]) = append(*side(e[place]), leaf)
		})
	}
	add(before, func(x *exchange) *[]any { return &x.went })
	add(after, func(x *exchange) *[]any { return &x.came })
	for place, x := range e {
		if slices.ContainsFunc(unread, func(hidden string) bool { return state.Within(place, hidden) }) {
			delete(e, place)
		}
		x.came, x.went = diff.Without(x.came, x.went), diff.Without(x.went, x.came)
	}
	return e
}

func leavesWithin(value any, path state.Path, visit func(state.Path, any)) {
	state.Leaves(value, path, func(at state.Path, leaf any) {
		text, _ := leaf.(string)
		if tree, format := document.Open(text); format != document.Text {
			state.Leaves(tree, at, visit)
		} else if !state.IsEmpty(leaf) {
			visit(at, leaf)
		}
	})
}

// takesBack reports whether an edit undoes some part of an earlier one, whatever else it does.
func (e edit) takesBack(earlier edit) bool {
	shares := func(a, b []any) bool { return len(diff.Without(a, b)) < len(a) }
	for place, now := range e {
		then := earlier[place]
		if then == nil {
			continue
		}
		// A value that only comes back may be that of a new member.
		restores := shares(now.came, then.went) && (len(now.went) > 0 || len(then.came) == 0)
		// Outside a list, to give a new setting another value is to build on it.
		dropsAddition := len(then.went) == 0 && shares(now.went, then.came) && (now.inList || len(now.came) == 0)
		if restores || dropsAddition {
			return true
		}
	}
	return false
}
