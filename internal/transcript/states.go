package transcript

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
)

// states are the two sides of a whole picture. They stay JSON until someone asks, since most
// steps of a large preview change nothing.
type states struct {
	before, after []byte
	// oldOutputs is set if before is the inputs, and a mark may be about the outputs.
	oldOutputs []byte
	marks      []mark
}

// mark is a path that the provider says has changed.
type mark struct {
	path string
	kind ChangeKind // empty if the provider names only top-level properties
	// ofInputs is set if the provider compared the old inputs there, and not the old outputs.
	ofInputs bool
	// elsewhere is set if the change may be in the step's other picture.
	elsewhere bool
}

func wholePicture(s states, creates, deletes bool) *Picture {
	detailed := slices.ContainsFunc(s.marks, func(m mark) bool { return m.kind != "" })
	hasSecret := bytes.Contains(s.after, []byte(secretMask)) || bytes.Contains(s.after, []byte(sig.Secret))
	return &Picture{Whole: true, states: &s, creates: creates, deletes: deletes, MayHideChanges: hasSecret && !detailed && !creates}
}

func (s *states) complete(creates bool) (before, after map[string]any) {
	before, after = decodeProperties(s.before), decodeProperties(s.after)
	if creates {
		return nil, newSide.markWithin(after, nil).(map[string]any)
	}
	paths := make([]state.Path, len(s.marks))
	for i, m := range s.marks {
		paths[i] = state.PathOf(m.path)
	}
	if s.oldOutputs != nil && len(s.marks) > 0 {
		outputs := decodeProperties(s.oldOutputs)
		for i, m := range s.marks {
			m.takeOldOutput(paths[i], before, after, outputs)
		}
	}
	for _, path := range paths {
		oldSide.markWithin(before, path)
		newSide.markWithin(after, path)
	}
	checked := map[string]bool{}
	for i, m := range s.marks {
		if !m.elsewhere {
			m.keepApart(paths[i], before, after, checked)
		}
	}
	return before, after
}

// takeOldOutput puts into the old inputs what the provider compared in their place.
func (m mark) takeOldOutput(path state.Path, before, after, outputs map[string]any) {
	// The indexes of a set's members mean nothing in the inputs, so the whole list is taken.
	at := reachable(before, withoutLastIndexes(path))
	if m.ofInputs || len(at) == 0 || m.kind == "" && !reflect.DeepEqual(at.Get(before), at.Get(after)) {
		return
	}
	// What the provider computes, such as all tags, has a new value that the text does not show.
	if m.kind == "" && state.IsAbsent(at.Get(after)) {
		return
	}
	_, inObject := at[len(at)-1].(string)
	if old := at.Get(outputs); !state.IsAbsent(old) || m.kind == Added && inObject {
		put(before, at, old)
	}
	if m.kind == Added && inObject && len(reachable(after, path)) == len(path) && state.IsAbsent(path.Get(after)) {
		put(after, path, unknown)
	}
}

func withoutLastIndexes(path state.Path) state.Path {
	for len(path) > 1 {
		if _, isIndex := path[len(path)-1].(int); !isIndex {
			break
		}
		path = path[:len(path)-1]
	}
	return path
}

// markWithin marks what is masked at or below a path as changed. It may modify value.
func (s side) markWithin(value any, path state.Path) any {
	if len(path) > 0 {
		member := state.Step(value, path[0])
		switch container := value.(type) {
		case map[string]any:
			if !state.IsAbsent(member) {
				container[path[0].(string)] = s.markWithin(member, path[1:])
			}
			return value
		case []any:
			if !state.IsAbsent(member) {
				container[path[0].(int)] = s.markWithin(member, path[1:])
			}
			return value
		}
	}
	return mapLeaves(value, func(leaf any) any {
		if isMaskedText(leaf) {
			return s.hidden()
		}
		return s.marked(leaf)
	})
}

func isMaskedText(value any) bool {
	text, _ := value.(string)
	return hasMask(text)
}

// keepApart hides a marked value whose two sides came out alike.
func (m mark) keepApart(path state.Path, before, after map[string]any, checked map[string]bool) {
	// Members that differ only in their secrets would seem to have moved.
	for i, step := range path {
		if _, isIndex := step.(int); isIndex && firstTime(checked, "list "+path[:i].String()) {
			old, next := path[:i].Get(before), path[:i].Get(after)
			if hasLeaf(old, func(leaf any) bool { return leaf == any(printedSecret) || isMaskedText(leaf) }) && diff.Equivalent(old, next) {
				hide(before, after, path[:i])
			}
		}
	}
	if m.kind != Updated {
		path = withoutLastIndexes(path)
	}
	path = reachable(after, reachable(before, path))
	old := path.Get(before)
	// Among the top-level names are some that are no properties, such as "provider".
	if m.kind == "" && state.IsAbsent(old) {
		return
	}
	if firstTime(checked, "value "+path.String()) && reflect.DeepEqual(old, path.Get(after)) {
		hide(before, after, path)
		if was, is := hiddenPair(old); len(path) > 0 && !state.IsAbsent(old) {
			put(before, path, was)
			put(after, path, is)
		}
	}
}

func firstTime(seen map[string]bool, key string) bool {
	first := !seen[key]
	seen[key] = true
	return first
}

func decodeProperties(text []byte) map[string]any {
	properties, _ := state.Decode(text, nil).(map[string]any)
	return mapLeaves(properties, func(leaf any) any {
		switch special, isSpecial := leaf.(state.Special); {
		case leaf == secretMask, state.IsSecret(leaf):
			return printedSecret
		case leaf == state.UnknownMarker:
			return unknown
		case isSpecial: // a reference to a resource that has no id yet
			return state.Special{Kind: special.Kind, Identity: strings.TrimSuffix(special.Identity, "::"+state.UnknownMarker)}
		}
		return leaf
	}).(map[string]any)
}
