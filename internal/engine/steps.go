package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
)

// begin takes the event that announces a step.
func (r *resource) begin(s *Step) {
	r.reading = s.Op == "refresh"
	switch s.Op {
	case "same", "read", "refresh":
	case "replace", "create-replacement":
		// The engine announces "replace" between the two halves of a replacement.
		if s.Op == "create-replacement" && r.order == state.UnknownOrder {
			if r.order = state.CreatesFirst; r.replaced {
				r.order = state.DeletesFirst
			}
		}
		r.replaced = true
		// Not each step of a replacement has the keys and the paths.
		if len(r.keys) == 0 {
			r.keys = s.replaceKeys()
		}
		if r.action == nil || len(r.action.paths()) == 0 {
			r.action = s
		}
	default:
		// The deletion of an old copy gives way to what was done to the live resource.
		if r.action == nil || r.action.isCleanup() {
			r.action = s
		}
	}
}

// end takes the event that has a step's outcome.
func (r *resource) end(s *Step) {
	if (r.reading || s.Op == "refresh") && (s.Old == nil || !s.Old.Delete) {
		r.read = s
	}
}

func (s *Step) isCleanup() bool {
	return s.Op == "delete-replaced" || s.Op == "discard-replaced" || s.Op == "remove-pending-replace"
}

func (s *Step) paths() []string {
	if len(s.DetailedDiff) > 0 {
		return slices.Sorted(maps.Keys(s.DetailedDiff))
	}
	return s.Diffs
}

// replaceKeys returns the top-level properties that forced a replacement.
func (s *Step) replaceKeys() []string {
	keys := []string{}
	for _, key := range s.ForcingPaths() {
		if property := state.Property(key); strings.HasPrefix(key, "[") {
			keys = append(keys, state.Path{property}.String())
		} else {
			keys = append(keys, property)
		}
	}
	return sortedSet(keys)
}

func (r *resource) step() state.StepEvent {
	s := r.action
	found := state.StepEvent{URN: string(r.urn), Op: s.Op, Failed: r.failed, Awaited: r.awaited}
	if r.replaced {
		found.Op = "replace"
	}
	paths := s.paths()
	if len(paths) == 0 {
		return found
	}
	before, after := s.Old.sides().decoded(), s.New.sides().decoded()
	for _, path := range paths {
		found.Paths = append(found.Paths, upToSecret(state.PathOf(path), before, after))
	}
	found.Paths = sortedSet(found.Paths)

	changes := diff.Properties(diff.Inputs, before.Inputs, after.Inputs)
	for _, path := range found.Paths {
		var sure, unsure bool
		for _, c := range changes {
			if state.Overlap(path, c.Path.String()) || state.Overlap(path, c.OldPath.String()) {
				sure, unsure = sure || c.Real(), unsure || c.Unknown
			}
		}
		if sure || unsure {
			found.Asked = append(found.Asked, path)
		}
		if unsure && !sure {
			found.Unsure = append(found.Unsure, path)
		}
	}
	return found
}

// upToSecret prints a path as far as the first secret on it, whose keys are secret too.
func upToSecret(path state.Path, before, after sides) string {
	for end := 1; end < len(path); end++ {
		if before.isSecret(path[:end]) || after.isSecret(path[:end]) {
			return path[:end].String()
		}
	}
	return path.String()
}

func sortedSet(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}
