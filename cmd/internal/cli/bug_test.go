package cli

import (
	"strings"
	"testing"
)

type faultyWriter struct{}

func (faultyWriter) Write([]byte) (int, error) { panic("planted") }

func TestABugIsNoFinding(t *testing.T) {
	var messages strings.Builder
	status := Main(t.Context(), []string{"version"}, strings.NewReader(""), faultyWriter{}, &messages)
	for _, want := range []string{"internal error: planted", "please report", "faultyWriter"} {
		if !strings.Contains(messages.String(), want) {
			t.Errorf("no %q in %s", want, &messages)
		}
	}
	if status != exitError {
		t.Errorf("status %d", status)
	}
}
