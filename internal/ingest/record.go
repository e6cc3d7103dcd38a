package ingest

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/stackhist/hist/internal/engine"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/keys"
	"github.com/stackhist/hist/internal/ingest/runs"
)

// runsVariable names a folder or a bucket for recorded runs, besides the one in the index folder.
const runsVariable = "HIST_RUNS"

func ownRuns(dir index.Dir) string { return filepath.Join(dir.Path, "runs") }

// ErrNoEvents is wrapped by the error for a file that holds no engine event.
var ErrNoEvents = engine.ErrNoEvents

// Recorder keeps what the engine says in one command, without its secrets, where a later ingest finds it.
type Recorder struct {
	// To is a folder or a bucket's URL. It defaults to HIST_RUNS, and then to "runs" in Index.
	To    string
	Index index.Dir
	// Launched is when the command started.
	Launched time.Time
	// Dir is the folder in which it ran, if that is not the present one.
	Dir string
	// Stack is for a run that ends before it names one.
	Stack StackName
	// Environment has the keys of an update's, such as git.head.
	Environment map[string]string

	folder *runs.Folder
	// backend is read only for a run with errors. ring has the keys of the stack ringOf.
	backend *Backend
	ring    *keys.Ring
	ringOf  StackName
	// ids has those of the runs that were read, and finished those that were saved whole.
	ids      map[runKey]string
	finished map[string]bool
}

// runKey tells the runs of one command apart, however much of its log is read.
type runKey struct {
	stack   StackName
	preview bool
	// earlier counts the runs before it that are alike in the above.
	earlier int
}

// SaveSoFar saves the log of a command that is still running, in case it is killed together with
// its caller. It passes over previews, which may be the first phase of an update.
func (r *Recorder) SaveSoFar(ctx context.Context, log []byte) error {
	found, failed := r.read(log)
	for _, run := range found {
		if run.Preview || run.Stack.Stack == "" || r.finished[run.ID] {
			continue
		}
		maskBlindly(&run.Events)
		_, err := r.write(ctx, run)
		r.finished[run.ID], failed = err == nil && run.Events.Whole, cmp.Or(failed, err)
	}
	return failed
}

// Save saves each run in the log of a command that has ended. If To cannot be written, it saves
// them in Index, and still returns an error.
func (r *Recorder) Save(ctx context.Context, log []byte, exited time.Time) error {
	found, err := r.read(log)
	failures := []error{err}
	for _, run := range found {
		run.Exited = exited.UnixNano()
		failures = append(failures, r.save(ctx, run))
	}
	return errors.Join(failures...)
}

func (r *Recorder) save(ctx context.Context, run runs.File) (err error) {
	if run.Stack = cmp.Or(run.Stack, r.Stack); run.Stack.Project == "" || run.Stack.Stack == "" {
		return errors.New("it ended before it named its stack")
	}
	r.maskErrors(ctx, &run.Run)
	if _, err = r.write(ctx, run); err == nil || r.location() == ownRuns(r.Index) || r.Index.Path == "" {
		return err
	}
	fallback := Recorder{To: ownRuns(r.Index)}
	if name, failed := fallback.write(context.WithoutCancel(ctx), run); failed == nil {
		return errs.Errorf("%w", err).Hint("it is kept as %s; `hist record --events FILE` sends that on", name)
	}
	return err
}

// SaveLogs saves runs that were not watched, and returns how many.
func (r *Recorder) SaveLogs(ctx context.Context, logs *EventLogs) (int, error) {
	for i, log := range logs.files {
		if log.Stack = cmp.Or(log.Stack, r.Stack); log.Stack.Project == "" || log.Stack.Stack == "" {
			return i, errs.Errorf("%s names no stack", log.Name).
				Hint("run this in the folder of its project, with PULUMI_STACK set")
		}
		r.maskErrors(ctx, &log.Run)
		if _, err := r.write(ctx, log); err != nil {
			return i, err
		}
	}
	return len(logs.files), nil
}

// read may return some runs together with an error.
func (r *Recorder) read(log []byte) ([]runs.File, error) {
	found, err := runs.OfLog(log)
	if errors.Is(err, engine.ErrMixed) {
		err = errs.Errorf("cannot use all of the event log: %w", err).Hint("put `hist record --` before each of the commands")
	}
	if r.ids == nil {
		r.ids, r.finished = map[runKey]string{}, map[string]bool{}
	}
	seen := map[runKey]int{}
	for i := range found {
		run := &found[i]
		alike := runKey{stack: run.Stack, preview: run.Preview}
		key := runKey{run.Stack, run.Preview, seen[alike]}
		seen[alike]++
		if r.ids[key] == "" {
			r.ids[key] = runs.NewID(r.Launched.Add(time.Duration(i) * time.Millisecond)) // so that they sort in order
		}
		run.ID, run.Launched, run.Environment = r.ids[key], r.Launched.UnixNano(), r.Environment
	}
	return found, err
}

func (r *Recorder) location() string { return cmp.Or(r.To, os.Getenv(runsVariable), ownRuns(r.Index)) }

func (r *Recorder) write(ctx context.Context, run runs.File) (name string, err error) {
	if r.Index.Path == "" && r.location() == ownRuns(r.Index) {
		return "", errs.Errorf("there is no folder for recorded runs").Hint("name one with --to or %s", runsVariable)
	}
	if r.folder == nil {
		if r.folder, err = runs.Open(ctx, r.location()); err != nil {
			return "", err
		}
	}
	return r.folder.Write(ctx, run)
}
