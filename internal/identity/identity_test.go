package identity

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/testseed"
)

// urn expands "Type::name" or "stack/Type::name".
func urn(short string) state.URN {
	stack, rest, found := strings.Cut(short, "/")
	if !found {
		stack, rest = "dev", short
	}
	return state.URN("urn:pulumi:" + stack + "::shop::" + rest)
}

// resource makes a component if id is empty.
func resource(short, id, created string, edits ...func(*state.Body)) *state.Resource {
	body := &state.Body{URN: urn(short), Type: urn(short).Type(), ID: id, Custom: id != "", Created: created}
	for _, edit := range edits {
		edit(body)
	}
	return &state.Resource{Body: body, Links: &state.Links{}}
}

func under(parent string) func(*state.Body) { return func(b *state.Body) { b.Parent = urn(parent) } }

type resources = []*state.Resource

func step(left, arrived resources, counts map[string]int) Step {
	return Step{Left: left, Arrived: arrived, From: left[0].URN.Stack(), To: arrived[0].URN.Stack(), Counts: counts}
}

func TestRenames(t *testing.T) {
	aliased := func(b *state.Body) {
		b.Others = []rawjson.Pair{{Key: []byte("aliases"), Value: fmt.Appendf(nil, `[%q]`, urn("C::old"))}}
	}
	for name, c := range map[string]struct {
		left, arrived resources
		counts        map[string]int
		want          map[string]string
	}{
		"state rename, or an alias that was stripped": {
			resources{resource("T::a", "1", "t1")}, resources{resource("T::b", "1", "t1")}, nil, map[string]string{"T::a": "T::b"},
		},
		"a recorded alias": {
			resources{resource("C::old", "", "")}, resources{resource("D::new", "", "", aliased)}, nil, map[string]string{"C::old": "D::new"},
		},
		"two of a type get a new parent and a replacement": {
			resources{resource("T::a", "1", "t1"), resource("T::b", "2", "t2")},
			resources{resource("C$T::a", "3", "t3"), resource("C$T::b", "4", "t4")},
			map[string]int{"replace": 2},
			map[string]string{"T::a": "C$T::a", "T::b": "C$T::b"},
		},
		"a new parent": {
			resources{resource("T::a", "1", "t1")},
			resources{resource("C::c", "", "t2"), resource("C$T::a", "1", "t1")},
			nil,
			map[string]string{"T::a": "C$T::a"},
		},
		"components made in the same second": {
			resources{resource("C::a", "", "t1"), resource("C::b", "", "t1")},
			resources{resource("P$C::b", "", "t1"), resource("P$C::a", "", "t1")},
			nil,
			map[string]string{"C::a": "P$C::a", "C::b": "P$C::b"},
		},
		"a stack rename": {
			resources{resource("pulumi:pulumi:Stack::shop-dev", "", ""), resource("pulumi:providers:x::p", "u", ""), resource("C::c", "", "")},
			resources{resource("prod/pulumi:pulumi:Stack::shop-prod", "", ""), resource("prod/pulumi:providers:x::p", "u", ""), resource("prod/C::c", "", "")},
			nil,
			map[string]string{
				"pulumi:pulumi:Stack::shop-dev": "prod/pulumi:pulumi:Stack::shop-prod",
				"pulumi:providers:x::p":         "prod/pulumi:providers:x::p", "C::c": "prod/C::c",
			},
		},
		"another deployment of the program": {
			resources{resource("T::a", "1", "t1")}, resources{resource("prod/T::a", "1", "t2")}, nil, nil,
		},
		"deleted, and made again under the same id": {
			resources{resource("T::a", "1", "t1")}, resources{resource("T::b", "1", "t2")}, nil, nil,
		},
		"the same, before creation times": {
			resources{resource("T::a", "1", "")}, resources{resource("T::b", "1", "")}, map[string]int{"delete": 1, "create": 1}, nil,
		},
		"a component follows its children, before creation times": {
			resources{resource("C::old", "", ""), resource("C$T::old-a", "1", "", under("C::old"))},
			resources{resource("C::new", "", ""), resource("C$T::new-a", "1", "", under("C::new"))},
			map[string]int{"same": 2},
			map[string]string{"C::old": "C::new", "C$T::old-a": "C$T::new-a"},
		},
		"an id that two share": {
			resources{resource("T::a", "1", ""), resource("T::b", "1", "")}, resources{resource("T::c", "1", "")}, nil, nil,
		},
	} {
		want := diff.Renames{}
		for from, to := range c.want {
			want[urn(from)] = urn(to)
		}
		if got := Renames(step(c.left, c.arrived, c.counts)); !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

// The model knows which resource is which. Names are drawn afresh, so they are swapped and reused.
func TestRenamesAgreeWithTheModel(t *testing.T) {
	names := []string{"T::a", "T::b", "T::c", "C$T::a", "C$T::b", "U::a"}
	testseed.Check(t, func(t *rapid.T) {
		stack := rapid.SampledFrom([]string{"dev/", "prod/"}).Draw(t, "stack")
		s, want := Step{From: urn("T::a").Stack(), To: urn(stack + "T::a").Stack()}, diff.Renames{}
		for i, name := range rapid.Permutation(names).Draw(t, "names") {
			id := rapid.SampledFrom([]string{"", "shared", strconv.Itoa(i)}).Draw(t, "id")
			before, after := resource(names[i], id, "t"+strconv.Itoa(i)), resource(stack+name, id, "t"+strconv.Itoa(i))
			switch fate := rapid.SampledFrom([]string{"stays", "deleted", "created"}).Draw(t, "fate"); {
			case fate == "deleted":
				s.Left = append(s.Left, before)
			case fate == "created":
				s.Arrived = append(s.Arrived, after)
			case before.URN != after.URN:
				s.Left, s.Arrived, want[before.URN] = append(s.Left, before), append(s.Arrived, after), after.URN
			}
		}
		got := Renames(s)
		for from, to := range got {
			// Across a stack rename, a resource that was replaced keeps its identity as it would within one.
			if _, stays := want[from]; !stays && from.InStack(s.To) == to && s.From != s.To {
				delete(got, from)
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("got %v\nwant %v", got, want)
		}
	})
}

func TestReplaced(t *testing.T) {
	external := func(b *state.Body) { b.External = true }
	for name, c := range map[string]struct {
		before, after             *state.Resource
		newOldCopy, refresh, want bool
	}{
		"a new creation time":       {resource("T::a", "1", "t1"), resource("T::a", "1", "t2"), false, false, true},
		"a new id alone":            {resource("T::a", "1", "t1"), resource("T::a", "2", "t1"), false, false, false},
		"a new id, without times":   {resource("T::a", "1", ""), resource("T::a", "2", ""), false, false, true},
		"a new id from a refresh":   {resource("T::a", "1", ""), resource("T::a", "2", ""), false, true, false},
		"an old copy":               {resource("T::a", "1", ""), resource("T::a", "1", ""), true, false, true},
		"a component":               {resource("C::a", "", "t1"), resource("C::a", "", "t2"), false, false, false},
		"a resource that is a read": {resource("T::a", "1", "", external), resource("T::a", "2", "", external), false, false, false},
	} {
		if got := Replaced(c.before, c.after, c.newOldCopy, c.refresh); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestContinues(t *testing.T) {
	earlier := &state.Snapshot{Resources: resources{resource("T::a", "1", "t1"), resource("T::b", "2", "t2")}}
	if !Continues(earlier, &state.Snapshot{Resources: resources{resource("T::c", "3", "t3"), resource("T::z", "2", "t2")}}) {
		t.Error("a resource that stayed does not continue the stack")
	}
	if Continues(earlier, &state.Snapshot{Resources: resources{resource("T::a", "1", "t8"), resource("T::b", "2", "t9")}}) {
		t.Error("a new deployment with the same ids continues the stack")
	}
}
