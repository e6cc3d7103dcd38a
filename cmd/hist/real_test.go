package main

import (
	"encoding/json"
	"testing"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

// ask runs a command that must succeed, and decodes its JSON.
func ask[T any](t *testing.T, args ...string) (answer T) {
	t.Helper()
	stdout, stderr, status := hist(t, append(args, "--json")...)
	if status != 0 {
		t.Fatalf("hist %q exits %d: %s", args, status, stderr)
	}
	if err := json.Unmarshal([]byte(stdout), &answer); err != nil {
		t.Fatalf("hist %q: %v", args, err)
	}
	return answer
}

// eachStack ingests a history, and calls visit with the name of each of its stacks.
func eachStack(t *testing.T, history string, visit func(stack string)) {
	isolate(t, testbackend.URL(testbackend.Recorded(t, history)))
	ask[struct{}](t, "ingest", "--all-stacks")
	for _, s := range ask[struct{ Stacks []struct{ Stack string } }](t, "stacks").Stacks {
		visit(s.Stack)
	}
}

func TestEveryQuestionAboutARealHistoryIsAnswered(t *testing.T) {
	for _, name := range testbackend.RealNames() {
		t.Run(name, func(t *testing.T) {
			eachStack(t, name, func(stack string) {
				questions := [][]string{{"report", "-o", "-"}, {"dump"}, {"providers"}, {"doctor", "--all"}}
				seen := map[string]bool{}
				for _, v := range ask[struct{ Versions []struct{ Version string } }](t, "log", "-s", stack).Versions {
					questions = append(questions, []string{"diff", v.Version, "--all"})
					for _, r := range ask[struct{ Resources []struct{ URN string } }](t, "diff", v.Version, "-s", stack).Resources {
						if !seen[r.URN] {
							questions = append(questions, []string{"blame", r.URN}, []string{"blame", r.URN, "--all"}, []string{"log", r.URN})
						}
						seen[r.URN] = true
					}
				}
				if len(seen) == 0 {
					t.Errorf("%s has no resources", stack)
				}
				for _, question := range questions {
					if _, stderr, status := hist(t, append(question, "-s", stack)...); status != 0 {
						t.Errorf("hist %q exits %d: %s", question, status, stderr)
					}
				}
			})
		})
	}
}
