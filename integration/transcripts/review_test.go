package transcripts

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

type reviewed struct {
	Steps []struct{ URN, Verdict, Severity, Summary string }
}

func review(t *testing.T, p *harness.Project, printed harness.Printed) map[string]string {
	t.Helper()
	p.WriteFile("preview.txt", []byte(printed.Text))
	var answer reviewed
	if err := json.Unmarshal([]byte(p.Hist("review", "--json", "preview.txt").Stdout), &answer); err != nil {
		t.Fatal(err)
	}
	verdicts := map[string]string{}
	for _, s := range answer.Steps {
		name := s.URN[strings.LastIndex(s.URN, "::")+2:]
		if verdicts[name] = s.Verdict; s.Severity == "critical" {
			verdicts[name] += ", critical"
		}
	}
	return verdicts
}

func TestEveryFormOfAPreviewGetsTheSameVerdicts(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, harness.Folder(t), "shop")
	p.Pulumi("stack", "init", "dev")
	program := func(release int, more ...toy.Resource) toy.Program {
		return toy.Program{Resources: append([]toy.Resource{
			{Name: "hotfixed", Inputs: toy.Props{"memory": 128}},
			{Name: "lost", Inputs: toy.Props{"size": 1}},
			{Name: "released", Inputs: toy.Props{"image": fmt.Sprint("api:", release)}},
			{Name: "moved", Type: toy.BridgedType, Inputs: toy.Props{toy.RackInput: release}},
			{Name: "follower", Inputs: toy.Props{"host": toy.Ref("moved", "id")}},
			{Name: "sorted", Type: toy.FussyType, Inputs: toy.Props{"zones": []any{"b", "a"}, "timeout": 30}},
		}, more...)}
	}
	for range 4 {
		p.Up(program(1, toy.Resource{Name: "dropped"}))
	}
	must(t, p.Cloud.Set("hotfixed", "memory", 512))
	must(t, p.Cloud.Delete("lost"))
	p.Refresh()
	p.SetProgram(program(2, toy.Resource{Name: "added", Type: toy.CoarseType}))

	want := map[string]string{
		"hotfixed": "reverts", "lost": "reverts", "released": "change", "moved": "destructive", "follower": "change",
		"sorted": "noise", "dropped": "destructive", "added": "change",
	}
	for _, printed := range p.PreviewInEveryForm() {
		expected := maps.Clone(want)
		if !printed.Values {
			expected["released"], expected["sorted"] = "unknown", "unknown"
		}
		if printed.Name == harness.Summary.Name { // it does not even name the property that follows
			expected["follower"] = "unknown"
		}
		if got := review(t, p, printed); !maps.Equal(got, expected) {
			t.Errorf("%s: got %v, want %v\n%s", printed.Name, got, expected, printed.Text)
		}
	}
}

func TestAnOutputThatAnotherStackReads(t *testing.T) {
	t.Parallel()
	backend := harness.Folder(t)
	network, app := harness.NewProject(t, backend, "network"), harness.NewProject(t, backend, "app")
	network.Pulumi("stack", "init", "dev")
	vpc := toy.Resource{Name: "vpc"}
	network.Up(toy.Program{Resources: []toy.Resource{vpc}, Outputs: toy.Props{"vpcId": toy.Ref("vpc", "id"), "unused": "nobody reads this"}})
	app.Pulumi("stack", "init", "dev")
	app.Up(toy.Program{Resources: []toy.Resource{
		{Name: "upstream", Type: toy.StackReferenceType, ReadID: "organization/network/dev", Inputs: toy.Props{"name": "organization/network/dev"}},
		{Name: "server", Inputs: toy.Props{"vpc": toy.Ref("upstream", "outputs.vpcId")}},
	}})
	network.Hist("ingest", "--all-stacks")

	keepsWhatIsRead := toy.Program{Resources: []toy.Resource{vpc}, Outputs: toy.Props{"vpcId": toy.Ref("vpc", "id")}}
	for _, c := range []struct {
		program toy.Program
		forms   []harness.Form
		want    map[string]string
	}{
		{keepsWhatIsRead, []harness.Form{harness.Table, harness.Diff, harness.EventLog}, nil},
		{keepsWhatIsRead, []harness.Form{harness.JSON, harness.Summary}, map[string]string{"network-dev": "unknown"}},
		{
			toy.Program{Resources: []toy.Resource{vpc}, Outputs: toy.Props{"unused": "nobody reads this"}},
			[]harness.Form{harness.Table, harness.Diff, harness.EventLog},
			map[string]string{"network-dev": "destructive, critical"},
		},
		{toy.Program{}, []harness.Form{harness.JSON}, map[string]string{"vpc": "destructive, critical", "network-dev": "unknown"}},
	} {
		network.SetProgram(c.program)
		for _, form := range c.forms {
			printed := network.Print(form, "preview")
			if got := review(t, network, printed); !maps.Equal(got, c.want) {
				t.Errorf("%s: got %v, want %v\n%s", form.Name, got, c.want, printed.Text)
			}
		}
	}
}

func TestAFirstPreview(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, harness.Folder(t), "shop")
	p.Pulumi("stack", "init", "dev")
	p.SetProgram(toy.Program{Resources: []toy.Resource{{Name: "orders"}}})
	for _, printed := range p.PreviewInEveryForm() {
		if got := review(t, p, printed); !maps.Equal(got, map[string]string{"orders": "change"}) {
			t.Errorf("%s: got %v\n%s", printed.Name, got, printed.Text)
		}
	}
}
