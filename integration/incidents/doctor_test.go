package incidents

import (
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

func TestDoctorSeesRealDriftAndAReplacement(t *testing.T) {
	t.Parallel()
	program := func(zone string) toy.Program {
		return toy.Program{Resources: []toy.Resource{
			{Name: "disk", ReplaceOnChanges: []string{"zone"}, Inputs: toy.Props{"zone": zone}},
			{Name: "vm", ReplaceOnChanges: []string{"disk"}, Inputs: toy.Props{"disk": toy.Ref("disk", "id")}},
			{Name: "queue", Inputs: toy.Props{"size": 1}},
		}}
	}
	p, _ := deployed(t, program("a"))
	p.Up(program("b"))
	must(t, p.Cloud.Set("queue", "size", 2))
	p.Refresh()

	result := p.TryHist("doctor", "--json", "--fail-on", "drift")
	found := decode[struct {
		Refs, Flapping, Unfinished []entry
		Drift                      []struct {
			URN, Path, Kind, Outcome string
			DetectedAt               string `json:"detected_at"`
		}
		Replacements []struct {
			URN, Version string
			RootURN      string   `json:"root_urn"`
			RootPaths    []string `json:"root_paths"`
		}
	}](t, result.Stdout)
	if result.Code != 2 || len(found.Refs)+len(found.Flapping)+len(found.Unfinished) > 0 || len(found.Drift) != 1 || len(found.Replacements) != 2 {
		t.Fatalf("status %d, want 2 with one drift, two replacements and nothing else:\n%s", result.Code, result.Output())
	}
	if d := found.Drift[0]; !strings.HasSuffix(d.URN, "::queue") || d.Path != "size" || d.Kind != "changed" || d.DetectedAt != "3" || d.Outcome != "open" {
		t.Errorf("drift = %+v", d)
	}
	for _, r := range found.Replacements {
		if r.Version != "2" || !strings.HasSuffix(r.RootURN, "::disk") || !slices.Equal(r.RootPaths, []string{"zone"}) {
			t.Errorf("replacement = %+v", r)
		}
	}
}
