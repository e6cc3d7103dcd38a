package sources_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
	"github.com/stackhist/hist/internal/index"
)

func withProvider(size int) toy.Program {
	return toy.Program{Resources: []toy.Resource{
		{Name: "cloud", Type: toy.ProviderType},
		{Name: "disk", Provider: "cloud", Inputs: toy.Props{"size": size}},
	}}
}

// importWithoutProvider breaks the state, and returns the export from before.
func importWithoutProvider(t *testing.T, p *harness.Project) (good string) {
	t.Helper()
	good = p.Pulumi("stack", "export").Stdout
	state := decoded[map[string]any](t, good)
	deployment := state["deployment"].(map[string]any)
	deployment["resources"] = slices.DeleteFunc(deployment["resources"].([]any), func(r any) bool {
		return r.(map[string]any)["type"] == toy.ProviderType
	})
	bad, err := json.Marshal(state)
	if err != nil {
		t.Fatal(err)
	}
	p.WriteFile("bad.json", bad)
	p.Pulumi("stack", "import", "--file", "bad.json", "--force", "--disable-integrity-checking")
	return good
}

func wantVersions(t *testing.T, answers answerSet, want string) {
	t.Helper()
	var got []string
	for _, version := range slices.Backward(answers["log"]) {
		got = append(got, version["version"].(string))
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("versions = %v, want %s", got, want)
	}
}

// wantAllRead checks whether the index is sure that no write between its versions is missing.
func wantAllRead(t *testing.T, dir index.Dir, want bool) {
	t.Helper()
	stacks, err := dir.Stacks(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	err = index.View(t.Context(), dir, stacks[0], func(r *index.Reader) error {
		for _, v := range r.Versions()[1:] {
			if got := r.Entry(v.Ordinal).Writes == index.WritesAllRead; got != want {
				t.Errorf("all writes before %s are read: %v, want %v", v.Label, got, want)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestABadImportIsAVersionOfItsOwn(t *testing.T) {
	versioned := func(start func(testing.TB) *harness.Backend) func(testing.TB) *harness.Backend {
		return func(t testing.TB) *harness.Backend {
			backend := start(t)
			backend.KeepVersions(t)
			return backend
		}
	}
	retaining := func(start func(testing.TB) *harness.Backend) func(testing.TB) *harness.Backend {
		return func(t testing.TB) *harness.Backend {
			backend := start(t)
			backend.Env = append(backend.Env, "PULUMI_DIY_BACKEND_RETAIN_CHECKPOINTS=true")
			return backend
		}
	}
	for name, start := range map[string]func(testing.TB) *harness.Backend{
		"S3": versioned(harness.S3), "GCS": versioned(harness.GCS),
		"Folder": retaining(harness.Folder), "Azure": retaining(harness.Azure), "Postgres": retaining(harness.Postgres),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.NewProject(t, start(t), "shop")
			dir := index.Dir{Path: t.TempDir()}
			p.Env = append(p.Env, "HIST_INDEX="+dir.Path)
			p.Pulumi("stack", "init", "dev")
			p.Up(withProvider(1))
			good := importWithoutProvider(t, p)
			p.WriteFile("good.json", []byte(good))
			p.Pulumi("stack", "import", "--file", "good.json", "--disable-integrity-checking")
			p.Up(withProvider(2))
			p.Env = append(p.Env, "PULUMI_DIY_BACKEND_GZIP=true")
			p.Pulumi("state", "protect", "--all", "--yes")
			p.Refresh()

			p.Hist("ingest")
			wantVersions(t, ask(t, p), "1 2 3")
			if said := p.Hist("ingest", "--writes").Stderr; strings.Contains(said, "warning") {
				t.Error(said)
			}
			p.Hist("ingest", "--writes")
			p.Hist("ingest")
			got := ask(t, p)
			wantVersions(t, got, "1 1+1 1+2 2 2+1 3")
			if refs := got["refs"]; len(refs) != 1 || refs[0]["broke_at"] != "1+1" || refs[0]["healed_at"] != "1+2" {
				t.Errorf("refs = %v", refs)
			}
			if refs := p.Hist("refs", "--json").Stdout; strings.Contains(refs, "--writes") ||
				(name == "S3" || name == "GCS") && !strings.Contains(refs, "removed in version 1+1, by a state edit") {
				t.Errorf("refs does not blame the import:\n%s", refs)
			}
			if before := p.Hist("export", "1").Stdout; !reflect.DeepEqual(decoded[any](t, before), decoded[any](t, good)) {
				t.Errorf("the state before the import = %s\nwant %s", before, good)
			}
			wantAllRead(t, dir, name == "S3" || name == "GCS")
			p.Hist("check")
		})
	}
}

func TestAFindingThatInfersAnEditSuggestsTheFlag(t *testing.T) {
	t.Parallel()
	backend := harness.S3(t)
	backend.KeepVersions(t)
	p := harness.NewProject(t, backend, "shop")
	p.Pulumi("stack", "init", "dev")
	p.Up(withProvider(1))
	importWithoutProvider(t, p)
	p.TryPulumi("refresh", "--yes", "--skip-preview", "--disable-integrity-checking")
	p.Hist("ingest")
	if refs := p.Hist("refs").Stdout; !strings.Contains(refs, "hist ingest --writes") {
		t.Errorf("refs does not suggest --writes:\n%s", refs)
	}
	p.Hist("ingest", "--writes")
	if refs := p.Hist("refs").Stdout; strings.Contains(refs, "--writes") || !strings.Contains(refs, "version 1+1") {
		t.Errorf("refs does not name the import:\n%s", refs)
	}
}

func TestAnUnversionedBucketHasOnlyItsBak(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *harness.Backend{"S3": harness.S3, "GCS": harness.GCS, "Azure": harness.Azure} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.NewProject(t, start(t), "shop")
			p.Pulumi("stack", "init", "dev")
			p.Up(withProvider(1))
			p.Pulumi("state", "protect", "--all", "--yes")
			p.Pulumi("state", "unprotect", "--all", "--yes")
			if said := p.Hist("ingest", "--writes").Stderr; !strings.Contains(said, "not versioned") {
				t.Error(said)
			}
			wantVersions(t, ask(t, p), "1 1+1 1+2")
		})
	}
}
