package transcript

import (
	"strconv"
	"strings"

	"github.com/stackhist/hist/internal/state"
)

// isBlank reports whether Pulumi leaves a value out of a diff. It is narrower than state.IsEmpty.
func isBlank(value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case string:
		return value == ""
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return false
}

// blankLike returns the blank value that is likeliest to stand beside this one.
func blankLike(value any) any {
	switch value.(type) {
	case string:
		return ""
	case []any:
		return []any{}
	case map[string]any:
		return map[string]any{}
	}
	return nil
}

// isInternal reports whether Pulumi prints a key only when a provider names it.
func isInternal(key string) bool { return strings.HasPrefix(key, "__") }

func numbered(key string, earlier int) string {
	if earlier == 0 {
		return key
	}
	return key + " (" + strconv.Itoa(earlier+1) + ")"
}

// mapLeaves copies a tree, and replaces each value in it that is no object or list.
func mapLeaves(value any, replace func(any) any) any {
	switch value := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, member := range value {
			object[key] = mapLeaves(member, replace)
		}
		return object
	case []any:
		members := make([]any, len(value))
		for i, member := range value {
			members[i] = mapLeaves(member, replace)
		}
		return members
	}
	return replace(value)
}

func clone(value any) any { return mapLeaves(value, func(leaf any) any { return leaf }) }

func hasLeaf(value any, fits func(any) bool) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			if hasLeaf(member, fits) {
				return true
			}
		}
		return false
	case []any:
		for _, member := range value {
			if hasLeaf(member, fits) {
				return true
			}
		}
		return false
	}
	return fits(value)
}

// reachable returns as much of a path as put can follow in a tree.
func reachable(tree any, path state.Path) state.Path {
	for i, step := range path {
		_, isObject := tree.(map[string]any)
		key, isKey := step.(string)
		tree = state.Step(tree, step)
		if state.IsAbsent(tree) && (!isObject || !isKey || key == "*") {
			return path[:i]
		}
	}
	return path
}

// put sets the value at a reachable path. An absent value removes an object's member.
func put(tree map[string]any, path state.Path, value any) {
	last := path[len(path)-1]
	switch parent := path[:len(path)-1].Get(tree).(type) {
	case []any:
		parent[last.(int)] = value
	case map[string]any:
		parent[last.(string)] = value
		if state.IsAbsent(value) {
			delete(parent, last.(string))
		}
	}
}

// hide marks a path as changed, or as much of it as both trees have.
func hide(before, after map[string]any, path state.Path) {
	if path = reachable(after, reachable(before, path)); len(path) == 0 {
		path = state.Path{UnreadKey}
	}
	put(before, path, oldSide.hidden())
	put(after, path, newSide.hidden())
}
