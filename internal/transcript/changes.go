package transcript

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Whatever lies beyond these bounds is one Change, at its ancestor.
const (
	maxPathLength     = 1024
	maxChangedMembers = 1000
)

var changeOfSign = map[byte]ChangeKind{'+': Added, '-': Deleted, '~': Updated}

// noteChanges adds a Change for each marked property below a printed object or list.
func (s *step) noteChanges(path string, parent *node, output bool) {
	s.Changes = slices.Grow(s.Changes, lists.Count(parent.members, (*node).isMarked))
	for _, n := range parent.members {
		if n.shape == unreadLines || isBookkeeping(n.key) {
			continue
		}
		c := Change{Kind: changeOfSign[n.sign], Output: output}
		switch index, isIndex := n.index(); {
		case n.shape == hiddenPath:
			c.Path = n.key
		case isIndex && parent.shape == list:
			c.Path = childPath(path, index)
		default:
			c.Path = childPath(path, n.key)
		}
		opens := (n.shape == object || n.shape == list) && n.text == "" && n.sign != '+' && n.sign != '-'
		if opens && len(c.Path) <= maxPathLength && lists.Count(n.members, (*node).isMarked) <= maxChangedMembers {
			s.noteChanges(c.Path, n, output)
		} else if n.sign != 0 {
			if n.shape == scalar {
				c.Old, c.New = diffValues(c.Kind, n.text)
			}
			s.change(c)
		}
	}
}

func diffValues(kind ChangeKind, text string) (before, after Value) {
	switch old, next, changes := cutArrow(text); {
	case kind == Added:
		return Value{}, diffValue(text)
	case kind == Deleted:
		return diffValue(text), Value{}
	case changes:
		return diffValue(old), diffValue(next)
	case text == secretMask:
		return Value{Kind: Secret}, Value{Kind: Secret}
	}
	return Value{}, Value{}
}

func diffValue(text string) Value {
	value, _ := readScalar(text)
	switch value.(type) {
	case nil, map[string]any, []any:
		return Value{}
	case state.Special:
		if value == any(unknown) {
			return Value{Kind: Unknown}
		}
	}
	if strings.HasSuffix(text, "{") || text == "" {
		return Value{}
	}
	if unquoted, err := strconv.Unquote(text); err == nil {
		text = unquoted
	}
	return stringValue(text)
}

func stringValue(text string) Value {
	switch text {
	case secretMask:
		return Value{Kind: Secret}
	case state.UnknownMarker:
		return Value{Kind: Unknown}
	}
	return Value{Kind: Shown, Text: text}
}
