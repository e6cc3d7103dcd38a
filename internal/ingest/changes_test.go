package ingest_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

func remove(t *testing.T, entries ...testbackend.Entry) {
	for _, entry := range entries {
		check(t, os.Remove(entry.History))
		check(t, os.Remove(entry.Checkpoint))
	}
}

// otherDisk is a disk of another deployment.
func otherDisk() testbackend.Resource {
	other := disk(1)
	other.ID = "id-other"
	return other
}

func TestPrunedFilesStayIndexed(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	entries := grow(stack, 10, 20, 30)
	f.ingest(stack)
	remove(t, entries[:2]...)
	entries = append(entries, grow(stack, 40)...)
	result := f.ingest(stack)
	wantSaid(t, result, "no longer has versions 1 and 2")
	f.wantSizes(result.Stack, "1=10 2=20 3=30 4=40")

	remove(t, entries[2:]...)
	f.wantSizes(f.ingest(stack).Stack, "1=10 2=20 3=30 4=40") // only backups are left
	grow(stack, 50)
	f.wantSizes(f.ingest(stack).Stack, "1=10 2=20 3=30 4=40 5=50")
	f.wantStacks("shop/dev")
}

func TestLateEntryTakesTheNextNumber(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	late := grow(stack, 10, 20, 30)[1]
	history, checkpoint := must(os.ReadFile(late.History)), must(os.ReadFile(late.Checkpoint))
	remove(t, late)
	f.wantSizes(f.ingest(stack).Stack, "1=10 2=30")

	writeFile(t, late.History, history)
	writeFile(t, late.Checkpoint, checkpoint)
	grow(stack, 40)
	result := f.ingest(stack)
	wantSaid(t, result, "version 3 turned up late")
	f.wantSizes(result.Stack, "1=10 3=20 2=30 4=40")
	whole := newFixture(t)
	wantEqual(t, "timeline", f.contents(result.Stack).Timeline, whole.contents(whole.ingest(stack).Stack).Timeline)
}

func TestSkewedClock(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	grow(stack, 10, 20)
	f.ingest(stack)
	stack.Clock = stack.Clock.Add(-90 * time.Minute)
	grow(stack, 30)
	result := f.ingest(stack)
	wantSaid(t, result, "version 3 turned up late", "clock")
	f.wantSizes(result.Stack, "1=10 3=30 2=20 2+1=30") // the history still ends with the live state
}

func TestUpdateDuringTheIngest(t *testing.T) {
	for name, test := range map[string]struct {
		meanwhile func(*testbackend.Stack)
		want      string
	}{
		"ends":   {func(stack *testbackend.Stack) { grow(stack, 30) }, "1=10 2=20 3=30"},
		"begins": {func(stack *testbackend.Stack) { stack.Lock(); stack.Edit(disk(25)) }, "1=10 2=20 2+1=25?"},
	} {
		t.Run(name, func(t *testing.T) {
			f, stack := newFixture(t), testbackend.New(t, t.TempDir())
			grow(stack, 10, 20)
			f.Progress = func(done, total int) {
				if done == 2 && total == 2 {
					test.meanwhile(stack)
				}
			}
			f.wantSizes(f.ingest(stack).Stack, test.want)
		})
	}
}

func TestStackThatNeverHoldsStill(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	grow(stack, 1)
	size := 1
	f.Progress = func(int, int) { size++; grow(stack, size) }
	result := f.ingest(stack)
	wantSaid(t, result, "kept changing")
	f.wantSizes(result.Stack, "1=1 2=2 3=3")
}

func TestStackRemovedDuringTheIngest(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	grow(stack, 10)
	f.Progress = func(int, int) { stack.Remove(); stack.Up(otherDisk()) }
	result, err := f.tryURL(stack.URL(), "dev")
	wantError(t, err, "removed or renamed while", "\nwhat was fetched is kept")
	f.wantSizes(result.Stack, "1=10")
}

func TestRemovedStackStaysIndexed(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	grow(stack, 10, 20)
	f.ingest(stack)
	grow(stack, 30)
	stack.Remove()
	result := f.ingest(stack)
	wantSaid(t, result, "no live state")
	f.wantSizes(result.Stack, "1=10 2=20 3=30") // the last is its backup

	check(t, os.RemoveAll(stack.Path("backups")))
	_, err := f.tryURL(stack.URL(), "dev")
	wantError(t, err, "no such stack")
	f.wantSizes(f.wantStacks("shop/dev")[0], "1=10 2=20 3=30")
}

func TestNamesakeIsAnotherLineage(t *testing.T) {
	for name, test := range map[string]struct {
		destroyed, seenEmpty bool
		want                 string
	}{
		"removed by force":                 {want: "1=1"},
		"removed by force, and seen empty": {seenEmpty: true, want: "0+1=none 1=1"},
		"destroyed":                        {destroyed: true, want: "1=1"},
		"destroyed, and seen empty":        {destroyed: true, seenEmpty: true, want: "1=1"},
	} {
		t.Run(name, func(t *testing.T) {
			f, stack := newFixture(t), testbackend.New(t, t.TempDir())
			grow(stack, 10, 20)
			earlier := "1=10 2=20"
			if test.destroyed {
				stack.Run(testbackend.Update{Kind: "destroy"})
				earlier += " 3=none"
			}
			f.ingest(stack)
			stack.Remove()
			stack.Edit()
			var said []string
			if test.seenEmpty {
				said = f.ingest(stack).Notes
			}
			stack.Up(otherDisk())
			result := f.ingest(stack)
			result.Notes = append(result.Notes, said...)
			wantSaid(t, result, "the earlier history stays as shop/dev@1")
			stacks := f.wantStacks("shop/dev", "shop/dev@1")
			f.wantSizes(stacks[0], test.want)
			f.wantSizes(stacks[1], earlier)
		})
	}
}

func TestRenamedStackKeepsItsHistory(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	grow(stack, 10, 20)
	before := f.ingest(stack).Stack
	stack.Rename("prod", disk(20))
	grow(stack, 30)
	result := f.ingest(stack)
	wantSaid(t, result, "continues the history that was indexed as shop/dev")
	wantEqual(t, "lineage", result.Stack.ID, before.ID)
	f.wantSizes(result.Stack, "1=10 2=20 3=30")

	stack.Name = "dev"
	stack.Up(otherDisk())
	f.wantSizes(f.ingest(stack).Stack, "1=1")
	f.wantStacks("shop/dev", "shop/prod")
}

func TestMovedAndCopiedBackend(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, filepath.Join(t.TempDir(), "old"))
	entries := grow(stack, 10, 20)
	before := f.ingest(stack).Stack
	remove(t, entries[0])
	moved := filepath.Join(t.TempDir(), "new")
	check(t, os.Rename(stack.Dir, moved))
	stack.Dir = moved
	grow(stack, 30)
	result := f.ingest(stack)
	wantEqual(t, "lineage", result.Stack.ID, before.ID)
	f.wantSizes(result.Stack, "1=10 2=20 3=30")

	stack.Dir = t.TempDir()
	check(t, os.CopyFS(stack.Dir, os.DirFS(moved)))
	grow(stack, 40)
	f.wantSizes(f.ingest(stack).Stack, "1=20 2=30 3=40")
	f.wantSizes(result.Stack, "1=10 2=20 3=30")
	f.wantStacks("shop/dev", "shop/dev")
}

func TestUpgradeFromTheLegacyLayout(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	stack.Legacy = true
	grow(stack, 10, 20)
	f.ingest(stack)
	old := *stack
	stack.Legacy = false
	check(t, os.CopyFS(stack.Path("history"), os.DirFS(old.Path("history"))))
	old.Remove()
	grow(stack, 30)
	f.wantSizes(f.ingest(stack).Stack, "1=10 2=20 3=30")
	f.wantStacks("shop/dev")
}

func TestBackupsOfTwoLives(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	grow(stack, 10, 20)
	f.ingest(stack)
	stack.Remove()
	stack.Up(otherDisk())
	stack.Remove()
	wantSaid(t, f.ingest(stack), "another stack of this name seems to begin at version 3")
	wantSaid(t, newFixture(t).ingest(stack), "another stack of this name seems to begin at version 3")
}

func TestPublicBackupsOfTwoLives(t *testing.T) {
	dir := testbackend.Public(t, "k8s-minikube-v0.17")
	check(t, os.RemoveAll(filepath.Join(dir, ".pulumi", "history")))
	result := newFixture(t).ingestURL(testbackend.URL(dir), "dev")
	wantEqual(t, "versions", result.Stack.Versions, 129)
	wantSaid(t, result, "seems to begin at version 33,")
}
