package query

import (
	"encoding/json"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
)

// pathOf parses a path from a text. One that does not parse is taken for a single key.
func pathOf(text string) state.Path {
	if path, err := state.ParsePath(text); err == nil && len(path) > 0 {
		return path
	}
	return state.Path{text}
}

func (r *record) at(side diff.Side, path string) any { return pathOf(path).Get(r.side(side)) }

func (r *record) has(side diff.Side, path string) bool { return !state.IsAbsent(r.at(side, path)) }

// hides reports whether a path leads into a secret or a string, where the text can see more than the state.
func (r *record) hides(path string) bool {
	var value any = r.side(diff.Inputs)
	for _, step := range pathOf(path) {
		if _, isText := value.(string); isText || isSecret(value) {
			return true
		}
		value = state.Step(value, step)
	}
	return false
}

// typed returns a value of the text as the state would hold it: as a number or boolean if it
// reads as one, unless its like in the state is a string.
func typed(v transcript.Value, like any) any {
	var value any
	if _, isText := like.(string); !isText && json.Unmarshal([]byte(v.Text), &value) == nil {
		switch value.(type) {
		case float64, bool:
			return value
		}
	}
	return v.Text
}

// holdsValue reports whether an input has the value that the text shows, and whether that can be told.
func holdsValue(r *record, path string, v transcript.Value) (held, known bool) {
	switch input := r.at(diff.Inputs, path); input.(type) {
	case string, float64, bool:
		return v.Kind == transcript.Shown && diff.Equivalent(input, typed(v, input)), v.Kind == transcript.Shown
	}
	return false, false
}

// shown makes a change of the text safe to show. What the state keeps as a secret stays one, even
// if the run had --show-secrets.
func (x *explainer) shown(r *record, c transcript.Change) Change {
	path := pathOf(c.Path)
	secret := c.Old.Kind == transcript.Secret || c.New.Kind == transcript.Secret
	for i := range path {
		secret = secret || isSecret(path[:i+1].Get(r.side(diff.Inputs))) || isSecret(path[:i+1].Get(r.side(diff.Outputs)))
	}
	// Whether the "value" of a pair is a credential depends on the name beside it, which may be new.
	key, _ := path[len(path)-1].(string)
	held, _ := holdsValue(r, c.Path, c.Old)
	ofUnknownPair := len(path) > 1 && strings.EqualFold(key, "value") && !held
	credential := ofUnknownPair || r.holdsCredential(diff.Inputs, path) || r.holdsCredential(diff.Outputs, path)
	side := func(v transcript.Value, absent bool) Value {
		switch {
		case absent:
			return Value{}
		case v.Kind == transcript.Unknown:
			return Value{standIn("[unknown]"), true}
		case v.Kind == transcript.NotShown:
			return Value{notShown, true}
		case secret:
			return x.masked(state.Secret{}, false)
		}
		return x.masked(typed(v, r.at(diff.Inputs, c.Path)), credential)
	}
	return Change{
		Side: diff.Inputs.String(), Path: x.text(c.Path),
		Old: side(c.Old, c.Kind == transcript.Added), New: side(c.New, c.Kind == transcript.Deleted),
	}
}

const notShown = standIn("[not shown]")

func hasValue(c transcript.Change) bool {
	return c.Old.Kind != transcript.NotShown || c.New.Kind != transcript.NotShown
}

// phraseShown is Change.phrase for a change whose values the text may lack.
func phraseShown(c Change) string {
	lacks := func(v Value) bool { return v.IsZero() || v.String() == string(notShown) }
	if lacks(c.Old) && lacks(c.New) {
		return c.Path + when(c.Old.IsZero(), " added") + when(c.New.IsZero(), " removed")
	}
	return c.phrase()
}

// inputChanges drops the old outputs that --diff lists as deleted under a replacement.
func inputChanges(s *textStep) []transcript.Change {
	return lists.Where(s.Changes, func(c transcript.Change) bool {
		mayBeOutput := s.Op == transcript.OpReplace && !c.Replace && c.Kind == transcript.Deleted
		return !mayBeOutput || s.before.has(diff.Inputs, c.Path) || s.before.hides(c.Path)
	})
}

// outerList returns the part of a path before its first index, which is all of it if it has none.
func outerList(path string) string {
	steps := pathOf(path)
	for i, step := range steps {
		if _, isIndex := step.(int); isIndex && i > 0 {
			return steps[:i].String()
		}
	}
	return path
}

// respelling says how changes that show their values only respell them, or returns "". Pulumi
// prints a reordered list as a change of each member that moved.
func respelling(changes []transcript.Change) string {
	var before, after []any
	for _, c := range changes {
		if c.Old.Kind != transcript.Shown && c.Kind != transcript.Added || c.New.Kind != transcript.Shown && c.Kind != transcript.Deleted {
			return ""
		}
		member := state.Path(lists.Where(pathOf(c.Path), func(step any) bool { _, isKey := step.(string); return isKey })).String()
		if c.Kind != transcript.Added {
			before = append(before, map[string]any{member: c.Old.Text})
		}
		if c.Kind != transcript.Deleted {
			after = append(after, map[string]any{member: c.New.Text})
		}
	}
	switch {
	case len(before) != len(after) || !diff.Equivalent(before, after):
		return ""
	case len(changes) > 1:
		return "same items, other order"
	}
	return "same value, other spelling"
}
