package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// openTerminal returns both ends of a new pseudo-terminal.
func openTerminal(t *testing.T) (screen, tty *os.File) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip("no pseudo-terminal: ", err)
	}
	t.Cleanup(func() { screen.Close() })
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0)
	}
	if err == nil {
		tty, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	return screen, tty
}

func TestStartLeavesTerminalAndEnvironmentAlone(t *testing.T) {
	if os.Getenv("START_TEST") != "" {
		value, isSet := os.LookupEnv("CI")
		fmt.Printf("CI=%q %t\n", value, isSet)
		return
	}
	for variable, want := range map[string]string{"OTHER=": `CI="" false`, "CI=": `CI="" true`, "CI=1": `CI="1" true`} {
		screen, tty := openTerminal(t)
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = []string{"START_TEST=child", "TERM=xterm", "TMPDIR=" + t.TempDir(), variable}
		child.Stdin, child.Stdout, child.Stderr = tty, tty, tty
		child.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
		err := child.Run()
		tty.Close()
		shown, _ := io.ReadAll(screen) // it ends with an error once the other end is closed
		if err != nil || !strings.HasPrefix(string(shown), want) {
			t.Errorf("with %s the terminal got %q, want %s first (%v)", variable, shown, want, err)
		}
	}
}
