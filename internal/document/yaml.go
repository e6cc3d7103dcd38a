package document

import (
	"errors"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/stackhist/hist/internal/lists"
)

// maxYAML bounds the text that is parsed, since the parser is slow. Longer text is compared by lines.
const maxYAML = 256 << 10

// yamlStart matches the first line of a mapping, of a list of mappings, or of a stream.
var yamlStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[ \t]*(?:#.*)?\r?\n)*(?:---| *(?:- +)?["']?[\w./-]+["']?:(?: |\r?\n))`)
})

// startsAsYAML takes only a mapping or list of several lines: nearly any single line is valid YAML.
func startsAsYAML(text string) bool {
	return len(text) <= maxYAML && strings.Contains(strings.TrimSpace(text), "\n") && !strings.HasPrefix(text, "#!") && yamlStart().MatchString(text)
}

// openYAML opens a stream of several documents as a list.
func openYAML(text string) (any, bool) {
	if !startsAsYAML(text) {
		return nil, false
	}
	var documents []any
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var node yaml.Node
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil || len(node.Content) != 1 {
			return nil, false
		}
		tree, ok := treeOf(node.Content[0], 0)
		if !ok || tree != nil && node.Content[0].Kind == yaml.ScalarNode {
			return nil, false
		}
		if tree != nil {
			documents = append(documents, tree)
		}
	}
	if len(documents) == 1 {
		return documents[0], true
	}
	return documents, len(documents) > 0
}

// treeOf refuses what a tree would lose: aliases, tags of the application's own, and repeated keys.
func treeOf(node *yaml.Node, depth int) (any, bool) {
	if depth > maxDepth || node.Kind == yaml.AliasNode || !strings.HasPrefix(node.ShortTag(), "!!") {
		return nil, false
	}
	if node.Kind == yaml.ScalarNode {
		return scalarOf(node), true
	}
	children := make([]any, len(node.Content))
	for i, child := range node.Content {
		var ok bool
		if children[i], ok = treeOf(child, depth+1); !ok {
			return nil, false
		}
	}
	if node.Kind == yaml.SequenceNode {
		return children, true
	}
	object := map[string]any{}
	for i := 0; i < len(children); i += 2 {
		key := node.Content[i]
		if _, repeated := object[key.Value]; repeated || key.Kind != yaml.ScalarNode {
			return nil, false
		}
		object[key.Value] = children[i+1]
	}
	return object, true
}

// scalarOf keeps as text what readers of YAML disagree on, such as 0644 or 1.10.
func scalarOf(node *yaml.Node) any {
	switch node.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(node.Value, "true")
	case "!!int", "!!float":
		if n, err := strconv.ParseFloat(node.Value, 64); err == nil && !math.IsNaN(n) && strconv.FormatFloat(n, 'f', -1, 64) == node.Value {
			return n
		}
	}
	return node.Value
}

// forYAML copies a tree for the encoder, which would write an account's number with an exponent.
func forYAML(tree any) any {
	switch tree := tree.(type) {
	case map[string]any:
		object := make(map[string]any, len(tree))
		for key, member := range tree {
			object[key] = forYAML(member)
		}
		return object
	case []any:
		return lists.Map(tree, forYAML)
	case float64:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatFloat(tree, 'f', -1, 64)}
	}
	return tree
}
