package state

import (
	"regexp"
	"strings"
)

// Member is a step that picks a member of a list by its name, as in parameters[work_mem]. It is for people:
// Pulumi knows no such step, and [Step] finds nothing by it.
type Member string

// memberStep also matches a quoted key, so that brackets within one are passed over.
var memberStep = regexp.MustCompile(`\["(?:[^"\\]|\\.)*"\]|\[[^\[\]"]+\]`)

// IsMemberName reports whether a name can stand in a path, and cannot be taken for a position or a wildcard.
func IsMemberName(name string) bool {
	const longest = 60
	return len(name) <= longest && name != "*" && strings.Trim(name, "0123456789-") != "" && !strings.ContainsAny(name, `[]"\`)
}

// ParseNamedPath is ParsePath, where a step may also be a Member.
func ParseNamedPath(text string) (Path, error) {
	const mark = "\x00" // no argument of a command can hold it
	path, err := ParsePath(memberStep.ReplaceAllStringFunc(text, func(step string) string {
		if name := step[1 : len(step)-1]; IsMemberName(name) {
			return `["` + mark + name + `"]`
		}
		return step
	}))
	for i, step := range path {
		if key, _ := step.(string); strings.HasPrefix(key, mark) {
			path[i] = Member(key[len(mark):])
		}
	}
	return path, err
}
