package index_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

func isDamage(err error) bool {
	_, found := errors.AsType[*index.DamageError](err)
	return found
}

func readFile(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// A pointer to an earlier branch can close a loop, since that branch's children have been reused.
func TestPointersToOtherBranches(t *testing.T) {
	t.Parallel()
	f := agedFixture(t)
	good, page := f.good, os.Getpagesize()
	var branches []int
	for id := range len(good) / page {
		if header := good[id*page:]; binary.NativeEndian.Uint64(header) == uint64(id) && binary.NativeEndian.Uint16(header[8:]) == 1 {
			branches = append(branches, id)
		}
	}
	if len(branches) < 2 {
		t.Skip("pages are too large here for the trees to have branches")
	}
	const firstChild, secondChild = 16 + 8, 16 + 16 + 8
	for _, from := range branches {
		for _, to := range branches {
			data := bytes.Clone(good)
			binary.NativeEndian.PutUint64(data[from*page+secondChild:], uint64(to))
			binary.NativeEndian.PutUint64(data[to*page+firstChild:], uint64(from))
			f.wantNoWrongAnswer(t, fmt.Sprintf("pages %d and %d point at each other", from, to), data)
		}
	}
}

func TestABucketThatCannotBeFoundIsNotMadeAnew(t *testing.T) {
	f := newFixture(t, sampleHistory(t))
	classify(t, f.dir, f.stack)
	data := bytes.ReplaceAll(readFile(t, f.stack.Path), []byte("classes"), []byte("classet"))
	must(t, os.WriteFile(f.stack.Path, data, 0o600))
	if _, err := index.Write(t.Context(), f.dir, f.stack); !isDamage(err) {
		t.Errorf("got %v", err)
	}
}

func TestFilesThatAreNoWholeIndex(t *testing.T) {
	f := newSubject(t, newFixture(t, testbackend.Recorded(t, "failed-update")))
	good := bytes.TrimRight(f.good, "\x00")
	foreign := filepath.Join(t.TempDir(), "foreign.db")
	db, err := bolt.Open(foreign, 0o600, nil)
	must(t, err)
	must(t, db.Close())
	files := map[string][]byte{
		"text":              bytes.Repeat([]byte("SQLite format 3\n"), 4096),
		"another program's": readFile(t, foreign),
	}
	for size := 0; size < len(good); size += 7000 {
		files[fmt.Sprint("cut to ", size)] = good[:size]
	}
	for what, data := range files {
		if f.tryDamaged(t, what, data).harmless {
			t.Errorf("%s passes the check", what)
		}
	}

	other := readFile(t, newFixture(t, f.folder).stack.Path)
	health := f.wantNoWrongAnswer(t, "another stack's index", other)
	if _, err := f.dir.Rebuild(t.Context(), f.stack); !health.Foreign || !isDamage(err) || !bytes.Equal(readFile(t, f.stack.Path), other) {
		t.Errorf("another stack's index: %+v, and the rebuild gave %v", health, err)
	}
	must(t, f.dir.Forget(t.Context(), f.stack))
	if left, _ := filepath.Glob(filepath.Join(f.dir.Path, "*"+f.stack.ID+"*")); len(left) > 0 {
		t.Errorf("forgetting left %v", left)
	}
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	f := newFixture(t, testbackend.Recorded(t, "legacy-layout"))
	alter(t, f.dir, f.stack, func(w *index.Writer) error { return w.ShiftFormats(1, 0) })
	before := readFile(t, f.stack.Path)
	_, err := f.dir.Check(t.Context(), f.stack)
	failures := []error{err}
	for _, task := range tasks {
		failures = append(failures, work(t.Context(), task, f.dir, f.folder))
	}
	for _, err := range failures {
		if err == nil || !strings.Contains(errs.Text(err), "upgrade hist") {
			t.Errorf("got %v", err)
		}
	}
	if !bytes.Equal(readFile(t, f.stack.Path), before) {
		t.Error("the file changed")
	}
}

func TestADamagedLabelIsReadFromTheFile(t *testing.T) {
	f := newFixture(t, testbackend.Recorded(t, "failed-update"))
	path := strings.TrimSuffix(f.stack.Path, ".db") + ".json"
	must(t, os.WriteFile(path, bytes.Replace(readFile(t, path), []byte("file://"), []byte("fild://"), 1), 0o600))
	if got := onlyStack(t, f.dir); got.Backend != f.stack.Backend {
		t.Errorf("got backend %s", got.Backend)
	}
}

// Records with good checksums can still be wrong, as after a bug.
func TestCheckFindsWhatDoesNotFollow(t *testing.T) {
	f := newFixture(t, testbackend.Recorded(t, "failed-update"))
	var second string
	view(t, f.dir, f.stack, func(r *index.Reader) { second = r.Versions()[1].Key })
	for _, c := range []struct {
		bucket, key string
		payload     []byte
		want        string
	}{
		{"events", "\x00\x00\x00\x00\x00\x00\x00\x00", nil, "derived []"},
		{"changed", "\x00\x00\x00\x00", []byte{0}, "derived []"},
		{"users", "a stranger", []byte{1}, "derived []"},
		{"hashes", "a stranger", []byte{1}, "derived []"},
		{"states", second, nil, "facts [2]"},
		{"states", second, []byte{1, 0xfe, 0x7f}, "facts [2]"},
		{"states", second, []byte{1, 0}, "facts [2]"},
		{"entries", second, nil, "facts []"},
	} {
		dir, stack := f.copy(t)
		alter(t, dir, stack, func(w *index.Writer) error { return w.Tamper(c.bucket, []byte(c.key), c.payload) })
		health, err := dir.Check(t.Context(), stack)
		must(t, err)
		if len(health.Problems) != 1 || fmt.Sprint(health.Problems[0].Layer, " ", health.Unreadable) != c.want {
			t.Errorf("%s %q: got %+v, want %s", c.bucket, c.key, health, c.want)
		}
		_, err = dir.Rebuild(t.Context(), stack)
		must(t, err)
		if !health.Rebuildable() {
			ingested(t, dir, f.folder)
		}
		wantWhole(t, dir, stack)
		wantTables(t, dir, stack, f.tables)
	}
}
