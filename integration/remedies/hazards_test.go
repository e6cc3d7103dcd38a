package remedies

import (
	"regexp"
	"slices"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// physical is the name in the cloud that every named resource asks for.
const physical = "orders"

func named(name string) toy.Resource {
	return toy.Resource{Name: name, Type: toy.NamedType, Inputs: toy.Props{"name": physical}}
}

func (s *stack) objectExists() bool {
	s.t.Helper()
	props, err := s.Cloud.Get(physical)
	must(s.t, err)
	return props != nil
}

// printed returns what a pattern captures of a step's text.
func printed(t *testing.T, next step, pattern string) []string {
	t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(next.Text)
	if found == nil {
		t.Fatalf("%q does not match %s", next.Text, pattern)
	}
	return found[1:]
}

func TestARenameThatDeletesTheLiveObject(t *testing.T) {
	t.Parallel()
	s := deploy(t, named("old"))
	s.resources = []toy.Resource{named("new")}
	s.up()
	if s.objectExists() {
		t.Fatal("the rename did no harm")
	}

	s.run(s.open().prescribed(t, "refresh-then-update", "new"))
	s.open().prescribed(t, "create-again", "new")
	s.up()
	if !s.objectExists() {
		t.Error("it is still gone")
	}
	s.mustBeWell()
}

func TestThreeEntriesForOneObject(t *testing.T) {
	t.Parallel()
	s := deploy(t, named("a"), named("b"), named("c"),
		toy.Resource{Name: "reader", Inputs: toy.Props{"queue": toy.Ref("b", "id")}})

	for range 2 {
		drop := s.open().prescribed(t, "drop-one-entry", "object")
		s.remove(printed(t, drop, `^Take Named (\w+) out of the program`)[0])
		s.run(drop)
	}
	s.up()
	if !s.objectExists() {
		t.Error("the object is gone")
	}
	s.mustBeWell()
}

func TestTwoEntriesThatAreBothDependedOn(t *testing.T) {
	t.Parallel()
	s := deploy(t, named("a"), named("b"),
		toy.Resource{Name: "reader", Inputs: toy.Props{"a": toy.Ref("a", "id"), "b": toy.Ref("b", "id")}})

	steps := s.open().withRemedy(t, "drop-one-entry", "object")
	names := printed(t, steps[0], `^Take Named (\w+) out of the program, and have what refers to it refer to Named (\w+)`)
	printed(t, steps[len(steps)-1], `Deploy those changes first`)
	s.resource("reader").Inputs[names[0]] = toy.Ref(names[1], "id")
	s.up()
	s.remove(names[0])
	s.run(steps[0])
	s.up()
	if !s.objectExists() {
		t.Error("the object is gone")
	}
	s.mustBeWell()
}

func TestAProviderThatPointsElsewhere(t *testing.T) {
	t.Parallel()
	s := deploy(t,
		toy.Resource{Name: "main", Type: toy.ProviderType, Inputs: toy.Props{"project": "shop-prod"}},
		toy.Resource{Name: "db", Type: toy.PlacedType, Provider: "main"},
	)
	s.resource("main").Inputs["project"] = "shop-test"
	s.up()

	back := s.open().prescribed(t, "point-back", "main")
	setting := printed(t, back, `^Set (\w+) back to ([\w-]+)`)
	s.resource("main").Inputs[setting[0]] = setting[1]
	s.run(back)
	s.up()
	s.mustBeWell()
}

func TestARuleWithTwoOwners(t *testing.T) {
	t.Parallel()
	rule := func(port int) toy.Props { return toy.Props{"port": port, "cidr": "10.0.0.0/8"} }
	alone := func(name string, port int) toy.Resource {
		inputs := rule(port)
		inputs["group"] = toy.Ref("group", "id")
		return toy.Resource{Name: name, Type: toy.RuleType, Inputs: inputs}
	}
	for _, remedy := range []string{"one-owner", "one-owner-left"} {
		t.Run(remedy, func(t *testing.T) {
			t.Parallel()
			s := deploy(t, toy.Resource{Name: "group", Type: toy.GroupType, Inputs: toy.Props{"ingress": []any{rule(22)}}}, alone("web", 443))
			s.Refresh()
			s.up() // takes the rule out of the cloud
			if remedy == "one-owner-left" {
				s.Refresh() // and out of the state
			}

			one := s.open().prescribed(t, remedy, "group")
			s.resource("group").Inputs["ingress"] = []any{rule(22), rule(443)}
			s.remove("web")
			s.run(one)
			s.up()
			s.up("--expect-no-changes") // hist tells of a state edit until a further update has passed
			rules, _ := s.inCloud("group")["ingress"].([]any)
			if !slices.ContainsFunc(rules, func(held any) bool { return held.(toy.Props)["port"] == 443.0 }) {
				t.Errorf("the remedy closed the port: %v", rules)
			}
			s.mustBeWell()
		})
	}
}
