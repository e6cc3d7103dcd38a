// Package record runs a Pulumi command as if hist were not there, and has its event log saved.
package record

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/work"
)

// The exit statuses that a shell gives.
const (
	exitCannotRun = 126
	exitNotFound  = 127
	exitBySignal  = 128
)

const (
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
	// Say tells the user of a failure.
	Say func(message string)
}

// Run returns the command's exit status, whatever becomes of the recording.
func (c Command) Run(recorder *ingest.Recorder) (status int) {
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	log, unrecordable := openLog(c.Args)
	if unrecordable == nil {
		defer log.remove()
		cmd.Env = append(os.Environ(), "PULUMI_DEBUG_COMMANDS=true", logVariable+"="+log.path)
	}
	signals := catchSignals()
	defer signals.release()
	recorder.Launched = time.Now()
	if err := cmd.Start(); err != nil {
		c.Say("error: " + errs.Text(err))
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return exitNotFound
		}
		return exitCannotRun
	}

	// Each in a group of its own, so that a fault in one does not end the other.
	running, ended := context.WithCancel(context.Background())
	relaying, _ := work.NewGroup(running, work.NoLimit)
	relaying.Go(func() error {
		signals.relay(running, cmd.Process)
		return nil
	})
	saving, _ := work.NewGroup(running, work.NoLimit)
	if unrecordable == nil {
		saving.Go(func() error {
			recorder.Stack, recorder.Environment = SelectedStack(c.Args), environment(c.Args)
			keepSaving(running, recorder, log)
			return nil
		})
	}
	_ = cmd.Wait() // its state tells how it ended
	exited := time.Now()
	status = exitStatus(cmd.ProcessState)
	ended()

	defer func() {
		if value := recover(); value != nil {
			c.Say("warning: the run was not recorded, because of a bug in hist: " + work.Recovered(value).Error())
		}
	}()
	_, _ = relaying.Wait(), saving.Wait() // they return no errors
	if unrecordable != nil {
		c.warn(unrecordable, status)
		return status
	}
	ctx, cancel := signals.context(saveLimit)
	defer cancel()
	c.warn(log.save(ctx, recorder, exited), status)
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
func keepSaving(ctx context.Context, recorder *ingest.Recorder, log *eventLog) {
	var saved time.Time
	for pause := savePause; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if modified, written := log.modified(); written && !modified.Equal(saved) {
			start := time.Now()
			_ = recorder.SaveSoFar(ctx, log.path) // the last save tells of a failure
			// The whole log is read each time, so a long one is read less often.
			saved, pause = modified, max(savePause, 10*time.Since(start))
		}
	}
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitBySignal + int(status.Signal())
	}
	return state.ExitCode()
}
