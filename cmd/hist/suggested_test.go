package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

func TestEverySuggestedCommandRuns(t *testing.T) {
	t.Setenv("PULUMI_CONFIG_PASSPHRASE", "correct-horse")
	ran := map[string]bool{}
	for _, name := range slices.Concat(testbackend.RecordedNames(), testbackend.RealNames()) {
		// Findings that are over in the end are open halfway.
		for _, when := range []string{"halfway", "in the end"} {
			t.Run(name+" "+when, func(t *testing.T) {
				dir := testbackend.Recorded(t, name)
				if when == "halfway" {
					halveEveryStack(t, dir)
				}
				isolate(t, testbackend.URL(dir))
				t.Setenv("COLUMNS", "1000") // so that no sentence is wrapped to look like a command
				t.Chdir(t.TempDir())
				commands := suggestedCommands(t)
				if when == "in the end" {
					commands = append(commands, suggestedByExplain(t, name)...)
				}
				slices.SortFunc(commands, slices.Compare)
				for _, args := range slices.CompactFunc(commands, slices.Equal) {
					ran[args[0]] = true
					runSuggested(t, args)
				}
			})
		}
	}
	for _, command := range []string{"blame", "diff", "log", "repair", "ingest"} {
		if !ran[command] {
			t.Errorf("nothing suggested %s: %v", command, ran)
		}
	}
}

// runSuggested runs a command. A repair may stop to offer choices, which must run in their turn.
func runSuggested(t *testing.T, args []string) {
	if args[0] == "record" { // it would run Pulumi, as the integration tests do
		return
	}
	stdout, stderr, status := hist(t, args...)
	_ = os.Remove("fixed.json") // the next repair would not overwrite it
	if status == 0 {
		return
	}
	isNarrower := func(choice []string) bool { return choice[0] == "repair" && len(choice) > len(args) }
	choices := lists.Where(commandsIn(stdout), isNarrower)
	if len(choices) == 0 {
		t.Errorf("hist %q exits %d: %s%s", args, status, stdout, stderr)
	}
	for _, choice := range choices {
		runSuggested(t, choice)
	}
}

// halveEveryStack leaves each stack whose checkpoints are plain with half of its runs.
func halveEveryStack(t *testing.T, dir string) {
	history := filepath.Join(dir, ".pulumi", "history")
	checkpoints, _ := filepath.Glob(filepath.Join(history, "*", "*", "*.checkpoint.json"))
	runs := map[string]int{}
	for _, path := range checkpoints {
		runs[strings.TrimPrefix(filepath.Dir(path), history)]++
	}
	for stack, n := range runs {
		if err := testbackend.Cut(dir, stack, (n+1)/2); err != nil {
			t.Fatal(err)
		}
	}
}

// suggestedCommands ingests the backend, and returns the commands in the answers about its stacks.
func suggestedCommands(t *testing.T) [][]string {
	ask[struct{}](t, "ingest", "--all-stacks")
	var commands [][]string
	for _, s := range ask[struct{ Stacks []struct{ Stack string } }](t, "stacks").Stacks {
		for _, question := range [][]string{{"doctor", "--offline"}, {"doctor", "--offline", "--all", "--json"}, {"why"}, {"drift", "--all"}, {"flapping"}, {"refs"}} {
			stdout, stderr, status := hist(t, append(question, "-s", s.Stack)...)
			if status != 0 {
				t.Errorf("hist %q exits %d: %s", question, status, stderr)
			}
			commands = append(commands, commandsIn(stdout)...)
		}
	}
	return commands
}

// suggestedByExplain returns the commands in the explanations of a history's diffs and failures.
func suggestedByExplain(t *testing.T, history string) [][]string {
	var commands [][]string
	for _, pattern := range []string{"*diff*", "*failed*"} {
		logs, _ := filepath.Glob(filepath.Join(strings.TrimSuffix(testbackend.RecordedArchive(history), "tar.gz")+"logs", pattern))
		for _, log := range logs {
			stdout, _, _ := hist(t, "explain", log, "--offline") // a log may hold nothing to explain
			commands = append(commands, commandsIn(stdout)...)
		}
	}
	return commands
}

var (
	// suggested matches a command in JSON or on a line of text, without a redirection.
	suggested = regexp.MustCompile(`(?m)("command": "|  )hist ([a-z]+\b.*?)(?: > \S+?)?(?:",?)?$`)
	shellWord = regexp.MustCompile(`(?:'[^']*'|\\.|[^\s'\\])+`)
	quotation = regexp.MustCompile(`'([^']*)'|\\(.)`)
)

// commandsIn returns the arguments of each hist command in an answer.
func commandsIn(answer string) [][]string {
	var commands [][]string
	for _, match := range suggested.FindAllStringSubmatch(answer, -1) {
		line := match[2]
		if isJSON := match[1] != "  "; isJSON {
			line, _ = strconv.Unquote(`"` + line + `"`)
		}
		unquote := func(word string) string { return quotation.ReplaceAllString(word, "$1$2") }
		commands = append(commands, lists.Map(shellWord.FindAllString(line, -1), unquote))
	}
	return commands
}
