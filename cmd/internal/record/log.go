package record

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

const (
	logFlag     = "--event-log"
	logVariable = "PULUMI_OPTION_EVENT_LOG"
	// privateVariable tells a hist within the command that the log is not the user's.
	privateVariable = "HIST_EVENT_LOG"
)

// eventLog is where Pulumi writes its events. Each of its commands starts the file anew, and so does
// each phase of an update. The methods are safe for concurrent use.
type eventLog interface {
	// variables lead Pulumi to the file, and flag does so also before 3.208, which reads no such variable.
	variables() []string
	flag() string
	// secure keeps what has been written from being overwritten.
	secure()
	// text returns all that has been written.
	text() []byte
	close()
}

// openLog returns the user's own log, if the command asks for one, or else makes one.
func openLog(args []string) (eventLog, error) {
	own := cmp.Or(flagValue(args, logFlag), os.Getenv(logVariable))
	if own == "" || own == os.Getenv(privateVariable) {
		return newPrivateLog()
	}
	if strings.HasPrefix(own, "tcp://") {
		return nil, errors.New("the command sends its events to " + own)
	}
	if !filepath.IsAbs(own) {
		own = filepath.Join(WorkingFolder(args), own)
	}
	own, err := filepath.Abs(own)
	if err != nil {
		return nil, err
	}
	log := &usersLog{path: own}
	if log.seen, err = os.Stat(own); err == nil && !log.seen.Mode().IsRegular() {
		return nil, errors.New("the command's event log, " + own + ", is not a regular file")
	}
	return log, nil
}

// usersLog is a file that the user has named. hist leaves it alone, and copies it as it changes.
type usersLog struct {
	path string

	mu sync.Mutex
	// seen is the file as it was last read, or as it was before the command.
	seen os.FileInfo
	// copies has the last content of the file before each new start, and then the present one.
	copies [][]byte
}

func (l *usersLog) variables() []string { return []string{logVariable + "=" + l.path} }

func (l *usersLog) flag() string { return logFlag + "=" + l.path }

func (l *usersLog) secure() {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, err := os.Stat(l.path)
	if err != nil || l.seen != nil && now.Size() == l.seen.Size() && now.ModTime().Equal(l.seen.ModTime()) {
		return
	}
	content, err := os.ReadFile(l.path)
	if err != nil {
		return
	}
	if last := len(l.copies) - 1; last >= 0 && bytes.HasPrefix(content, l.copies[last]) {
		l.copies = l.copies[:last]
	}
	l.seen, l.copies = now, append(l.copies, content)
}

func (l *usersLog) text() []byte {
	l.secure()
	l.mu.Lock()
	defer l.mu.Unlock()
	return bytes.Join(l.copies, []byte("\n"))
}

func (l *usersLog) close() {}
