package harness

import (
	"bytes"
	"context"
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"
)

const (
	loopback     = "127.0.0.1"
	testUser     = "testuser"
	testPassword = "testsecret"
	bucketName   = "state"
	bucketPrefix = "team/a"

	// Generous, since a busy machine may take this long to start Node.
	startTimeout = 3 * time.Minute
	stopTimeout  = 10 * time.Second
)

func freePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", loopback+":0")
	check(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// serverCommand prepares a server to run in a clean environment until the test ends.
func serverCommand(t testing.TB, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = CleanEnv(cmd.Dir)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = stopTimeout
	return cmd
}

// serve starts a server and tries prepare, which makes the bucket or table, until it succeeds.
func serve(t testing.TB, cmd *exec.Cmd, prepare func(context.Context) error) {
	t.Helper()
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &log, &log
	check(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // a server that was interrupted has no status worth knowing
		close(ended)
	}()
	t.Cleanup(func() { <-ended })

	ctx, cancel := context.WithTimeout(t.Context(), startTimeout)
	defer cancel()
	for err := prepare(ctx); err != nil; err = prepare(ctx) {
		select {
		case <-ended:
			t.Fatalf("%s ended early: %s\n%s", cmd, cmd.ProcessState, &log)
		case <-ctx.Done():
			t.Fatalf("%s is not ready after %s: %v", cmd, startTimeout, err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}
