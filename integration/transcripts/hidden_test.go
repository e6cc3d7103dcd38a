package transcripts

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// These tests are of what Pulumi's printed forms hide. Each holds the gate on risk to an outcome in every form.

// outcome is an exit status, and a pattern that the answer matches.
type outcome struct {
	status int
	says   string
}

// passes is the outcome of a preview in which hist sees no risk.
var passes = outcome{}

// gate reviews the program's preview in each form. The forms that except lacks must have the usual outcome.
func gate(t *testing.T, p *harness.Project, usual outcome, except map[string]outcome, flags ...string) {
	t.Helper()
	preview := append([]string{"preview"}, flags...)
	results := map[string]harness.Result{
		harness.EventLog.Name: p.TryHist(slices.Concat([]string{"review", "--all", "--fail-on", "risk", "--", "pulumi"}, preview)...),
	}
	for _, form := range []harness.Form{harness.Table, harness.Diff, harness.JSON} {
		results[form.Name] = gateText(p, p.Print(form, preview...).Text)
	}
	for _, name := range slices.Sorted(maps.Keys(results)) {
		want, isOther := except[name]
		if !isOther {
			want = usual
		}
		want.check(t, name, results[name])
	}
}

func gateText(p *harness.Project, text string) harness.Result {
	p.WriteFile("preview.txt", []byte(text))
	return p.TryHist("review", "--all", "--fail-on", "risk", "preview.txt")
}

func (want outcome) check(t *testing.T, form string, got harness.Result) {
	t.Helper()
	answer := strings.Join(strings.Fields(got.Stdout), " ")
	if got.Code != want.status || !regexp.MustCompile(want.says).MatchString(answer) {
		t.Errorf("%s: status %d, want %d with %q\n%s", form, got.Code, want.status, want.says, got.Output())
	}
}

func program(resources ...toy.Resource) toy.Program { return toy.Program{Resources: resources} }

func TestTheDeletionOfAnOldCopyStopsTheGate(t *testing.T) {
	t.Parallel()
	store := func(zone string) toy.Resource {
		return toy.Resource{Name: "store", Type: toy.NamedType, ReplaceOnChanges: []string{"zone"}, Inputs: toy.Props{"name": "orders", "zone": zone}}
	}
	p := deployed(t, program(store("a")))
	p.SetProgram(program(store("b"), toy.Resource{Name: "bad", Inputs: toy.Props{toy.FailInput: "no room"}}))
	p.TryPulumi("up", "--yes", "--skip-preview")
	p.SetProgram(program(store("b")))
	gate(t, p, outcome{2, "old copy has the cloud id of the live resource"}, nil)
}

func TestADeletionWithinAReplacementStopsTheGate(t *testing.T) {
	t.Parallel()
	host := func(zone string) toy.Resource {
		return toy.Resource{Name: "host", ReplaceOnChanges: []string{"zone"}, DeleteBeforeReplace: true, Inputs: toy.Props{"zone": zone}}
	}
	p := deployed(t, program(host("a"), toy.Resource{Name: "disk", Type: toy.CoarseType, Inputs: toy.Props{toy.RackInput: toy.Ref("host", "id")}}))
	p.SetProgram(program(host("b")))
	// These two forms leave the step out, so only their counts give it away.
	unaccounted := outcome{2, "does not account for 1 resource"}
	gate(t, p, outcome{2, "Coarse disk would be deleted"}, map[string]outcome{harness.Diff.Name: unaccounted, harness.JSON.Name: unaccounted})
}

func TestADefaultProviderThatMovesStopsTheGate(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, harness.Folder(t), "shop")
	p.Pulumi("stack", "init", "dev")
	p.Pulumi("config", "set", "toy:project", "one")
	p.Up(program(toy.Resource{Name: "db", Type: toy.PlacedType}))
	p.Pulumi("config", "set", "toy:project", "two")
	// A table and --diff print just what they would if nothing changed, so hist reads the stack's config file.
	gate(t, p, outcome{2, "project"}, nil)
}

func TestAnExplicitProviderThatMovesStopsTheGate(t *testing.T) {
	t.Parallel()
	in := func(project string) toy.Program {
		return program(toy.Resource{Name: "main", Type: toy.ProviderType, Inputs: toy.Props{"project": project}},
			toy.Resource{Name: "db", Type: toy.PlacedType, Provider: "main"})
	}
	p := deployed(t, in("one"))
	p.SetProgram(in("two"))
	gate(t, p, outcome{2, "project"}, nil)
}

func TestAProgramThatDiesHalfwayNeverPasses(t *testing.T) {
	t.Parallel()
	api := func(size int) toy.Resource { return toy.Resource{Name: "api", Inputs: toy.Props{"size": size}} }
	p := deployed(t, program(api(1), toy.Resource{Name: "orders"}))
	p.SetProgram(program(api(2), toy.Resource{Name: "broken", Parent: "absent"}))
	gate(t, p, outcome{1, "the preview failed"}, nil)
	outcome{1, "does not account for 1 resource"}.check(t, "without stderr", gateText(p, p.TryPulumi("preview", "--diff").Stdout))
}

func TestARemovedOutputStopsTheGate(t *testing.T) {
	t.Parallel()
	backend := harness.Folder(t)
	network, app := harness.NewProject(t, backend, "network"), harness.NewProject(t, backend, "app")
	network.Pulumi("stack", "init", "dev")
	network.Up(toy.Program{Outputs: toy.Props{"zone": "eu-west-1a"}})
	app.Pulumi("stack", "init", "dev")
	app.Up(program(
		toy.Resource{Name: "upstream", Type: toy.StackReferenceType, ReadID: "organization/network/dev", Inputs: toy.Props{"name": "organization/network/dev"}},
		toy.Resource{Name: "server", Inputs: toy.Props{"zone": toy.Ref("upstream", "outputs.zone")}},
	))
	network.SetProgram(toy.Program{Outputs: toy.Props{"other": 1}})
	gate(t, network, outcome{2, "zone"}, nil)
	// Known misses: with the flag, these two forms print just what they would if no output changed.
	gate(t, network, outcome{2, "zone"}, map[string]outcome{harness.Table.Name: passes, harness.Diff.Name: passes}, "--suppress-outputs")
}

func TestARefreshThatRunsTheProgramFindsNoDrift(t *testing.T) {
	t.Parallel()
	vm := func(rack int) toy.Program {
		return program(toy.Resource{Name: "vm", Type: toy.BridgedType, Inputs: toy.Props{toy.RackInput: rack}})
	}
	p := deployed(t, vm(1))
	p.SetProgram(vm(2))
	gate(t, p, outcome{2, `^shop/dev: 1 step with a risk \(in all: 1 destructive\) UNVERIFIED Bridged vm would be replaced: its rack would change`}, nil, "--refresh", "--run-program")
}

func TestMakingAgainWhatWasDeletedByHandNeverPasses(t *testing.T) {
	t.Parallel()
	p := deployed(t, program(toy.Resource{Name: "queue", Inputs: toy.Props{"size": 1}}))
	must(t, p.Cloud.Delete("queue"))
	gate(t, p, outcome{2, "queue would be created again"}, nil, "--refresh")

	// Before 3.114, --diff printed no refresh.
	printed := p.Print(harness.Diff, "preview", "--refresh").Text
	old := regexp.MustCompile(`(?s)~ pulumi:pulumi:Stack: \(refresh\).*?\n(  pulumi:pulumi:Stack: \(same\))`).ReplaceAllString(printed, "$1")
	if old == printed {
		t.Fatalf("no refresh in\n%s", printed)
	}
	outcome{1, "does not account for 1 resource"}.check(t, "old diff", gateText(p, old))
}

func TestAReplacementByAReadIsNotPutDownToAFlag(t *testing.T) {
	t.Parallel()
	stray := toy.Resource{Name: "stray", RetainOnDelete: true}
	p := deployed(t, program(toy.Resource{Name: "db"}, stray))
	p.Up(program(toy.Resource{Name: "db"}))
	id, err := p.Cloud.ID("stray")
	must(t, err)
	for _, db := range []toy.Resource{{Name: "db", ReadID: id}, {Name: "db", ImportID: id}} {
		p.SetProgram(program(db))
		gate(t, p, outcome{2, `\(in all: 1 destructive\) UNVERIFIED Thing db would be replaced.*the program now imports or only reads`}, nil)
	}
}
