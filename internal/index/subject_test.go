package index_test

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/internal/testing/testindex"
)

// subject is an index whose file is replaced by damaged copies.
type subject struct {
	*fixture
	// good is the file, and label the one beside it; nil leaves that out.
	good, label []byte
	facts       []testindex.Fact
	// gone lists the versions that the backend no longer has.
	gone []string
	// decrypted is set if the secrets were compared, which is then done again after an ingest.
	decrypted bool
}

func labelPath(stack index.Stack) string { return strings.TrimSuffix(stack.Path, ".db") + ".json" }

func newSubject(t *testing.T, f *fixture) *subject {
	f.tables = tables(t, f.dir, f.stack)
	return &subject{fixture: f, good: readFile(t, f.stack.Path), label: readFile(t, labelPath(f.stack)), facts: factsOf(t, f.dir, f.stack)}
}

func factsOf(t *testing.T, dir index.Dir, stack index.Stack) []testindex.Fact {
	t.Helper()
	facts, err := testindex.Facts(dir, stack)
	must(t, err)
	return facts
}

// agedFixture has trees with branches, and free pages that hold their earlier states.
func agedFixture(t *testing.T) *subject {
	folder, dir := longHistory(t, 4, 100), newDir(t)
	_, err := tryIngest(t.Context(), dir, folder, ingest.Options{Last: 2})
	must(t, err)
	ingested(t, dir, folder)
	return newSubject(t, &fixture{folder: folder, dir: dir, stack: ingested(t, dir, folder)})
}

// eventfulFixture has been through all that changes an entry, so its free pages hold records that
// are no longer true. The backend has pruned the first half.
func eventfulFixture(t *testing.T, versions int) *subject {
	backend, dir := testbackend.New(t, t.TempDir()), newDir(t)
	list := []resource{testbackend.Provider("cloud", nil)}
	for i := range 8 {
		list = append(list, resource{Name: fmt.Sprint("r", i), Provider: "cloud", Inputs: props{"n": i}})
	}
	changes := 0
	change := func() []resource {
		changes++
		list[1+changes%8].Inputs = props{"text": noise(changes, 600), "password": testbackend.Secret(fmt.Sprintf("p%02d:AAAA", changes%5))}
		return list
	}
	var entries []testbackend.Entry
	up := func(count int) {
		for range count {
			entries = append(entries, backend.Up(change()...))
		}
	}
	edit := func() {
		backend.Edit(change()...)
		must(t, os.Chtimes(backend.LivePath(), backend.Clock, backend.Clock))
		ingested(t, dir, backend.Dir)
	}

	up(3)
	must(t, os.Remove(entries[1].Checkpoint))
	_, err := tryIngest(t.Context(), dir, backend.Dir, ingest.Options{Last: 1})
	must(t, err)
	unlock := backend.Lock()
	edit()
	up(1) // replaces the provisional 3+1
	unlock()
	edit() // 4+1
	up(versions - 4)
	unlock = backend.Lock()
	edit()
	edit() // replaces a provisional state under the same key
	unlock()
	stack := ingested(t, dir, backend.Dir)
	alter(t, dir, stack, compareSecrets(t))

	gone := []string{"4+1"}
	for i, entry := range entries[:versions/2] {
		_, _ = os.Remove(entry.Checkpoint), os.Remove(entry.History) // one is gone already
		gone = append(gone, fmt.Sprint(i+1))
	}
	s := newSubject(t, &fixture{folder: backend.Dir, dir: dir, stack: stack})
	s.gone, s.decrypted = gone, true
	return s
}

func (s *subject) install(t *testing.T, data []byte) {
	must(t, os.WriteFile(s.stack.Path, data, 0o600))
	must(t, os.RemoveAll(labelPath(s.stack)))
	if s.label != nil {
		must(t, os.WriteFile(labelPath(s.stack), s.label, 0o600))
	}
}

// wantNoWrongAnswer puts data in the place of the index file. Every use must then give the right
// answer or say that the file is damaged. It returns what the check found.
func (s *subject) wantNoWrongAnswer(t *testing.T, what string, data []byte) *index.Health {
	t.Helper()
	s.install(t, data)
	answers := func() bool {
		got, err := testindex.Tables(s.dir, s.stack)
		if err != nil && !isDamage(err) || err == nil && got != s.tables {
			t.Fatalf("%s: error %v, or a wrong answer", what, err)
		}
		return err == nil
	}
	health, err := s.dir.Check(t.Context(), s.stack)
	if answered := answers(); err != nil || health.Whole() && !answered {
		t.Fatalf("%s: the check missed it: %v", what, err)
	}
	if !bytes.Equal(readFile(t, s.stack.Path), data) {
		t.Fatalf("%s: reading changed the file", what)
	}
	if _, err := tryIngest(t.Context(), s.dir, s.folder, ingest.Options{}); err != nil && (!isDamage(err) || health.Whole()) {
		t.Fatalf("%s: ingest: %v", what, err)
	}
	answers()
	return health
}

type outcome struct {
	// harmless is set if the check found nothing.
	harmless bool
	problems []index.Problem
	// lost is after the rebuild, and stillLost after the ingest.
	lost, stillLost index.Loss
}

// tryDamaged takes a damaged file through a check, a rebuild and an ingest, and holds each to its promises.
func (s *subject) tryDamaged(t *testing.T, what string, data []byte) outcome {
	t.Helper()
	health := s.wantNoWrongAnswer(t, what, data)
	if health.Whole() {
		return outcome{harmless: true}
	}
	s.install(t, data)
	rebuilt, err := s.dir.Rebuild(t.Context(), s.stack)
	if err != nil || !reflect.DeepEqual(rebuilt.Lost, health.Lost) {
		t.Fatalf("%s: the check foretold %+v, and the rebuild gave %+v, %v", what, health.Lost, rebuilt, err)
	}
	if rebuilt.Kept != "" || !rebuilt.Lost.None() {
		if !bytes.Equal(readFile(t, rebuilt.Kept), data) {
			t.Fatalf("%s: the damaged file is not kept", what)
		}
		must(t, os.Remove(rebuilt.Kept))
	}
	result := outcome{problems: health.Problems, lost: s.wantAllButTheLoss(t, what+", rebuilt")}
	if !reflect.DeepEqual(result.lost, rebuilt.Lost) {
		t.Fatalf("%s: the rebuild lost %+v, and a check then tells of %+v", what, rebuilt.Lost, result.lost)
	}
	if result.lost.None() {
		wantTables(t, s.dir, s.stack, s.tables)
		return result
	}

	ingested(t, s.dir, s.folder)
	if s.decrypted {
		alter(t, s.dir, s.stack, compareSecrets(t))
	}
	result.stillLost = s.wantAllButTheLoss(t, what+", ingested")
	for _, label := range slices.Concat(result.stillLost.States, result.stillLost.Updates) {
		if !slices.Contains(s.gone, label) || !slices.Contains(slices.Concat(result.lost.States, result.lost.Updates), label) {
			t.Fatalf("%s: the rebuild lost %+v, and the ingest leaves %+v", what, result.lost, result.stillLost)
		}
	}
	if result.stillLost.None() && len(s.gone) == 0 {
		wantTables(t, s.dir, s.stack, s.tables)
	}
	return result
}

// wantAllButTheLoss requires a sound file in which each version is as it was, or is named as lost.
func (s *subject) wantAllButTheLoss(t *testing.T, what string) index.Loss {
	t.Helper()
	health, err := s.dir.Check(t.Context(), s.stack)
	if err != nil || len(health.Problems) > 0 || health.Whole() != health.Lost.None() {
		t.Fatalf("%s: %+v, %v", what, health, err)
	}
	got := factsOf(t, s.dir, s.stack)
	var want []testindex.Fact
	for _, fact := range s.facts {
		absent := !slices.ContainsFunc(got, func(f testindex.Fact) bool { return f.Label == fact.Label })
		if absent && health.Lost.Unnamed {
			continue
		}
		if slices.Contains(health.Lost.States, fact.Label) {
			fact.Gap, fact.State = index.Lost, 0
		}
		if slices.Contains(health.Lost.Updates, fact.Label) {
			fact.Update = 0
		}
		want = append(want, fact)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s: lost %+v\n got %v\nwant %v", what, health.Lost, got, want)
	}
	return health.Lost
}
