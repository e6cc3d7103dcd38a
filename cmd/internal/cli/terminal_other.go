//go:build !windows

package cli

import "syscall"

const errPipeClosing = syscall.EPIPE

func enableColor(int) bool { return true }
