package remedies

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// paste sets what a step's text ends in, "PATH = VALUE", in a resource of the program.
func (s *stack) paste(name string, next step) {
	s.t.Helper()
	printed := regexp.MustCompile(`: (\S+) = (.+)$`).FindStringSubmatch(next.Text)
	if printed == nil {
		s.t.Fatalf("nothing to paste in %q", next.Text)
	}
	path, err := resource.ParsePropertyPath(printed[1])
	must(s.t, err)
	var value any
	must(s.t, json.Unmarshal([]byte(printed[2]), &value))
	inputs := resource.NewProperty(resource.NewPropertyMapFromMap(s.resource(name).Inputs))
	if !path.Set(inputs, resource.NewPropertyValue(value)) {
		s.t.Fatalf("%s has no place %s", name, path)
	}
	s.resource(name).Inputs = inputs.ObjectValue().Mappable()
	s.run(next)
}

// ignore gives a resource the option that a step's text has.
func (s *stack) ignore(name string, next step) {
	s.t.Helper()
	_, option, _ := strings.Cut(next.Text, "ignoreChanges: ")
	must(s.t, json.NewDecoder(strings.NewReader(option)).Decode(&s.resource(name).IgnoreChanges))
}

// Each resource has one flap and gets one remedy. They share a stack, since every run takes a while.
func TestFlapsBetweenTheProgramAndTheCloud(t *testing.T) {
	t.Parallel()
	tidy := func(name string, inputs toy.Props) toy.Resource {
		return toy.Resource{Name: name, Type: toy.TidyType, Inputs: inputs}
	}
	targets := func() []any { return []any{toy.Props{"host": "a"}} }
	s := deploy(t,
		tidy("sorted", toy.Props{"timeout": 5, "zones": []any{"b", "a"}}),
		tidy("lowered", toy.Props{"timeout": 5, "protocol": "TCP"}),
		tidy("filled", toy.Props{"size": 1}),
		tidy("member", toy.Props{"timeout": 5, "targets": targets()}),
		tidy("ignored-order", toy.Props{"timeout": 5, "zones": []any{"b", "a"}}),
		tidy("ignored-default", toy.Props{"size": 1}),
		tidy("ignored-member", toy.Props{"timeout": 5, "targets": targets()}),
		toy.Resource{Name: "scaled", Inputs: toy.Props{"labels": toy.Props{"example.com/size": "1"}}},
	)
	scaleAndRefresh := func(size string) {
		must(t, s.Cloud.Set("scaled", "labels", toy.Props{"example.com/size": size}))
		s.Refresh()
	}
	for _, size := range []string{"2", "3", "4"} {
		scaleAndRefresh(size)
		s.up()
	}

	open := s.open()
	for _, name := range []string{"sorted", "lowered"} {
		s.paste(name, open.prescribed(t, "write-as-cloud", name))
	}
	for _, name := range []string{"filled", "member"} {
		s.paste(name, open.prescribed(t, "set-default", name))
	}
	for _, name := range []string{"ignored-order", "ignored-default", "ignored-member", "scaled"} {
		s.ignore(name, open.prescribed(t, "ignore-changes", name))
	}
	for _, size := range []string{"5", "6"} {
		s.up()
		scaleAndRefresh(size)
	}
	s.up("--expect-no-changes")
	s.mustBeWell()
}

func TestFlapsThatTheProgramMakesOrNoInputShows(t *testing.T) {
	t.Parallel()
	program := func(run int) []toy.Resource {
		return []toy.Resource{
			{Name: "stamped", Inputs: toy.Props{"builtAt": toy.Now}},
			{Name: "ignored", Inputs: toy.Props{"builtAt": toy.Now}},
			{Name: "shuffled", Inputs: toy.Props{"hosts": [][]any{{"a", "b"}, {"b", "a"}}[run%2]}},
			{Name: "local", Inputs: toy.Props{"source": []string{"/home/dev/app", "/ci/app"}[run%2]}},
			{Name: "lowered", Type: toy.FussyType, Inputs: toy.Props{"timeout": 5, "protocol": "TCP"}},
			{Name: "member", Type: toy.FussyType, Inputs: toy.Props{"timeout": 5, "targets": []any{toy.Props{"host": "a"}}}},
		}
	}
	s := deploy(t, program(0)...)
	for run := 1; run <= 4; run++ {
		s.resources = program(run)
		s.up()
	}

	open := s.open()
	s.run(open.prescribed(t, "hold-still", "stamped"))
	s.resource("stamped").Inputs["builtAt"] = "commit 9f2c1ab"
	s.run(open.prescribed(t, "sort-list", "shuffled"))
	s.resource("shuffled").Inputs["hosts"] = []any{"a", "b"}
	s.run(open.prescribed(t, "same-anywhere", "local"))
	s.resource("local").Inputs["source"] = "./app"
	s.ignore("ignored", open.prescribed(t, "ignore-changes", "ignored"))
	s.paste("lowered", open.prescribed(t, "write-as-cloud", "lowered"))
	s.paste("member", open.prescribed(t, "set-default", "member"))
	for range 3 { // a flap is over once it has let two chances pass
		s.up()
	}
	s.mustBeWell()
}
