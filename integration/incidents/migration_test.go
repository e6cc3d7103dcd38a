package incidents

import (
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// A program can rewrite its earlier state during an update. Entries then go that no step has deleted.
func TestAMigratedStateIsNoLoss(t *testing.T) {
	t.Parallel()
	const volume = "toy:index:Volume"
	p := harness.NewProject(t, harness.Folder(t), "shop")
	p.Pulumi("stack", "init", "dev")
	p.Up(toy.Program{Resources: []toy.Resource{
		{Name: "group", Component: true},
		{Name: "disk", Parent: "group", Inputs: toy.Props{"size": 1}},
		{Name: "host", Inputs: toy.Props{"disk": toy.Ref("disk", "id")}},
	}})
	p.Up(toy.Program{Resources: []toy.Resource{
		{Name: "group", Component: true, Migrations: []toy.Migration{{From: "disk", To: "data", Type: volume}}},
		{Name: "data", Type: volume, Parent: "group", Inputs: toy.Props{"size": 1}},
		{Name: "host", Inputs: toy.Props{"disk": toy.Ref("data", "id")}},
	}})
	if state := p.Pulumi("stack", "export").Stdout; strings.Contains(state, "::disk") || !strings.Contains(state, "Volume::data") {
		t.Fatalf("the state was not migrated:\n%s", state)
	}
	if result := p.TryHist("doctor", "--all", "--fail-on", "any"); result.Code != 0 || strings.Contains(result.Stdout, "left the state") {
		t.Errorf("exit status %d:\n%s", result.Code, result.Output())
	}
	if log := p.Hist("log").Stdout; !strings.Contains(log, "Thing disk → Volume data") {
		t.Errorf("hist does not follow the resource:\n%s", log)
	}
}
