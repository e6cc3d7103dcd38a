package sources_test

import (
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

func TestOnlyAStackThatPulumiTookAwayMayLackItsLiveState(t *testing.T) {
	harness.EachBackend(t, func(t *testing.T, backend *harness.Backend) {
		p := harness.NewProject(t, backend, "shop")
		for stack, command := range map[string][]string{"removed": {"rm", "--force", "--yes"}, "renamed": {"rename", "lost"}} {
			p.Pulumi("stack", "init", stack)
			p.Up(toy.Program{Resources: []toy.Resource{{Name: "disk"}}})
			p.Hist("ingest", stack)
			p.Pulumi(append([]string{"stack"}, command...)...)
			wantGate(t, p, 0, stack, stack, "--fail-on", "any")
		}
		wantGate(t, p, 0, "under its new name", "--all-stacks", "--fail-on", "any")

		backend.Delete(t, ".pulumi/stacks/shop/lost.json")
		for _, args := range []string{"lost", "--all-stacks", "lost --offline"} {
			result := p.TryHist(strings.Fields("doctor --fail-on any --min-severity critical " + args)...)
			if result.Code != 2 && result.Code != 3 {
				t.Errorf("doctor %s: exit status %d:\n%s", args, result.Code, result.Output())
			}
		}
	})
}
