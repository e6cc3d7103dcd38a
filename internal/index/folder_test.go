package index_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/internal/testing/testindex"
)

func TestFilesStayInTheFolderAndPrivate(t *testing.T) {
	root := t.TempDir()
	dir := index.Dir{Path: filepath.Join(root, "a", "b", "index")}
	names := []string{"../../out", "/absolute", `..\out`, "..", "", "a\x00b", "CON", "$(x) *", strings.Repeat("é", 300)}
	for _, text := range names {
		name := state.StackName{Org: text, Project: text, Stack: text}
		release, err := index.Claim(t.Context(), dir, text, name)
		must(t, err)
		w, err := index.Create(t.Context(), dir, index.Stack{Backend: text, Name: name})
		must(t, err)
		must(t, errors.Join(w.Finish(t.Context()), w.Close()))
		release()
		_, err = dir.Rebuild(t.Context(), w.Stack())
		must(t, err)
	}
	if stacks, err := dir.Stacks(t.Context()); err != nil || len(stacks) != len(names) {
		t.Errorf("%d stacks, error %v", len(stacks), err)
	}
	must(t, filepath.Walk(filepath.Join(root, "a"), func(path string, info fs.FileInfo, err error) error {
		want := fs.FileMode(0o600)
		if info.IsDir() {
			want = 0o700
		}
		if !strings.HasPrefix(dir.Path, path) && filepath.Dir(path) != dir.Path || info.Mode().Perm() != want && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestPlaintextSecretsAreNotStored(t *testing.T) {
	backend, dir := testbackend.New(t, t.TempDir()), newDir(t)
	secret := testbackend.PlainSecret(`"hunter2"`)
	backend.Outputs = props{"out": secret}
	backend.Run(testbackend.Update{Deployment: props{
		"metadata":           props{"integrity_error": props{"command": "pulumi up --config db:password=hunter2"}},
		"pending_operations": []props{{"type": "creating", "resource": props{"urn": "x", "inputs": props{"p": secret}}}},
	}}, resource{Name: "db", Inputs: props{"password": []any{secret}, "open": strings.Repeat("visible ", 100)}})
	stack := ingested(t, dir, backend.Dir)
	visible := []byte(strings.Repeat("visible ", 100))
	if bytes.Contains(readFile(t, stack.Path), visible) {
		t.Fatal("the value is not compressed, so this test shows nothing")
	}
	if all := testindex.Bytes(t, dir.Path); bytes.Contains(all, []byte("hunter2")) || !bytes.Contains(all, visible) {
		t.Error("the index holds the secret, or lacks the plain value")
	}
}

func TestLargeAndDeepValuesComeBack(t *testing.T) {
	backend, dir := testbackend.New(t, t.TempDir()), newDir(t)
	deep := strings.Repeat("[", 200_000) + strings.Repeat("]", 200_000) // inside a string it is only text
	for _, text := range []string{deep, " " + deep} {
		backend.Run(testbackend.Update{Config: props{"a:b": text}}, resource{Name: "db", Inputs: props{"list": []string{text}}})
	}
	// This one is large enough to be measured before it is expanded.
	entry := backend.Up(resource{Name: "db"})
	must(t, os.WriteFile(entry.Checkpoint, gzipped(t, append(bytes.Repeat([]byte(" "), 50<<20), readFile(t, entry.Checkpoint)...)), 0o600))
	stack := ingested(t, dir, backend.Dir)
	wantWhole(t, dir, stack)
	view(t, dir, stack, func(r *index.Reader) {
		got := state.Path{"list", 0}.Get(r.Snapshot(1).Resources[1].Inputs())
		if got != " "+deep || r.Update(0).ConfigValue("a:b") != deep || len(r.Versions()) != 3 || r.Versions()[2].Tally.Changed != 1 {
			t.Error("a value or a version was lost")
		}
	})
}

func gzipped(t *testing.T, data []byte) []byte {
	var out bytes.Buffer
	writer, err := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	must(t, err)
	_, err = writer.Write(data)
	must(t, errors.Join(err, writer.Close()))
	return out.Bytes()
}
