package query_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/query"
)

// play writes a history of one input. Each step is RUN=VALUE. RUN is r for a refresh, u for an
// update from an unknown commit, or else a clean commit and perhaps /BRANCH. VALUE is JSON, - for
// none, now for the time, or a bare string. With a trailing ! the output stays as it was.
func play(t *testing.T, steps string) *testbackend.Stack {
	s := newStack(t)
	var output any
	for step := range strings.FieldsSeq(steps) {
		how, text, _ := strings.Cut(step, "=")
		text, outputStays := strings.CutSuffix(text, "!")
		var value any = text
		_ = json.Unmarshal([]byte(text), &value)
		inputs := props{"name": "x", "p": value}
		switch text {
		case "-":
			value = nil
			delete(inputs, "p")
		case "now":
			value, inputs["p"] = now(s), now(s)
		}
		if !outputStays {
			output = value
		}
		u := run{}
		if id, branch, _ := strings.Cut(how, "/"); how == "r" {
			u = refresh
		} else if how != "u" {
			u.Environment = commit(id)
			u.Environment["git.headName"] = branch
		}
		s.Run(u, resource{Name: "x", Inputs: inputs, Outputs: props{"name": "x", "p": output}})
	}
	return s
}

func describeFlap(f *query.Flap) string { return fmt.Sprint(f.URN.Name(), " ", f.Path, " ", f.Cause) }

func TestFlapOrDrift(t *testing.T) {
	for _, c := range []struct{ name, steps, cause, drift string }{
		{"releases", `c1=v1 c2=v2 c3=v3 c4=v4 c5=v5`, "", ""},
		{"releases from unknown commits", `u=v1 u=v2 u=v3 u=v4 u=v5`, "", ""},
		{"one revert among releases", `c1=v1 c2=v2 c3=v1 c4=v3 c5=v4`, "", ""},
		{"a rollback by commit, and forward again", `c1=v1 c2=v2 c1=v1 c2=v2`, "", ""},
		{"a switch that each commit is made for", `c1=on c2=off c3=on c4=off c5=on c6=off`, "", ""},
		{"two changes are too few", `c1=[1,2] r=[2,1] c1=[1,2]`, "", "2 reverted"},
		{"deliberate new orders", `c1=[1,2,3] c2=[2,1,3] c3=[3,2,1] c4=[1,3,2]`, "", ""},
		{"one rerun with a change among quiet ones", `c1=a c2=b c2=b c2=b c3=c c3=d c3=d c4=e`, "", ""},
		{"order by refresh", `c1=[1,2] r=[2,1] c1=[1,2] r=[2,1]`, "reorder", ""},
		{"order by update", `u=[1,2] u=[2,1] u=[1,2] u=[2,1]`, "reorder", ""},
		{"JSON in a string", `c1="{\"a\":1,\"b\":2}" r="{\"b\":2,\"a\":1}" c1="{\"a\":1,\"b\":2}" r="{\"b\":2,\"a\":1}"`, "json-format", ""},
		{"letter case", `c1=TCP r=tcp c1=TCP r=tcp`, "oscillation", ""},
		{"a default that the output always had", `c1=5 c2=-! r=5 c2=-! r=5`, "default-injection", ""},
		{"a default that is once changed by hand", `c1=5 c2=-! r=5 c2=-! r=5 c2=-! r=6`, "default-injection", "7 open"},
		{"a list that is reordered and gains defaults", `c1=[{"a":1},{"a":2}] r=[{"a":2,"d":9},{"a":1,"d":9}] c1=[{"a":1},{"a":2}] r=[{"a":2,"d":9},{"a":1,"d":9}]`, "reorder", ""},
		{"a tag that something adds every time", `c1=- r=bot c1=- r=bot c2=- r=bot`, "default-injection", ""},
		{"the time", `u=now u=now u=now u=now`, "volatile", ""},
		{"fresh on the same commit", `c1=a c1=b c1=c c2=d`, "volatile", ""},
		{"back and forth on one commit", `c1=a c1=b c1=a c1=b`, "oscillation", ""},
		{"two pipelines, each on its own commit", `c1=a c2=b c1=a c2=b c1=a`, "oscillation", ""},
		{"two branches", `c1/main=a c2/dev=b c3/main=a c4/dev=b`, "oscillation", ""},
		{"an autoscaler under ignoreChanges", `c1=2 r=5 c2=5 r=2 r=5`, "oscillation", "4 reverted"},
		{"back and forth, once on a rerun", `c1=a c2=b c2=a c3=b`, "oscillation", ""},
		{"back and forth from unknown commits", `u=a u=b u=a u=b u=a`, "oscillation", ""},
		{"trying out from unknown commits", `u=a u=b u=a u=b`, "", ""},
		{"an autoscaler", `c1=2 r=5 c2=2 r=7 c3=2 r=4`, "oscillation", "2 reverted,4 reverted,6 open"},

		{"drift, open", `c1=1 r=2`, "", "2 open"},
		{"drift, reverted", `c1=1 r=2 c1=1`, "", "2 reverted"},
		{"drift, adopted", `c1=1 r=2 c2=2 c3=1`, "", "2 adopted"},
		{"drift that the provider does not undo", `c1=1 r=2 c1=1!`, "", "2 open"},
		{"drift, overwritten", `c1=1 r=2 c2=3`, "", "2 reverted"},
		{"drift, undone by hand", `c1=1 r=2 r=1`, "", "2 reverted"},
		{"drift twice over", `c1=1 r=2 r=3 c1=1`, "", "2 reverted,3 reverted"},
		{"two drifts of one property", `c1=1 r=2 c1=1 r=3 c1=1`, "", "2 reverted,4 reverted"},
		{"the same drift again after a quiet refresh", `c1=1 r=2 c1=1 r=1 r=2 c1=1`, "", "2 reverted,5 reverted"},
		{"a tag added by hand", `c1=- r=mine`, "", "2 open"},
		{"tags added by hand twice", `c1=- r=mine c1=- r=yours`, "", "2 reverted,4 open"},
		{"a value removed by hand", `c1=kept r=-`, "", "2 open"},
		{"an input that the output does not follow", `c1=1 r=2!`, "", ""},
		{"an empty value", `c1=- r=[]`, "", ""},
		{"a value of its own among respellings", `c1=TCP r=tcp c1=TCP r=tcp c1=TCP r=udp c1=TCP r=tcp`, "oscillation", "6 reverted"},
		{"a value of its own among the cloud's forms", `c1=lb r=lb. c1=lb r=lb. c1=lb r=other.`, "oscillation", "6 open"},
		{"a member added by hand, kept beside a new one", `c1=["a"] r=["a","b"] c2=["a","b","c"]`, "", "2 adopted"},
		{"a member added by hand, dropped for a new one", `c1=["a"] r=["a","b"] c2=["a","c"]`, "", "2 reverted"},
		{"a new member among reorderings", `c1=[1,2] r=[2,1] c1=[1,2] r=[2,1] c1=[1,2] r=[2,1,3]`, "reorder", "6 open"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			d := diagnose(t, play(t, c.steps).Dir)
			expect(t, d.Flapping, func(f *query.Flap) string { return string(f.Cause) }, strings.Fields(c.cause)...)
			expect(t, d.Drift, func(d *query.Drift) string { return d.DetectedAt + " " + string(d.Outcome) },
				strings.FieldsFunc(c.drift, func(c rune) bool { return c == ',' })...)
		})
	}
}

func TestASwitchThatGoesWithReleasesIsNoFlap(t *testing.T) {
	for name, commits := range map[string][]string{
		"canary and promotion":        {"c1", "c2", "c3", "c4", "c5", "c6", "c7", "c8"},
		"a rollback and roll forward": {"c1", "c2", "c1", "c2"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t)
			for i, id := range commits {
				s.Run(run{Environment: commit(id)},
					resource{Name: "listener", Inputs: props{"canary": i % 2, "stable": 1 - i%2}},
					resource{Name: "app", Inputs: props{"image": id}})
			}
			expect(t, diagnose(t, s.Dir).Flapping, describeFlap)
		})
	}
}

func TestFlapStopsAndKeepsItsID(t *testing.T) {
	const flapping = `c1=[1,2] r=[2,1] c1=[1,2] r=[2,1] c1=[1,2]`
	early := diagnose(t, play(t, flapping).Dir).Flapping[0]
	late := diagnose(t, play(t, flapping+` r=[1,2] c2=[1,2] r=[1,2]`).Dir).Flapping[0]
	if !early.Open || late.Open || early.ID != late.ID || early.Pattern != "ABABA" {
		t.Errorf("open %v then %v, ids %s and %s, pattern %s", early.Open, late.Open, early.ID, late.ID, early.Pattern)
	}
}

func TestFlapFollowsItsDependency(t *testing.T) {
	history := func(source func(s *testbackend.Stack, i int) resource) *query.Diagnosis {
		s := newStack(t)
		for i := range 5 {
			from := source(s, i)
			s.Run(run{Environment: commit("c1")}, from, resource{
				Name: "service", Inputs: props{"image": "registry/" + from.Outputs["digest"].(string)},
				PropertyDependencies: map[string][]string{"image": {from.Name}},
			})
		}
		return diagnose(t, s.Dir)
	}
	d := history(func(s *testbackend.Stack, i int) resource {
		return resource{Name: "image", Inputs: props{"builtAt": now(s)}, Outputs: props{"digest": fmt.Sprint("sha-000", i)}}
	})
	expect(t, d.Flapping, describeFlap, "image builtAt volatile", "service image volatile")
	if d.Flapping[1].EchoOf != d.Flapping[0].ID {
		t.Errorf("the service's flap is an echo of %q, want %q", d.Flapping[1].EchoOf, d.Flapping[0].ID)
	}

	// Releases that another stack makes are meant, although this stack's commit stays.
	d = history(func(_ *testbackend.Stack, i int) resource {
		return resource{Name: "builds", Fields: props{"external": true}, Outputs: props{"digest": fmt.Sprint("sha-000", i)}}
	})
	expect(t, d.Flapping, describeFlap)
}

func TestHiddenFlaps(t *testing.T) {
	for _, c := range []struct {
		name, runs string // w writes the resource, and . leaves it alone
		inputs     func(i int) props
		want       []string
	}{
		{"no visible difference", "wwww", func(int) props { return props{"list": []int{2, 1}} }, []string{"x  unseen"}},
		{"inputs and outputs disagree", "wwww", func(int) props { return props{"list": []int{1, 2}} }, []string{"x list reorder"}},
		{"now and then", "ww.w.ww", func(int) props { return props{"list": []int{1, 2}} }, nil},
		{"a secret that is rotated", "wwww", func(i int) props { return props{"key": testbackend.Secret(fmt.Sprintf("v1:AAAA:AAA%d", i))} }, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, modified := newStack(t), ""
			for i, how := range c.runs {
				if how == 'w' {
					modified = now(s)
				}
				s.Run(run{Environment: commit(fmt.Sprint(i))}, resource{Name: "x", Inputs: c.inputs(i), Outputs: props{"list": []int{2, 1}}, Modified: modified})
			}
			expect(t, diagnose(t, s.Dir).Flapping, describeFlap, c.want...)
		})
	}
}

func TestHiddenFlapBesideASecret(t *testing.T) {
	s := newStack(t)
	for i := range 4 {
		key := testbackend.Secret(fmt.Sprintf("v1:AAAA:AAA%d", i))
		s.Run(run{Environment: withRefresh(fmt.Sprint(i))},
			resource{Name: "x", Inputs: props{"list": []int{1, 2}, "key": key}, Outputs: props{"list": []int{2, 1}}, Modified: now(s)})
	}
	expect(t, diagnose(t, s.Dir).Flapping, describeFlap, "x list reorder")
}

func TestWhatTheProgramDoesNotSetDoesNotFlap(t *testing.T) {
	s := newStack(t)
	for i := range 5 {
		s.Run(run{Environment: withRefresh("c1")},
			resource{Name: "scaled", Inputs: props{"size": i}, Fields: props{"ignoreChanges": []string{"size"}}},
			resource{Name: "read", Inputs: props{"size": i % 2}, Fields: props{"external": true}},
			resource{Name: "own", Inputs: props{"size": i}})
	}
	expect(t, diagnose(t, s.Dir).Flapping, describeFlap, "own size volatile")
}
