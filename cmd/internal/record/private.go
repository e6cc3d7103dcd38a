package record

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const folderPrefix = "hist-record-"

// privateLog is a log that only the user can read, and that is gone when the command ends. As soon
// as Pulumi has opened it, another file takes its path, so that commands can also run side by side.
type privateLog struct {
	mu    sync.Mutex
	files logFiles
	// opened has the paths of the files that were set aside.
	opened []string
}

// logFiles is a series of files at one path.
type logFiles interface {
	path() string
	// setAside moves the file away if it has been opened, and returns where to. Otherwise it returns "".
	setAside() string
	remove()
}

func newPrivateLog() (eventLog, error) {
	sweep()
	dir, err := os.MkdirTemp("", folderPrefix)
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder: %w", err)
	}
	if unnamed := newUnnamedFiles(dir); unnamed != nil {
		return &privateLog{files: unnamed}, os.RemoveAll(dir)
	}
	named := &namedFiles{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	_, _ = named.lock.TryLock() // without it, only its age keeps a later sweep away
	return &privateLog{files: named}, nil
}

func (l *privateLog) variables() []string {
	return []string{logVariable + "=" + l.files.path(), privateVariable + "=" + l.files.path()}
}

func (l *privateLog) flag() string { return logFlag + "=" + l.files.path() }

func (l *privateLog) secure() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if path := l.files.setAside(); path != "" {
		l.opened = append(l.opened, path)
	}
}

func (l *privateLog) text() (all []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, path := range slices.Concat(l.opened, []string{l.files.path()}) {
		content, _ := os.ReadFile(path) // the last need not exist
		all = append(append(all, content...), '\n')
	}
	return all
}

func (l *privateLog) close() { l.files.remove() }

// namedFiles lie in a temporary folder.
type namedFiles struct {
	dir   string
	lock  *flock.Flock
	count int
}

func (f *namedFiles) path() string { return filepath.Join(f.dir, "events") }

// setAside fails on Windows until Pulumi has closed the file, which is early enough for the next command.
func (f *namedFiles) setAside() string {
	aside := fmt.Sprint(f.path(), ".", f.count)
	if os.Rename(f.path(), aside) != nil {
		return ""
	}
	f.count++
	return aside
}

func (f *namedFiles) remove() { _, _ = f.lock.Close(), os.RemoveAll(f.dir) }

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
