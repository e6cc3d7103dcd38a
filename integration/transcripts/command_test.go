package transcripts

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

func TestReviewRunsThePreview(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, harness.Folder(t), "shop")
	orders := toy.Resource{Name: "orders", Inputs: toy.Props{"size": 1}}
	p.Pulumi("stack", "init", "prod")
	p.Up(toy.Program{Resources: []toy.Resource{orders}})
	p.Pulumi("stack", "init", "dev") // which is now the selected one
	p.SetProgram(toy.Program{})

	elsewhere := t.TempDir()
	review := func(status int, stack, verdicts string, args ...string) harness.Result {
		t.Helper()
		cmd := p.Command(harness.HistBinary(t), append([]string{"review", "--json", "--fail-on", "destructive"}, args...)...)
		cmd.Dir = elsewhere
		result := harness.Run(t, cmd)
		var answer struct {
			reviewed
			Stack string
		}
		must(t, json.Unmarshal([]byte(result.Stdout), &answer))
		var got []string
		for _, s := range answer.Steps {
			got = append(got, s.Verdict)
		}
		if result.Code != status || answer.Stack != stack || strings.Join(got, " ") != verdicts {
			t.Errorf("%q: status %d\n%s", args, result.Code, result.Output())
		}
		return result
	}
	review(0, "shop/dev", "", "--", "pulumi", "preview", "--cwd", p.Dir)
	if got := review(2, "shop/prod", "destructive", "--", "pulumi", "-C", p.Dir, "preview", "-sprod"); !strings.Contains(got.Stderr, "1 to delete") {
		t.Errorf("Pulumi's output is not on stderr:\n%s", got.Stderr)
	}
	review(2, "shop/prod", "destructive", "-s", "shop/prod", "--", "pulumi", "preview", "-C", p.Dir, "--json", "--refresh")
	review(1, "", "", "--", "pulumi", "preview", "-C", p.Dir, "-s", "absent")

	// A program that dies halfway shows none of its deletions.
	p.SetProgram(toy.Program{Resources: []toy.Resource{{Name: "first"}, {Name: "second", Parent: "absent"}}})
	if got := p.TryHist("review", "--", "pulumi", "preview", "-s", "prod"); got.Code != 1 || !strings.Contains(got.Stdout, "the preview failed") {
		t.Errorf("status %d for a program that died\n%s", got.Code, got.Output())
	}

	// Pulumi saves the plan after its last event.
	p.SetProgram(toy.Program{Resources: []toy.Resource{orders}})
	review(1, "shop/prod", "", "--", "pulumi", "preview", "-C", p.Dir, "-s", "prod", "--save-plan", "absent/plan.json")
}

func TestThePrintedCommandAcceptsOneStep(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, harness.Folder(t), "shop")
	p.Pulumi("stack", "init", "dev")
	p.WriteFile(".hist.yaml", []byte("facts:\n- {type: 'toy:index:Bridged', role: holds-data}\n"))
	inRack := func(rack string) toy.Program {
		return toy.Program{Resources: []toy.Resource{{Name: "db", Type: toy.BridgedType, Inputs: toy.Props{toy.RackInput: rack}}}}
	}
	p.Up(inRack("a"))
	elsewhere := t.TempDir()
	run := func(status int, program string, args ...string) harness.Result {
		t.Helper()
		cmd := p.Command(program, args...)
		cmd.Dir = elsewhere
		result := harness.Run(t, cmd)
		if result.Code != status {
			t.Fatalf("%q: status %d\n%s", args, result.Code, result.Output())
		}
		return result
	}
	gate := func(status int, format string) harness.Result {
		t.Helper()
		return run(status, harness.HistBinary(t), "review", "--fail-on", "data-loss", "--format", format, "--", "pulumi", "preview", "--refresh", "-C", p.Dir)
	}
	p.SetProgram(inRack("b"))
	_, command, _ := strings.Cut(gate(2, "markdown").Stderr, "to accept Bridged db: ")
	run(0, "sh", "-c", strings.Replace(command, "WHY", "'it is restored from a backup'", 1))
	if got := gate(0, "plain").Stdout; !strings.Contains(got, "ACCEPTED") || !strings.Contains(got, "has the role holds-data") {
		t.Errorf("the review does not list the team's decisions:\n%s", got)
	}
	p.SetProgram(inRack("c"))
	gate(2, "plain")
}

// The guide to the gate says what a saved plan does and does not hold an update to.
func TestAPlanHoldsTheUpdateToWhatWasReviewed(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, harness.Folder(t), "shop")
	p.Pulumi("stack", "init", "dev")
	orders := toy.Resource{Name: "orders"}
	api := func(image string) toy.Resource {
		return toy.Resource{Name: "api", Inputs: toy.Props{"image": image, "memory": 128}}
	}
	p.Up(toy.Program{Resources: []toy.Resource{orders, api("v1")}})
	plan := filepath.Join(t.TempDir(), "plan.json")
	reviewed := toy.Program{Resources: []toy.Resource{orders, api("v2")}}
	p.SetProgram(reviewed)
	p.Hist("review", "--fail-on", "risk", "--", "pulumi", "preview", "--refresh", "--save-plan", plan)
	_, err := os.Stat(plan)
	must(t, err)

	for name, other := range map[string][]toy.Resource{"another value": {orders, api("v3")}, "a deletion": {api("v2")}} {
		p.SetProgram(toy.Program{Resources: other})
		if got := p.TryPulumi("up", "--yes", "--plan", plan); got.Code == 0 {
			t.Errorf("the plan allowed %s:\n%s", name, got.Output())
		}
	}

	// A change by hand after the review is noticed only by a refresh.
	must(t, p.Cloud.Set("api", "memory", 512))
	p.SetProgram(reviewed)
	if got := p.TryPulumi("up", "--yes", "--refresh", "--plan", plan); got.Code == 0 || !strings.Contains(got.Output(), "violates plan") {
		t.Errorf("the plan allowed a revert that was not reviewed:\n%s", got.Output())
	}
	p.Pulumi("up", "--yes", "--plan", plan)
}
