package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"syscall"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/stackhist/hist/internal/index/internal/disk"
	"github.com/stackhist/hist/internal/index/internal/pages"
	"github.com/stackhist/hist/internal/lists"
)

// Access is what a file is opened for.
type Access uint8

const (
	Reading Access = iota
	// Checking is reading that does without the list of free pages and one of the two headers.
	Checking
	// Writing needs a file whose pages have all been verified.
	Writing
)

// Open waits for a process that holds the file, and calls waiting once if that takes a while.
func Open(ctx context.Context, path string, mode Access, waiting func()) (*File, error) {
	f := &File{path: path}
	err := disk.WhileBusy(ctx, "index file "+path, waiting, func() (busy bool, err error) {
		defer Catch(&err)
		return f.tryOpen(mode)
	})
	if err != nil {
		return nil, err
	}
	if err := f.start(mode); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *File) tryOpen(mode Access) (busy bool, err error) {
	options := &bolt.Options{ReadOnly: mode != Writing, Timeout: disk.LockPoll, NoStatistics: true, OpenFile: f.openExisting}
	options.NoSync, options.NoGrowSync = disk.NoSync, disk.NoSync
	// Each time bbolt enlarges its map, it copies all that the commit holds. On Windows the file
	// would grow with the map.
	if mode == Writing && runtime.GOOS != "windows" {
		options.InitialMmapSize = 64 << 20
	}
	f.guarded(func() { f.db, err = bolt.Open(f.path, 0o600, options) })
	var system syscall.Errno
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return true, nil
	case errors.As(err, &system):
		return false, fmt.Errorf("cannot open the index: %w", err)
	case err != nil:
		return false, &DamageError{Path: f.path, Cause: fmt.Errorf("it is not a whole hist index (%w)", err)}
	}
	// A rebuild may have put another file in its place while this one was locked.
	opened, err := f.file.Stat()
	if current, gone := os.Stat(f.path); err == nil && gone == nil && os.SameFile(opened, current) {
		return false, nil
	}
	return err == nil, errors.Join(err, f.db.Close())
}

// openExisting keeps bbolt from making a new database of a file that is gone or was emptied.
func (f *File) openExisting(path string, flag int, mode fs.FileMode) (_ *os.File, err error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() == 0:
		return nil, errors.New("the file is empty")
	}
	f.file, err = os.OpenFile(path, flag&^os.O_CREATE, mode)
	return f.file, err
}

func (f *File) start(mode Access) (err error) {
	f.db.AllocSize = 16 << 10
	if mode != Writing {
		if f.pages, err = f.mapPages(); err == nil && mode == Reading {
			err = f.pages.TakeFree()
		}
		if err != nil {
			return &DamageError{Path: f.path, Cause: err}
		}
	}
	return f.begin()
}

func (f *File) mapPages() (*pages.Map, error) {
	info, err := f.file.Stat()
	if err != nil {
		return nil, err
	}
	return pages.Open(f.file, info.Size(), f.db.Info().PageSize)
}

// VerifyPages checks the structure of the whole file. That includes the names of the buckets that it
// must have, since a writer would put an empty bucket in the place of one that it cannot find.
func (f *File) VerifyPages(required []Bucket) error {
	all, err := f.mapPages()
	if err == nil {
		err = all.VerifyAll(lists.Map(required, Bucket.String))
	}
	if err != nil {
		return &DamageError{Path: f.path, Cause: err}
	}
	return nil
}

// AskBolt runs bbolt's own check, which is safe only on pages that have been verified.
func (f *File) AskBolt() (first error) {
	for err := range f.tx.Check() {
		first = cmp.Or(first, err)
	}
	return first
}
