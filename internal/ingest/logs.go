package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/runs"
	"github.com/stackhist/hist/internal/input"
	"github.com/stackhist/hist/internal/work"
)

// EventLogs are event logs and recorded runs that were read for an ingest.
type EventLogs struct {
	// OfOneStack lets a log that names no stack count for the one that is ingested.
	OfOneStack bool

	files []runs.File

	mu      sync.Mutex
	claimed map[string]bool // by id
}

// ReadEventLogs reads files, compressed or not, and folders of them; "-" is standard input. In a
// folder it passes over the files that hold no events.
func ReadEventLogs(ctx context.Context, paths []string) (*EventLogs, error) {
	return work.UnlessCancelled(ctx, func() (*EventLogs, error) {
		logs := &EventLogs{claimed: map[string]bool{}}
		for _, path := range paths {
			if err := logs.read(path); err != nil {
				return nil, err
			}
		}
		return logs, nil
	})
}

func (l *EventLogs) read(path string) error {
	if strings.Contains(path, "://") {
		return errs.Errorf("event logs are read from files and folders").Hint("for recorded runs in a bucket, set %s", runsVariable)
	}
	var err error
	if info, unknown := os.Stat(path); unknown == nil && info.IsDir() {
		err = l.readFolder(path)
	} else {
		err = l.readFile(path)
	}
	if errors.Is(err, ErrNoEvents) {
		return errs.Errorf("%w", err).
			Hint("give a run of `hist record`, or the file that Pulumi writes for PULUMI_OPTION_EVENT_LOG")
	}
	return err
}

func (l *EventLogs) readFolder(root string) error {
	before := len(l.files)
	err := filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".pulumi" || entry.Name() == ".git"):
			return fs.SkipDir
		case !entry.Type().IsRegular() || strings.HasSuffix(path, ".tmp"):
			return nil
		}
		err = l.readFile(path)
		if _, foreign := errors.AsType[*input.ForeignError](err); foreign || errors.Is(err, ErrNoEvents) {
			return nil
		}
		return err
	})
	if err == nil && len(l.files) == before {
		return fmt.Errorf("%s: %w", root, ErrNoEvents)
	}
	return err
}

func (l *EventLogs) readFile(path string) error {
	var data []byte
	var err error
	if path == "-" {
		path = "standard input"
		data, err = input.ReadAll(os.Stdin)
	} else {
		data, err = input.ReadFile(path)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", path, err)
	}
	files, err := runs.Parse(path, data)
	l.files = append(l.files, files...)
	return err
}

// Cut returns a warning for each event log that lacks its start or its end.
func (l *EventLogs) Cut() (warnings []string) {
	for _, log := range l.files {
		if !log.Events.Whole && log.Launched == 0 {
			warnings = append(warnings, log.Name+" has only a part of its run: the file is cut short, or the run was killed")
		}
	}
	return warnings
}

// claim notes that an ingest has used a log, or has told why not.
func (l *EventLogs) claim(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.claimed[id] = true
}

// Unclaimed returns a warning for each log that is of no stack that was ingested.
func (l *EventLogs) Unclaimed() (warnings []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, log := range l.files {
		switch {
		case l.claimed[log.ID]:
		case log.Stack.Stack == "":
			warnings = append(warnings, log.Name+" names no stack, and was not used\ngive it to the ingest of one stack")
		default:
			warnings = append(warnings, fmt.Sprintf("%s is of %s, which this ingest did not read, and was not used", log.Name, log.Stack))
		}
	}
	return warnings
}
