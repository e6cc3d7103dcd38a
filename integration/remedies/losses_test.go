package remedies

import (
	"os"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// repair runs a repair as it is printed, and imports its file.
func (s *stack) repair(next step) {
	s.t.Helper()
	s.run(next)
	s.Pulumi("stack", "import", "--file", "fixed.json")
}

func (s *stack) id(name string) string {
	s.t.Helper()
	id, err := s.Cloud.ID(name)
	must(s.t, err)
	return id
}

func dbAndApp() []toy.Resource {
	return []toy.Resource{
		{Name: "db", Type: toy.CoarseType, Inputs: toy.Props{toy.RackInput: "a", "password": toy.Secret("hunter2")}},
		{Name: "app", Inputs: toy.Props{"db": toy.Ref("db", "id")}},
	}
}

func (s *stack) refreshBlindly() {
	cloud := string(s.Cloud)
	must(s.t, os.Rename(cloud, cloud+"-away"))
	s.Refresh()
	must(s.t, os.Rename(cloud+"-away", cloud))
}

func TestARefreshWithTheWrongCredentials(t *testing.T) {
	t.Parallel()
	s := deploy(t, dbAndApp()...)
	s.refreshBlindly()
	s.repair(s.open().prescribed(t, "restore-state", "resources"))
	s.mustBeWell()
}

func TestResourcesThatWereMadeAgain(t *testing.T) {
	t.Parallel()
	s := deploy(t, dbAndApp()...)
	db := s.id("db")
	s.Pulumi("state", "delete", "--yes", "--target-dependents", "urn:pulumi:dev::shop::"+toy.CoarseType+"::db")
	s.up()
	s.repair(s.open().prescribed(t, "revive-lost", "created"))
	s.up("--expect-no-changes")
	s.mustBeWell()
	if !strings.Contains(s.Pulumi("stack", "export").Stdout, db) {
		t.Error("the state does not have the first db")
	}
}

func TestALiveStateThatIsGone(t *testing.T) {
	for word, initFirst := range map[string]bool{"gone": false, "emptied": true} {
		t.Run(word, func(t *testing.T) {
			t.Parallel()
			backend := harness.Folder(t)
			s := &stack{harness.NewProject(t, backend, "shop"), t, dbAndApp()}
			s.Pulumi("stack", "init", "dev")
			s.up()
			backend.Delete(t, ".pulumi/stacks/shop/dev.json")
			if initFirst {
				s.Pulumi("stack", "init", "dev")
			}
			s.run(s.open().prescribed(t, "restore-all", word))
			if !initFirst {
				s.Pulumi("stack", "init", "dev")
			}
			s.Pulumi("stack", "import", "--file", "fixed.json")
			s.mustBeWell()
		})
	}
}

func TestARetainedObjectThatIsDeclaredAgain(t *testing.T) {
	t.Parallel()
	kept := toy.Resource{Name: "reader", Type: toy.UniqueType, Inputs: toy.Props{"name": "shop-reader"}, RetainOnDelete: true}
	s := deploy(t, kept)
	s.resources = nil
	s.up()
	s.resources = []toy.Resource{kept}
	s.repair(s.fails("up", "--yes", "--skip-preview").prescribed(t, "restore-resource", "created,"))
	s.up("--expect-no-changes")
	s.mustBeWell()
}

func TestAReplacementThatFailedHalfway(t *testing.T) {
	t.Parallel()
	s := deploy(t, dbAndApp()...)
	db := s.id("db")
	s.resource("db").Inputs[toy.RackInput] = "b"
	s.resource("app").Inputs[toy.FailInput] = "no room"
	s.repair(s.fails("up", "--yes", "--skip-preview").prescribed(t, "revive", "failed"))
	s.resources = dbAndApp()
	s.up("--expect-no-changes")
	if s.inCloud("app")["db"] != db {
		t.Error("the app does not use the original")
	}
	s.mustBeWell()
}

func TestAnObjectThatChangedMeanwhile(t *testing.T) {
	t.Parallel()
	s := deploy(t, toy.Resource{Name: "blocked", Type: toy.GuardedType, Inputs: toy.Props{"a": 1, "b": 1}})
	must(t, s.Cloud.Set("blocked", "a", 2))
	s.resource("blocked").Inputs["b"] = 2
	steps := s.fails("up", "--yes", "--skip-preview").withRemedy(t, "refresh-first", "refused")
	s.run(steps[0])
	s.explain(s.run(steps[1])).prescribed(t, "keep-drift", "blocked")
	s.resource("blocked").Inputs["a"] = 2
	s.up()
	s.mustBeWell()
}

func TestAMoveThatFindsItsOwnName(t *testing.T) {
	t.Parallel()
	rule := toy.Resource{Name: "rule", Type: toy.UniqueType, Inputs: toy.Props{"name": "first"}}
	s := deploy(t, rule)
	rule.Parent = "routing"
	s.resources = []toy.Resource{{Name: "routing", Type: "acme:index:Group", Component: true}, rule}
	s.resource("rule").Aliases = printed(t, s.fails("up", "--yes", "--skip-preview").prescribed(t, "alias", "parent"), `aliases: \["(.*)"\]`)
	s.up()
	s.mustBeWell()
}

func TestAReplacementThatFindsItsOwnName(t *testing.T) {
	t.Parallel()
	s := deploy(t, toy.Resource{Name: "role", Type: toy.UniqueType, Inputs: toy.Props{"name": "api", "size": 1}, ReplaceOnChanges: []string{"size"}})
	s.resource("role").Inputs["size"] = 2
	s.fails("up", "--yes", "--skip-preview").prescribed(t, "delete-before-replace", "role")
	s.resource("role").DeleteBeforeReplace = true
	s.up()
	s.Pulumi("preview", "--refresh", "--expect-no-changes")
}

func TestAReplacementUnderTheSameID(t *testing.T) {
	t.Parallel()
	first := named("queue")
	first.Inputs["size"], first.ReplaceOnChanges = 1, []string{"size"}
	s := deploy(t, first)
	s.resource("queue").Inputs["size"] = 2
	s.up()
	s.Refresh()

	s.open().prescribed(t, "delete-first-next-time", "queue")
	s.resource("queue").DeleteBeforeReplace = true
	s.up()
	s.resource("queue").Inputs["size"] = 3
	s.up()
	if !s.objectExists() {
		t.Error("the next replacement deleted it again")
	}
}
