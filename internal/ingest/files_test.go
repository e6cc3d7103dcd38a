package ingest_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// exportsOf saves the states of a growing disk as v1.json, v2.json and so on.
func exportsOf(t *testing.T, sizes ...int) (paths []string) {
	dir := t.TempDir()
	for i, entry := range grow(testbackend.New(t, t.TempDir()), sizes...) {
		paths = append(paths, writeFile(t, filepath.Join(dir, fmt.Sprintf("v%d.json", i+1)), must(os.ReadFile(entry.Checkpoint))))
	}
	return paths
}

// powerShell saves text as `pulumi stack export > FILE` does there, after a warning.
func powerShell(text []byte) []byte {
	saved := "\ufeffwarning: A new version of Pulumi is available.\r\n" + strings.ReplaceAll(string(text), "\n", "\r\n")
	return must(binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(saved))))
}

func TestFilesAddedLater(t *testing.T) {
	f, paths := newFixture(t), exportsOf(t, 10, 20, 30, 40)
	wantSaid(t, f.ingestFiles(paths[2], paths[0]), "ordered 2 files by the version number")
	wantSaid(t, f.ingestFiles(paths[3]))
	f.wantSizes(f.ingestFiles(paths...).Stack, "1=10 4=20 2=30 3=40")
}

func TestFileSavedAgainAfterAnEdit(t *testing.T) {
	f, path := newFixture(t), exportsOf(t, 1)[0]
	text := string(must(os.ReadFile(path)))
	for size := 1; size <= 4; size++ { // an edit keeps the manifest's time
		writeFile(t, path, []byte(strings.ReplaceAll(text, `"size": 1`, fmt.Sprint(`"size": `, size))))
		f.ingestFiles(path)
	}
	f.wantSizes(f.ingestFiles(path).Stack, "1=1 2=2 3=3 4=4")
}

func TestSeparateDeploymentGivenLater(t *testing.T) {
	f, other := newFixture(t), testbackend.New(t, t.TempDir())
	f.ingestFiles(exportsOf(t, 10)...)
	wantSaid(t, f.ingestFiles(other.Up(otherDisk()).Checkpoint), "separate deployments")
}

func TestDamagedFileOfNoEvidentStack(t *testing.T) {
	f, other := newFixture(t), testbackend.New(t, t.TempDir())
	other.Name = "prod"
	stray := writeFile(t, filepath.Join(t.TempDir(), "v7.json"), nil)
	backend := must(ingest.OpenFiles(t.Context(), []string{exportsOf(t, 10)[0], other.Up(disk(1)).Checkpoint, stray}, ""))
	wantDamage(t, must(f.try(backend, "dev")), "", stray)
}

func TestStandardInput(t *testing.T) {
	f, stdin := newFixture(t), os.Stdin
	defer func() { os.Stdin = stdin }()
	for _, path := range exportsOf(t, 10, 20) {
		reader, writer, err := os.Pipe()
		check(t, err)
		must(writer.Write(gzipped(must(os.ReadFile(path)))))
		check(t, writer.Close())
		os.Stdin = reader
		f.ingestFiles("-")
	}
	f.wantSizes(f.wantStacks("shop/dev")[0], "1=10 2=20")
}

func TestReadExport(t *testing.T) {
	dir, text := t.TempDir(), must(os.ReadFile(exportsOf(t, 10)[0]))
	got := must(ingest.ReadExport(t.Context(), writeFile(t, filepath.Join(dir, "state.txt"), powerShell(text))))
	wantEqual(t, "JSON", strings.ReplaceAll(string(got), "\r", ""), string(text))

	_, err := ingest.ReadExport(t.Context(), writeFile(t, filepath.Join(dir, "cut.json"), text[:100]))
	wantError(t, err, "cut.json", "cut short", "\nsave a state with")
	_, err = ingest.ReadExport(t.Context(), filepath.Join(dir, "absent.json"))
	wantError(t, err, "absent.json: no such file")
	_, err = ingest.ReadExport(t.Context(), writeFile(t, filepath.Join(dir, "edited.json"), []byte("warning: x\n{\n\"version\": 3,\n}\n")))
	wantError(t, err, "not valid at line 4")
	_, err = ingest.ReadExport(t.Context(), dir)
	wantError(t, err, "is a folder")
}

// faultsIn ingests every stack in the paths, and counts the referrers of each kind of fault.
func faultsIn(t *testing.T, paths ...string) (faults map[string]int, versions int, warnings string) {
	f, backend, faults := newFixture(t), must(ingest.OpenFiles(t.Context(), paths, "")), map[string]int{}
	for _, outcome := range backend.IngestAll(t.Context(), f.dir, must(backend.Stacks(t.Context())), ingest.Options{}) {
		check(t, outcome.Err)
		wantEqual(t, "damage", outcome.Result.Damage, nil)
		versions += outcome.Result.Stack.Versions
		warnings += strings.Join(outcome.Result.Warnings, "\n")
		f.view(outcome.Result.Stack, func(r *index.Reader) {
			for _, fault := range r.Faults() {
				faults[fault.Kind] += len(fault.First.Referrers)
			}
		})
	}
	return faults, versions, warnings
}

func TestPublicExports(t *testing.T) {
	faults, versions, warnings := faultsIn(t, testbackend.Public(t, "eks-cluster-exports"))
	if len(faults) != 0 || versions != 4 || !strings.Contains(warnings, "separate deployments") {
		t.Errorf("faults %v in %d versions, with warnings %q", faults, versions, warnings)
	}
}

func TestPublicCheckpointSchemas(t *testing.T) {
	dir := testbackend.Public(t, "checkpoint-schemas")
	want := map[string]map[string]int{
		filepath.Join(dir, "alias-rename", "stack.json"):  {"parent": 2},
		filepath.Join(dir, "alias-rename", "stack2.json"): {},
	}
	for _, path := range must(filepath.Glob(filepath.Join(dir, "checkpoint-*.json"))) {
		want[path] = map[string]int{"parent": 23}
	}
	for path := range want {
		faults, _, _ := faultsIn(t, path)
		wantEqual(t, "faults of "+filepath.Base(path), faults, want[path])
	}
	faults, versions, _ := faultsIn(t, dir)
	wantEqual(t, "versions of all together", versions, 8)
	wantEqual(t, "kinds of fault in all together", len(faults), 1)
}

func TestWaitForAPipeCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	reader, writer, err := os.Pipe()
	check(t, err)
	defer writer.Close()
	cancel()
	path := fmt.Sprintf("/dev/fd/%d", reader.Fd())
	if _, err := os.Stat(path); err != nil {
		t.Skip("pipes have no path here")
	}
	_, err = ingest.OpenFiles(ctx, []string{path}, "")
	wantEqual(t, "error", err, context.Canceled)
}

func TestAnEmptyExportJoinsItsStack(t *testing.T) {
	full := exportsOf(t, 10)[0]
	empty := writeFile(t, filepath.Join(t.TempDir(), "v0.json"), []byte(`{"version":3,"checkpoint":{"stack":"dev"}}`))
	for _, order := range [][]string{{empty, full}, {full, empty}} {
		f := newFixture(t)
		for _, path := range append(order, order...) {
			f.ingestFiles(path)
		}
		wantEqual(t, "versions", f.wantStacks("shop/dev")[0].Versions, 2)
	}
}
