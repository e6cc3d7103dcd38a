package diff

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/testseed"
)

// spellings holds, in each line, values that mean the same.
var spellings = [][]any{
	{"tcp", "TCP", "tcp\n"},
	{"udp", "Udp"},
	{1.0, "1"},
	{2.0, "2"},
	{true, "true"},
	{false},
	{0.0},
	{`{"a":1,"b":2}`, `{ "b": 2, "a": 1 }`},
	{nil, ""},
}

func spellingsOf(value any) []any {
	return spellings[slices.IndexFunc(spellings, func(line []any) bool { return slices.Contains(line, value) })]
}

// meaning is the model: a text that is equal for two values exactly if they mean the same.
func meaning(value any) string {
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if text := meaning(member); text != "" {
				parts = append(parts, key+"="+text)
			}
		}
	case []any:
		for _, element := range value {
			parts = append(parts, "-"+meaning(element))
		}
	default:
		if first := spellingsOf(value)[0]; first != nil {
			return fmt.Sprint(first)
		}
	}
	if slices.Sort(parts); len(parts) == 0 {
		return ""
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func drawValue(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
	case kind == 0 && depth > 0:
		return drawObject(t, depth-1)
	case kind == 1 && depth > 0:
		list := []any{}
		for range rapid.IntRange(0, 4).Draw(t, "length") {
			list = append(list, drawValue(t, depth-1))
		}
		return list
	}
	return rapid.SampledFrom(spellings).Draw(t, "leaf")[0]
}

func drawObject(t *rapid.T, depth int) map[string]any {
	object := map[string]any{}
	for range rapid.IntRange(0, 3).Draw(t, "size") {
		object[rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key")] = drawValue(t, depth)
	}
	return object
}

// vary respells a value and, if it may edit, sometimes puts another in its place.
func vary(t *rapid.T, value any, edit bool) any {
	if edit && rapid.IntRange(0, 7).Draw(t, "edit") == 7 {
		return drawValue(t, 1)
	}
	switch value := value.(type) {
	case map[string]any:
		varied := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			varied[key] = vary(t, value[key], edit)
		}
		if rapid.IntRange(0, 3).Draw(t, "default") == 3 {
			varied["default"] = []any{}
		}
		return varied
	case []any:
		varied := []any{}
		for _, element := range rapid.Permutation(value).Draw(t, "order") {
			varied = append(varied, vary(t, element, edit))
		}
		if edit && rapid.IntRange(0, 2).Draw(t, "insert") == 2 {
			varied = slices.Insert(varied, rapid.IntRange(0, len(varied)).Draw(t, "at"), drawValue(t, 2))
		}
		if edit && len(varied) > 0 && rapid.IntRange(0, 3).Draw(t, "remove") == 3 {
			at := rapid.IntRange(0, len(varied)-1).Draw(t, "at")
			varied = slices.Delete(varied, at, at+1)
		}
		return varied
	}
	return rapid.SampledFrom(spellingsOf(value)).Draw(t, "spelling")
}

func TestDiffAgreesWithTheModel(t *testing.T) {
	testseed.Check(t, func(t *rapid.T) {
		for range 10 {
			before := map[string]any{"p": drawValue(t, 3)}
			after := map[string]any{"p": vary(t, before["p"], rapid.Bool().Draw(t, "may edit"))}
			changes := Properties(Inputs, before, after)
			story := fmt.Sprintf("%#v\nto %#v\ngives %q", before, after, summary(changes))
			same := reflect.DeepEqual(before, after)
			if same != (len(changes) == 0) || same != (Digest(before) == Digest(after)) {
				t.Fatalf("equal is %v: %s", same, story)
			}
			if want := meaning(before) != meaning(after); slices.ContainsFunc(changes, Change.Real) != want {
				t.Fatalf("really changed is %v: %s", want, story)
			}
			for _, c := range changes {
				if !state.IsAbsent(c.Old) && !reflect.DeepEqual(c.OldPath.Get(before), c.Old) ||
					!state.IsAbsent(c.New) && !reflect.DeepEqual(c.Path.Get(after), c.New) {
					t.Fatalf("the values of %s are not at its paths: %s", c.Path, story)
				}
			}
			tracer := NewTracer(before, after, false)
			state.Leaves(after, nil, func(path state.Path, leaf any) {
				origin := tracer.Trace(path)
				if slices.Contains(origin.Path, any(unmatched)) {
					t.Fatalf("%s is traced to no place: %s", path, story)
				}
				if origin.Changed && meaning(before) == meaning(after) {
					t.Fatalf("%s is traced as changed: %s", path, story)
				}
				if was := origin.Path.Get(before); !origin.Changed && !state.IsEmpty(leaf) && meaning(was) != meaning(leaf) {
					t.Fatalf("%s is traced to %s: %s", path, origin.Path, story)
				}
			})
		}
	})
}
