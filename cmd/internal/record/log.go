package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/stackhist/hist/internal/ingest"
)

const (
	logVariable  = "PULUMI_OPTION_EVENT_LOG"
	folderPrefix = "hist-record-"
)

// eventLog is the file that Pulumi writes its events to. It can hold secrets in the clear.
type eventLog struct {
	path string
	// stale is when the user's own file was last written before the command.
	stale  time.Time
	remove func()
}

// openLog returns the user's own log, if the command asks for one, or else makes one.
func openLog(args []string) (*eventLog, error) {
	own := cmp.Or(flagValue(args, "--event-log"), os.Getenv(logVariable))
	if own == "" {
		return newLog()
	}
	if strings.HasPrefix(own, "tcp://") {
		return nil, errors.New("the command sends its events to " + own)
	}
	if !filepath.IsAbs(own) {
		own = filepath.Join(workingFolder(args), own)
	}
	own, err := filepath.Abs(own)
	if err != nil {
		return nil, err
	}
	log := &eventLog{path: own, remove: func() {}}
	if info, err := os.Stat(own); err == nil {
		if !info.Mode().IsRegular() {
			return nil, errors.New("the command's event log, " + own + ", is not a regular file")
		}
		log.stale = info.ModTime()
	}
	return log, nil
}

// newLog makes a file that only the user can read. Where /proc can lead Pulumi to it, it has no
// name, and so is gone with the last process that has it open, however that ends.
func newLog() (*eventLog, error) {
	sweep()
	dir, err := os.MkdirTemp("", folderPrefix)
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder: %w", err)
	}
	file, err := os.OpenFile(filepath.Join(dir, "events"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	log := &eventLog{path: file.Name(), remove: func() { _, _, _ = file.Close(), lock.Close(), os.RemoveAll(dir) }}
	if unnamed := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd()); sameFile(unnamed, log.path) {
		log.path = unnamed
		return log, os.RemoveAll(dir)
	}
	_, _ = lock.TryLock() // without it, only its age keeps a later sweep away
	return log, nil
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, other := os.Stat(b)
	return err == nil && other == nil && os.SameFile(first, second)
}

// sweep removes the logs that a killed hist has left. One that is in use is locked, or has just been made.
func sweep() {
	entries, _ := os.ReadDir(os.TempDir()) // what cannot be listed cannot be removed
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		dir := filepath.Join(os.TempDir(), entry.Name())
		lock := flock.New(filepath.Join(dir, "lock"))
		if free, _ := lock.TryLock(); free {
			_, _ = lock.Close(), os.RemoveAll(dir) // the next sweep tries again
		}
	}
}

// modified returns when the log was last written, and whether the command has done that.
func (l *eventLog) modified() (time.Time, bool) {
	info, err := os.Stat(l.path)
	if err != nil || info.Size() == 0 || info.ModTime().Equal(l.stale) {
		return time.Time{}, false
	}
	return info.ModTime(), true
}

func (l *eventLog) save(ctx context.Context, recorder *ingest.Recorder, exited time.Time) error {
	if _, written := l.modified(); !written {
		return ingest.ErrNoEvents
	}
	return recorder.Save(ctx, l.path, exited)
}
