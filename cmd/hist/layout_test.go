package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

// Only what gets pasted may be wider than the terminal: a command, or one long word such as a URN.
func TestAnswersFitTheTerminal(t *testing.T) {
	questions := [][]string{{"doctor"}, {"doctor", "--all"}, {"log"}, {"flapping"}, {"refs"}, {"drift", "--all"}, {"why"}, {"providers"}, {"diff", "1", "latest"}, {"search", "a"}}
	try := func(name string, unpack func(testing.TB, string) string) {
		t.Run(name, func(t *testing.T) {
			isolate(t, testbackend.URL(unpack(t, name)))
			for _, columns := range []int{80, 120} {
				t.Setenv("COLUMNS", fmt.Sprint(columns))
				for _, question := range questions {
					stdout, stderr, status := hist(t, question...)
					if status != 0 {
						t.Fatalf("hist %s exits %d: %s", question, status, stderr)
					}
					for line := range strings.Lines(stdout) {
						words := strings.Fields(line)
						if uniseg.StringWidth(line) > columns && len(words) > 2 && !strings.Contains(line, "  hist ") && !strings.Contains(line, "  pulumi ") {
							t.Errorf("hist %s at %d columns:\n%s", question, columns, line)
						}
					}
				}
			}
		})
	}
	for _, name := range testbackend.RecordedNames() {
		if name != "two-stacks" {
			try(name, testbackend.Recorded)
		}
	}
	for _, name := range []string{"k8s-minikube-v0.17", "azure-rabbitmq-v3.12", "gcp-gke-v2.21"} {
		try(name, testbackend.Public)
	}
}
