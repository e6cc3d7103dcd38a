//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

func peakMemory(ended *os.ProcessState) int64 {
	peak := int64(ended.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // it has 32 bits on some systems
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

// flushDisk keeps the writing of a history from competing with what is timed next.
func flushDisk() { syscall.Sync() }
