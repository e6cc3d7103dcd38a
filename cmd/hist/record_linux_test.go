package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

// counting stands in for Pulumi. It waits for a signal, and a while longer, and exits with 40 plus their number.
const counting = `n=0; trap 'n=$((n+1))' INT TERM HUP
echo '{"resourcePreEvent":{"metadata":{"op":"create","urn":"urn:pulumi:dev::shop::a:b:C::d"}}}' >"$PULUMI_OPTION_EVENT_LOG"
[ -t 0 ] && [ -t 1 ] && echo ready
while [ $n = 0 ]; do sleep 0.05; done
for i in 1 2 3 4 5 6; do sleep 0.2; done
exit $((40+n))`

// A second signal makes Pulumi abandon its operations, so one must never become two.
func TestRecordPassesOnEachSignalOnce(t *testing.T) {
	kill := func(sign int, signal syscall.Signal) func(io.Writer, int) error {
		return func(_ io.Writer, pid int) error { return syscall.Kill(sign*pid, signal) }
	}
	for name, send := range map[string]func(keyboard io.Writer, pid int) error{
		"Ctrl-C": func(keyboard io.Writer, _ int) error {
			_, err := keyboard.Write([]byte{3})
			return err
		},
		"SIGINT to hist":       kill(1, syscall.SIGINT),
		"SIGTERM to hist":      kill(1, syscall.SIGTERM),
		"SIGTERM to the group": kill(-1, syscall.SIGTERM),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			screen, tty := openTerminal(t)
			defer tty.Close()
			runs, temporary := t.TempDir(), t.TempDir()
			cmd := exec.Command("hist", "record", "--to", runs, "--", "sh", "-c", counting)
			cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + temporary}
			cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
			cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			if line, err := bufio.NewReader(screen).ReadString('\n'); !strings.HasPrefix(line, "ready") {
				t.Errorf("the terminal shows %q, %v", line, err)
			}
			// The log has no name, so not even SIGKILL can leave it behind.
			if named, _ := os.ReadDir(temporary); len(named) > 0 {
				t.Errorf("the temporary folder holds %v", named)
			}
			if err := send(screen, cmd.Process.Pid); err != nil {
				t.Error(err)
			}
			_ = cmd.Wait() // its status is checked below
			saved, _ := filepath.Glob(filepath.Join(runs, "shop", "dev", "*"))
			if status := cmd.ProcessState.ExitCode(); status != 41 || len(saved) != 1 {
				t.Errorf("exit status %d, runs %v", status, saved)
			}
		})
	}
}

// The step after pulumi/actions must not fail a job in which Pulumi wrote no log.
func TestTheDocumentedStepRecordsALogIfThereIsOne(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testbackend.Root(), "docs", "recording.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, step, _ := strings.Cut(string(page), "- if: always()\n  run: ")
	step, _, _ = strings.Cut(step, "\n")
	backend, temporary := testbackend.Recorded(t, "with-runs"), t.TempDir()
	index := isolate(t, testbackend.URL(backend))
	t.Setenv("RUNNER_TEMP", temporary)
	wantRuns := func(want int) {
		said, err := exec.Command("sh", "-ec", step).CombinedOutput()
		if saved, _ := filepath.Glob(filepath.Join(index, "runs", "shop", "dev", "*")); err != nil || len(saved) != want {
			t.Errorf("%q saved %d runs, not %d: %v\n%s", step, len(saved), want, err, said)
		}
	}
	wantRuns(0)
	if err := os.Rename(filepath.Join(backend, "4.events.jsonl"), filepath.Join(temporary, "events.jsonl")); err != nil {
		t.Fatal(err)
	}
	wantRuns(1)
}
