package safe

import (
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Named spells a path with each member of a list under its name, as in parameters[work_mem].value. A
// position says little, since a cloud may return the members in any order. It returns "" if no member has
// a name that may be shown.
func (m Mask) Named(r *history.Record, side diff.Side, path state.Path) string {
	var named state.Path
	for i, step := range path {
		if _, isIndex := step.(int); !isIndex || side == diff.Options {
			continue
		}
		if name := m.memberName(r, side, path[:i+1], path[i+1:]); name != "" {
			if named == nil {
				named = append(named, path...)
			}
			named[i] = state.Member(name)
		}
	}
	return named.String()
}

// mostCompared is the longest list in which a name is checked against all the others, for each of its leaves.
const mostCompared = 200

// memberName returns the name of the member at a path, unless what lies below is that very name.
func (m Mask) memberName(r *history.Record, side diff.Side, path, below state.Path) string {
	list, _ := path[:len(path)-1].Get(r.Side(side)).([]any)
	member, _ := path.Get(r.Side(side)).(map[string]any)
	if member == nil {
		return ""
	}
	keys := m.property(r, path[:len(path)-1]).ListKey()
	name := diff.NameOf(member, keys)
	if !state.IsMemberName(name) || below.Get(member) == name || m.Text(name) != name {
		return ""
	}
	if len(list) <= mostCompared && lists.Count(list, func(other any) bool { return diff.NameOf(other, keys) == name }) > 1 {
		return ""
	}
	for key, value := range member {
		if text, _ := value.(string); text != "" && strings.Contains(name, text) && !m.At(r, side, path.Child(key), text).Is(text) {
			return ""
		}
	}
	return name
}

// NamedPath is Named for the path of a change.
func (m Mask) NamedPath(c history.Change) string {
	if state.IsAbsent(c.New) {
		return m.Named(c.Before, c.Side, c.OldPath)
	}
	return m.Named(c.After, c.Side, c.Path)
}
