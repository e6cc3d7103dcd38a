// Package disk renames and removes the files of an index, and waits for other processes that use them.
package disk

import (
	"context"
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/stackhist/hist/internal/errs"
)

// NoSync is set by tests, to spare them the waits for the disk.
var NoSync bool

// BeforeWrite is called before each write to the folder. Tests make it fail.
var BeforeWrite = func() error { return nil }

// maxWait bounds the wait for another hist process.
const maxWait = 5 * time.Minute

// WhileBusy repeats try until it is no longer busy, and calls waiting once if that takes a while.
func WhileBusy(ctx context.Context, what string, waiting func(), try func() (busy bool, err error)) error {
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

// LockPoll is how long one attempt at a lock lasts.
const LockPoll = 250 * time.Millisecond

// SyncFolder makes a rename survive a loss of power, on the systems that can.
func SyncFolder(path string) {
	if NoSync {
		return
	}
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

// HeldOpen reports whether a file could not be replaced or removed because another process has
// it open, which only Windows minds. Tests stand in for it.
var HeldOpen = func(err error) bool {
	const accessDenied, sharingViolation = syscall.Errno(5), syscall.Errno(32)
	return runtime.GOOS == "windows" && (errors.Is(err, accessDenied) || errors.Is(err, sharingViolation))
}

// OnceClosed replaces or removes the file at path, as soon as no other process is in the way.
func OnceClosed(ctx context.Context, path string, waiting func(), change func() error) error {
	return WhileBusy(ctx, path, waiting, func() (busy bool, err error) {
		err = change()
		if !HeldOpen(err) {
			return false, err
		}
		time.Sleep(LockPoll / 10)
		return true, nil
	})
}

func Rename(ctx context.Context, from, to string, waiting func()) error {
	return OnceClosed(ctx, to, waiting, func() error {
		if err := BeforeWrite(); err != nil {
			return err
		}
		return os.Rename(from, to)
	})
}
