package ingest_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/internal/testing/testindex"
)

// rebuild returns the versions whose state is lost.
func (f *fixture) rebuild(stack index.Stack) string {
	f.t.Helper()
	rebuilt, err := f.dir.Rebuild(f.t.Context(), stack)
	check(f.t, err)
	return strings.Join(rebuilt.Lost.States, " ")
}

func (f *fixture) wantLoss(stack index.Stack, want string) {
	f.t.Helper()
	health := must(f.dir.Check(f.t.Context(), stack))
	wantEqual(f.t, "problems", health.Problems, []index.Problem{})
	wantEqual(f.t, "lost states and updates", fmt.Sprint(health.Lost.States, health.Lost.Updates), want)
}

func prune(t *testing.T, entries ...testbackend.Entry) {
	for _, entry := range entries {
		check(t, os.Remove(entry.Checkpoint))
		check(t, os.Remove(entry.History))
	}
}

func TestLostVersionsAreFetchedAgainAndPrunedOnesKept(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	entries := grow(stack, 10, 20)
	f.ingest(stack)
	entries = append(entries, grow(stack, 30, 40, 50)...)
	stack.Edit(disk(60))
	indexed := f.ingest(stack).Stack
	prune(t, entries[:3]...)
	check(t, os.Remove(entries[3].Checkpoint))

	check(t, testindex.Destroy(indexed.Path, "parts", `"size":50`))
	wantEqual(t, "lost", f.rebuild(indexed), "3 4 5 5+1")
	result := f.ingest(stack)
	wantEqual(t, "added", result.Added, 2)
	wantSaid(t, result, "has cost versions 3 and 4", "no longer has versions 1 and 2;")
	f.wantSizes(indexed, "1=10 2=20 3=lost 4=lost 5=50 5+1=60")
	f.wantLoss(indexed, "[3 4] [3]")
	wantEqual(t, "lost after another rebuild", f.rebuild(indexed), "3 4")
}

func TestPrunedVersionsComeBackThroughWhatTheyShare(t *testing.T) {
	var script strings.Builder // large enough to be cut into chunks, in packs of their own
	for line := range 4000 {
		fmt.Fprintf(&script, "line %d %x; ", line, sha256.Sum256(fmt.Append(nil, line)))
	}
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	var entries []testbackend.Entry
	for size := range 3 {
		job := testbackend.Resource{Name: "job", Inputs: testbackend.Props{"script": fmt.Sprint(script.String(), size)}}
		entries = append(entries, stack.Up(disk(size), job))
	}
	indexed := f.ingest(stack).Stack
	want := f.contents(indexed)
	prune(t, entries[:2]...)

	check(t, testindex.Destroy(indexed.Path, "parts", "line 2000 "))
	wantEqual(t, "lost", f.rebuild(indexed), "1 2 3")
	wantSaid(t, f.ingest(stack), "restored versions 1 and 2")
	f.wantLoss(indexed, "[] []")
	wantSameContents(t, f.contents(indexed), want)
}

func TestLabelsOutliveTheWholeFile(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	entries := grow(stack, 10, 20, 30, 40, 50)
	indexed := f.ingest(stack).Stack
	prune(t, entries[:2]...)
	grow(stack, 60)

	writeFile(t, indexed.Path, nil)
	wantEqual(t, "lost", f.rebuild(indexed), "1 2 3 4 5")
	wantSaid(t, f.ingest(stack), "which files were versions 3 and 4, and counted back")
	f.wantSizes(indexed, "1=lost 2=lost 3=30 4=40 5=50 6=60")
}

func TestTheLiveStateStandsInForALostLastVersion(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	entries := grow(stack, 10, 20)
	indexed := f.ingest(stack).Stack
	prune(t, entries[1])

	check(t, testindex.Destroy(indexed.Path, "states", indexed.LastKey))
	wantEqual(t, "lost", f.rebuild(indexed), "2")
	f.wantSizes(f.ingest(stack).Stack, "1=10 2=lost 2+1=20?")
}

func TestALostLiveStateIsNotTakenForALaterOne(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	grow(stack, 10)
	stack.Edit(disk(20))
	indexed := f.ingest(stack).Stack
	stack.Edit(disk(300))

	check(t, testindex.Destroy(indexed.Path, "states", indexed.LastKey+"+"))
	wantEqual(t, "lost", f.rebuild(indexed), "1+1")
	f.wantSizes(f.ingest(stack).Stack, "1=10 1+1=lost 1+2=300?")
}

func TestEverySourceFillsAnEmptiedFileAgain(t *testing.T) {
	sources := map[string]func(*testing.T, *fixture) (ingest func() index.Stack){
		"Pulumi Cloud": func(t *testing.T, f *fixture) func() index.Stack {
			mock, url := serveCloud(t)
			deploy(mock.Create(cloudStack), 10, 20, 30)
			return func() index.Stack { return f.ingestURL(url, cloudStack).Stack }
		},
		"backups": func(t *testing.T, f *fixture) func() index.Stack {
			stack := testbackend.New(t, t.TempDir())
			prune(t, grow(stack, 10, 20, 30)...)
			return func() index.Stack { return f.ingest(stack).Stack }
		},
		"files": func(t *testing.T, f *fixture) func() index.Stack {
			stack := testbackend.New(t, t.TempDir())
			grow(stack, 10, 20, 30)
			return func() index.Stack { return f.ingestFiles(stack.Path("history")).Stack }
		},
	}
	for name, start := range sources {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			ingest := start(t, f)
			indexed := ingest()
			writeFile(t, indexed.Path, nil)
			wantEqual(t, "lost", f.rebuild(indexed), "1 2 3")
			ingest()
			f.wantSizes(indexed, "1=10 2=20 3=30")
			f.wantLoss(indexed, "[] []")
		})
	}
}
