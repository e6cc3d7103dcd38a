package main

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

func TestLongAnswersGoThroughThePager(t *testing.T) {
	isolate(t, testbackend.URL(testbackend.Recorded(t, "refresh-flap")))
	answerOf(t, "ingest")
	const marking = "sed s/^/paged:/"
	long := []string{"doctor", "--offline", "--all"}
	for name, c := range map[string]struct {
		env, args []string
		want      string
		paged     bool
	}{
		"PAGER":               {[]string{"PAGER=" + marking}, long, "paged:FLAPPING", true},
		"HIST_PAGER first":    {[]string{"PAGER=cat", "HIST_PAGER=" + marking}, long, "paged:FLAPPING", true},
		"turned off":          {[]string{"PAGER=" + marking, "HIST_PAGER="}, long, "FLAPPING", false},
		"--no-pager":          {[]string{"PAGER=" + marking}, append([]string{"--no-pager"}, long...), "FLAPPING", false},
		"a short answer":      {[]string{"PAGER=" + marking}, []string{"log", "-n", "1"}, "web-tier/dev", false},
		"a pager that is not": {[]string{"PAGER=no-such-pager -R"}, long, "FLAPPING", false},
		"git's options":       {[]string{"PAGER=echo paged:$LESS"}, long, "paged:FRX", true},
		"the index is free":   {[]string{"PAGER=hist check --rebuild >/dev/null && echo paged:free"}, long, "paged:free", true},
	} {
		t.Run(name, func(t *testing.T) {
			screen, tty := openTerminal(t)
			cmd := exec.Command("hist", c.args...)
			cmd.Env = append([]string{"NO_COLOR=1", "PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "HIST_INDEX=" + os.Getenv("HIST_INDEX")}, c.env...)
			cmd.Stdout, cmd.Stderr = tty, tty
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			tty.Close()
			shown, _ := io.ReadAll(screen) // it ends with an error once the terminal is closed
			if err := cmd.Wait(); err != nil || !strings.Contains(string(shown), c.want) || strings.Contains(string(shown), "paged:") != c.paged {
				t.Errorf("%v, and the terminal shows:\n%s", err, shown)
			}
		})
	}
	t.Setenv("PAGER", marking)
	if piped := answerOf(t, long...); strings.Contains(piped, "paged:") {
		t.Errorf("a pipe got the pager:\n%s", piped)
	}
}
