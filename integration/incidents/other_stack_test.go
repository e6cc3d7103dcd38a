package incidents

import (
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

func TestAStateCopiedInFromAnotherStack(t *testing.T) {
	program := toy.Program{Resources: []toy.Resource{
		{Name: "cloud", Type: toy.ProviderType},
		{Name: "group", Component: true},
		{Name: "disk", Parent: "group", Provider: "cloud", Inputs: toy.Props{"note": "urn:pulumi:old::shop::a:b:C::d"}},
		{Name: "host", DeletedWith: "disk", Inputs: toy.Props{"disk": toy.Ref("disk", "id")}},
	}}
	copied := func(t *testing.T, hadItsOwn bool) (*harness.Project, *harness.Backend) {
		backend := harness.Folder(t)
		p := harness.NewProject(t, backend, "shop")
		p.Pulumi("stack", "init", "old")
		p.Up(program)
		p.Pulumi("stack", "export", "--file", "old.json")
		p.Pulumi("stack", "init", "dev")
		if hadItsOwn {
			p.Up(program)
		}
		p.Pulumi("stack", "import", "--file", "old.json", "--force")
		if preview := p.TryPulumi("preview").Output(); !strings.Contains(preview, "to delete") {
			t.Errorf("Pulumi would delete nothing:\n%s", preview)
		}
		if result := p.TryHist("doctor", "--fail-on", "refs"); result.Code != 2 || !strings.Contains(result.Stdout, "shop/old") {
			t.Errorf("exit status %d:\n%s", result.Code, result.Output())
		}
		return p, backend
	}

	t.Run("into a new stack", func(t *testing.T) {
		t.Parallel()
		p, backend := copied(t, false)
		editState(t, p, func(list entries) entries { return list.without("group") })
		p.Hist("ingest")
		if got := repair(t, p, backend, 3).actions(); got != "renameStack restore repoint" {
			t.Errorf("edits = %s", got)
		}
		p.Hist("doctor", "--fail-on", "refs")
	})

	t.Run("over the stack's own", func(t *testing.T) {
		t.Parallel()
		p, _ := copied(t, true)
		result := p.TryHist("repair", "-o", "fixed.json", "--json")
		answer := decode[struct {
			Choices []struct{ Next []struct{ Command string } }
		}](t, result.Stdout)
		if result.Code != 1 || len(answer.Choices) != 1 {
			t.Fatalf("exit status %d:\n%s", result.Code, result.Output())
		}
		for _, step := range answer.Choices[0].Next[:2] {
			if out, err := p.Command("/bin/sh", "-c", step.Command).CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", step.Command, err, out)
			}
		}
		p.Pulumi("preview", "--expect-no-changes")
	})
}
