package cli

import (
	"strings"
	"testing"
)

func TestBarGivesWayToMessages(t *testing.T) {
	var stderr strings.Builder
	a := &app{stderr: &stderr}
	if a.progress("versions") != nil {
		t.Error("a bar is drawn where there is no terminal")
	}
	a.drawBar(1, 4, "stacks")
	a.say("hello")
	a.endProgress()
	const bar = "[====            ] 1/4 stacks"
	if want := "\r" + bar + "\r" + strings.Repeat(" ", len(bar)) + "\rhist: hello\n"; stderr.String() != want {
		t.Errorf("got %q, want %q", stderr.String(), want)
	}
}
