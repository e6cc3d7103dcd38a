package record

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

func TestARunThatIsKilledWithHistKeepsWhatItHad(t *testing.T) {
	t.Parallel()
	p := newProject(t, harness.Folder(t))
	p.Up(program(thing("web", toy.Props{toy.RackInput: "a"}), thing("db", toy.Props{"size": 1})))
	// The provider waits for a reader when it updates db.
	id, err := p.Cloud.ID("db")
	check(t, err)
	pipe := filepath.Join(string(p.Cloud), id)
	check(t, os.Remove(pipe))
	check(t, syscall.Mkfifo(pipe, 0o600))
	p.SetProgram(program(thing("web", toy.Props{toy.RackInput: "b"}), thing("db", toy.Props{"size": 2, "login": toy.Secret(planted)})))

	cmd := p.Command(harness.HistBinary(t), "record", "--", "pulumi", "up", "--yes", "--skip-preview")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	check(t, cmd.Start())
	t.Cleanup(func() { killSession(cmd.Process.Pid) })
	for deadline := time.Now().Add(2 * time.Minute); !strings.Contains(p.savedRuns(), "::db"); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the run was not saved while it went on")
		}
	}
	check(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
	_ = cmd.Wait() // it was killed

	p.wantNoSecretOnDisk()
	wantEqual(t, "ingest", p.ingest(), "1 []")
	p.Pulumi("cancel", "--yes")
	wantEqual(t, "after the lock is gone", p.ingest(), "0 []")
	events, _ := p.indexed()
	wantEqual(t, "events", []any{len(events), events[0], steps(events[1])}, "[2 <nil> [replace web [rack] [rack] update db [login size] [login size]]]")
}

// savedRuns returns the text of the recorded runs.
func (p *project) savedRuns() string {
	paths, _ := filepath.Glob(filepath.Join(p.own, "index", "runs", "shop", "dev", "*.gz"))
	var text []byte
	for _, path := range paths {
		data, err := readUnzipped(path)
		check(p.t, err)
		text = append(text, data...)
	}
	return string(text)
}

// killSession ends the plugins that a killed Pulumi has left, each in a process group of its own.
func killSession(leader int) {
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		pid, _ := strconv.Atoi(process.Name())
		if session, err := unix.Getsid(pid); pid > 0 && err == nil && session == leader {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended
		}
	}
}
