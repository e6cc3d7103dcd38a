package index_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

var keepFormat = flag.Bool("keep-format", false, "write the sample index of the current format to testdata")

// sampleHistory has something for every bucket of facts.
func sampleHistory(t *testing.T) string {
	backend := testbackend.New(t, t.TempDir())
	cloud := testbackend.Provider("cloud", props{"region": "north"})
	db := resource{Name: "db", Provider: "cloud", Created: "2025-01-01T00:00:00Z", Inputs: props{
		"password": testbackend.Secret("one:first"), "script": strings.Repeat("a long script ", 6000),
	}}
	backend.Run(testbackend.Update{Message: "Start", Config: props{"shop:size": 1}, Environment: map[string]string{"git.head": "abc"}}, cloud, db)
	must(t, os.Remove(backend.Up(cloud, db).Checkpoint))
	db.Name, db.ID, db.Inputs = "main", "id-db", props{"password": testbackend.Secret("one:second"), "token": testbackend.Secret("two:first")}
	backend.Run(testbackend.Update{Failed: true}, cloud, db)
	backend.Edit(db)
	return backend.Dir
}

// compareSecrets takes the first three bytes of a ciphertext for its plaintext.
func compareSecrets(t *testing.T) func(*index.Writer) error {
	return func(w *index.Writer) error {
		_, _, err := w.Classify(t.Context(), func(_ context.Context, _ []byte, ciphertexts []string) (plaintexts [][]byte, _ error) {
			for _, ciphertext := range ciphertexts {
				plaintexts = append(plaintexts, []byte(ciphertext[:3]))
			}
			return plaintexts, nil
		})
		return errors.Join(err, w.Finish(t.Context()))
	}
}

func classify(t *testing.T, dir index.Dir, stack index.Stack) {
	alter(t, dir, stack, func(w *index.Writer) error {
		w.Relabel(func(stack *index.Stack) { stack.Backend, stack.LiveTag = "file:///sample", "" })
		return compareSecrets(t)(w)
	})
}

func samplePath(format int) string { return fmt.Sprintf("testdata/format-%d.db.gz", format) }

func writeSample(t *testing.T) {
	dir := newDir(t)
	recordPreview(t, dir)
	stack := ingested(t, dir, sampleHistory(t))
	classify(t, dir, stack)
	_, err := dir.Rebuild(t.Context(), stack) // leaves no free page with a temporary path
	must(t, err)
	// Tables that are marked outdated let the rules change without a new sample.
	alter(t, dir, stack, func(w *index.Writer) error { return w.ShiftFormats(0, -1) })
	must(t, os.WriteFile(samplePath(index.FactFormat), gzipped(t, readFile(t, stack.Path)), 0o644))
}

func TestEveryFormatStillOpens(t *testing.T) {
	if *keepFormat {
		writeSample(t)
	}
	const want = `1 update succeeded "Start" 1: db, script 84000, class 1
2 pruned
3 update failed "" {}: main, script 0, class 1
3+1 unrecorded  "" {}: main, script 0, class 1
1 fault`
	for format := 1; format <= index.FactFormat; format++ {
		dir := newDir(t)
		must(t, os.WriteFile(filepath.Join(dir.Path, "dev.db"), readDecompressed(t, samplePath(format)), 0o600))
		wantWhole(t, dir, onlyStack(t, dir))
		var got strings.Builder
		view(t, dir, onlyStack(t, dir), func(r *index.Reader) {
			for i, v := range r.Versions() {
				if v.Gap != "" {
					fmt.Fprintln(&got, v.Label, v.Gap)
					continue
				}
				update, resources := r.Update(i), r.Snapshot(i).Resources
				db := resources[len(resources)-1]
				script, _ := db.Inputs()["script"].(string)
				fmt.Fprintf(&got, "%s %s %s %q %v: %s, script %d, class %d\n", v.Label, v.Kind, v.Result, update.Message,
					update.ConfigValue("shop:size"), db.URN.Name(), len(script), db.Inputs()["password"].(state.Secret).Class.Number)
			}
			fmt.Fprint(&got, len(r.Faults()), " fault")
			if previews := r.Previews(); len(previews) != min(format-1, 1) {
				t.Errorf("format %d holds the previews %+v", format, previews)
			}
		})
		if got.String() != want {
			t.Errorf("format %d holds:\n%s", format, &got)
		}
		wantWhole(t, dir, onlyStack(t, dir))
	}
}
