package document

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/testseed"
)

func TestWhatOpens(t *testing.T) {
	for _, c := range []struct {
		text   string
		format Format
		tree   string
	}{
		{` {"a": [1, "x", null]}`, JSON, `{"a":[1,"x",null]}`},
		{`{"id": 12345678901234567891}`, JSON, `{"id":12345678901234567891}`},
		{"a: 1\r\nb: [x]\r\n", YAML, `{"a":1,"b":["x"]}`},
		{"#cloud-config\n\npackages:\n- git\n", YAML, `{"packages":["git"]}`},
		{"- name: a\n- name: b\n", YAML, `[{"name":"a"},{"name":"b"}]`},
		{"---\na: 1\n---\n---\nb: 2\n", YAML, `[{"a":1},{"b":2}]`},
		{"mode: 0644\nversion: 1.10\non: yes\n", YAML, `{"mode":"0644","on":"yes","version":"1.10"}`},
		{text: `"a string"`},
		{text: `{"a": 1} and more`},
		{text: "[section]\na = 1\n"},
		{text: "error: one line\n"},
		{text: "#!/bin/sh\nusage: x\nrun: y\n"},
		{text: "a: &x 1\nb: *x\n"},
		{text: "a: !Ref b\nc: d\n"},
		{text: "a: 1\na: 2\n"},
		{text: "a: 1\n---\nprose\n"},
		{text: strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1)},
		{text: "a: 1\nb: " + strings.Repeat("x", maxYAML)},
	} {
		tree, format := Open(c.text)
		if got := Close(tree, JSON); format != c.format || format != Text && got != c.tree {
			t.Errorf("%.60q opens in format %d as %.60s", c.text, format, got)
		}
	}
}

func trees(depth int) *rapid.Generator[any] {
	text := rapid.OneOf(rapid.StringMatching(`[a-c:#'"\\{\[ \n-]{0,6}`), rapid.SampledFrom([]string{"true", "null", "1", "1.0", "é<&>", "~"}))
	leaf := rapid.OneOf(text.AsAny(), rapid.Bool().AsAny(), rapid.SampledFrom([]any{nil, 0.0, -1.5, 8080.0, 123456789012.0, 0.00001}))
	if depth == 0 {
		return leaf
	}
	list := rapid.Map(rapid.SliceOfN(trees(depth-1), 0, 3), func(members []any) any { return append([]any{}, members...) })
	return rapid.OneOf(leaf, list, rapid.MapOfN(text, trees(depth-1), 0, 3).AsAny())
}

func TestAClosedTreeOpensAsItWas(t *testing.T) {
	testseed.Check(t, func(t *rapid.T) {
		tree := map[string]any{"first": trees(3).Draw(t, "first"), "second": trees(3).Draw(t, "second")}
		for _, format := range []Format{JSON, YAML} {
			text := Close(tree, format)
			if opened, found := Open(text); found != format || !reflect.DeepEqual(opened, tree) {
				t.Fatalf("%s\nopens in format %d as %#v", text, found, opened)
			}
		}
	})
}

func TestALargePairKeepsWhatDiffersAndWhatStandsBesideIt(t *testing.T) {
	bulk := strings.Repeat("x", largeJSON)
	text := func(value string) string {
		data, _ := json.Marshal(map[string]any{
			"kind": "Secret", "spec": map[string]any{"bulk": bulk}, "items": []any{map[string]any{"bulk": bulk}, value},
		})
		return string(data)
	}
	before, after, format := OpenPair(text("old"), text("new"))
	at := func(tree any, path ...any) any { return state.Path(path).Get(tree) }
	if format != JSON || at(before, "items", 1) != "old" || at(after, "items", 1) != "new" || at(after, "kind") != "Secret" {
		t.Errorf("got %.200v and %.200v", before, after)
	}
	if kept, _ := at(after, "items", 0).(state.Special); kept.Kind != Unchanged || kept != at(before, "items", 0) {
		t.Errorf("the equal member is %.200v", at(after, "items", 0))
	}
	if _, _, format := OpenPair(text("old"), "prose"); format != Text {
		t.Error("a document opens beside a text")
	}
}
