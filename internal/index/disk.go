package index

import (
	"context"
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"
)

// noSync is set by tests, to spare them the waits for the disk.
var noSync bool

// beforeWrite is called before each write to the folder. Tests make it fail.
var beforeWrite = func() error { return nil }

// syncFolder makes a rename survive a loss of power, on the systems that can.
func syncFolder(path string) {
	if noSync {
		return
	}
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

// heldOpen reports whether a file could not be replaced or removed because another process has
// it open, which only Windows minds. Tests stand in for it.
var heldOpen = func(err error) bool {
	const accessDenied, sharingViolation = syscall.Errno(5), syscall.Errno(32)
	return runtime.GOOS == "windows" && (errors.Is(err, accessDenied) || errors.Is(err, sharingViolation))
}

// onceClosed replaces or removes the file at path, as soon as no other process is in the way.
func onceClosed(ctx context.Context, path string, waiting func(), change func() error) error {
	return whileBusy(ctx, path, waiting, func() (busy bool, err error) {
		err = change()
		if !heldOpen(err) {
			return false, err
		}
		time.Sleep(lockPoll / 10)
		return true, nil
	})
}

func rename(ctx context.Context, from, to string, waiting func()) error {
	return onceClosed(ctx, to, waiting, func() error {
		if err := beforeWrite(); err != nil {
			return err
		}
		return os.Rename(from, to)
	})
}
