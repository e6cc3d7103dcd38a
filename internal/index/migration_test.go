package index_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"syscall"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// releasedFixture has the index that a released binary wrote, and the tables of a fresh ingest of
// the same history.
func releasedFixture(t *testing.T, format int) *fixture {
	t.Setenv("PULUMI_CONFIG_PASSPHRASE", "correct-horse")
	f := &fixture{folder: testbackend.Recorded(t, "node-calm"), dir: newDir(t)}
	for _, area := range []string{"stacks", "history", "backups"} { // the backend's other stack
		must(t, os.RemoveAll(filepath.Join(f.folder, ".pulumi", area, "identity")))
	}
	fresh := newDir(t)
	results, err := tryIngest(t.Context(), fresh, f.folder, ingest.Options{Decrypt: true})
	must(t, err)
	f.tables = tables(t, fresh, results[0].Stack)

	sample := readDecompressed(t, fmt.Sprintf("testdata/released-format-%d.db.gz", format))
	must(t, os.WriteFile(filepath.Join(f.dir.Path, "prod.db"), sample, 0o600))
	f.stack = onlyStack(t, f.dir)
	return f
}

func eachRelease(t *testing.T, test func(*testing.T, *fixture)) {
	for format := 1; format < index.FactFormat; format++ {
		t.Run(fmt.Sprint("format ", format), func(t *testing.T) { test(t, releasedFixture(t, format)) })
	}
}

// countRows returns those of a file, which must have the newest format.
func countRows(t *testing.T, dir index.Dir) (rows uint64) {
	view(t, dir, onlyStack(t, dir), func(r *index.Reader) {
		if rows = r.Meta().Rows; r.Meta().FactFormat != index.FactFormat {
			t.Errorf("it has format %d", r.Meta().FactFormat)
		}
	})
	return rows
}

func TestAReleasedIndexEqualsAFreshOne(t *testing.T) {
	eachRelease(t, func(t *testing.T, f *fixture) {
		wantWhole(t, f.dir, f.stack)
		wantTables(t, f.dir, f.stack, f.tables)
		wantWhole(t, f.dir, f.stack)

		before := countRows(t, f.dir)
		_, err := f.dir.Rebuild(t.Context(), f.stack)
		must(t, err)
		wantTables(t, f.dir, f.stack, f.tables)
		wantWhole(t, f.dir, f.stack)
		if after := countRows(t, f.dir); after >= before {
			t.Errorf("a rebuild leaves %d of %d rows", after, before)
		}
	})
}

func TestAReleasedIndexTakesNewVersions(t *testing.T) {
	eachRelease(t, func(t *testing.T, f *fixture) {
		// The next version differs from the last in one ciphertext.
		checkpoints, _ := filepath.Glob(filepath.Join(f.folder, ".pulumi", "history", "portal", "prod", "*.checkpoint.json"))
		next := bytes.Replace(readFile(t, checkpoints[len(checkpoints)-1]), []byte(`"ciphertext":"v1:`), []byte(`"ciphertext":"v2:`), 1)
		must(t, os.WriteFile(filepath.Join(f.folder, ".pulumi", "stacks", "portal", "prod.json"), next, 0o600))

		before := factsOf(t, f.dir, f.stack)
		rows := countRows(t, f.dir)
		stack := ingested(t, f.dir, f.folder)
		after, fresh := factsOf(t, f.dir, stack), newFixture(t, f.folder)
		if len(after) != len(before)+1 || !reflect.DeepEqual(after, factsOf(t, fresh.dir, fresh.stack)) || countRows(t, f.dir) != rows {
			t.Errorf("%d versions became %v, and %d rows %d", len(before), after, rows, countRows(t, f.dir))
		}
		wantWhole(t, f.dir, stack)
	})
}

func TestAMigrationSurvivesBeingKilled(t *testing.T) {
	index.CommitEveryVersion(t)
	eachRelease(t, func(t *testing.T, f *fixture) {
		f.killRepeatedly(t, 12, "upgrade", "rebuild")
	})
}

func TestOneFlippedBitCostsAReleasedIndexNothing(t *testing.T) {
	eachRelease(t, func(t *testing.T, f *fixture) {
		good, random := readFile(t, f.stack.Path), rand.New(rand.NewPCG(*seed, 1))
		for range *flips {
			data := bytes.Clone(good)
			at, bit := anyByte(random, data), random.IntN(8)
			data[at] ^= 1 << bit
			must(t, os.WriteFile(f.stack.Path, data, 0o600))
			if rebuilt, err := f.dir.Rebuild(t.Context(), f.stack); err != nil || !rebuilt.Lost.None() {
				t.Fatalf("bit %d of byte %d: %+v, %v", bit, at, rebuilt, err)
			}
			wantTables(t, f.dir, f.stack, f.tables)
		}
	})
}

// The refusals are those of a mounted backup and of another user's folder. A test cannot make
// either, since it may run as root.
func TestAnOutdatedIndexIsReadWhereItCannotBeWritten(t *testing.T) {
	eachRelease(t, func(t *testing.T, f *fixture) {
		before := readFile(t, f.stack.Path)
		for _, refusal := range []error{syscall.EROFS, fs.ErrPermission} {
			restore := index.BeforeWrites(func() error { return refusal })
			wantTables(t, f.dir, f.stack, f.tables)
			restore()
		}
		if !bytes.Equal(readFile(t, f.stack.Path), before) {
			t.Error("the file changed")
		}
	})
}
