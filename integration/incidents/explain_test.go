package incidents

import (
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// explain pipes a Pulumi command into hist explain.
func explain(t *testing.T, p *harness.Project, command string) string {
	t.Helper()
	out, err := p.Command("/bin/sh", "-c", command+` 2>&1 | "$0" explain`, harness.HistBinary(t)).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func TestExplainReadsTheRealCLI(t *testing.T) {
	t.Parallel()
	p, _ := deployed(t, shop("east"))
	expect := func(command string, wants ...string) {
		t.Helper()
		out := explain(t, p, command)
		for _, want := range wants {
			if !strings.Contains(out, want) {
				t.Errorf("%s: %q is not in\n%s", command, want, out)
			}
		}
	}

	failing := shop("east")
	failing.Resources[5].Inputs = toy.Props{toy.FailInput: "quota exceeded"}
	p.SetProgram(failing)
	expect("pulumi up --yes --skip-preview --color always", "Thing role", "under provider west", "last good v1")

	p.SetProgram(shop("east"))
	editState(t, p, func(list entries) entries { return list.without("east") })
	expect("pulumi preview", "provider east", "is gone", "last valid v2", "hist repair -o fixed.json")
}
