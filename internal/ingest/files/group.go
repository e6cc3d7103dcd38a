package files

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// group sorts files, which are in order, into stacks.
func group(all []*file, oneStack string) (*fileSource, error) {
	named := lists.Where(all, func(f *file) bool { return f.stack.Stack != "" })
	var only state.StackName
	if oneStack != "" {
		var ok bool
		if only, ok = parseStackName(oneStack); !ok {
			return nil, errs.Errorf("--stack %q is not a stack name", oneStack).
				Hint("use stack, project/stack or org/project/stack")
		}
		if only.Project == "" && len(named) > 0 {
			only.Project = named[len(named)-1].stack.Project
		}
	}
	src := &fileSource{stacks: map[state.StackName][]*file{}}
	for _, f := range all {
		var stack state.StackName
		switch {
		case !f.isVersion():
		case oneStack != "":
			stack = only
		case f.stack.Stack != "":
			stack = f.stack
		default:
			stack = evidentStack(f, named)
		}
		switch {
		case stack.Stack != "":
			src.stacks[stack] = append(src.stacks[stack], f)
		case f.damage != nil && f.isVersion():
			src.strays = append(src.strays, &source.DamageError{Name: f.path, Cause: f.damage})
		case f.damage != nil:
			src.skipped = append(src.skipped, fmt.Sprintf("skipped %s: %v", f.path, f.damage))
		default:
			src.skipped = append(src.skipped,
				fmt.Sprintf("skipped %s: it has no resources to tell its stack by; name one with --stack", f.path))
		}
	}
	return src, nil
}

// evidentStack places a file without URNs, such as the state after a destroy, by its neighbours.
func evidentStack(f *file, named []*file) state.StackName {
	claimed, _ := parseStackName(f.claimedStack)
	var neighbours, others []*file
	for _, other := range named {
		switch {
		case claimed.Stack != "" && claimed.Stack != other.stack.Stack:
		case claimed.Project != "" && claimed.Project != other.stack.Project:
		case filepath.Dir(other.path) == filepath.Dir(f.path):
			neighbours = append(neighbours, other)
		default:
			others = append(others, other)
		}
	}
	if len(neighbours) > 0 && f.name.stamp != 0 {
		// One of Pulumi's history folders is one stack, though its URNs may change.
		before, _ := slices.BinarySearchFunc(neighbours, f.key, func(n *file, key string) int { return strings.Compare(n.key, key) })
		return neighbours[max(0, before-1)].stack
	}
	if len(neighbours) == 0 {
		neighbours = others
	}
	if len(neighbours) == 0 {
		return claimed
	}
	if slices.ContainsFunc(neighbours, func(n *file) bool { return n.stack != neighbours[0].stack }) {
		return state.StackName{}
	}
	return neighbours[0].stack
}

func parseStackName(text string) (name state.StackName, ok bool) {
	parts := strings.Split(strings.TrimPrefix(text, "organization/"), "/")
	if len(parts) > 3 || slices.Contains(parts, "") {
		return state.StackName{}, false
	}
	parts = append(make([]string, 3-len(parts)), parts...)
	return state.StackName{Org: parts[0], Project: parts[1], Stack: parts[2]}, true
}
