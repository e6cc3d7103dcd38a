package transcripts

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
)

var (
	seed      = flag.Uint64("seed", 1, "of the generated values")
	resources = flag.Int("resources", 150, "how many resources get generated values")
)

// generator makes values, and edits of them. Unless it is awkward, it keeps to what Pulumi can
// print in full.
type generator struct {
	*rand.Rand
	awkward bool
}

var (
	keys  = []string{"name", "port", "a.b/c", "aws:id", "error", "two words", "Resources", "k: v"}
	words = []string{"a", "b", "tcp", "80", "x => y", `say "hi"`, "- item", "}", "é ü", "error: no", `back\slash`, "[0]: 1"}

	awkwardScalars = []any{"", nil, "***", "wait...", strings.Repeat("long ", 40) + "a", strings.Repeat("long ", 40) + "b", "{}", "[]"}
	awkwardLines   = []string{"", "...", "spaces  ", "dos\r", "token=***", strings.Repeat("wide ", 40) + "a", strings.Repeat("wide ", 40) + "b"}
)

func pick[T any](g generator, from []T) T { return from[g.IntN(len(from))] }

func (g generator) scalar() any {
	if g.awkward && g.IntN(3) == 0 {
		return pick(g, awkwardScalars)
	}
	return pick(g, []any{pick(g, words), pick(g, words), float64(g.IntN(4)), -1.5, g.IntN(2) == 0})
}

// document and text are strings that are kept as parts, so that they can be edited.
type (
	document struct {
		format string
		tree   any
	}
	text []string
)

func (g generator) value(depth int) any {
	switch kind := g.IntN(9); {
	case depth == 0 || kind < 3:
		return g.scalar()
	case kind < 7:
		return g.container(depth)
	case kind == 7:
		return document{pick(g, []string{"json", "json", "yaml"}), g.container(depth)}
	}
	lines := text{"@start"} // no YAML starts like this
	for range 1 + g.IntN(16) {
		lines = append(lines, g.line())
	}
	return append(lines, "end")
}

func (g generator) line() string {
	if g.awkward && g.IntN(2) == 0 {
		return pick(g, slices.Concat(awkwardLines, words))
	}
	return fmt.Sprint(pick(g, []string{"", "  ", "+ "}), pick(g, words), " ", g.IntN(1e6))
}

func (g generator) container(depth int) any {
	size := 2 + g.IntN(3)
	if g.awkward {
		size = g.IntN(4)
	}
	object, list := map[string]any{}, []any{}
	for _, i := range g.Perm(len(keys))[:size] {
		object[keys[i]] = g.value(depth - 1)
		list = append(list, object[keys[i]])
	}
	return pick(g, []any{object, list})
}

func (g generator) edit(value any) any {
	if g.IntN(8) == 0 {
		return g.value(2)
	}
	switch value := value.(type) {
	case map[string]any:
		edited := maps.Clone(value)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if roll := g.IntN(8); roll == 0 && len(edited) > 2 {
				delete(edited, key)
			} else if roll < 4 {
				edited[key] = g.edit(value[key])
			}
		}
		if g.IntN(4) == 0 {
			edited[pick(g, keys)] = g.value(1)
		}
		return edited
	case []any:
		return editList(g, value, g.edit, func() any { return g.value(1) })
	case document:
		switch tree := g.edit(value.tree); tree.(type) {
		case map[string]any, []any:
			return document{value.format, tree}
		}
		return value
	case text:
		inner := editList(g, value[1:len(value)-1], func(string) string { return g.line() }, g.line)
		return slices.Concat(value[:1], inner, value[len(value)-1:])
	}
	return g.scalar()
}

func editList[T any](g generator, list []T, edit func(T) T, fresh func() T) []T {
	list = slices.Clone(list)
	for range 1 + g.IntN(2) {
		at := g.IntN(len(list) + 1)
		switch roll := g.IntN(4); {
		case at == len(list), roll == 0:
			list = slices.Insert(list, at, fresh())
		case roll == 1 && len(list) > 2:
			list = slices.Delete(list, at, at+1)
		case roll == 2:
			list[0], list[at] = list[at], list[0]
		default:
			list[at] = edit(list[at])
		}
	}
	return list
}

// render turns documents and texts into strings.
func render(t *testing.T, value any) any {
	switch value := value.(type) {
	case map[string]any:
		object := map[string]any{}
		for key, member := range value {
			object[key] = render(t, member)
		}
		return object
	case []any:
		list := []any{}
		for _, member := range value {
			list = append(list, render(t, member))
		}
		return list
	case text:
		return strings.Join(value, "\n") + "\n"
	case document:
		marshal := yaml.Marshal
		if value.format == "json" {
			marshal = func(tree any) ([]byte, error) { return json.MarshalIndent(tree, "", " ") }
		}
		encoded, err := marshal(render(t, value.tree))
		must(t, err)
		return string(encoded)
	}
	return value
}

// opened turns the strings that hold JSON or YAML into trees, so that their spelling does not count.
func opened(value any) any {
	switch value := value.(type) {
	case map[string]any:
		object := map[string]any{}
		for key, member := range value {
			object[key] = opened(member)
		}
		return object
	case []any:
		list := []any{}
		for _, member := range value {
			list = append(list, opened(member))
		}
		return list
	case int:
		return float64(value)
	case string:
		var tree any
		if json.Unmarshal([]byte(value), &tree) != nil && strings.Contains(value, "\n") {
			_ = yaml.Unmarshal([]byte(value), &tree)
		}
		switch tree.(type) {
		case map[string]any, []any:
			return map[string]any{"in a string": opened(tree)}
		}
		return strings.TrimSuffix(value, "\n") // a diff of lines does not show it
	}
	return value
}

type generated struct {
	before, after map[string]any
	awkward       bool
}

// TestGeneratedValuesComeBack has the real CLI print edits of random values, in each of the ways
// in which providers report them.
func TestGeneratedValuesComeBack(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(*seed, 0))
	cases := map[string]generated{}
	var old, next toy.Program
	for i := range *resources {
		g := generator{random, i%2 == 1}
		value, name := g.container(3), fmt.Sprint("r", i)
		c := generated{
			toy.Props{"value": render(t, value), "other": "kept"}, toy.Props{"value": render(t, g.edit(value)), "other": "kept"}, g.awkward,
		}
		res := toy.Resource{Name: name, Type: []string{toy.ThingType, toy.CoarseType, toy.BridgedType}[i%3], Inputs: c.before}
		old.Resources = append(old.Resources, res)
		res.Inputs = c.after
		next.Resources, cases[name] = append(next.Resources, res), c
	}
	p := deployed(t, old)
	p.SetProgram(next)

	for _, form := range []harness.Form{harness.Diff, harness.DiffInFull, harness.JSON} {
		steps, exact := stepsOf(wholeRun(t, p.Print(form, "preview"))), 0
		for _, s := range steps {
			c := cases[s.Name]
			if s.Inputs == nil {
				if !c.awkward {
					t.Errorf("%s: %s has no picture", form.Name, s.Name)
				}
				continue
			}
			checkNeverAlike(t, form.Name+": "+s.Name, s.Inputs, c)
			// A value may be hidden, as when a plain --diff truncates it, but it must not be wrong.
			before, after := s.Inputs.Complete(c.before)
			if same := reflect.DeepEqual(opened([]any{before, after}), opened([]any{c.before, c.after})); same {
				exact++
			} else if !c.awkward && !strings.Contains(fmt.Sprint(before, after), "{hidden ") {
				t.Errorf("%s: %s:\n got %#v\n  to %#v\nwant %#v\n  to %#v", form.Name, s.Name, before, after, c.before, c.after)
			}
		}
		t.Logf("%s: %d of %d updates came back exactly", form.Name, exact, len(steps))
		if exact < len(cases)/3 {
			t.Errorf("%s: too few updates were compared", form.Name)
		}
	}
}

// checkNeverAlike requires that a real change stays one, whatever the base.
func checkNeverAlike(t *testing.T, what string, picture *transcript.Picture, c generated) {
	t.Helper()
	if diff.Equivalent(opened(c.before), opened(c.after)) {
		return
	}
	for name, base := range map[string]map[string]any{"none": nil, "old": c.before, "new": c.after, "secret": {"other": state.Secret{}}} {
		kept := fmt.Sprint(base)
		if before, after := picture.Complete(base); diff.Equivalent(opened(before), opened(after)) && !picture.MayHideChanges {
			t.Errorf("%s is no change with the base %s:\n got %#v\n  to %#v\nwant %#v\n  to %#v", what, name, before, after, c.before, c.after)
		}
		if fmt.Sprint(base) != kept {
			t.Errorf("%s modified the base %s", what, name)
		}
	}
}
