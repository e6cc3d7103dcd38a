package cli

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"golang.org/x/term"
)

// writeOrHold prints an answer, unless it is taller than the terminal. Then it waits for the pager, which
// starts only when the command has closed the index: an open one would keep every ingest waiting.
func (a *app) writeOrHold(text []byte) error {
	fd, isTerminal := terminal(a.stdout)
	if !isTerminal || a.noPager || pagerCommand() == "" {
		return a.write(text)
	}
	const usualHeight = 24
	_, height, err := term.GetSize(fd)
	if err != nil || height == 0 {
		height = usualHeight
	}
	if a.paged == nil && bytes.Count(text, []byte("\n")) < height {
		return a.write(text)
	}
	a.paged = append(a.paged, text...)
	return nil
}

// pagerCommand returns the pager, or "" for none.
func pagerCommand() string {
	for _, name := range []string{"HIST_PAGER", "PAGER"} {
		if command, isSet := os.LookupEnv(name); isSet && strings.TrimSpace(command) == "cat" {
			return ""
		} else if isSet {
			return strings.TrimSpace(command)
		}
	}
	// Some CI servers give a job a terminal at which nobody sits.
	if _, err := exec.LookPath("less"); err != nil || os.Getenv("CI") != "" || os.Getenv("TERM") == "dumb" {
		return ""
	}
	return "less"
}

// page shows the answer that was held, if any. If the pager does not run, the answer is printed.
func (a *app) page(ctx context.Context) error {
	if a.paged == nil || ctx.Err() != nil {
		return nil
	}
	command := pagerCommand()
	arguments := strings.Fields(command)
	if strings.ContainsAny(command, "|&;<>()$`\"'*?[#~=") {
		arguments = []string{"sh", "-c", command}
	}
	// Ctrl-C is for the pager, which may use it to stop a search. hist must outlive it, or both the
	// pager and the shell would read the keyboard.
	pager := exec.CommandContext(context.WithoutCancel(ctx), arguments[0], arguments[1:]...)
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	a.readingPipe.Lock()
	defer a.readingPipe.Unlock()

	pager.Stdin, pager.Stdout, pager.Stderr = bytes.NewReader(a.paged), a.stdout, a.stderr
	pager.Env = append([]string{"LESS=FRX", "LV=-c"}, os.Environ()...) // git's defaults, which the user's own replace
	err := pager.Run()
	const cannotRun, notFound = 126, 127 // as a shell reports them
	if exit, ran := errors.AsType[*exec.ExitError](err); err == nil || ran && exit.ExitCode() != cannotRun && exit.ExitCode() != notFound {
		return nil
	}
	a.warn("cannot run the pager " + command + ": " + err.Error() + "\nset HIST_PAGER, or give --no-pager")
	return a.write(a.paged)
}
