// Command hist is git blame for Pulumi state. Run `hist help` for its commands.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/stackhist/hist/cmd/internal/cli"
)

// grace is how long an interrupted command may take to wind up. The index survives a sudden end.
const grace = 800 * time.Millisecond

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop()
		time.Sleep(grace)
		os.Exit(cli.ExitInterrupted)
	})
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
