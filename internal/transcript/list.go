package transcript

import (
	"reflect"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
)

const (
	// maxHoles bounds the members that are made up for one picture, since any index may be printed.
	maxHoles = 1 << 16
	// maxPairs bounds the comparisons within one list.
	maxPairs = 1 << 14
)

// member is a printed member of a list. A side that it lacks is state.Absent.
type member struct {
	index         int
	before, after any
	marked        bool
	// partial is set if some unchanged part of it is not known.
	partial bool
}

func (m member) isAdded() bool   { return state.IsAbsent(m.before) }
func (m member) isDeleted() bool { return state.IsAbsent(m.after) }

// list completes a list. Pulumi's own diff goes by position and lists every member. A provider's
// names only those that changed, and for a set has old indexes on deletions and new ones on additions.
func (c *completion) list(n *node, base []any, in scope, listed bool) (before, after any) {
	members, misfits := make([]member, 0, len(n.members)), c.misfits
	for e := range n.entries() {
		index, known := e.index()
		if !known && len(members) > 0 {
			index = members[len(members)-1].index + 1
		}
		held := state.Absent
		if known && index < len(base) {
			held = base[index]
		}
		doubts := c.doubts
		old, next := c.entry(e, held, in)
		members = append(members, member{index, old, next, e.isMarked(), c.doubts > doubts})
	}
	if in.sign != 0 {
		return sides(members)
	}
	hideLookalikes(members)
	if listed {
		restoreBlanks(members)
	}

	holes := c.holes
	old, next := c.arrange(members, base, listed)
	// Members that were filled in, and may be in the wrong places, must not make the two alike.
	shifts := slices.ContainsFunc(members, func(m member) bool { return m.isAdded() || m.isDeleted() })
	guessed, filled := shifts && c.holes > holes, len(base) > 0 && (shifts || c.misfits > misfits)
	if !listed && (guessed || filled) && diff.Equivalent(old, next) && (guessed || !diff.Equivalent(sides(members))) {
		return oldSide.hidden(), newSide.hidden()
	}
	return old, next
}

func sides(members []member) (before, after any) {
	old, next := []any{}, []any{}
	for _, m := range members {
		if !m.isAdded() {
			old = append(old, m.before)
		}
		if !m.isDeleted() {
			next = append(next, m.after)
		}
	}
	return old, next
}

// hideLookalikes hides each partial member that looks like another one that has moved. What is
// not known of the two may differ.
func hideLookalikes(members []member) {
	var marked, partial, alike []*member
	for i := range members {
		if m := &members[i]; m.marked {
			marked = append(marked, m)
			if m.partial {
				partial = append(partial, m)
			}
		}
	}
	for _, m := range partial {
		moved := func(other *member) bool {
			return other != m && (diff.Equivalent(m.before, other.after) || diff.Equivalent(m.after, other.before))
		}
		if len(partial)*len(marked) > maxPairs || slices.ContainsFunc(marked, moved) {
			alike = append(alike, m)
		}
	}
	for _, m := range alike {
		m.before, m.after = oldSide.hidden(), newSide.hidden()
	}
}

// restoreBlanks finds the changes from and to a blank value. They are printed as additions and
// deletions, which in a diff by position can come only at the end.
func restoreBlanks(members []member) {
	var oldFollows, newFollows bool
	for i := len(members) - 1; i >= 0; i-- {
		m := &members[i]
		if m.isAdded() && oldFollows {
			m.before = blankLike(m.after)
		}
		if m.isDeleted() && newFollows {
			m.after = blankLike(m.before)
		}
		oldFollows, newFollows = oldFollows || !m.isAdded(), newFollows || !m.isDeleted()
	}
}

// arrange puts the printed members in their places, and base's between them.
func (c *completion) arrange(members []member, base []any, listed bool) (before, after []any) {
	base = withoutAdded(base, members)
	before = make([]any, 0, max(len(members), len(base)))
	kept := make([]any, 0, cap(before))
	fillTo := func(end int) {
		for len(before) < end && (len(before) < len(base) || c.holes < maxHoles) {
			var hole any
			if len(before) < len(base) {
				hole = base[len(before)]
			} else {
				c.holes++
			}
			before, kept = append(before, hole), append(kept, hole)
		}
	}
	for _, m := range members {
		if m.isAdded() {
			continue
		}
		fillTo(m.index)
		before = append(before, m.before)
		if !m.isDeleted() {
			kept = append(kept, m.after)
		}
	}
	if !listed {
		fillTo(len(base))
	}

	// With all of the old list at hand, room before an addition means that a deletion left a blank.
	blanked := len(kept) < len(before) && len(base) == len(before)
	after = make([]any, 0, len(kept))
	for _, m := range members {
		if !m.isAdded() {
			continue
		}
		room := max(m.index-len(after), 0)
		taken := min(room, len(kept))
		after, kept = append(after, kept[:taken]...), kept[taken:]
		holes := make([]any, min(room-taken, maxHoles-c.holes))
		c.holes += len(holes)
		if !blanked {
			before = append(before, holes...)
		}
		after = append(append(after, holes...), m.after)
	}
	return before, append(after, kept...)
}

// withoutAdded drops the members that base has where the text adds them. Base is then newer than
// the text, or it is the inputs and the cloud had lost the member.
func withoutAdded(base []any, members []member) []any {
	added := map[int]bool{}
	for _, m := range members {
		if m.isAdded() && m.index < len(base) && reflect.DeepEqual(base[m.index], m.after) {
			added[m.index] = true
		}
	}
	if len(added) == 0 {
		return base
	}
	var rest []any
	for i, value := range base {
		if !added[i] {
			rest = append(rest, value)
		}
	}
	return rest
}
