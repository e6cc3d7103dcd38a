package index

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/zeebo/xxh3"

	"github.com/stackhist/hist/internal/index/internal/disk"
	"github.com/stackhist/hist/internal/state"
)

func (d Dir) lockPath(backend string, name state.StackName) string {
	return filepath.Join(d.Path, fmt.Sprintf("%016x.lock", xxh3.HashString(backend+"\x00"+name.String())))
}

// Claim keeps other processes from ingesting the same stack until release is called. It covers
// the choice of a lineage, which comes before there is a file to lock.
func Claim(ctx context.Context, d Dir, backend string, name state.StackName) (release func(), err error) {
	if err := d.ensure(); err != nil {
		return nil, err
	}
	lock := flock.New(d.lockPath(backend, name))
	err = disk.WhileBusy(ctx, "stack "+name.String(), d.waitingFor(name.String()), func() (bool, error) {
		attempt, cancel := context.WithTimeout(ctx, disk.LockPoll)
		defer cancel()
		locked, err := lock.TryLockContext(attempt, disk.LockPoll/10)
		if err != nil && attempt.Err() == nil {
			return false, fmt.Errorf("cannot lock the index: %w", err)
		}
		return !locked, nil
	})
	return func() { _ = lock.Close() }, err // the lock also ends with the process
}

// noteGeneration makes the size of a name's lock file the generation of its newest lineage.
func (d Dir) noteGeneration(stack Stack, generation int) {
	_ = os.Truncate(d.lockPath(stack.Backend, stack.SourceName()), int64(generation)) // without a claim there is none
}

// Outdated reports whether a claimed name may have other lineages than those that an earlier
// [Dir.Stacks] gave. It spares the ingest of many stacks a listing of the folder for each.
func Outdated(d Dir, backend string, name state.StackName, listed []Stack) bool {
	newest := 0
	for _, stack := range listed {
		if _, err := os.Stat(stack.Path); errors.Is(err, fs.ErrNotExist) {
			return true
		}
		newest = max(newest, stack.Generation)
	}
	lock, err := os.Stat(d.lockPath(backend, name))
	return err != nil || lock.Size() > int64(newest)
}
