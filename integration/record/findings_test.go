package record

import (
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

type driftRow struct {
	Path, Old, New, Source, Outcome string
	Unmanaged                       bool
}

type flapRow struct {
	Path, Cause, Source string
	Flips, Previews     int
	Open                bool
}

// diagnosis has what the events bear on.
type diagnosis struct {
	Drift        []driftRow
	Flapping     []flapRow
	Replacements []struct {
		Cause string
		Paths []string `json:"root_paths"`
	}
	Cascades []struct{ Certain bool }
	Failures []struct {
		Errors []struct{ URN, Message string }
	}
	Notes []string
}

func (p *project) diagnose() (d diagnosis) {
	p.t.Helper()
	p.ask(&d, "doctor", "--all")
	p.t.Log(p.Hist("doctor", "--all", "--offline").Stdout)
	return d
}

func (p *project) up(status int, flags ...string) {
	p.t.Helper()
	p.record(status, append([]string{"up", "--yes", "--skip-preview"}, flags...)...)
}

func TestWhatUpWithRefreshFinds(t *testing.T) {
	t.Parallel()
	p := newProject(t, harness.Folder(t))
	role := toy.Resource{Name: "role", Type: toy.RoleType, Inputs: toy.Props{"name": "r"}}
	p.SetProgram(program(thing("web", toy.Props{toy.RackInput: "a"}), thing("queue", toy.Props{"depth": "5"}), role))
	p.up(0)
	p.up(0, "--refresh")
	check(t, p.Cloud.Set("web", toy.RackInput, "z"))
	check(t, p.Cloud.Delete("queue"))
	check(t, p.Cloud.Set("role", "owner", "someone"))
	p.up(0, "--refresh=false")
	d := p.diagnose()
	wantEqual(t, "before anything is found", []any{d.Drift, d.Notes}, "[[] []]")
	if log := p.Hist("log").Stdout; strings.Count(log, "--refresh") != 1 {
		t.Errorf("one update refreshed:\n%s", log)
	}

	p.up(0, "--refresh")
	d = p.diagnose()
	got := map[string]driftRow{}
	for _, row := range d.Drift {
		got[row.Path] = row
	}
	wantEqual(t, "drift", got, "map[:{   events reverted false} owner:{owner  someone events reverted false} rack:{rack a z events reverted false}]")
	wantEqual(t, "the replacement", []any{d.Replacements, d.Cascades}, "[[{drift [rack]}] [{true}]]")
}

func TestDriftThatOnlyPreviewsSee(t *testing.T) {
	t.Parallel()
	p := newProject(t, harness.Folder(t))
	p.SetProgram(program(thing("db", toy.Props{"size": "small"})))
	p.up(0)
	check(t, p.Cloud.Set("db", "size", "large"))
	p.record(0, "refresh", "--preview-only")
	for range 3 {
		p.record(0, "preview", "--refresh")
	}
	p.up(0)
	d := p.diagnose()
	wantEqual(t, "after a plain update", []any{d.Drift, d.Flapping}, "[[{size small large events open false}] []]")
	p.up(0, "--refresh")
	wantEqual(t, "after one with --refresh", p.diagnose().Drift, "[{size small large events reverted false}]")
}

func TestAPerpetualDiffIsNamedUntilItIsMended(t *testing.T) {
	t.Parallel()
	p := newProject(t, harness.Folder(t))
	balancer := func(zones ...any) toy.Program {
		return program(toy.Resource{Name: "lb", Type: toy.FussyType, Inputs: toy.Props{"zones": zones, "timeout": 30}})
	}
	p.SetProgram(balancer("b", "a"))
	p.up(0)
	for range 3 {
		p.record(0, "preview")
	}
	wantEqual(t, "in previews", p.diagnose().Flapping, "[{zones reorder events 3 3 true}]")
	p.SetProgram(balancer("a", "b"))
	p.record(0, "preview")
	wantEqual(t, "mended", p.diagnose().Flapping, "[{zones reorder events 3 3 false}]")
}

func TestAProgramsErrorNamesNoResource(t *testing.T) {
	t.Parallel()
	p := newProject(t, harness.Folder(t))
	p.SetProgram(program(thing("db", toy.Props{"size": "small"})))
	p.up(0)
	p.WriteFile(toy.ProgramFile, []byte("{"))
	p.up(1)
	d := p.diagnose()
	if len(d.Failures) != 1 || len(d.Failures[0].Errors) != 1 {
		t.Fatalf("failures: %v", d.Failures)
	}
	if e := d.Failures[0].Errors[0]; e.URN != "" || !strings.Contains(e.Message, "unexpected end of JSON input") {
		t.Errorf("error: %+v", e)
	}
}
