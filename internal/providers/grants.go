package providers

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// granted returns the texts that a change brings and that may let someone in, also inside documents.
func granted(c diff.Change) []any {
	before, _ := c.Old.(string)
	after, _ := c.New.(string)
	was, is, format := document.OpenPair(before, after)
	if format == document.Text {
		return appendCame(nil, c)
	}
	var leaves []any
	for _, inner := range diff.Trees(was, is) {
		refused, refuses := refusalOn(was, inner.OldPath), refusalOn(is, inner.Path)
		switch {
		case !inner.Real(), refuses != nil:
		case refused != nil && !state.IsAbsent(inner.New): // what the statement refused, it now allows
			leaves = appendGranted(leaves, inner.Path[:min(len(refused), len(inner.Path))].Get(is))
		default:
			leaves = appendCame(leaves, inner)
		}
	}
	return leaves
}

// refusalOn returns the part of a path that leads to a rule which lets nobody in, or nil.
func refusalOn(tree any, path state.Path) state.Path {
	for end := range path {
		if rule, _ := path[:end].Get(tree).(map[string]any); letsNobodyIn(rule) {
			return path[:end]
		}
	}
	return nil
}

func appendCame(leaves []any, c diff.Change) []any {
	if slices.ContainsFunc(c.Path, onlyNarrows) {
		return leaves
	}
	if x, ofList := c.Exchange(); ofList {
		return appendGranted(leaves, x.Came)
	}
	return appendGranted(leaves, c.New)
}

func appendGranted(leaves []any, value any) []any {
	switch value := value.(type) {
	case map[string]any:
		if letsNobodyIn(value) {
			return leaves
		}
		for key, member := range value {
			// Many actions can only be allowed on the resource "*".
			if key != "Resource" && !onlyNarrows(key) {
				leaves = appendGranted(leaves, member)
			}
		}
	case []any:
		for _, member := range value {
			leaves = appendGranted(leaves, member)
		}
	case string:
		if tree, format := document.Open(value); format != document.Text {
			return appendGranted(leaves, tree)
		}
		return append(leaves, value)
	}
	return leaves
}

// letsNobodyIn reports whether a rule or statement denies, or is about outgoing traffic.
func letsNobodyIn(rule map[string]any) bool {
	for _, key := range []string{"Effect", "effect", "access", "action", "ruleAction", "direction"} {
		if text, _ := rule[key].(string); slices.Contains([]string{"deny", "outbound", "egress"}, strings.ToLower(text)) {
			return true
		}
	}
	return false
}

// onlyNarrows reports whether a step names a part of a rule in which "*" is usual, and lets in nobody new.
func onlyNarrows(step any) bool {
	key, _ := step.(string)
	return slices.ContainsFunc(words.Split(key), func(word string) bool {
		return slices.Contains([]string{"condition", "port", "ports", "protocol", "destination"}, word)
	})
}
