package explain

import (
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/timeline"
)

// hides reports whether a path leads into a secret or a string, where the text can see more than the state.
func hides(r *timeline.Record, path string) bool {
	var value any = r.Side(diff.Inputs)
	for _, step := range state.PathOf(path) {
		if _, isText := value.(string); isText || state.IsSecret(value) {
			return true
		}
		value = state.Step(value, step)
	}
	return false
}

// holdsValue reports whether an input has the value that the text shows, and whether that can be told.
func holdsValue(r *timeline.Record, path string, v transcript.Value) (held, known bool) {
	switch input := r.At(diff.Inputs, path); input.(type) {
	case string, float64, bool:
		return v.Kind == transcript.Shown && diff.Equivalent(input, v.Like(input)), v.Kind == transcript.Shown
	}
	return false, false
}

// shows reports whether the text shows just that value, or lacks it as the state does.
func shows(v transcript.Value, value any) bool {
	if v.Kind != transcript.Shown {
		return v.Kind == transcript.NotShown && state.IsAbsent(value)
	}
	return diff.Digest(v.Like(value)) == diff.Digest(value)
}

// InputChanges drops the old outputs that --diff lists as deleted under a replacement.
func (s *Step) InputChanges() []transcript.Change {
	return lists.Where(s.Changes, func(c transcript.Change) bool {
		mayBeOutput := s.Op == transcript.OpReplace && !c.Replace && c.Kind == transcript.Deleted
		return !mayBeOutput || s.Before.Has(diff.Inputs, c.Path) || hides(s.Before, c.Path)
	})
}

// outerList returns the part of a path before its first index, which is all of it if it has none.
func outerList(path string) string {
	steps := state.PathOf(path)
	for i, step := range steps {
		if _, isIndex := step.(int); isIndex && i > 0 {
			return steps[:i].String()
		}
	}
	return path
}

// respelling says how changes that show their values only respell them. Pulumi
// prints a reordered list as a change of each member that moved.
func respelling(changes []transcript.Change) Reason {
	var before, after []any
	for _, c := range changes {
		if c.Old.Kind != transcript.Shown && c.Kind != transcript.Added || c.New.Kind != transcript.Shown && c.Kind != transcript.Deleted {
			return NoReason
		}
		member := state.Path(lists.Where(state.PathOf(c.Path), func(step any) bool { _, isKey := step.(string); return isKey })).String()
		if c.Kind != transcript.Added {
			before = append(before, map[string]any{member: c.Old.Text})
		}
		if c.Kind != transcript.Deleted {
			after = append(after, map[string]any{member: c.New.Text})
		}
	}
	switch {
	case len(before) != len(after) || !diff.Equivalent(before, after):
		return NoReason
	case len(changes) > 1:
		return OtherOrder
	}
	return OtherSpelling
}
