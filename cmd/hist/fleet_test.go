package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/query"
)

type (
	props    = testbackend.Props
	resource = testbackend.Resource
)

// fleetStack writes a stack whose runs alternate between update and refresh.
type fleetStack struct {
	*testbackend.Stack
	plugin string
	// flaps are the planted ones that are active, by the name of their resource.
	flaps map[string]bool
	runs  int
}

func newFleetStack(t *testing.T, dir, name, plugin string, flaps ...string) *fleetStack {
	s := &fleetStack{Stack: testbackend.New(t, dir), plugin: plugin, flaps: map[string]bool{}}
	s.Name = name
	return s.start(flaps...)
}

func (s *fleetStack) start(flaps ...string) *fleetStack {
	for _, name := range flaps {
		s.flaps[name] = true
	}
	return s
}

func (s *fleetStack) upgrade(plugin string) *fleetStack {
	s.plugin = plugin
	return s
}

func (s *fleetStack) cycles(n int) *fleetStack {
	for range 2 * n {
		isRefresh := s.runs%2 == 1
		provider := testbackend.Provider("default_"+strings.ReplaceAll(s.plugin, ".", "_"), props{"version": s.plugin})
		resources := []resource{provider}
		for _, name := range []string{"Group", "Queue", "Table"} {
			list := []string{"a", "b"}
			if s.flaps[name] && isRefresh {
				list = []string{"b", "a"}
			}
			resources = append(resources, resource{Name: name, Type: "test:index:" + name, Provider: provider.Name, Inputs: props{"list": list}})
		}
		run := testbackend.Update{Environment: map[string]string{"git.head": s.plugin, "git.dirty": "false"}}
		if isRefresh {
			run.Kind = "refresh"
		}
		s.Run(run, resources...)
		s.runs++
	}
	return s
}

func TestAFleetShowsItsPlantedPatternsAndBlamesNoInnocentUpgrade(t *testing.T) {
	dir := t.TempDir()
	for i := range 4 {
		// 2.0.0 brings the flap of Group. That of Queue is older in some, and comes by chance with it in others.
		s := newFleetStack(t, dir, fmt.Sprint("upgraded", i), "1.0.0")
		if i < 2 {
			s.start("Queue")
		}
		s.cycles(3).upgrade("2.0.0").start("Group", "Queue").cycles(3)
		newFleetStack(t, dir, fmt.Sprint("behind", i), "1.0.0").cycles(4)
	}
	for i := range 2 { // the flap of Table begins well after an upgrade
		newFleetStack(t, dir, fmt.Sprint("late", i), "0.9.0").cycles(2).upgrade("1.0.0").cycles(2).start("Table").cycles(3)
	}
	newFleetStack(t, dir, "mended", "2.0.0", "Group").cycles(3).upgrade("2.1.0").flaps = nil
	isolate(t, testbackend.URL(dir))
	ask[struct{}](t, "ingest", "--all-stacks")

	var got []string
	answer := ask[struct {
		Patterns []query.Pattern
		Flapping []struct{ Stack string }
	}](t, "flapping", "--all-stacks")
	for _, p := range answer.Patterns {
		got = append(got, fmt.Sprintf("%s %s %s %d %v %v %v", p.Type, p.Path, p.Cause, len(p.Stacks), p.ProviderVersions.With, p.ProviderVersions.Without, p.Upgrade))
	}
	want := []string{
		"test:index:Group list reorder 5 [2.0.0] [0.9.0 1.0.0] &{[1.0.0] 2.0.0 4 4}",
		"test:index:Queue list reorder 4 [1.0.0 2.0.0] [0.9.0] <nil>",
		"test:index:Table list reorder 2 [1.0.0] [0.9.0 2.0.0] <nil>",
	}
	if !slices.Equal(got, want) || len(answer.Flapping) != 11 || answer.Flapping[0].Stack == "" {
		t.Errorf("%d rows, and the patterns\n%s", len(answer.Flapping), strings.Join(got, "\n"))
	}
	says(t, []string{"flapping", "--all-stacks"}, "with the upgrade from 1.0.0 to 2.0.0 or later, in 4 of the 4 stacks", "1.0.0 (10 stacks)")
	says(t, []string{"flapping", "Group", "-s", "upgraded0"}, "upgraded from 1.0.0 to 2.0.0, in version 7")
	says(t, []string{"providers", "--all-stacks"}, "2.0.0 5 shop/mended", "1.0.0 6 shop/behind0")
}

// says fails unless a command succeeds and prints each text, however its lines are broken.
func says(t *testing.T, args []string, texts ...string) {
	t.Helper()
	stdout, stderr, status := hist(t, args...)
	for _, text := range texts {
		if status != 0 || !strings.Contains(strings.Join(strings.Fields(stdout), " "), text) {
			t.Errorf("hist %q exits %d without %q:\n%s%s", args, status, text, stdout, stderr)
		}
	}
}

func TestAStackThatCannotBeReadIsNamedAndTheRestAreAnswered(t *testing.T) {
	dir := t.TempDir()
	newFleetStack(t, dir, "a", "1.0.0", "Group").cycles(3)
	newFleetStack(t, dir, "b", "1.0.0", "Group").cycles(3)
	indexDir := isolate(t, testbackend.URL(dir))
	ask[struct{}](t, "ingest", "--all-stacks")
	stacks, err := index.Dir{Path: indexDir}.Stacks(t.Context())
	if err != nil || os.WriteFile(stacks[0].Path, []byte("no index"), 0o600) != nil {
		t.Fatal(err)
	}
	for _, question := range [][]string{{"flapping"}, {"drift"}, {"refs"}, {"providers"}, {"search", "a"}} {
		stdout, stderr, status := hist(t, append(question, "--all-stacks", "--json")...)
		if status != 1 || !strings.Contains(stderr, "shop/a: ") || !strings.Contains(stdout, `"answered": 1`) {
			t.Errorf("%s exits %d: %s%s", question, status, stdout, stderr)
		}
	}
}

func TestDepsMarksTheReadsThatAreStale(t *testing.T) {
	dir := t.TempDir()
	network, app := testbackend.New(t, dir), testbackend.New(t, dir)
	network.Project, app.Project = "network", "app"
	network.Outputs = props{"vpc": "vpc-11111", "zone": "zone-aaaaa", "cidr": "10.0.0.0/16", "unread": "nobody", `a"<b>`: "quoted-value"}
	network.Up(resource{Name: "net"})
	reference := func() resource {
		return resource{Name: "net", Type: "pulumi:pulumi:StackReference", Inputs: props{"name": "organization/network/dev"}, Outputs: props{"outputs": network.Outputs}}
	}
	server := resource{
		Name: "server", Inputs: props{"vpc": "vpc-11111", "host": "api.zone-aaaaa", "range": "10.0.0.0/16", "note": "quoted-value"}, Dependencies: []string{"net"},
		PropertyDependencies: map[string][]string{"vpc": {"net"}, "host": {"net"}, "range": {"net"}, "note": {"net"}},
	}
	app.Up(reference(), server)
	network.Outputs = props{"vpc": "vpc-22222", "zone": "zone-aaaaa", "unread": "changed", `a"<b>`: "quoted-value"}
	network.Up(resource{Name: "net"})
	app.Run(testbackend.Update{Kind: "refresh"}, reference(), server) // it reads the new values, and hands them to no input
	isolate(t, testbackend.URL(dir))

	ask[struct{}](t, "ingest", "app/dev")
	says(t, []string{"deps"}, "network/dev (not indexed, so stale reads do not show)")
	ask[struct{}](t, "ingest", "--all-stacks")
	edges := ask[struct{ Edges []query.Edge }](t, "deps", "network/dev").Edges
	if len(edges) != 1 || edges[0].From != "app/dev" || edges[0].To != "network/dev" || fmt.Sprint(edges[0].Outputs) != `[a"<b> cidr vpc zone]` {
		t.Fatalf("%+v", edges)
	}
	says(t, []string{"deps"}, "cidr │ └─ app/dev Thing server (stale: the output is gone)", "vpc │ └─ app/dev Thing server (stale)", "zone └─ app/dev Thing server The next")
	says(t, []string{"deps", "--format", "mermaid"}, `s0 -.->|"cidr is stale, vpc is stale, a#34;#60;b#62; and zone"| s1`)
	says(t, []string{"deps", "--format", "dot"}, `"network/dev" -> "app/dev" [label="cidr is stale, vpc is stale, a\"<b> and zone", style=dashed];`)
}

func TestAnOutputThatAReaderMayNeed(t *testing.T) {
	for name, c := range map[string]struct {
		input, change string
		status        int
	}{
		"it holds another output":     {"zone-aaaaa", `- url: "https://API.example.com"`, 0},
		"it holds something computed": {"api.example.com", `- url: "https://API.example.com"`, 2},
		"its output becomes null":     {"zone-aaaaa", `~ zone: "zone-aaaaa" => <null>`, 2},
		"a key of its output goes":    {"vpc-11111", "~ net: {\n      - vpc: \"vpc-11111\"\n    }", 2},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			network, app := testbackend.New(t, dir), testbackend.New(t, dir)
			network.Project, app.Project = "network", "app"
			network.Outputs = props{"url": "https://API.example.com", "zone": "zone-aaaaa", "net": props{"vpc": "vpc-11111", "cidr": "10.0.0.0/16"}}
			network.Up(resource{Name: "net"})
			app.Up(
				resource{Name: "net", Type: "pulumi:pulumi:StackReference", Inputs: props{"name": "organization/network/dev"}, Outputs: props{"outputs": network.Outputs}},
				resource{Name: "server", Inputs: props{"in": c.input}, Dependencies: []string{"net"}, PropertyDependencies: map[string][]string{"in": {"net"}}},
			)
			isolate(t, testbackend.URL(dir))
			path := filepath.Join(dir, "preview.txt")
			text := "Previewing update (dev):\n  pulumi:pulumi:Stack: (same)\n    [urn=urn:pulumi:dev::network::pulumi:pulumi:Stack::network-dev]\n" +
				"    --outputs:--\n  " + c.change + "\nResources:\n    2 unchanged\n"
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			if stdout, stderr, status := hist(t, "review", "--fail-on", "risk", path); status != c.status {
				t.Errorf("status %d, want %d: %s%s", status, c.status, stdout, stderr)
			}
		})
	}
}

func TestUndoLeavesOutWhatAnotherStackHasTakenOver(t *testing.T) {
	dir := t.TempDir()
	shop, data := testbackend.New(t, dir), testbackend.New(t, dir)
	data.Project = "data"
	moved := resource{Name: "orders", Outputs: props{"arn": "arn:aws:s3:::orders"}}
	shop.Up(moved, resource{Name: "lost"}, resource{Name: "kept"})
	shop.Edit(resource{Name: "kept"})
	data.Up(moved)
	isolate(t, testbackend.URL(dir))
	ask[struct{}](t, "ingest", "--all-stacks")
	says(t, []string{"repair", "-s", "shop/dev", "--undo", "1+1", "-o", filepath.Join(dir, "fixed.json")},
		"put Thing lost back", "Thing orders, since another stack now has it", "held by Thing orders of data/dev")
}

func TestAMoveToAnotherStackNeedsNoAttention(t *testing.T) {
	dir := t.TempDir()
	shop, data := testbackend.New(t, dir), testbackend.New(t, dir)
	data.Project = "data"
	moved := resource{Name: "orders", Created: "2025-01-01T00:00:00.123456789Z"}
	shop.Up(moved, resource{Name: "kept"})
	shop.Edit(resource{Name: "kept"})
	data.Up(moved)
	isolate(t, testbackend.URL(dir))
	ask[struct{}](t, "ingest", "--all-stacks")
	says(t, []string{"doctor", "-s", "shop/dev", "--fail-on", "any"}, "nothing needs attention", "Thing orders moved to data/dev")
}

func TestAnIngestThatStopsEarlyPassesNoGate(t *testing.T) {
	s := newFleetStack(t, t.TempDir(), "dev", "1.0.0").cycles(1)
	dir := index.Dir{Path: isolate(t, s.URL())}
	ask[struct{}](t, "ingest")
	s.cycles(1)
	backend, err := ingest.Open(t.Context(), s.URL())
	if err != nil {
		t.Fatal(err)
	}
	defer backend.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	if _, err := backend.Ingest(ctx, dir, ingest.StackName{Project: "shop", Stack: "dev"}, ingest.Options{Progress: func(int, int) { interrupt() }}); err == nil {
		t.Fatal("the ingest ran to its end")
	}
	if stdout, _, status := hist(t, "doctor", "--offline", "--fail-on", "any"); status != 3 || !strings.Contains(stdout, "The last ingest stopped") {
		t.Errorf("the gate exits %d: %s", status, stdout)
	}
	says(t, []string{"doctor", "--fail-on", "refs"}, "4 versions")
}
