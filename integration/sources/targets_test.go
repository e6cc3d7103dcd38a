package sources_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

const webURN = "urn:pulumi:dev::shop::" + toy.ThingType + "::web"

// webAndDB has no db if its inputs are nil.
func webAndDB(size int, db toy.Props) toy.Program {
	resources := []toy.Resource{{Name: "web", Inputs: toy.Props{"size": size}}}
	if db != nil {
		resources = append(resources, toy.Resource{Name: "db", Inputs: db})
	}
	return toy.Program{Resources: resources}
}

func wantGate(t *testing.T, p *harness.Project, want int, when string, args ...string) {
	t.Helper()
	if result := p.TryHist(append([]string{"doctor"}, args...)...); result.Code != want {
		t.Errorf("%s: exit status %d, want %d:\n%s", when, result.Code, want, result.Output())
	}
}

func TestATargetGivenByVariableEndsNoFailure(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, harness.Folder(t), "shop")
	p.Pulumi("stack", "init", "dev")
	p.Up(webAndDB(1, toy.Props{}))
	p.SetProgram(webAndDB(1, toy.Props{toy.FailInput: "no room"}))
	p.TryPulumi("up", "--yes", "--skip-preview")
	usual := p.Env
	p.Env = append(p.Env, "PULUMI_OPTION_TARGET="+webURN)
	p.Up(webAndDB(2, toy.Props{toy.FailInput: "no room"}))
	wantGate(t, p, 2, "after a targeted update", "--fail-on", "failures")
	p.Env = usual
	p.Up(webAndDB(2, toy.Props{}))
	wantGate(t, p, 0, "after a full update", "--fail-on", "failures")
}

// sstDeploys returns a store, and a function that runs Pulumi and files the run there as SST does.
func sstDeploys(t *testing.T) (*harness.Project, string, func(toy.Program, ...string)) {
	backend, store := harness.Folder(t), harness.Folder(t)
	p := harness.NewProject(t, backend, "shop")
	p.Env = append(p.Env, "PULUMI_DEBUG_COMMANDS=true")
	p.Pulumi("stack", "init", "dev")
	return p, store.URL, func(program toy.Program, flags ...string) {
		id, log := fmt.Sprintf("%012x%012x", 1<<48-1-time.Now().UnixMilli(), 0), filepath.Join(t.TempDir(), "log")
		p.SetProgram(program)
		failures := "null"
		if p.TryPulumi(append([]string{"up", "--yes", "--skip-preview", "--event-log", log}, flags...)...).Code != 0 {
			failures = `[{"message":"failed"}]`
		}
		events, err := os.ReadFile(log)
		if err != nil {
			t.Fatal(err)
		}
		live, path := backend.Snapshot(t)[".pulumi/stacks/shop/dev.json"], "/shop/dev/"+id+".json"
		store.Put(t, "app/shop/dev.json", live)
		store.Put(t, "snapshot"+path, live)
		store.Put(t, "eventlog"+path, events)
		store.Put(t, "update"+path, fmt.Appendf(nil, `{"id":%q,"command":"deploy","errors":%s}`, id, failures))
	}
}

func TestAnSSTDeployMayHaveBeenTargeted(t *testing.T) {
	failing := toy.Props{toy.FailInput: "no room"}
	for name, test := range map[string]struct{ before, after toy.Props }{
		"an update that is put right":  {toy.Props{"size": 1}, toy.Props{"size": 2}},
		"a creation that is put right": {nil, toy.Props{"size": 2}},
		"a creation that is given up":  {nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, store, deploy := sstDeploys(t)
			gate := []string{"--backend", strings.TrimPrefix(store, "file://"), "--fail-on", "failures"}
			deploy(webAndDB(1, test.before))
			deploy(webAndDB(1, failing))
			deploy(webAndDB(2, failing), "--target", webURN)
			wantGate(t, p, 2, "after a targeted deploy", gate...)
			deploy(webAndDB(2, test.after))
			wantGate(t, p, 0, "after a full deploy", gate...)
		})
	}
}
