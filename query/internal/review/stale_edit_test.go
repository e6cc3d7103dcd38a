package review

import (
	"testing"

	"github.com/stackhist/hist/internal/state"
)

func TestAnEditThatTakesBackAPartOfAnother(t *testing.T) {
	const hidden = `"` + state.UnknownMarker + `"`
	for _, c := range []struct {
		name, first, deployed, planned string
		want                           bool
	}{
		{"the old memory with a new image", `"[{\"image\":\"v1\",\"memory\":512}]"`, `"[{\"image\":\"v1\",\"memory\":2048}]"`, `"[{\"image\":\"v2\",\"memory\":512}]"`, true},
		{"only a new image", `[{"image":"v1","memory":512}]`, `[{"image":"v1","memory":2048}]`, `[{"image":"v2","memory":2048}]`, false},
		{"a third image", `[{"image":"v1"}]`, `[{"image":"v2"}]`, `[{"image":"v3"}]`, false},
		{"a new member with the old value", `[{"memory":512}]`, `[{"memory":2048}]`, `[{"memory":2048},{"memory":512}]`, false},
		{"each adds a member", `["a"]`, `["a","b"]`, `["a","c"]`, true},
		{"one more member", `["a"]`, `["a","b"]`, `["c","a","b"]`, false},
		{"a removed member comes back beside a new one", `["a","b"]`, `["a"]`, `["a","b","c"]`, true},
		{"each adds a key", `{"a":1}`, `{"a":1,"b":1}`, `{"a":1,"c":1}`, true},
		{"a new setting gets another value", `{"a":1}`, `{"a":1,"b":1}`, `{"a":1,"b":2}`, false},
		{"the list is not yet known", `["a"]`, `["a","b"]`, hidden, false},
		{"only another member's value is not", `[]`, `[{"name":"FIX","value":"1"}]`, `[{"name":"URL","value":` + hidden + `}]`, true},
	} {
		path, value := state.Path{"p"}, func(text string) any { return state.Decode([]byte(text), nil) }
		earlier, planned := editOf(path, value(c.first), value(c.deployed)), editOf(path, value(c.deployed), value(c.planned))
		if got := planned.takesBack(earlier); got != c.want {
			t.Errorf("%s: %v, want %v", c.name, got, c.want)
		}
	}
}
