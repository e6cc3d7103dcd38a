package index

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/stackhist/hist/internal/errs"
)

// maxWait bounds the wait for another hist process.
const maxWait = 5 * time.Minute

// whileBusy repeats try until it is no longer busy, and calls waiting once if that takes a while.
func whileBusy(ctx context.Context, what string, waiting func(), try func() (busy bool, err error)) error {
	start := time.Now()
	for {
		if busy, err := try(); !busy {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if time.Since(start) > maxWait {
			return errs.Errorf("%s is still in use by another hist after %v", what, maxWait).
				Hint("try again when that one has ended")
		}
		if waiting != nil {
			waiting()
			waiting = nil
		}
	}
}

// lockPoll is how long one attempt at a lock lasts.
const lockPoll = 250 * time.Millisecond

// access is what a file is opened for.
type access uint8

const (
	reading access = iota
	// checking is reading that does without the list of free pages and one of the two headers.
	checking
	// writing needs a file whose pages have all been verified.
	writing
)

func openStore(ctx context.Context, path string, mode access, waiting func()) (*store, error) {
	s := &store{path: path}
	err := whileBusy(ctx, "index file "+path, waiting, func() (busy bool, err error) {
		defer catchDamage(&err)
		return s.tryOpen(mode)
	})
	if err != nil {
		return nil, err
	}
	if err := s.start(mode); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *store) tryOpen(mode access) (busy bool, err error) {
	options := &bolt.Options{ReadOnly: mode != writing, Timeout: lockPoll, NoStatistics: true, OpenFile: s.openExisting}
	options.NoSync, options.NoGrowSync = noSync, noSync
	// Each time bbolt enlarges its map, it copies all that the commit holds. On Windows the file
	// would grow with the map.
	if mode == writing && runtime.GOOS != "windows" {
		options.InitialMmapSize = 64 << 20
	}
	s.guarded(func() { s.db, err = bolt.Open(s.path, 0o600, options) })
	var system syscall.Errno
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return true, nil
	case errors.As(err, &system):
		return false, fmt.Errorf("cannot open the index: %w", err)
	case err != nil:
		return false, &DamageError{Path: s.path, Cause: fmt.Errorf("it is not a whole hist index (%w)", err)}
	}
	// A rebuild may have put another file in its place while this one was locked.
	opened, err := s.file.Stat()
	if current, gone := os.Stat(s.path); err == nil && gone == nil && os.SameFile(opened, current) {
		return false, nil
	}
	return err == nil, errors.Join(err, s.db.Close())
}

// openExisting keeps bbolt from making a new database of a file that is gone or was emptied.
func (s *store) openExisting(path string, flag int, mode fs.FileMode) (_ *os.File, err error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() == 0:
		return nil, errors.New("the file is empty")
	}
	s.file, err = os.OpenFile(path, flag&^os.O_CREATE, mode)
	return s.file, err
}

func (s *store) start(mode access) (err error) {
	s.db.AllocSize = 16 << 10
	if mode != writing {
		if s.pages, err = s.mapPages(); err == nil && mode == reading {
			err = s.pages.takeFree()
		}
		if err != nil {
			return &DamageError{Path: s.path, Cause: err}
		}
	}
	return s.begin()
}

func (s *store) mapPages() (*pageMap, error) {
	info, err := s.file.Stat()
	if err != nil {
		return nil, err
	}
	return mapPages(s.file, info.Size(), s.db.Info().PageSize)
}

// verifyPages checks the structure of the whole file. That includes the buckets' names, since a
// writer would put an empty bucket in the place of one that it cannot find.
func (r *Reader) verifyPages() error {
	var required [][]byte
	for b := range bucketCount {
		if r.meta.has(b) && (!b.derived() || r.meta.DerivedFormat == derivedFormat) {
			required = append(required, b.name())
		}
	}
	pages, err := r.store.mapPages()
	if err == nil {
		err = pages.verifyAll(required)
	}
	if err != nil {
		return &DamageError{Path: r.store.path, Cause: err}
	}
	return nil
}
