package harness_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

func TestMain(m *testing.M) { harness.Main(m) }

func sized(size int) toy.Program {
	return toy.Program{Resources: []toy.Resource{{Name: "disk", Inputs: toy.Props{"size": size}}}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPulumiWritesAHistory(t *testing.T) {
	stamp := regexp.MustCompile(`\d{15,}`)
	harness.EachBackend(t, func(t *testing.T, backend *harness.Backend) {
		p := harness.NewProject(t, backend, "demo")
		p.Pulumi("stack", "init", "dev")
		p.Up(sized(1))
		p.Up(sized(2))
		must(t, p.Cloud.Set("disk", "size", 3))
		p.Refresh()

		snapshot := backend.Snapshot(t)
		kinds := map[string]int{}
		var sizes []any
		for _, key := range slices.Sorted(maps.Keys(snapshot)) {
			if !strings.HasSuffix(key, ".attrs") {
				kinds[stamp.ReplaceAllString(key, "N")]++
			}
			if strings.HasSuffix(key, ".checkpoint.json") {
				var file struct{ Checkpoint struct{ Latest deployment } }
				must(t, json.Unmarshal(snapshot[key], &file))
				sizes = append(sizes, file.Checkpoint.Latest.named(t, "disk").Inputs["size"])
			}
		}
		want := map[string]int{
			".pulumi/meta.yaml":                              1,
			".pulumi/stacks/demo/dev.json":                   1,
			".pulumi/stacks/demo/dev.json.bak":               1,
			".pulumi/history/demo/dev/dev-N.history.json":    3,
			".pulumi/history/demo/dev/dev-N.checkpoint.json": 3,
			".pulumi/backups/demo/dev/dev.N.json":            3,
		}
		if !maps.Equal(kinds, want) {
			t.Errorf("keys = %v, want %v", kinds, want)
		}
		if !slices.Equal(sizes, []any{1.0, 2.0, 3.0}) {
			t.Errorf("sizes over time = %v, want 1, 2 and the drifted 3", sizes)
		}
	})
}

func TestPulumiReadsAnUploadedBackend(t *testing.T) {
	local := harness.Folder(t)
	p := harness.NewProject(t, local, "demo")
	p.Env = append(p.Env, "PULUMI_DIY_BACKEND_GZIP=true")
	p.Pulumi("stack", "init", "dev")
	p.Up(sized(1))
	want := p.Pulumi("stack", "export").Stdout
	files := local.Snapshot(t)
	maps.DeleteFunc(files, func(key string, _ []byte) bool { return strings.HasSuffix(key, ".attrs") })

	harness.EachBackend(t, func(t *testing.T, backend *harness.Backend) {
		backend.Upload(t, strings.TrimPrefix(local.URL, "file://"))
		if !maps.EqualFunc(backend.Snapshot(t), files, bytes.Equal) {
			t.Error("the snapshot differs from the uploaded folder")
		}
		if got := harness.NewProject(t, backend, "demo").Pulumi("stack", "export", "--stack", "dev").Stdout; got != want {
			t.Errorf("export = %s\nwant %s", got, want)
		}
	})
}

func TestToyProgramReachesTheState(t *testing.T) {
	backend := harness.Folder(t)
	upstream := harness.NewProject(t, backend, "network")
	upstream.Pulumi("stack", "init", "dev")
	upstream.Up(toy.Program{Outputs: toy.Props{"vpc": "vpc-1"}})

	program := func(region, zone, name string, aliases ...string) toy.Program {
		return toy.Program{Resources: []toy.Resource{
			{Name: "net", Type: toy.StackReferenceType, Inputs: toy.Props{"name": "organization/network/dev"}},
			{Name: "regional", Type: toy.ProviderType, Inputs: toy.Props{toy.RegionInput: region}},
			{Name: "group", Type: "acme:index:Group", Component: true},
			{Name: "db", Parent: "group", Provider: "regional", Inputs: toy.Props{"password": toy.Secret("hunter2")}},
			{Name: "disk", ReplaceOnChanges: []string{"zone"}, Inputs: toy.Props{"zone": zone}},
			{
				Name: name, Aliases: aliases, DependsOn: []string{"disk"},
				Inputs: toy.Props{"db": toy.Ref("db", "id"), "vpc": toy.Ref("net", "outputs.vpc")},
			},
		}}
	}
	p := harness.NewProject(t, backend, "demo")
	p.Pulumi("stack", "init", "dev")
	p.Up(program("east", "a", "app"))
	before := export(t, p)
	db, app := before.named(t, "db"), before.named(t, "app")
	if db.Parent != before.named(t, "group").URN || !strings.HasPrefix(db.Provider, before.named(t, "regional").URN) {
		t.Errorf("db lacks its parent or provider: %+v", db)
	}
	if app.Inputs["db"] != db.ID || app.Inputs["vpc"] != "vpc-1" || len(app.Dependencies) != 3 ||
		!slices.Equal(app.PropertyDependencies["db"], []string{db.URN}) {
		t.Errorf("app lacks its references: %+v", app)
	}
	p.Pulumi("preview", "--expect-no-changes")

	p.Up(program("west", "b", "web", "app"))
	after := export(t, p)
	if after.named(t, "db").ID == db.ID || after.named(t, "disk").ID == before.named(t, "disk").ID {
		t.Error("a new region or zone did not replace the resource")
	}
	if after.named(t, "web").ID != app.ID {
		t.Error("the alias did not keep the resource")
	}

	must(t, p.Cloud.Delete("disk"))
	if out := p.Refresh().Stdout; !strings.Contains(out, "1 deleted") {
		t.Errorf("refresh missed the deletion:\n%s", out)
	}
	p.SetProgram(toy.Program{Resources: []toy.Resource{{Name: "bad", Inputs: toy.Props{toy.FailInput: "out of stock"}}}})
	if result := p.TryPulumi("up", "--yes", "--skip-preview"); result.Code == 0 || !strings.Contains(result.Output(), "out of stock") {
		t.Errorf("the update did not fail as asked:\n%s", result.Output())
	}
	for key, data := range backend.Snapshot(t) {
		if bytes.Contains(data, []byte("hunter2")) {
			t.Errorf("%s holds the secret in plain text", key)
		}
	}
}

type resource struct {
	URN, ID, Parent, Provider string
	Inputs                    toy.Props
	Dependencies              []string
	PropertyDependencies      map[string][]string
}

type deployment struct{ Resources []resource }

func (d deployment) named(t *testing.T, name string) resource {
	t.Helper()
	i := slices.IndexFunc(d.Resources, func(r resource) bool { return strings.HasSuffix(r.URN, "::"+name) })
	if i < 0 {
		t.Fatalf("no resource is named %s", name)
	}
	return d.Resources[i]
}

func export(t *testing.T, p *harness.Project) deployment {
	t.Helper()
	var file struct{ Deployment deployment }
	must(t, json.Unmarshal([]byte(p.Pulumi("stack", "export").Stdout), &file))
	return file.Deployment
}
