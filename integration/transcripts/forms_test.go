// Package transcripts checks the parser of Pulumi's output against what the real CLI prints.
package transcripts

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
)

func TestMain(m *testing.M) { harness.Main(m) }

func deployed(t *testing.T, program toy.Program) *harness.Project {
	t.Helper()
	p := harness.NewProject(t, harness.Folder(t), "shop")
	p.Pulumi("stack", "init", "dev")
	p.Up(program)
	return p
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t *testing.T, text string) *transcript.Transcript {
	t.Helper()
	said, err := transcript.Parse([]byte(text))
	must(t, err)
	return said
}

// wholeRun returns the one run of a text, all of which must have been understood.
func wholeRun(t *testing.T, printed harness.Printed) transcript.Run {
	t.Helper()
	said := parse(t, printed.Text)
	if len(said.Runs) != 1 || said.UnreadCount > 0 {
		t.Fatalf("%s: %d runs, and %d unread lines of\n%.5000s", printed.Name, len(said.Runs), said.UnreadCount, printed.Text)
	}
	run := said.Runs[0]
	if !run.Ended || run.Missing > 0 || run.Failed {
		t.Fatalf("%s: ended %v, failed %v, %d missing of\n%.5000s", printed.Name, run.Ended, run.Failed, run.Missing, printed.Text)
	}
	return run
}

// stepsOf returns the steps that change something, by keys such as "update db" or "refresh delete db".
func stepsOf(run transcript.Run) map[string]transcript.Step {
	steps := map[string]transcript.Step{}
	for _, s := range run.Steps {
		if s.Op == state.OpSame || s.Op == state.OpRead {
			continue
		}
		key := string(s.Op) + " " + s.Name
		if s.Refresh {
			key = "refresh " + key
		}
		steps[key] = s
	}
	return steps
}

func stackOutputs(run transcript.Run) *transcript.Picture {
	for _, s := range run.Steps {
		if s.Type == state.RootType && !s.Refresh {
			return s.Outputs
		}
	}
	return nil
}

func script(release int) string {
	var lines []string
	for i := range 30 {
		lines = append(lines, fmt.Sprintf("echo step %d", i))
	}
	lines[10], lines[11] = fmt.Sprintf("  install release-%d", release), ""
	return strings.Join(lines, "\n") + "\n"
}

const (
	oldPolicy = `{"Statement":[{"Action":["get","list"],"Effect":"Allow"}],"Version":"1"}`
	newPolicy = `{"Statement":[{"Action":["get","list","delete"],"Effect":"Allow"}],"Version":"1"}`
)

func shop(release int) toy.Program {
	choose := func(old, next any) any { return []any{old, next}[release-1] }
	program := toy.Program{
		Outputs: toy.Props{"kept": "x", "release": release, choose("dropped", "added").(string): true},
		Resources: []toy.Resource{
			{Name: "my app", Type: "Site", Component: true},
			{Name: "role", Parent: "my app", Inputs: toy.Props{"policy": choose(oldPolicy, newPolicy), "path": "/", "note": ""}},
			{Name: "spelling", Inputs: toy.Props{"policy": choose(`{"a": 1, "b": 2}`, `{"b":2,"a":1}`)}},
			{Name: "vm", Type: toy.CoarseType, Inputs: toy.Props{"script": script(release), "ports": choose([]any{22, 80}, []any{22, 443, 80})}},
			{Name: "chart", Type: toy.BridgedType, Inputs: toy.Props{"values": fmt.Sprintf("image: api\nreplicas: %d\n", release), "size": 1}},
			{Name: "db", Inputs: toy.Props{"password": toy.Secret(fmt.Sprint("hunter", release)), "key": toy.Secret("same")}},
			{Name: "disk", ReplaceOnChanges: []string{"zone"}, RetainOnDelete: true, Inputs: toy.Props{"zone": choose("a", "b"), "size": 8}},
			{Name: "mount", Inputs: toy.Props{"disk": toy.Ref("disk", "id")}},
			{Name: "dns", ReplaceOnChanges: []string{"host"}, DeleteBeforeReplace: true, Inputs: toy.Props{"host": choose("a", "b")}},
			{Name: "queue", Inputs: toy.Props{"size": 1, "tags": toy.Props{"team": "web"}}},
			{Name: "cache", Inputs: toy.Props{"size": 1}},
			{Name: "idle", Inputs: toy.Props{"size": 1}},
			{Name: choose("archive", "uploads").(string), RetainOnDelete: true, Inputs: toy.Props{"rules": []any{toy.Props{"days": 30}}}},
		},
	}
	if release == 1 {
		program.Resources = append(program.Resources, toy.Resource{Name: "temp", Inputs: toy.Props{"script": script(1)}})
	}
	return program
}

// sameValues requires that a picture, completed from the old values, is the event log's.
func sameValues(t *testing.T, what string, got, want *transcript.Picture, base map[string]any) {
	t.Helper()
	if got == nil || want == nil {
		t.Errorf("%s has no picture: %v, %v", what, got, want)
		return
	}
	wantBefore, wantAfter := want.Complete(nil)
	if before, after := got.Complete(base); !reflect.DeepEqual(before, wantBefore) || !reflect.DeepEqual(after, wantAfter) {
		t.Errorf("%s:\n got %#v\n  to %#v\nwant %#v\n  to %#v", what, before, after, wantBefore, wantAfter)
	}
}

func oldValues(p *transcript.Picture) map[string]any {
	before, _ := p.Complete(nil)
	return before
}

func TestEveryFormOfAPreviewAgrees(t *testing.T) {
	t.Parallel()
	p := deployed(t, shop(1))
	must(t, p.Cloud.Set("queue", "size", 5))
	must(t, p.Cloud.Delete("cache"))
	p.SetProgram(shop(2))
	forms := p.PreviewInEveryForm("--refresh")

	log := wholeRun(t, forms[len(forms)-1])
	truth := stepsOf(log)
	for key, want := range map[string][2]map[string]any{
		"update role":  {{"policy": oldPolicy, "path": "/", "note": ""}, {"policy": newPolicy, "path": "/", "note": ""}},
		"update queue": {{"size": 5.0, "tags": toy.Props{"team": "web"}}, {"size": 1.0, "tags": toy.Props{"team": "web"}}},
		"update db": {
			{"password": state.Secret{Ciphertext: "old"}, "key": state.Secret{Ciphertext: "printed"}},
			{"password": state.Secret{Ciphertext: "new"}, "key": state.Secret{Ciphertext: "printed"}},
		},
		"create cache": {nil, {"size": 1.0}},
		"delete temp":  {{"script": script(1)}, nil},
	} {
		if before, after := truth[key].Inputs.Complete(nil); !reflect.DeepEqual([2]map[string]any{before, after}, want) {
			t.Errorf("%s in the event log: %v to %v", key, before, after)
		}
	}

	planned := []string{
		"create cache", "create uploads", "delete archive", "delete temp", "replace disk", "replace dns",
		"update chart", "update db", "update mount", "update queue", "update role", "update spelling", "update vm",
	}
	for _, form := range forms {
		t.Run(form.Name, func(t *testing.T) {
			run := wholeRun(t, form)
			steps := stepsOf(run)
			got := slices.DeleteFunc(slices.Sorted(maps.Keys(steps)), func(key string) bool { return steps[key].Refresh })
			if !slices.Equal(got, planned) || !run.Preview || !maps.Equal(run.Counts, log.Counts) {
				t.Fatalf("preview %v with %v of %q\n%s", run.Preview, run.Counts, got, form.Text)
			}
			for _, key := range planned {
				checkStep(t, form.Form, key, steps[key], truth[key])
			}
			if _, gone := steps["refresh delete cache"]; !gone {
				t.Error("the cache was not found gone")
			}
			if form.Values {
				want := truth["refresh update queue"].Outputs
				sameValues(t, "the refresh", steps["refresh update queue"].Outputs, want, oldValues(want))
			}
			// The two JSON documents have nothing of the stack's new outputs. Below a table, Pulumi
			// leaves them out of about one preview with --refresh in twenty.
			isLeftOut := !form.Values && !strings.Contains(form.Text, "\nOutputs:")
			if form.Name != harness.JSON.Name && !isLeftOut {
				sameValues(t, "stack outputs", stackOutputs(run), stackOutputs(log), map[string]any{"kept": "x"})
			}
		})
	}
}

func checkStep(t *testing.T, form harness.Form, key string, got, want transcript.Step) {
	t.Helper()
	if !got.Matches(want.URN) || form.URNs && got.URN != want.URN {
		t.Errorf("%s is of %+v", key, got.Resource)
	}
	retained := form.Name != harness.Summary.Name && (key == "replace disk" || key == "delete archive")
	deletesFirst := form.Name != harness.Diff.Name && key == "replace dns"
	if got.Retained != retained || (got.Order == state.DeletesFirst) != deletesFirst || got.Unfinished {
		t.Errorf("%s: retained %v, deletes first %v, unfinished %v", key, got.Retained, got.Order, got.Unfinished)
	}
	if form.Values {
		sameValues(t, key, got.Inputs, want.Inputs, oldValues(want.Inputs))
	} else if form.Name != harness.Summary.Name && !slices.Equal(properties(got), properties(want)) {
		t.Errorf("%s changes %q, want %q", key, properties(got), properties(want))
	}
}

func properties(s transcript.Step) []string {
	names := map[string]bool{}
	for _, c := range s.Changes {
		names[state.Property(c.Path)] = true
	}
	return slices.Sorted(maps.Keys(names))
}

func TestEveryFormOfARefreshAgrees(t *testing.T) {
	t.Parallel()
	p := deployed(t, shop(1))
	must(t, p.Cloud.Set("role", "policy", newPolicy))
	must(t, p.Cloud.Delete("cache"))
	truth := stepsOf(wholeRun(t, p.Print(harness.EventLog, "refresh", "--preview-only")))
	for _, form := range []harness.Form{harness.Table, harness.Diff, harness.JSON} {
		steps := stepsOf(wholeRun(t, p.Print(form, "refresh", "--preview-only")))
		if got := slices.Sorted(maps.Keys(steps)); !slices.Equal(got, []string{"refresh delete cache", "refresh update role"}) {
			t.Fatalf("%s: %q", form.Name, got)
		}
		for key, want := range truth {
			if form.Values {
				sameValues(t, form.Name+": "+key, steps[key].Outputs, want.Outputs, oldValues(want.Outputs))
			}
		}
	}
	// This form lists every resource as refreshed, and does not say which had changed.
	if run := parse(t, p.Print(harness.Summary, "refresh", "--preview-only").Text).Runs[0]; run.Missing != 2 {
		t.Errorf("%d steps are missing", run.Missing)
	}
}

func TestImportsReadsAndHiddenDiffs(t *testing.T) {
	t.Parallel()
	vault := func(token string) toy.Resource {
		return toy.Resource{Name: "vault", HideDiffs: []string{"auth.token"}, Inputs: toy.Props{"auth": toy.Props{"token": token}, "label": token}}
	}
	stray := toy.Resource{Name: "stray", RetainOnDelete: true, Inputs: toy.Props{"size": 1}}
	p := deployed(t, toy.Program{Resources: []toy.Resource{vault("a"), stray}})
	p.Up(toy.Program{Resources: []toy.Resource{vault("a")}})
	id, err := p.Cloud.ID("stray")
	must(t, err)
	p.SetProgram(toy.Program{Resources: []toy.Resource{
		vault("b"), {Name: "seen", ReadID: id}, {Name: "adopted", ImportID: id, Inputs: toy.Props{"size": 2}},
	}})
	for _, form := range p.PreviewInEveryForm() {
		run := wholeRun(t, form)
		steps := stepsOf(run)
		if got := slices.Sorted(maps.Keys(steps)); !slices.Equal(got, []string{"import adopted", "update adopted", "update vault"}) {
			t.Fatalf("%s: %q of\n%s", form.Name, got, form.Text)
		}
		read := slices.IndexFunc(run.Steps, func(s transcript.Step) bool { return s.Op == state.OpRead && s.Name == "seen" })
		if form.Values && read < 0 {
			t.Fatalf("%s has no read", form.Name)
		}
		if form.Name != harness.Diff.Name {
			continue
		}
		if _, outputs := run.Steps[read].Outputs.Complete(nil); outputs["size"] != 1.0 {
			t.Errorf("read %v", outputs)
		}
		_, after := steps["update vault"].Inputs.Complete(map[string]any{"auth": toy.Props{"token": "a"}, "label": "a"})
		if want := (toy.Props{"auth": toy.Props{"token": state.Special{Kind: "hidden", Identity: "new"}}, "label": "b"}); !reflect.DeepEqual(after, want) {
			t.Errorf("the hidden diff gave %v", after)
		}
	}
}

func TestAFailedUpdateInEveryForm(t *testing.T) {
	t.Parallel()
	const message = "1 error occurred:\n\t* creating Role (reader): EntityAlreadyExists: the name is taken"
	p := deployed(t, toy.Program{})
	p.SetProgram(toy.Program{Resources: []toy.Resource{{Name: "reader", Inputs: toy.Props{toy.FailInput: message}}}})
	for _, form := range harness.Forms {
		printed := p.Print(form, "up", "--yes", "--skip-preview")
		said := parse(t, printed.Text)
		if len(said.Runs) != 1 || !said.Runs[0].Failed || !said.Runs[0].Ended || said.UnreadCount > 0 {
			t.Errorf("%s: %+v of\n%s", form.Name, said, printed.Text)
		}
		exists := slices.ContainsFunc(said.Diagnostics, func(d transcript.Diagnostic) bool {
			named := d.Name == "reader" || strings.HasPrefix(form.Name, "diff")
			return named && d.Problem != nil && d.Problem.Kind == transcript.AlreadyExists
		})
		if !exists && form.Name != harness.Summary.Name {
			t.Errorf("%s: %+v of\n%s", form.Name, said.Diagnostics, printed.Text)
		}
	}
}

func TestTheCLIsOwnRefusals(t *testing.T) {
	t.Parallel()
	p := deployed(t, shop(1))
	problem := func(want transcript.ProblemKind) *transcript.Problem {
		t.Helper()
		text := p.Print(harness.Table, "preview").Text
		for _, d := range parse(t, text).Diagnostics {
			if d.Problem != nil && d.Problem.Kind == want {
				return d.Problem
			}
		}
		t.Fatalf("no %s in\n%s", want, text)
		return nil
	}
	p.SetProgram(toy.Program{Resources: []toy.Resource{{Name: "x", Type: "pulumi:providers:absent", Inputs: toy.Props{"version": "1.2.3"}}}})
	if got := problem(transcript.MissingPlugin); got.Package != "absent" || got.Version != "1.2.3" {
		t.Errorf("%+v", got)
	}
	p.Env = append(p.Env, "PULUMI_CONFIG_PASSPHRASE=another")
	problem(transcript.CannotDecrypt)
}
