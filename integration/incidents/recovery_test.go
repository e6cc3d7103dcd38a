package incidents

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

const livePath = ".pulumi/stacks/shop/dev.json"

// blindly does something while the cloud looks empty, as it does with the wrong credentials.
func blindly(t *testing.T, p *harness.Project, do func()) {
	t.Helper()
	cloud := string(p.Cloud)
	must(t, os.Rename(cloud, cloud+"-away"))
	do()
	must(t, os.Rename(cloud+"-away", cloud))
}

// wantPlan refreshes, which must find nothing gone, and then holds a preview to some steps.
func wantPlan(t *testing.T, p *harness.Project, want ...string) {
	t.Helper()
	p.Refresh("--expect-no-changes")
	var got []string
	for _, step := range decode[struct{ Steps []struct{ Op, URN string } }](t, p.Pulumi("preview", "--json").Stdout).Steps {
		if step.Op != "same" {
			got = append(got, step.Op+" "+step.URN[strings.LastIndex(step.URN, ":")+1:])
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the preview has %q, want %q", got, want)
	}
}

func wantExpected(t *testing.T, answer repairAnswer, want ...string) {
	t.Helper()
	if !slices.EqualFunc(answer.Expect, want, strings.HasPrefix) {
		t.Errorf("hist expects %q, want %q", answer.Expect, want)
	}
}

func idOf(t *testing.T, p *harness.Project, name string) string {
	t.Helper()
	id, err := p.Cloud.ID(name)
	must(t, err)
	return id
}

func with(program toy.Program, more ...toy.Resource) toy.Program {
	return toy.Program{Resources: slices.Concat(program.Resources, more)}
}

func TestUndoOfARefreshKeepsLaterWork(t *testing.T) {
	t.Parallel()
	p, backend := deployed(t, shop("east"))
	blindly(t, p, func() { p.Refresh() })
	p.Up(with(shop("east"), toy.Resource{Name: "cache"}), "--target", "**::cache")
	wantExpected(t, repair(t, p, backend, allSteps, "--undo", "2"))
	wantPlan(t, p)
}

func TestUndoOfARemovalBringsOnlyWhatWasRetained(t *testing.T) {
	t.Parallel()
	program := shop("east")
	program.Resources[4].RetainOnDelete = true
	p, backend := deployed(t, program)
	p.Pulumi("destroy", "--yes", "--skip-preview")
	answer := repair(t, p, backend, 2, "--undo", "2")
	wantExpected(t, answer, "If the program still declares Thing app, Thing policy and Thing role, they are created")
	wantPlan(t, p, "create app", "create policy", "create role", "create west")
}

func TestRestoreOfAStateThatIsLost(t *testing.T) {
	for name, c := range map[string]struct {
		lose  func(*testing.T, *harness.Project, *harness.Backend)
		flags []string
	}{
		"the live file is gone": {lose: func(t *testing.T, _ *harness.Project, b *harness.Backend) { b.Delete(t, livePath) }},
		"the stack is made anew": {lose: func(t *testing.T, p *harness.Project, b *harness.Backend) {
			b.Delete(t, livePath)
			p.Pulumi("stack", "init", "dev", "--secrets-provider", harness.VaultKey)
		}},
		"the stack is removed": {lose: func(_ *testing.T, p *harness.Project, _ *harness.Backend) {
			p.Pulumi("stack", "rm", "--force", "--yes", "--preserve-config")
		}},
		"only the index is left": {flags: []string{"--offline"}, lose: func(t *testing.T, p *harness.Project, b *harness.Backend) {
			p.Hist("ingest")
			for key := range b.Snapshot(t) {
				b.Delete(t, key)
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			backend := harness.Folder(t)
			backend.Env = append(harness.Vault(t), "PULUMI_STACK=dev")
			p := harness.NewProject(t, backend, "shop")
			p.Pulumi("stack", "init", "dev", "--secrets-provider", harness.VaultKey)
			p.Pulumi("config", "set", "--secret", "word", "hunter2")
			p.Up(shop("east"))
			c.lose(t, p, backend)
			wantExpected(t, repair(t, p, backend, allSteps, append(c.flags, "--restore", "*")...))
			wantPlan(t, p)
			if word := p.Pulumi("config", "get", "word").Stdout; word != "hunter2\n" {
				t.Errorf("the secret in the config is now %q", word)
			}
		})
	}
}

// racked has a pool, a client that a new pool replaces, and an app whose failure leaves the old copies of both.
func racked(rack string, app toy.Props) toy.Program {
	inputs := toy.Props{"client": toy.Ref("client", "id")}
	maps.Copy(inputs, app)
	return toy.Program{Resources: []toy.Resource{
		{Name: "pool", Type: toy.CoarseType, Inputs: toy.Props{toy.RackInput: rack, "password": toy.Secret("hunter2")}},
		{Name: "client", Type: toy.CoarseType, Inputs: toy.Props{toy.RackInput: toy.Ref("pool", "id")}},
		{Name: "reader", Inputs: toy.Props{"pool": toy.Ref("pool", "id")}},
		{Name: "app", DependsOn: []string{"reader"}, Inputs: inputs},
	}}
}

func TestReviveTakesBackAReplacementThatFailed(t *testing.T) {
	t.Parallel()
	p, backend := deployed(t, racked("a", nil))
	pool, client := idOf(t, p, "pool"), idOf(t, p, "client")
	p.SetProgram(racked("b", toy.Props{toy.FailInput: "no room"}))
	p.TryPulumi("up", "--yes", "--skip-preview")

	answer := repair(t, p, backend, 2, "--revive", pool)
	if answer.actions() != "revive revive" || answer.Edits[1].CloudID != client || !strings.Contains(answer.Edits[0].Next[0].Text, `rack "b" → "a"`) {
		t.Errorf("edits = %+v", answer.Edits)
	}
	wantExpected(t, answer, "Thing reader took an input from another copy")
	p.SetProgram(racked("a", nil))
	wantPlan(t, p, "update reader")
	p.Up(racked("a", nil))
	for _, edit := range answer.Edits {
		for _, id := range []string{edit.CloudID, edit.From} {
			if object, _ := p.Cloud.Get(id); object == nil {
				t.Errorf("%s was deleted", id)
			}
		}
	}
}

func TestReviveTakesBackAMoveToAnotherRegion(t *testing.T) {
	t.Parallel()
	in := func(region string, app toy.Props) toy.Program {
		return toy.Program{Resources: []toy.Resource{
			{Name: "there", Type: toy.ProviderType, Inputs: toy.Props{toy.RegionInput: region}},
			{Name: "db", Provider: "there"},
			{Name: "queue", Provider: "there"},
			{Name: "app", DependsOn: []string{"db", "queue"}, Inputs: app},
		}}
	}
	p, backend := deployed(t, in("east", nil))
	db := idOf(t, p, "db")
	p.SetProgram(in("west", toy.Props{toy.FailInput: "no room"}))
	p.TryPulumi("up", "--yes", "--skip-preview")
	wantExpected(t, repair(t, p, backend, 2, "--revive", db), "The old copy of provider there")
	p.SetProgram(in("east", nil))
	wantPlan(t, p)
}

func TestReviveBringsBackWhatWasMadeAgain(t *testing.T) {
	t.Parallel()
	p, backend := deployed(t, racked("a", nil))
	blindly(t, p, func() { p.Refresh() })
	p.Up(racked("a", nil))
	listed := decode[repairAnswer](t, p.TryHist("repair", "-o", "none.json", "--undo", "2", "--json").Stdout)
	if len(listed.Edits) > 0 || len(listed.Choices) != 1 {
		t.Fatalf("the answer is %+v", listed)
	}
	_, flags, _ := strings.Cut(listed.Choices[0].Next[0].Command, "none.json ")
	if got := repair(t, p, backend, allSteps, strings.Fields(flags)...).actions(); got != "revive revive revive revive" {
		t.Errorf("edits = %s", got)
	}
	wantPlan(t, p)
}

// SST copies its state into a backend of Pulumi's for each run, and files the result in its own store.
func TestUndoOnSSTsLayout(t *testing.T) {
	t.Parallel()
	backend, store := harness.Folder(t), harness.Folder(t)
	p := harness.NewProject(t, backend, "shop")
	p.Env = append(p.Env, "PULUMI_DEBUG_COMMANDS=true")
	p.Pulumi("stack", "init", "dev")
	sst := func(command, pulumi string) {
		id, log := fmt.Sprintf("%012x%012x", 1<<48-1-time.Now().UnixMilli(), 0), filepath.Join(t.TempDir(), "log")
		p.Pulumi(pulumi, "--yes", "--skip-preview", "--event-log", log)
		events, err := os.ReadFile(log)
		must(t, err)
		live, path := backend.Snapshot(t)[livePath], "/shop/dev/"+id+".json"
		store.Put(t, "app/shop/dev.json", live)
		store.Put(t, "snapshot"+path, live)
		store.Put(t, "eventlog"+path, events)
		store.Put(t, "update"+path, fmt.Appendf(nil, `{"id":%q,"command":%q}`, id, command))
	}
	p.SetProgram(shop("east"))
	sst("deploy", "up")
	blindly(t, p, func() { sst("refresh", "refresh") })

	answer := repair(t, p, store, 0, "--undo", "2", "--backend", store.URL, "-o", "fixed.json")
	editor, isEdit := strings.CutSuffix(answer.Steps[1].Command, " sst state edit --stage dev")
	if !isEdit {
		t.Fatalf("the steps are %+v", answer.Steps)
	}
	// This is all that sst state edit does with the state before it stores it.
	path := filepath.Join(strings.TrimPrefix(backend.URL, "file://"), livePath)
	if out, err := p.Command("/bin/sh", "-c", editor+`; $EDITOR "$0"`, path).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", editor, err, out)
	}
	wantExpected(t, answer)
	wantPlan(t, p)
}
