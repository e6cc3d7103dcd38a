package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

var isCommand = regexp.MustCompile(`  (hist|pulumi|aws|gcloud|az) `).MatchString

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
						if uniseg.StringWidth(line) > columns && len(words) > 2 && !isCommand(line) {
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

func TestDoctorFitsOneScreen(t *testing.T) {
	archives, _ := filepath.Glob(filepath.Join(testbackend.Root(), "testdata", "*", "*.tar.gz"))
	shared, _ := filepath.Glob(filepath.Join(filepath.Dir(testbackend.PublicArchive("")), "..", "*", "*.tar.gz"))
	seen := map[string]bool{}
	for _, archive := range append(archives, shared...) {
		name, dir := filepath.Base(archive), t.TempDir()
		if seen[name] {
			continue
		}
		seen[name] = true
		if err := testbackend.Unpack(archive, dir); err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(filepath.Join(dir, ".pulumi")); err != nil { // exports, or SST
			continue
		}
		t.Run(name, func(t *testing.T) {
			isolate(t, testbackend.URL(dir))
			hist(t, "ingest", "--all-stacks")
			for _, s := range ask[struct{ Stacks []struct{ Stack string } }](t, "stacks").Stacks {
				onOneScreen(t, "-s", s.Stack)
			}
		})
	}
}

// onOneScreen returns doctor's answer. A line that is too wide, such as a URN, counts as often as a terminal wraps it.
func onOneScreen(t *testing.T, flags ...string) string {
	t.Setenv("COLUMNS", "100")
	answer, height := answerOf(t, append([]string{"doctor", "--offline"}, flags...)...), 0
	for line := range strings.Lines(answer) {
		height += max(uniseg.StringWidth(line)+99, 100) / 100
	}
	if height > 50 {
		t.Errorf("doctor takes %d lines:\n%s", height, answer)
	}
	return answer
}

func TestDoctorFoldsWhatDoesNotFit(t *testing.T) {
	s := testbackend.New(t, t.TempDir())
	stack := func(size int, action string) (all []testbackend.Resource) {
		statement := `{"Effect":"Allow","Principal":"*","Action":"` + action + `%d"}`
		statements := lists.Map([]int{1, 2, 3, 4, 5, 6, 7, 8, 9}, func(n int) string { return fmt.Sprintf(statement, n) })
		all = append(all, testbackend.Resource{Name: "door", Inputs: testbackend.Props{"policy": `{"Statement":[` + strings.Join(statements[:size], ",") + `]}`}})
		for i := range 60 {
			all = append(all, testbackend.Resource{Name: fmt.Sprint("app-", i), Inputs: testbackend.Props{"size": size}})
		}
		return all
	}
	s.Up(stack(0, "s3:Get")...)
	s.Run(testbackend.Update{Kind: "refresh"}, stack(9, "s3:Get")...)
	isolate(t, testbackend.URL(s.Dir))
	answerOf(t, "ingest")
	answer := onOneScreen(t)
	for _, want := range []string{": 1 critical, 60 warnings\n", "and 41 more: 41 warnings", "the rest    hist show drift-", "pulumi preview"} {
		if !strings.Contains(answer, want) {
			t.Errorf("doctor lacks %q:\n%s", want, answer)
		}
	}
}
