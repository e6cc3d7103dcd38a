package state

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// Path leads to a value inside properties. Each step is a string key or an int index.
type Path resource.PropertyPath

// ParsePath reads Pulumi's property-path syntax.
func ParsePath(text string) (Path, error) {
	path, err := resource.ParsePropertyPath(text)
	return Path(path), err
}

// PathOf parses a path that may come from a text. One that does not parse is taken for a single key.
func PathOf(text string) Path {
	if path, err := ParsePath(text); err == nil && len(path) > 0 {
		return path
	}
	return Path{text}
}

// String prints as Pulumi does, except for the keys whose printed form Pulumi itself cannot read.
// Its syntax has no spelling at all for a key that ends in a backslash and also holds "." or "[".
func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		key, isKey := step.(string)
		index, isIndex := step.(int)
		member, isMember := step.(Member)
		var printed string
		switch {
		case isMember:
			printed = "[" + string(member) + "]"
		case isIndex:
			printed = "[" + strconv.Itoa(index) + "]"
		case isKey && key == "":
			printed = `[""]`
		case isKey && isWord(key), strings.HasSuffix(key, `\`) && !strings.ContainsAny(key, ".["):
			printed = key
		default:
			printed = resource.PropertyPath{step}.String()
		}
		if i > 0 && !strings.HasPrefix(printed, "[") {
			text.WriteByte('.')
		}
		text.WriteString(printed)
	}
	return text.String()
}

// isWord spares most keys Pulumi's slow printer.
func isWord(key string) bool {
	return !strings.ContainsFunc(key, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '_'
	})
}

// Property returns the top-level property that p leads into, or "".
func (p Path) Property() string {
	if len(p) == 0 {
		return ""
	}
	key, _ := p[0].(string)
	return key
}

// Child returns a copy of p that is one step longer.
func (p Path) Child(step any) Path { return append(slices.Clip(p), step) }

// Matches reports whether other is p or lies below it. In p, "*" stands for any step.
func (p Path) Matches(other Path) bool {
	return len(p) <= len(other) && slices.EqualFunc(p, other[:len(p)], func(a, b any) bool { return a == b || a == "*" })
}

// Get returns the value that p leads to, or Absent.
func (p Path) Get(value any) any {
	for _, step := range p {
		value = Step(value, step)
	}
	return value
}

// Step returns an object's member or a list's element, or Absent.
func Step(value, step any) any {
	switch value := value.(type) {
	case map[string]any:
		if key, ok := step.(string); ok {
			if member, ok := value[key]; ok {
				return member
			}
		}
	case []any:
		if index, ok := step.(int); ok && index >= 0 && index < len(value) {
			return value[index]
		}
	}
	return Absent
}

// Within reports whether a printed path is outer or lies below it.
func Within(path, outer string) bool {
	rest, found := strings.CutPrefix(path, outer)
	return found && (rest == "" || outer == "" || rest[0] == '.' || rest[0] == '[')
}

// Overlap reports whether one printed path lies within the other. Indexes are disregarded,
// since inputs and outputs may hold the same list in different orders.
func Overlap(a, b string) bool {
	a, b = WithoutIndexes(a), WithoutIndexes(b)
	return Within(a, b) || Within(b, a)
}

// FirstIndex returns the position of the first step into a list, or -1.
func (p Path) FirstIndex() int {
	return slices.IndexFunc(p, func(step any) bool { _, isIndex := step.(int); return isIndex })
}

// InList reports whether the path leads into a member of a list.
func (p Path) InList() bool { return p.FirstIndex() >= 0 }

// WithoutIndexes returns a printed path with 0 for every index.
func WithoutIndexes(path string) string {
	if !strings.Contains(path, "[") {
		return path
	}
	steps, err := ParsePath(path)
	if err != nil {
		return path
	}
	for i, step := range steps {
		if _, isIndex := step.(int); isIndex {
			steps[i] = 0
		}
	}
	return steps.String()
}

// Property returns the top-level property of a printed path.
func Property(path string) string {
	if !strings.HasPrefix(path, "[") {
		if end := strings.IndexAny(path, ".["); end >= 0 {
			return path[:end]
		}
		return path
	}
	if steps, err := ParsePath(path); err == nil {
		if key, ok := steps[0].(string); ok {
			return key
		}
	}
	return path
}
