// Package record runs a Pulumi command as if hist were not there, and has its event log saved.
package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/work"
)

// The exit statuses that a shell gives.
const (
	exitCannotRun = 126
	exitNotFound  = 127
	exitBySignal  = 128
)

const (
	// followPause is far less than Pulumi takes to start.
	followPause = 10 * time.Millisecond
	// savePause is the least time between two saves of a run that is going on.
	savePause = 2 * time.Second
	// saveLimit bounds the last save, so that a bucket that does not answer holds up no pipeline.
	saveLimit = 30 * time.Second
)

// Command is a command line and its streams.
type Command struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// AddLogFlag is for a command that is known to be Pulumi itself, and to take --event-log.
	AddLogFlag bool
	// Say tells the user of a failure to record.
	Say func(message string)
}

// Outcome is how a command ended, and what its engine said.
type Outcome struct {
	Status int
	Exited time.Time
	// Log has the event logs of all the Pulumi commands that ran, one after the other. It can hold
	// secrets in the clear. LogErr says why there is none, if the command cannot be asked for one.
	Log    []byte
	LogErr error
}

// Run runs the command and gathers its events. It returns an error only if the command did not
// start, and the outcome then has the status that a shell would give.
func (c Command) Run() (Outcome, error) {
	signals := catchSignals()
	defer signals.release()
	return c.run(signals, func(context.Context, eventLog) {})
}

// run calls watch beside the command, with a context that ends when the command does.
func (c Command) run(signals *signals, watch func(context.Context, eventLog)) (o Outcome, err error) {
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	var log eventLog
	if log, o.LogErr = openLog(c.Args); o.LogErr == nil {
		defer log.close()
		cmd.Env = append(append(os.Environ(), "PULUMI_DEBUG_COMMANDS=true"), log.variables()...)
		if c.AddLogFlag {
			cmd.Args = append(cmd.Args, log.flag())
		}
	}
	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return Outcome{Status: exitNotFound}, err
	} else if err != nil {
		return Outcome{Status: exitCannotRun}, err
	}

	running, ended := context.WithCancel(context.Background())
	tasks := []func(){func() { signals.relay(running, cmd.Process) }}
	if o.LogErr == nil {
		tasks = append(tasks, func() { follow(running, log) }, func() { watch(running, log) })
	}
	// Each in a group of its own, so that a fault in one does not end the others.
	groups := lists.Map(tasks, func(task func()) *work.Group {
		group, _ := work.NewGroup(running, work.NoLimit)
		group.Go(func() error {
			task()
			return nil
		})
		return group
	})
	_ = cmd.Wait() // its state tells how it ended
	o.Status, o.Exited = exitStatus(cmd.ProcessState), time.Now()
	ended()

	defer func() {
		if value := recover(); value != nil {
			o.LogErr = fmt.Errorf("hist has a bug: %w", work.Recovered(value))
		}
	}()
	for _, group := range groups {
		_ = group.Wait() // a task returns no error
	}
	if o.LogErr == nil {
		o.Log = log.text()
	}
	return o, nil
}

// Record returns the command's exit status, whatever becomes of the recording.
func (c Command) Record(recorder *ingest.Recorder) (status int) {
	signals := catchSignals()
	defer signals.release()
	recorder.Launched, recorder.Dir = time.Now(), WorkingFolder(c.Args)
	o, err := c.run(signals, func(running context.Context, log eventLog) {
		recorder.Stack, recorder.Environment = SelectedStack(c.Args), environment(c.Args)
		keepSaving(running, recorder, log)
	})
	if status = o.Status; err != nil {
		c.Say("error: " + errs.Text(err))
		return status
	}
	defer func() {
		if value := recover(); value != nil {
			c.Say("warning: the run was not recorded, because of a bug in hist: " + work.Recovered(value).Error())
		}
	}()
	if err = o.LogErr; err == nil {
		ctx, cancel := signals.context(saveLimit)
		defer cancel()
		err = recorder.Save(ctx, o.Log, o.Exited)
	}
	c.warn(err, status)
	return status
}

func (c Command) warn(err error, status int) {
	switch {
	case err == nil:
	case !errors.Is(err, ingest.ErrNoEvents):
		c.Say("warning: the run was not recorded as asked: " + errs.Text(err))
	case status == 0: // a command that failed before its engine started has said why
		c.Say("warning: the command logged no engine events, so nothing was recorded\n" +
			"up, preview, refresh, destroy and import do; before Pulumi 3.208, add --event-log FILE to them")
	}
}

// keepSaving saves the log as it grows, so that a run that is killed together with hist keeps what it had.
func keepSaving(ctx context.Context, recorder *ingest.Recorder, log eventLog) {
	saved := 0
	repeat(ctx, savePause, func() {
		if text := log.text(); len(text) != saved {
			_ = recorder.SaveSoFar(ctx, text) // the last save tells of a failure
			saved = len(text)
		}
	})
}

// follow keeps one Pulumi command from overwriting the log of another.
func follow(ctx context.Context, log eventLog) { repeat(ctx, followPause, log.secure) }

// repeat does a task until ctx ends. A task that takes long, as with a large log, is done less often.
func repeat(ctx context.Context, least time.Duration, task func()) {
	for pause := least; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		start := time.Now()
		task()
		pause = max(least, 10*time.Since(start))
	}
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitBySignal + int(status.Signal())
	}
	return state.ExitCode()
}
