package transcript

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/stackhist/hist/internal/state"
)

// document completes a (json) or (yaml) block, and makes a string of each side again.
func (c *completion) document(n *node, base any, in scope) (before, after any) {
	text, _ := base.(string)
	held, misfits := openDocument(text), c.misfits
	// One diff made the whole block, so any unchanged member shows that all are printed.
	in.listed = in.listed || n.has(func(m *node) bool { return m.sign == 0 })
	before, after = c.container(n, held, in)

	oldFormat, newFormat, differ := strings.Cut(n.text, arrow)
	if !differ {
		newFormat = oldFormat
	}
	switch {
	case in.sign != 0:
	case hasLeaf(before, isStandIn), hasLeaf(after, isStandIn), n.sign != 0 && reflect.DeepEqual(before, after):
		return oldSide.hidden(), newSide.hidden()
	case n.sign == 0 && c.misfits == misfits && reflect.DeepEqual(before, held) && reflect.DeepEqual(after, held):
		return base, base
	}
	return oldSide.encode(before, oldFormat), newSide.encode(after, newFormat)
}

// isStandIn reports whether a value has no place in a string.
func isStandIn(value any) bool {
	_, special := value.(state.Special)
	return special || state.IsSecret(value)
}

func (s side) encode(tree any, format string) any {
	if hasLeaf(tree, isStandIn) {
		return s.hidden()
	}
	var text strings.Builder
	if format == "yaml" {
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		if encoder.Encode(tree) != nil {
			return s.hidden()
		}
		return text.String()
	}
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(tree) != nil {
		return s.hidden()
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// openDocument returns the object or list that Pulumi finds in a string, or state.Absent.
func openDocument(text string) any {
	var tree any
	text = strings.TrimSpace(text)
	if json.Unmarshal([]byte(text), &tree) != nil && strings.ContainsAny(text, "\r\n") && yaml.Unmarshal([]byte(text), &tree) == nil {
		tree = fromYAML(tree)
	}
	switch tree.(type) {
	case map[string]any, []any:
		return tree
	}
	return state.Absent
}

// fromYAML leaves only the types that JSON has.
func fromYAML(tree any) any {
	return mapLeaves(tree, func(leaf any) any {
		switch leaf := leaf.(type) {
		case nil, bool, float64, string:
			return leaf
		case int:
			return float64(leaf)
		case map[any]any:
			object := map[string]any{}
			for key, member := range leaf {
				object[fmt.Sprint(key)] = fromYAML(member)
			}
			return object
		}
		return fmt.Sprint(leaf)
	})
}
