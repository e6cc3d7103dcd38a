package diy

import (
	"bytes"
	"context"
	"errors"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/ingest/store"
	"github.com/stackhist/hist/internal/state"
)

// Earlier writes of the live checkpoint survive in three places. From best to worst: the versions
// of a bucket, the copies that Pulumi retains when it is told to, and the .bak file.

// writes is what a listing shows of them.
type writes struct {
	*backend
	name   state.StackName
	files  *liveFiles
	listed *source.Listing
	// lastCheckpoint is the newest checkpoint of the history, if there is one.
	lastCheckpoint *store.Object
}

func (w *writes) Kept() source.Kept {
	if _, isBucket := w.store.(store.Versioned); isBucket && len(w.files.retained) == 0 {
		return source.KeptPerhaps
	}
	return w.keptInFiles()
}

func (w *writes) keptInFiles() source.Kept {
	switch {
	case len(w.files.retained) > 0:
		return source.KeptMany
	case len(w.files.baks) > 0:
		return source.KeptLast
	}
	return source.KeptNone
}

func (w *writes) Open(ctx context.Context, versions bool) (source.Trail, error) {
	t := &trail{writes: w}
	if err := t.findBak(); err != nil {
		return nil, err
	}
	const retain = "PULUMI_DIY_BACKEND_RETAIN_CHECKPOINTS=true wherever Pulumi runs"
	bucket, isBucket := w.store.(store.Versioned)
	if !isBucket {
		t.lack = "the backend has no earlier writes of the state but the last; to keep them all, set " + retain
	}
	if !isBucket || !versions {
		return t, nil
	}
	var err error
	if t.versions, err = w.listVersions(ctx, bucket); t.versions == nil {
		t.lack = "the bucket has no earlier versions of the state, so it is not versioned or they have expired; " +
			"to keep every write, turn versioning on, or set " + retain
	}
	return t, err
}

// trail takes each stretch from the best place that has it.
type trail struct {
	*writes
	versions *versions // nil if there are none
	lack     string

	bak *source.Entry
	// liveIsLastRun is set if nothing was written after the last history entry.
	liveIsLastRun bool
}

func (t *trail) Kept() source.Kept {
	if t.versions != nil {
		return source.KeptMany
	}
	return t.keptInFiles()
}

func (t *trail) Lack() string {
	if t.Kept() == source.KeptMany {
		return ""
	}
	return t.lack
}

func (t *trail) Between(from, to string, start time.Time) source.Stretch {
	versioned := t.versions.between(from, to, start)
	if versioned.Whole {
		return versioned
	}
	// A run's start is recorded in whole seconds.
	if retained := t.retainedBetween(stampOf(from), stamp(start.Add(time.Second).UnixNano())); len(retained) > 0 {
		return source.Stretch{Writes: retained, Early: countBefore(retained, start)}
	}
	entries := t.listed.Entries
	beforeLastRun := len(entries) > 1 && entries[len(entries)-2].Key == from && entries[len(entries)-1].Key == to
	if len(versioned.Writes) == 0 && t.bak != nil && t.liveIsLastRun && beforeLastRun {
		// A run that changes nothing writes once, and so leaves in .bak what it found.
		return source.Stretch{Writes: []source.Entry{*t.bak}, Guessed: true}
	}
	return versioned
}

func (t *trail) After(from string) source.Stretch {
	live := *t.listed.Live
	versioned := t.versions.after(from, live.Time)
	if versioned.Whole {
		return versioned
	}
	if retained := t.retainedBetween(stampOf(from), endOfTime); len(retained) > 0 {
		return source.Stretch{Writes: append(retained, live)}
	}
	if len(versioned.Writes) < 2 && t.bak != nil && !t.liveIsLastRun {
		return source.Stretch{Writes: []source.Entry{*t.bak, live}, Guessed: true}
	}
	return versioned
}

func countBefore(writes []source.Entry, limit time.Time) int {
	return sort.Search(len(writes), func(i int) bool { return !writes[i].Time.Before(limit) })
}

// retainedFile is a copy of one write. Its stamp is from the clock that also stamps history files.
type retainedFile struct {
	key string
	at  stamp
}

// parseRetained reads a name of the form <live file>.<stamp>.
func parseRetained(name string) (live string, at stamp, ok bool) {
	dot := strings.LastIndexByte(name, '.')
	n, err := strconv.ParseUint(name[dot+1:], 10, 63)
	return name[:max(dot, 0)], stamp(n), err == nil
}

func (t *trail) retainedBetween(from, until stamp) []source.Entry {
	files := t.files.retained
	first := sort.Search(len(files), func(i int) bool { return files[i].at > from })
	var entries []source.Entry
	for _, file := range files[first:] {
		if file.at >= until {
			break
		}
		entry := source.Entry{Time: file.at.time(), Stamped: true}
		t.addState(&entry, file.key)
		entries = append(entries, entry)
	}
	return entries
}

// bakLag is the most that lies between a write and the copy of the file that it replaces.
const bakLag = time.Minute

// findBak takes the .bak file only if the last write made it. One that is older is from before an
// edit by hand, or from a removed stack.
func (t *trail) findBak() error {
	if t.listed.Locked { // it changes with each write
		return nil
	}
	key, copied, err := newestOf(t.files.dir, t.files.baks)
	if key == "" || t.listed.Live.Time.Sub(copied.Modified).Abs() > bakLag {
		return err
	}
	// Its own time is when it was replaced, which is the latest at which it can have been written.
	t.bak = &source.Entry{Name: t.store.Describe(key), Time: copied.Modified}
	t.bak.State = func(ctx context.Context, buf *bytes.Buffer) error {
		if err := t.store.Read(ctx, key, buf); err != nil {
			return err
		}
		return t.checkUnchanged(ctx, t.name, t.listed.Live)
	}
	if t.lastCheckpoint == nil {
		return nil
	}
	last, err := t.lastCheckpoint.Revision()
	if errors.Is(err, source.ErrGone) {
		return nil
	}
	t.liveIsLastRun = !t.listed.Live.Time.After(last.Modified)
	return err
}
