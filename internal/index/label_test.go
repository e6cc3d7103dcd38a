package index_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stackhist/hist/internal/index"
)

func TestLabelsOfTheFirstReleaseGainAbilities(t *testing.T) {
	type abilities struct{ recordsEdits, noBackend bool }
	for sample, want := range map[string]abilities{"cloud": {recordsEdits: true}, "files": {noBackend: true}} {
		dir := newDir(t)
		expect := func(where string, stack index.Stack, want abilities) {
			if got := (abilities{stack.RecordsEdits, stack.NoBackend}); got != want {
				t.Errorf("%s, %s: got %+v, want %+v", sample, where, got, want)
			}
		}
		released := "testdata/first-release-" + sample
		must(t, os.WriteFile(filepath.Join(dir.Path, "dev.db"), readDecompressed(t, released+".db.gz"), 0o600))
		must(t, os.WriteFile(filepath.Join(dir.Path, "dev.json"), readFile(t, released+".json"), 0o600))
		stack := onlyStack(t, dir)
		expect("beside the file", stack, want)
		view(t, dir, stack, func(r *index.Reader) { expect("in the file", r.Stack(), want) })
		wantWhole(t, dir, stack)

		alter(t, dir, stack, func(w *index.Writer) error {
			w.Relabel(func(stack *index.Stack) { stack.RecordsEdits, stack.NoBackend = false, false })
			return w.Finish(t.Context())
		})
		expect("once stated", onlyStack(t, dir), abilities{})
	}
}
