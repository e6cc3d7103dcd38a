package diff

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/state"
)

// drawJSON draws from few enough texts that equal meanings, and repeated keys, are common.
func drawJSON(t *rapid.T, depth int, space string) string {
	kind := rapid.IntRange(0, 2).Draw(t, "kind")
	if depth == 0 || kind == 0 {
		return rapid.SampledFrom([]string{`1`, `1.0`, `"1"`, `"\u0031"`, `null`, `"null"`, `"]"`}).Draw(t, "plain")
	}
	return drawContainer(t, depth, space, kind == 1)
}

func drawContainer(t *rapid.T, depth int, space string, object bool) string {
	items := make([]string, rapid.IntRange(0, depth+1).Draw(t, "length"))
	for i := range items {
		if items[i] = drawJSON(t, depth-1, space); object {
			items[i] = rapid.SampledFrom([]string{`"a"`, `"\u0061"`, `"b"`, `"c"`}).Draw(t, "key") + ":" + space + items[i]
		}
	}
	if object {
		return "{" + strings.Join(items, space+",") + space + "}"
	}
	return "[" + space + strings.Join(items, ","+space) + "]"
}

func canonical(value any) string {
	var items []string
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			items = append(items, key+":"+canonical(value[key]))
		}
		return fmt.Sprint("object", items)
	case []any:
		for _, element := range value {
			items = append(items, canonical(element))
		}
		if slices.Sort(items); len(items) == 1 {
			return items[0]
		}
		return fmt.Sprint(items)
	}
	return fmt.Sprintf("%T(%[1]v)", value)
}

func TestEmbeddedJSONIsComparedAsIfDecoded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var texts, meanings []string
		for i := range 20 {
			text := drawContainer(t, 1+i%2, []string{"", " \n"}[i/2%2], i%3 == 0)
			decoder := json.NewDecoder(strings.NewReader(text))
			decoder.UseNumber()
			var value any
			if err := decoder.Decode(&value); err != nil {
				t.Fatal(err)
			}
			texts, meanings = append(texts, text), append(meanings, canonical(value))
			for j, other := range texts {
				if got := sameJSON(text, other); got != (meanings[i] == meanings[j]) {
					t.Fatalf("%s and %s: same is %v", text, other, got)
				}
			}
			for _, broken := range []string{text[:len(text)-1], text + ",", text + "]", text[:1] + "," + text[1:], text[:1] + `"` + text[1:]} {
				if sameJSON(text, broken) {
					t.Fatalf("%s passes for %s", broken, text)
				}
			}
		}
	})
}

func TestSkippingEqualMembersChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		member := rapid.SampledFrom([]string{`"a":1`, `"a":2`, `"\u0061":1`, `"b":1`, `"b":[1]`, `"c":null`, `"d":false`, `"__x":1`, "\"s\":\x000"})
		draw := func() *state.Resource {
			members := rapid.Map(rapid.SliceOfN(member, 0, 5), func(members []string) string { return strings.Join(members, ",") })
			inputs := members.Draw(t, "inputs")
			outputs := rapid.OneOf(rapid.Just(inputs), members).Draw(t, "outputs")
			body, err := state.ParseBody([]byte(`{"inputs":{` + inputs + `},"outputs":{` + outputs + `}}`))
			if err != nil {
				t.Fatal(err)
			}
			secret := state.Secret{Ciphertext: rapid.SampledFrom([]string{"x", "y"}).Draw(t, "ciphertext")}
			return &state.Resource{Body: body, Links: &state.Links{}, Secrets: []state.Secret{secret}}
		}
		before, after := draw(), draw()
		want := append(Properties(Inputs, before.Inputs(), after.Inputs()), Properties(Outputs, before.Outputs(), after.Outputs())...)
		if got := Resources(before, after, nil); !reflect.DeepEqual(got, want) {
			t.Fatalf("%s to %s: got %v, want %v", before.Text, after.Text, got, want)
		}
	})
}
