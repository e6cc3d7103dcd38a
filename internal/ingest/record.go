package ingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/stackhist/hist/internal/engine"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/runs"
	"github.com/stackhist/hist/internal/ingest/source"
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
	// Stack is for a run that ends before it names one.
	Stack StackName
	// Environment has the keys of an update's, such as git.head.
	Environment map[string]string

	id     string
	folder *runs.Folder
}

// SaveSoFar saves the log of a command that is still running, in case it is killed together with
// its caller. It passes over a preview, which may be the first phase of an update.
func (r *Recorder) SaveSoFar(ctx context.Context, log string) error {
	run, err := r.read(log)
	if err != nil || run.Preview || run.Stack.Stack == "" {
		return err
	}
	_, err = r.write(ctx, run)
	return err
}

// Save saves the log of a command that has ended. If To cannot be written, it saves the run in
// Index, and still returns an error.
func (r *Recorder) Save(ctx context.Context, log string, exited time.Time) error {
	run, err := r.read(log)
	if err != nil {
		return err
	}
	run.Exited = exited.UnixNano()
	if run.Stack = cmp.Or(run.Stack, r.Stack); run.Stack.Project == "" || run.Stack.Stack == "" {
		return errors.New("it ended before it named its stack")
	}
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
		if _, err := r.write(ctx, log); err != nil {
			return i, err
		}
	}
	return len(logs.files), nil
}

func (r *Recorder) read(log string) (runs.File, error) {
	var data bytes.Buffer
	if err := source.ReadFile(log, &data); err != nil {
		return runs.File{}, err
	}
	files, err := runs.Parse("its event log", data.Bytes())
	if err != nil {
		return runs.File{}, err
	}
	if r.id == "" {
		r.id = runs.NewID(r.Launched)
	}
	run := files[len(files)-1]
	run.ID, run.Launched, run.Environment = r.id, r.Launched.UnixNano(), r.Environment
	return run, nil
}

func (r *Recorder) location() string { return cmp.Or(r.To, os.Getenv(runsVariable), ownRuns(r.Index)) }

func (r *Recorder) write(ctx context.Context, run runs.File) (name string, err error) {
	if r.Index.Path == "" && r.location() == ownRuns(r.Index) {
		return "", errors.New("there is no folder for recorded runs\nname one with --to or " + runsVariable)
	}
	if r.folder == nil {
		if r.folder, err = runs.Open(ctx, r.location()); err != nil {
			return "", err
		}
	}
	return r.folder.Write(ctx, run)
}
