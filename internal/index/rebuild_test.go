package index_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"syscall"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/internal/testing/testindex"
)

// destroyed returns the file with some records of a bucket destroyed.
func (s *subject) destroyed(t *testing.T, bucket, text string) []byte {
	t.Helper()
	s.install(t, s.good)
	must(t, testindex.Destroy(s.stack.Path, bucket, text))
	return readFile(t, s.stack.Path)
}

func TestHeadersAndMetaCostNothing(t *testing.T) {
	t.Parallel()
	page := os.Getpagesize()
	// In the first, one commit holds the whole history.
	for _, s := range []*subject{newSubject(t, newFixture(t, sampleHistory(t))), eventfulFixture(t, 6)} {
		files := map[string][]byte{"meta destroyed": s.destroyed(t, "meta", "")}
		damage := func(what string, change func(data []byte)) {
			files[what] = bytes.Clone(s.good)
			change(files[what])
		}
		damage("both headers gone", func(data []byte) { clear(data[:2*page]) })
		for id := range 2 {
			damage(fmt.Sprint("a bit in header ", id), func(data []byte) { data[id*page+74] ^= 1 })
			damage(fmt.Sprint("header ", id, " gone"), func(data []byte) { clear(data[id*page:][:page]) })
			damage(fmt.Sprint("header ", id, " twice"), func(data []byte) { copy(data[(1-id)*page:][:page], data[id*page:]) })
		}
		for what, data := range files {
			// A state that replaced a provisional one may have to be fetched again.
			got := s.tryDamaged(t, what, data)
			if got.harmless || !got.stillLost.None() || slices.ContainsFunc(got.lost.States, func(label string) bool { return label != "6+1" }) {
				t.Errorf("%s: %+v", what, got)
			}
		}
	}
}

// bbolt reads the commit before, and finds nothing wrong with it.
func TestAHeaderThatNeverReachedTheDisk(t *testing.T) {
	backend, dir := testbackend.New(t, t.TempDir()), newDir(t)
	backend.Up(resource{Name: "db"})
	headers := readFile(t, ingested(t, dir, backend.Dir).Path)[:2*os.Getpagesize()]
	backend.Up(resource{Name: "db"}, resource{Name: "web"})
	s := newSubject(t, &fixture{dir: dir, stack: ingested(t, dir, backend.Dir)})

	s.install(t, slices.Concat(headers, s.good[len(headers):]))
	if health, err := dir.Check(t.Context(), s.stack); err != nil || health.Whole() {
		t.Fatalf("got %+v, %v", health, err)
	}
	_, err := dir.Rebuild(t.Context(), s.stack)
	must(t, err)
	wantWhole(t, dir, s.stack)
	wantTables(t, dir, s.stack, s.tables)
}

func TestACommitThatWasCutShortIsNotSalvaged(t *testing.T) {
	backend, dir := testbackend.New(t, t.TempDir()), newDir(t)
	backend.Up(resource{Name: "db"})
	s := newSubject(t, &fixture{dir: dir, stack: ingested(t, dir, backend.Dir)})
	backend.Up(resource{Name: "db"}, resource{Name: "web"})
	data := readFile(t, ingested(t, dir, backend.Dir).Path)
	copy(data, s.good[:2*os.Getpagesize()])
	data[74] ^= 1

	s.install(t, data)
	_, err := dir.Rebuild(t.Context(), s.stack)
	must(t, err)
	wantWhole(t, dir, s.stack)
	wantTables(t, dir, s.stack, s.tables)
}

// A new bucket of facts is copied without further code. This fails until its loss is told, too.
func TestTheLossOfAnyFactIsTold(t *testing.T) {
	f := newFixture(t, sampleHistory(t))
	recordPreview(t, f.dir)
	ingested(t, f.dir, f.folder)
	alter(t, f.dir, f.stack, compareSecrets(t))
	_, err := f.dir.Rebuild(t.Context(), f.stack) // leaves no earlier copies
	must(t, err)
	s := newSubject(t, f)
	s.decrypted = true
	for _, bucket := range index.FactBuckets() {
		if got := s.tryDamaged(t, bucket, s.destroyed(t, bucket, "")); got.lost.None() || !got.stillLost.None() {
			t.Errorf("%s: %+v", bucket, got)
		}
	}
}

// Its key has been another state's, of which the file may still have a copy.
func TestALiveStateIsNotTakenFromAnEarlierOne(t *testing.T) {
	t.Parallel()
	for range 5 { // where bbolt puts its pages varies
		s := eventfulFixture(t, 6)
		got := s.tryDamaged(t, "the list of rows", s.destroyed(t, "states", s.stack.LastKey+"+"))
		if !reflect.DeepEqual(got.lost.States, []string{"6+1"}) || !got.stillLost.None() {
			t.Fatalf("got %+v", got)
		}
	}
}

func TestAFileWithNeitherMetaNorLabelGetsItsNameFromItsStates(t *testing.T) {
	s := newSubject(t, newFixture(t, sampleHistory(t)))
	s.label = nil
	s.install(t, bytes.ReplaceAll(s.good, []byte("meta"), []byte("gone")))
	rebuilt, err := s.dir.Rebuild(t.Context(), index.Unlisted(s.dir, nil)[0])
	must(t, err)
	stack := onlyStack(t, s.dir)
	if !rebuilt.Lost.Unnamed || len(rebuilt.Lost.States) > 0 || stack.Name != s.stack.Name {
		t.Errorf("got %+v of %+v", rebuilt, stack)
	}
	ingested(t, s.dir, s.folder)
	if onlyStack(t, s.dir).Backend != s.stack.Backend {
		t.Error("its backend has not taken it over")
	}
	wantTables(t, s.dir, stack, s.tables)
}

func TestAVersionOutlivesItsEntry(t *testing.T) {
	s := newSubject(t, newFixture(t, testbackend.Recorded(t, "failed-update")))
	if got := s.tryDamaged(t, "every entry", s.destroyed(t, "entries", "")); got.harmless || !got.lost.None() {
		t.Errorf("got %+v", got)
	}
}

// Their update records are one part, which says nothing of whose the next part is.
func TestTwinRunsDoNotGetEachOthersFrame(t *testing.T) {
	backend := testbackend.New(t, t.TempDir())
	first := backend.Run(testbackend.Update{Deployment: props{"note": 1}}, resource{Name: "db"})
	second := backend.Run(testbackend.Update{Deployment: props{"note": 2}}, resource{Name: "db"})
	must(t, os.WriteFile(second.History, readFile(t, first.History), 0o600))
	s := newSubject(t, newFixture(t, backend.Dir))
	if got := s.tryDamaged(t, "every entry", s.destroyed(t, "entries", "")); len(got.lost.States) != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestAFailedSalvageLeavesTheFile(t *testing.T) {
	s := newSubject(t, newFixture(t, sampleHistory(t)))
	data := s.destroyed(t, "rows", "")
	for failing := 1; ; failing++ {
		s.install(t, data)
		writes := 0
		restore := index.BeforeWrites(func() error {
			writes++
			if writes == failing {
				return syscall.ENOSPC
			}
			return nil
		})
		rebuilt, err := s.dir.Rebuild(t.Context(), s.stack)
		restore()
		files, _ := filepath.Glob(s.stack.Path + "*")
		if rebuilt != nil { // the new file is in place
			if len(files) != 2 || !bytes.Equal(readFile(t, rebuilt.Kept), data) || failing < 3 {
				t.Errorf("write %d leaves %v", failing, files)
			}
			return
		}
		if !errors.Is(err, syscall.ENOSPC) || len(files) != 1 || !bytes.Equal(readFile(t, s.stack.Path), data) {
			t.Fatalf("write %d leaves %v, with error %v", failing, files, err)
		}
	}
}

// Windows replaces no file that is open. On other systems the test refuses the rename in its stead.
func TestARebuildWaitsForAQueryThatHoldsTheFile(t *testing.T) {
	f := newFixture(t, testbackend.Recorded(t, "legacy-layout"))
	writes := f.countWrites(t, "rebuild")
	waiting, queried := make(chan string), make(chan struct{})
	if runtime.GOOS != "windows" {
		const labelWrites = 2
		refusal := errors.New("access is denied")
		index.HeldOpen(t, refusal)
		defer index.BeforeWrites(func() error {
			select {
			case <-queried:
			default:
				writes--
				if writes <= labelWrites {
					return refusal
				}
			}
			return nil
		})()
	}

	done, patient := make(chan error), f.dir
	patient.Notify = func(message string) { waiting <- message }
	view(t, f.dir, f.stack, func(*index.Reader) {
		go func() {
			_, err := patient.Rebuild(t.Context(), f.stack)
			done <- err
		}()
		select {
		case <-waiting:
		case err := <-done:
			t.Fatal("the rebuild did not wait: ", err)
		}
	})
	close(queried)
	must(t, <-done)
	wantTables(t, f.dir, f.stack, f.tables)
}
