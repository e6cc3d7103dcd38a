package index_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/internal/testing/testindex"
)

// fixture is a recorded history and its index, built without a fault.
type fixture struct {
	folder string
	dir    index.Dir
	stack  index.Stack
	tables string
}

func newFixture(t *testing.T, folder string) *fixture {
	f := &fixture{folder: folder, dir: newDir(t)}
	f.stack = ingested(t, f.dir, folder)
	f.tables = tables(t, f.dir, f.stack)
	return f
}

func (f *fixture) copy(t *testing.T) (index.Dir, index.Stack) {
	dir := newDir(t)
	must(t, os.CopyFS(dir.Path, os.DirFS(f.dir.Path)))
	return dir, onlyStack(t, dir)
}

func onlyStack(t *testing.T, dir index.Dir) index.Stack {
	t.Helper()
	stacks, err := dir.Stacks(t.Context())
	if err != nil || len(stacks) != 1 {
		t.Fatalf("stacks %v, error %v", stacks, err)
	}
	return stacks[0]
}

func alter(t *testing.T, dir index.Dir, stack index.Stack, change func(*index.Writer) error) {
	t.Helper()
	w, err := index.Write(t.Context(), dir, stack)
	must(t, err)
	must(t, errors.Join(change(w), w.Close()))
}

// The kinds of work that write to an index.
var tasks = []string{"ingest", "derive", "rebuild"}

// prepare returns an index in which there is the task to do.
func (f *fixture) prepare(t *testing.T, task string) index.Dir {
	if task == "ingest" {
		return newDir(t)
	}
	dir, stack := f.copy(t)
	if task == "derive" {
		alter(t, dir, stack, func(w *index.Writer) error { return w.ShiftFormats(0, -1) })
	}
	return dir
}

func work(ctx context.Context, task string, dir index.Dir, folder string) error {
	stacks, err := dir.Stacks(ctx)
	switch {
	case err != nil:
	case task == "ingest":
		_, err = tryIngest(ctx, dir, folder, ingest.Options{})
	case task == "derive", task == "upgrade": // the second is that of a released index
		err = index.View(ctx, dir, stacks[0], func(*index.Reader) error { return nil })
	default:
		_, err = dir.Rebuild(ctx, stacks[0])
	}
	return err
}

// wantRecovery requires that what an interruption left is whole, and that an ingest completes it.
func (f *fixture) wantRecovery(t *testing.T, dir index.Dir) {
	t.Helper()
	dir.Notify = func(message string) { t.Error(message) }
	stacks, err := dir.Stacks(t.Context())
	must(t, err)
	for _, stack := range stacks {
		wantWhole(t, dir, stack)
	}
	ingested(t, dir, f.folder)
	wantTables(t, dir, onlyStack(t, dir), f.tables)
}

// TestVictim is the process that TestKilledAtAnyMoment kills. It prints a line before each write.
func TestVictim(t *testing.T) {
	arguments := strings.Split(os.Getenv("HIST_TEST_VICTIM"), "\n")
	if len(arguments) != 3 {
		t.Skip("runs only as a subprocess")
	}
	index.CommitEveryVersion(t)
	index.WaitForTheDisk() // so that kills land inside commits
	index.BeforeWrites(func() error {
		_, err := fmt.Println("write")
		return err
	})
	must(t, work(t.Context(), arguments[0], index.Dir{Path: arguments[1]}, arguments[2]))
	_, _ = os.Stdin.Read(make([]byte, 1)) // stays until it is killed
}

func (f *fixture) countWrites(t *testing.T, task string) (writes int) {
	dir := f.prepare(t, task)
	defer index.BeforeWrites(func() error {
		writes++
		return nil
	})()
	must(t, work(t.Context(), task, dir, f.folder))
	return writes
}

func TestKilledAtAnyMoment(t *testing.T) {
	index.CommitEveryVersion(t)
	newFixture(t, testbackend.Recorded(t, "failed-update")).killRepeatedly(t, 100, "ingest", "derive", "ingest", "rebuild")
}

// killRepeatedly kills a process at some moment of each task in turn, and requires a recovery.
func (f *fixture) killRepeatedly(t *testing.T, kills int, tasks ...string) {
	writes := map[string]int{}
	for _, task := range tasks {
		writes[task] = f.countWrites(t, task)
	}
	random := rand.New(rand.NewPCG(6, 1))
	for kill := range kills {
		task := tasks[kill%len(tasks)]
		after, delay := 1+random.IntN(writes[task]), time.Duration(random.IntN(1000))*time.Microsecond
		t.Run(fmt.Sprintf("%s %v after write %d", task, delay, after), func(t *testing.T) {
			t.Parallel()
			dir := f.prepare(t, task)
			victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestVictim$")
			victim.Env = append(os.Environ(), "HIST_TEST_VICTIM="+task+"\n"+dir.Path+"\n"+f.folder)
			_, err := victim.StdinPipe()
			must(t, err)
			output, err := victim.StdoutPipe()
			must(t, errors.Join(err, victim.Start()))
			lines := bufio.NewScanner(output)
			for range after {
				if lines.Scan(); lines.Text() != "write" {
					t.Fatalf("the subprocess said %q", lines.Text())
				}
			}
			time.Sleep(delay)
			must(t, victim.Process.Kill())
			if victim.Wait() == nil {
				t.Fatal("the subprocess was not killed")
			}
			f.wantRecovery(t, dir)
		})
	}
}

func TestAnErrorAtEachWrite(t *testing.T) {
	index.CommitEveryVersion(t)
	f := newFixture(t, testbackend.Recorded(t, "legacy-layout"))
	for _, task := range tasks {
		for failing := range f.countWrites(t, task) {
			dir, writes := f.prepare(t, task), 0
			restore := index.BeforeWrites(func() error {
				if writes++; writes == failing+1 {
					return syscall.ENOSPC
				}
				return nil
			})
			err := work(t.Context(), task, dir, f.folder)
			if restore(); !errors.Is(err, syscall.ENOSPC) {
				t.Fatalf("%s, write %d: got %v", task, failing, err)
			}
			f.wantRecovery(t, dir)
		}
	}
}

func longHistory(t *testing.T, versions, resources int) string {
	backend := testbackend.New(t, t.TempDir())
	list := []resource{testbackend.Provider("cloud", nil)}
	for i := range resources {
		list = append(list, resource{Name: fmt.Sprint("r", i), Provider: "cloud", Inputs: props{"n": i}})
	}
	for version := range versions {
		list[1+version%resources].Inputs = props{"n": -version, "password": testbackend.Secret(fmt.Sprint("v1:", version, ":AAAA"))}
		backend.Up(list...)
	}
	return backend.Dir
}

func TestCancellingStopsAtTheNextVersion(t *testing.T) {
	index.CommitEveryVersion(t)
	f := newFixture(t, longHistory(t, 40, 2))
	for _, task := range tasks {
		dir, writes := f.prepare(t, task), 0
		ctx, cancel := context.WithCancel(t.Context())
		const cancelAt, writesPerCommit = 12, 3
		restore := index.BeforeWrites(func() error {
			if writes++; writes == cancelAt {
				cancel()
			}
			return nil
		})
		err := work(ctx, task, dir, f.folder)
		restore()
		cancel()
		if !errors.Is(err, context.Canceled) || writes > cancelAt+2*writesPerCommit {
			t.Errorf("%s: %d writes, error %v", task, writes, err)
		}
		if task == "derive" {
			alter(t, dir, onlyStack(t, dir), func(w *index.Writer) error {
				if w.Derived() == 0 {
					t.Error("the work before the cancellation is lost")
				}
				return nil
			})
		}
		f.wantRecovery(t, dir)
	}
}

func TestOthersWaitWithAMessage(t *testing.T) {
	f := newFixture(t, testbackend.Recorded(t, "legacy-layout"))
	release, err := index.Claim(t.Context(), f.dir, f.stack.Backend, f.stack.SourceName())
	must(t, err)
	w, err := index.Write(t.Context(), f.dir, f.stack)
	must(t, err)

	messages := make(chan string, 100)
	f.dir.Notify = func(message string) { messages <- message }
	onlyStack(t, f.dir) // a listing does not wait
	impatient, cancel := context.WithCancel(t.Context())
	defer cancel()
	var cancelled, patient sync.WaitGroup
	for _, task := range tasks {
		cancelled.Go(func() {
			if err := work(impatient, task, f.dir, f.folder); !errors.Is(err, context.Canceled) {
				t.Errorf("cancelled %s: %v", task, err)
			}
		})
		patient.Go(func() {
			if err := work(t.Context(), task, f.dir, f.folder); err != nil {
				t.Errorf("%s: %v", task, err)
			}
		})
	}
	for range 2 * len(tasks) {
		if message := <-messages; !strings.Contains(message, "waiting for another hist") {
			t.Error(message)
		}
	}
	cancel()
	cancelled.Wait()
	must(t, w.Close())
	release()
	patient.Wait()
	f.wantRecovery(t, f.dir)
}

func TestSideBySide(t *testing.T) {
	f, dir := newFixture(t, testbackend.Recorded(t, "failed-update")), newDir(t)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			err := work(t.Context(), "ingest", dir, f.folder)
			stacks, _ := dir.Stacks(t.Context())
			for i := 0; i < 2 && err == nil; i++ {
				var got string
				if got, err = testindex.Tables(dir, stacks[0]); err == nil && got != f.tables {
					t.Error(testindex.Difference(got, f.tables))
				}
				err = errors.Join(err, work(t.Context(), "rebuild", dir, f.folder))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	f.wantRecovery(t, dir)
}
