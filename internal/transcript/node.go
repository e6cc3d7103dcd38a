package transcript

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/internal/state"
)

// node is one property as --diff prints it. Its strings are parts of the text, and are
// interpreted only when a picture is completed, so that a large diff takes little memory.
type node struct {
	key string // "[0]" for a list's member
	// text is a scalar or a line as printed. Of an object or list that is inside a string, it is
	// the format: "json", "yaml" or "json => yaml".
	text    string
	members []*node
	sign    byte // '+', '-', '~' or 0
	shape   shape
}

type shape byte

const (
	scalar shape = iota // or "old => new"; also an asset and an empty object or list
	object
	list
	textLines   // a diff of a string, whose members are its lines
	hiddenPath  // the key is a path whose values the program asks to hide
	unreadLines // stands for lines that are missing or were not understood
)

func (n *node) isMarked() bool { return n.sign != 0 }

func (n *node) hasUnmarkedMember() bool {
	return slices.ContainsFunc(n.members, func(m *node) bool { return m.sign == 0 })
}

func (n *node) isUnmarkedSecret() bool { return n.sign == 0 && strings.Contains(n.text, secretMask) }

func (n *node) isCut() bool {
	return slices.ContainsFunc(n.members, func(m *node) bool { return m.shape == unreadLines })
}

// has reports whether any property below n fits.
func (n *node) has(fits func(*node) bool) bool {
	return n.shape != textLines && slices.ContainsFunc(n.members, func(m *node) bool { return fits(m) || m.has(fits) })
}

func (n *node) index() (int, bool) {
	digits, opens := strings.CutPrefix(n.key, "[")
	digits, closes := strings.CutSuffix(digits, "]")
	if !opens || !closes {
		return 0, false
	}
	i, err := strconv.ParseUint(digits, 10, 31)
	return int(i), err == nil
}

// entry is one member. A change of type is printed as two: a deletion, and what it becomes.
type entry struct {
	*node
	becomes *node
}

func (n *node) entries() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for rest := n.members; len(rest) > 0; rest = rest[1:] {
			e := entry{node: rest[0]}
			if len(rest) > 1 && e.sign == '-' && rest[1].sign == '+' && rest[1].key == e.key {
				e.becomes, rest = rest[1], rest[1:]
			}
			if e.shape != hiddenPath && !yield(e) {
				return
			}
		}
	}
}

var changeOfSign = map[byte]ChangeKind{'+': Added, '-': Deleted, '~': Updated}

// changes names the marked members of a picture's root.
func (n *node) changes() []Change {
	var changes []Change
	for _, m := range n.members {
		if m.shape == hiddenPath {
			changes = append(changes, Change{m.key, Updated})
		}
	}
	for e := range n.entries() {
		if e.becomes != nil {
			changes = append(changes, Change{state.Path{e.key}.String(), Updated})
		} else if e.isMarked() && e.shape != unreadLines {
			changes = append(changes, Change{state.Path{e.key}.String(), changeOfSign[e.sign]})
		}
	}
	return changes
}
