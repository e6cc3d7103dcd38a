package query_test

import (
	"fmt"
	"maps"
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/internal/testing/testseed"
	"github.com/stackhist/hist/query"
)

// leaves maps paths to plain values.
type leaves map[string]any

func (l leaves) inputs() props {
	inputs := props{"list": []any{l["list[0]"], l["list[1]"]}, "tags": props{"fixed": true}}
	for _, key := range []string{"a", "b"} {
		if value, set := l[key]; set {
			inputs[key] = value
		}
		if value, set := l["tags."+key]; set {
			inputs["tags"].(props)[key] = value
		}
	}
	return inputs
}

func TestBlameEqualsAPlainScan(t *testing.T) {
	scratch := t.TempDir()
	testseed.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(scratch, "")
		check(t, err)
		s := testbackend.New(t, dir)
		value := rapid.SampledFrom([]any{"x", "X", "y", "", 1.0, "1", true})
		var states []leaves // nil where the resource is gone
		current, name, incarnation := leaves{"list[0]": "x", "list[1]": "y", "tags.fixed": true}, "first", 1
		for version := range rapid.IntRange(1, 9).Draw(t, "versions") {
			current = maps.Clone(current)
			for _, path := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "tags.a", "tags.b", "list[0]", "list[1]"}), 0, 2).Draw(t, "paths") {
				if current[path] = value.Draw(t, "value"); path[0] != 'l' && rapid.IntRange(0, 3).Draw(t, "remove") == 0 {
					delete(current, path)
				}
			}
			alive := version > 0 && states[version-1] != nil
			switch what := rapid.IntRange(0, 7).Draw(t, "what"); {
			case what == 0 && alive:
				s.Up(made("other", 1, nil))
				states, incarnation = append(states, nil), incarnation+1
				continue
			case what == 1 && alive:
				name += "x"
			case what == 2:
				incarnation++
			}
			r := made("first", incarnation, current.inputs())
			r.Name = name
			s.Up(made("other", 1, nil), r)
			states = append(states, current)
		}
		index, stacks := ingested(t, dir, dir+"/index")
		read(t, index, stacks[0], func(h *query.History) {
			for at := range states {
				blame, err := h.Blame(query.Filter{Resource: "first", Until: fmt.Sprint(at + 1), All: true}, "")
				check(t, err)
				got := map[string]string{}
				for _, p := range blame.Properties {
					if p.Side == "inputs" {
						got[p.Path] = p.Version
					}
				}
				if want := scan(states[:at+1]); !maps.Equal(got, want) || (blame.Deleted != nil) != (states[at] == nil) {
					t.Fatalf("at %d: blame %v, scan %v, deleted %v", at+1, got, want, blame.Deleted)
				}
			}
		})
	})
}

// scan goes back from the last state, for as long as each leaf has the same value.
func scan(states []leaves) map[string]string {
	last := len(states) - 1
	if states[last] == nil {
		last--
	}
	versions := map[string]string{}
	for path, value := range states[last] {
		since := last
		for since > 0 && states[since-1][path] == value {
			since--
		}
		versions[path] = fmt.Sprint(since + 1)
	}
	return versions
}

func blamed(t *testing.T, s *testbackend.Stack, f query.Filter, path string, want ...string) {
	t.Helper()
	ask(t, s.Dir, func(h *query.History) {
		f.Resource = "x"
		blame, err := h.Blame(f, path)
		check(t, err)
		var inputs []query.Property
		for _, p := range blame.Properties {
			if p.Side == "inputs" {
				inputs = append(inputs, p)
			}
		}
		expect(t, inputs, func(p query.Property) string { return fmt.Sprint(p.Path, "=", p.Value, " ", p.Version) }, want...)
	})
}

func TestBlameSkipsRespellingsThatTheProviderIgnored(t *testing.T) {
	ignored := play(t, `c1=[1,2] c2=[1,3] r=[3,1] c2=[1,3]!`)
	blamed(t, ignored, query.Filter{}, "", `name="x" 1`, "p[0]=1 1", "p[1]=3 2")
	blamed(t, ignored, query.Filter{All: true}, "", `name="x" 1`, "p[0]=1 4", "p[1]=3 4")
	blamed(t, ignored, query.Filter{}, "p", "p=[1,2] 1", "p[1]=3 2")
	blamed(t, play(t, `c1=tcp c2=TCP`), query.Filter{}, "", `name="x" 1`, `p="TCP" 2`)
}

func TestBlameFollowsMembersThroughRepeatedFlips(t *testing.T) {
	flips := ` r=[3,1,2] r=[2,3,1] r=[1,2,3]`
	s := play(t, `c1=[1,2] c2=[1,2,3]`+flips+flips+` c3=[1,2,4] r=[4,1,2] r=[1,2,4] r=[4,1,2] r=[1,2,4] r=[4,1,2]`)
	blamed(t, s, query.Filter{}, "", `name="x" 1`, "p[0]=4 9", "p[1]=1 1", "p[2]=2 1")
	blamed(t, s, query.Filter{Until: "7"}, "", `name="x" 1`, "p[0]=2 1", "p[1]=3 2", "p[2]=1 1")
}

func TestBlameListsEveryValueOfAPath(t *testing.T) {
	s := play(t, `c1=[{"port":1}] c2=[{"port":2}] c3=- c4=[{"port":3},{"port":4}]`)
	blamed(t, s, query.Filter{}, "p[0].port", "p[0].port=1 1", "p[0].port=2 2", "p[0].port=(none) 3", "p[0].port=3 4")
	blamed(t, s, query.Filter{Since: "4"}, "p[*].port", "p[0].port=3 4", "p[1].port=4 4")
}

func TestBlameMasksWhatLaterBecameASecret(t *testing.T) {
	s := newStack(t)
	s.Up(resource{Name: "x", Inputs: props{"phrase": "open sesame"}})
	s.Up(resource{Name: "x", Inputs: props{"phrase": testbackend.Secret("v1:AAAA:AAAA")}, Modified: now(s)})
	blamed(t, s, query.Filter{}, "phrase", "phrase=[masked] 1", "phrase=[secret] 2")
}
