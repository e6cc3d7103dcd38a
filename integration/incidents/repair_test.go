// Package incidents checks hist's repairs and diagnoses against the real Pulumi CLI.
package incidents

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

func TestMain(m *testing.M) { harness.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

type (
	entry   = map[string]any
	entries []entry
)

// exported is a state with its resources set apart from the rest of its deployment.
type exported struct {
	Version    int   `json:"version"`
	Deployment entry `json:"deployment"`
	resources  entries
}

func readExport(t *testing.T, p *harness.Project, name string) exported {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(p.Dir, name))
	must(t, err)
	state := decode[exported](t, string(text))
	state.resources = decode[struct{ Deployment struct{ Resources entries } }](t, string(text)).Deployment.Resources
	delete(state.Deployment, "resources")
	return state
}

// editState changes the live state as a person with an editor and --force would.
func editState(t *testing.T, p *harness.Project, edit func(entries) entries) {
	t.Helper()
	p.Pulumi("stack", "export", "--file", "edited.json")
	state := readExport(t, p, "edited.json")
	state.Deployment["resources"] = edit(state.resources)
	text, err := json.Marshal(state)
	must(t, err)
	p.WriteFile("edited.json", text)
	p.Pulumi("stack", "import", "--file", "edited.json", "--force", "--disable-integrity-checking")
}

func (list entries) named(name string) entry {
	return list[slices.IndexFunc(list, func(e entry) bool { return strings.HasSuffix(fmt.Sprint(e["urn"]), "::"+name) })]
}

func (list entries) without(names ...string) entries {
	return slices.DeleteFunc(slices.Clone(list), func(e entry) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(fmt.Sprint(e["urn"]), "::"+name) })
	})
}

type step struct{ Text, Command string }

type repairAnswer struct {
	Edits []struct {
		Action, From, To string
		CloudID          string `json:"cloud_id"`
		URNs             []string
		Unverified       bool
		Next             []step
	}
	Choices []struct{ Next []step }
	Steps   []step
	Expect  []string
}

func (a repairAnswer) actions() string {
	var actions []string
	for _, edit := range a.Edits {
		actions = append(actions, edit.Action)
	}
	return strings.Join(actions, " ")
}

const allSteps = 9

// repair runs hist repair, and pastes the first of the printed steps into a shell.
func repair(t *testing.T, p *harness.Project, backend *harness.Backend, steps int, flags ...string) repairAnswer {
	t.Helper()
	before := backend.Snapshot(t)
	answer := decode[repairAnswer](t, p.Hist(append([]string{"repair", "-o", "it's fixed.json", "--json", "--force"}, flags...)...).Stdout)
	if !maps.EqualFunc(before, backend.Snapshot(t), bytes.Equal) {
		t.Error("hist changed the backend")
	}
	if len(answer.Steps) == 0 {
		t.Fatalf("no file was written: %+v", answer)
	}
	for _, step := range answer.Steps[:min(steps, len(answer.Steps))] {
		if out, err := p.Command("/bin/sh", "-c", step.Command).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", step.Command, err, out)
		}
	}
	return answer
}

func TestRepairOfRecordedHistories(t *testing.T) {
	for _, c := range []struct{ history, flag, want string }{
		{"unknown-provider-broken", "", "restore"},
		{"unknown-provider-broken", "--repoint", "repoint"},
		{"unknown-provider-current", "", "restore"},
		{"unknown-provider-current", "--repoint", "repoint"},
		{"surgery", "", "restore"},
	} {
		t.Run(c.history+c.flag, func(t *testing.T) {
			t.Parallel()
			backend := harness.Folder(t)
			backend.Upload(t, testbackend.Recorded(t, c.history))
			p := harness.NewProject(t, backend, map[bool]string{true: "etl", false: "infra-regions"}[c.history == "surgery"])
			p.Env = append(p.Env, "PULUMI_CONFIG_PASSPHRASE=correct-horse")
			answer := repair(t, p, backend, 2, strings.Fields(c.flag)...)
			if answer.actions() != c.want {
				t.Fatalf("edits = %s, want %s", answer.actions(), c.want)
			}

			live, fixed, edit := readExport(t, p, "it's fixed.backup.json"), readExport(t, p, "it's fixed.json"), answer.Edits[0]
			for _, e := range live.resources {
				if edit.Action == "repoint" && slices.Contains(edit.URNs, fmt.Sprint(e["urn"])) && e["provider"] == edit.From {
					e["provider"] = edit.To
				}
			}
			fixed.resources = slices.DeleteFunc(fixed.resources, func(e entry) bool {
				id, _ := e["id"].(string)
				return edit.Action == "restore" && e["urn"] == edit.URNs[0] && id == edit.CloudID
			})
			if !reflect.DeepEqual(fixed, live) {
				t.Error("the file differs from the live state in more than its edits")
			}
			if out := p.Hist("repair", "-o", "again.json").Stdout; !strings.Contains(out, "nothing to repair") {
				t.Errorf("after the import: %s", out)
			}
		})
	}
}

func shop(provider string) toy.Program {
	return toy.Program{Resources: []toy.Resource{
		{Name: provider, Type: toy.ProviderType, Inputs: toy.Props{toy.RegionInput: "east", "token": toy.Secret("hunter2")}},
		{Name: "west", Type: toy.ProviderType, Inputs: toy.Props{toy.RegionInput: "west"}},
		{Name: "site", Type: "acme:index:Site", Component: true},
		{Name: "tier", Type: "acme:index:Tier", Component: true, Parent: "site"},
		{Name: "db", Parent: "tier", Provider: provider, Inputs: toy.Props{"password": toy.Secret("hunter2")}},
		{Name: "role", Provider: "west"},
		{Name: "policy", Parent: "role", Provider: "west"},
		{Name: "app", Parent: "tier", DependsOn: []string{"role"}, DeletedWith: "db", Inputs: toy.Props{"db": toy.Ref("db", "id")}},
	}}
}

func deployed(t *testing.T, program toy.Program) (*harness.Project, *harness.Backend) {
	t.Helper()
	backend := harness.Folder(t)
	p := harness.NewProject(t, backend, "shop")
	p.Pulumi("stack", "init", "dev")
	p.Up(program)
	return p, backend
}

func TestRepairLeavesNothingToPreview(t *testing.T) {
	for name, c := range map[string]struct {
		edit        func(entries) entries
		flags, want string
	}{
		"providers": {func(list entries) entries { return list.without("east", "default") }, "", "restore restore"},
		"ancestors": {func(list entries) entries { return list.without("shop-dev", "site", "tier") }, "", "restore restore restore"},
		"order":     {func(list entries) entries { return append(list.without("db"), list.named("db")) }, "", "move"},
		"references": {func(list entries) entries {
			list.named("db")["provider"] = fmt.Sprint(list.named("west")["urn"], "::00000000")
			list.named("app")["dependencies"] = []any{fmt.Sprint(list.named("role")["urn"], "-typo")}
			return list
		}, "", "repoint unlink"},
		"cloud resources": {func(list entries) entries { return list.without("role", "db") }, "--restore role --restore db", "restore restore"},
		"duplicate": {func(list entries) entries {
			stray := maps.Clone(list.named("role"))
			stray["id"] = "stray"
			return append(list, stray)
		}, "--keep role:1", "remove"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, backend := deployed(t, shop("east"))
			editState(t, p, c.edit)
			if p.TryPulumi("preview", "--expect-no-changes").Code == 0 {
				t.Fatal("the edit broke nothing")
			}
			if c.flags != "" {
				if result := p.TryHist("repair", "-o", "unasked.json"); result.Code != 1 || !strings.Contains(result.Stdout, strings.Join(strings.Fields(c.flags)[:2], " ")) {
					t.Errorf("the choice was not laid out:\n%s", result.Output())
				}
			}
			if got := repair(t, p, backend, allSteps, strings.Fields(c.flags)...).actions(); got != c.want {
				t.Errorf("edits = %s, want %s", got, c.want)
			}
		})
	}
}

func TestRepairSavesALiveResourceFromItsOldCopy(t *testing.T) {
	t.Parallel()
	p, backend := deployed(t, shop("east"))
	twin := func(list entries) entries {
		for _, name := range []string{"db", "policy"} {
			old := maps.Clone(list.named(name))
			old["delete"] = true
			list = append(list, old)
		}
		return list
	}
	editState(t, p, twin)
	if result := p.TryHist("repair", "-o", "unasked.json"); result.Code != 1 || !strings.Contains(result.Stdout, "--drop-copy db --drop-copy policy") {
		t.Errorf("the choice was not laid out:\n%s", result.Output())
	}
	repair(t, p, backend, 3, "--drop-copy", "db")
	p.Up(shop("east"))
	if _, err := p.Cloud.ID("db"); err != nil {
		t.Errorf("the update deleted db all the same: %v", err)
	}
	if _, err := p.Cloud.ID("policy"); err == nil {
		t.Error("policy outlived its old copy, so hist warns of a danger that is none")
	}
}

func TestRepairTellsHowToAdoptAPendingCreate(t *testing.T) {
	t.Parallel()
	p, backend := deployed(t, toy.Program{Resources: append(shop("east").Resources,
		toy.Resource{Name: "queue", Parent: "tier", Provider: "west", Inputs: toy.Props{"size": 1}})})
	p.Pulumi("stack", "export", "--file", "state.json")
	state := readExport(t, p, "state.json")
	queue := state.resources.named("queue")
	id := fmt.Sprint(queue["id"])
	delete(queue, "id")
	state.Deployment["resources"] = state.resources.without("queue")
	state.Deployment["pending_operations"] = entries{{"type": "creating", "resource": queue}}
	killed, err := json.Marshal(entry{"version": 3, "checkpoint": entry{"stack": "organization/shop/dev", "latest": state.Deployment}})
	must(t, err)
	backend.Put(t, ".pulumi/stacks/shop/dev.json", killed)

	if result := p.TryHist("repair", "-o", "unasked.json"); result.Code != 1 || !strings.Contains(result.Stdout, "--drop-pending") {
		t.Errorf("the choice was not laid out:\n%s", result.Output())
	}
	adopt := strings.Replace(repair(t, p, backend, 2, "--drop-pending").Edits[0].Next[0].Command, " ID ", " "+id+" ", 1) + " --yes"
	if out, err := p.Command("/bin/sh", "-c", adopt).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", adopt, err, out)
	}
	p.Pulumi("preview", "--expect-no-changes")
}

// Only the key shows that a successor's secret is the same.
func TestRepairFindsASuccessorWithTheKey(t *testing.T) {
	t.Parallel()
	p, backend := deployed(t, shop("east"))
	p.Up(toy.Program{Resources: append(shop("east").Resources, shop("next").Resources[0])})
	p.SetProgram(shop("next"))
	editState(t, p, func(list entries) entries { return list.without("east") })
	if got := repair(t, p, backend, 0).actions(); got != "restore" {
		t.Errorf("edits = %s, want no trust in an unread secret", got)
	}
	if answer := repair(t, p, backend, 3, "--decrypt"); answer.actions() != "repoint move" || answer.Edits[0].Unverified {
		t.Errorf("with the key, the edits are %+v", answer.Edits)
	}
}

// The program still declares the parent, so it is created again. Its child must stay.
func TestRepairDetachesWithoutReplacing(t *testing.T) {
	t.Parallel()
	p, backend := deployed(t, shop("east"))
	editState(t, p, func(list entries) entries { return list.without("role") })
	repair(t, p, backend, 2, "--detach", "role")
	summary := decode[struct{ ChangeSummary map[string]int }](t, p.Pulumi("preview", "--json").Stdout).ChangeSummary
	if delete(summary, "same"); !maps.Equal(summary, map[string]int{"create": 1}) {
		t.Errorf("the preview has %v, want only the creation of the parent", summary)
	}
}

func TestRepairRefusesRealExportsThatWouldDoHarm(t *testing.T) {
	t.Parallel()
	p, _ := deployed(t, shop("east"))
	p.Pulumi("stack", "export", "--file", "stale.json")
	p.Up(toy.Program{Resources: append(shop("east").Resources, toy.Resource{Name: "cache"})})
	p.Pulumi("stack", "export", "--show-secrets", "--file", "shown.json")
	// A new salt, as from change-secrets-provider, which would ask for the passphrase on a terminal.
	p.Pulumi("stack", "init", "other", "--no-select")
	p.Pulumi("config", "set", "--secret", "x", "y", "--stack", "other")
	config, err := os.ReadFile(filepath.Join(p.Dir, "Pulumi.other.yaml"))
	must(t, err)
	_, salt, _ := strings.Cut(string(config), "encryptionsalt: ")
	state := readExport(t, p, "shown.json")
	state.Deployment["secrets_providers"] = entry{"type": "passphrase", "state": entry{"salt": strings.Fields(salt)[0]}}
	state.Deployment["resources"] = state.resources.without("east")
	text, err := json.Marshal(state)
	must(t, err)
	p.WriteFile("rekeyed.json", text)
	p.Pulumi("stack", "import", "--file", "rekeyed.json", "--force", "--disable-integrity-checking")

	for flags, want := range map[string]string{"--state stale.json": "is stale", "--state shown.json": "without --show-secrets", "--json": "passphrase has changed"} {
		result := p.TryHist(append([]string{"repair", "-o", "fixed.json"}, strings.Fields(flags)...)...)
		if result.Code != 1 || !strings.Contains(result.Output(), want) || strings.Contains(result.Output(), "hunter2") {
			t.Errorf("%s: status %d, want %q in\n%s", flags, result.Code, want, result.Output())
		}
	}
	if _, err := os.Stat(filepath.Join(p.Dir, "fixed.json")); err == nil {
		t.Error("a file was written")
	}
}
