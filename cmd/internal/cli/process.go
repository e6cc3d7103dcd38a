package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"
)

// grace is how long an interrupted command may take to wind up. The index survives a sudden end.
const grace = 800 * time.Millisecond

// Process is Main for this process: its arguments, streams and signals. A second Ctrl-C ends it at once.
func Process() int {
	paceCollector()
	// What cannot be recovered from, such as a lack of memory, would otherwise exit with 2.
	debug.SetTraceback("crash")
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop()
		a.readingPipe.Lock()
		time.Sleep(grace)
		os.Exit(exitInterrupted)
	})
	return a.run(ctx, os.Args[1:])
}
