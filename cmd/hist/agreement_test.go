package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// Each history is asked at its end, and after each run that failed or lost a resource.
func TestDoctorAndRepairAgree(t *testing.T) {
	flagsAdvised := map[string]bool{}
	for _, name := range slices.Concat(testbackend.RecordedNames(), testbackend.RealNames()) {
		t.Run(name, func(t *testing.T) {
			dir := testbackend.Recorded(t, name)
			isolate(t, testbackend.URL(dir))
			t.Chdir(t.TempDir())
			ask[struct{}](t, "ingest", "--all-stacks")
			for _, s := range ask[struct{ Stacks []struct{ Stack string } }](t, "stacks").Stacks {
				agree(t, s.Stack, flagsAdvised)
				for _, runs := range troubledRuns(t, dir, s.Stack) {
					if err := testbackend.Cut(dir, s.Stack, runs); err != nil {
						t.Fatal(err)
					}
					isolate(t, testbackend.URL(dir))
					t.Run(fmt.Sprint(s.Stack, "@", runs), func(t *testing.T) { agree(t, s.Stack, flagsAdvised) })
				}
			}
		})
	}
	for _, flag := range []string{"--undo", "--revive"} {
		if !flagsAdvised[flag] {
			t.Errorf("no history led to %s", flag)
		}
	}
}

type loggedVersion struct {
	Version, Result string
	Changes         struct{ Deleted int }
}

func versionsOf(t *testing.T, stack string) []loggedVersion {
	return ask[struct{ Versions []loggedVersion }](t, "log", "-s", stack).Versions
}

// troubledRuns returns the numbers of the runs that failed or lost a resource, the last first.
func troubledRuns(t *testing.T, dir, stack string) (numbers []int) {
	plain, _ := filepath.Glob(filepath.Join(dir, ".pulumi", "history", stack, "*.checkpoint.json"))
	ask[struct{}](t, "ingest", stack)
	for _, v := range versionsOf(t, stack) {
		var n int
		if json.Unmarshal([]byte(v.Version), &n) == nil && n < len(plain) && (v.Result == "failed" || v.Changes.Deleted > 0) {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// repairs runs a repair, and returns its answer and whether it wrote a file.
func repairs(t *testing.T, args ...string) (answer string, wrote bool) {
	stdout, stderr, _ := hist(t, append(args, "--json")...)
	return stdout + stderr, os.Remove("fixed.json") == nil
}

func agree(t *testing.T, stack string, flagsAdvised map[string]bool) {
	diagnosis, _, _ := hist(t, "doctor", stack, "--json")
	var byKind map[string]json.RawMessage
	if err := json.Unmarshal([]byte(diagnosis), &byKind); err != nil {
		t.Fatal(err)
	}
	var advised [][]string
	for _, list := range byKind {
		var findings []struct {
			Open bool
			Next json.RawMessage
		}
		_ = json.Unmarshal(list, &findings) // other keys hold names and notes
		for _, f := range findings {
			if f.Open {
				advised = append(advised, lists.Where(commandsIn(string(f.Next)), func(args []string) bool { return args[0] == "repair" })...)
			}
		}
	}
	plain := []string{"repair", "-o", "fixed.json", "-s", stack}
	answer, wrote := repairs(t, plain...)
	if hasWork := wrote || !strings.Contains(answer, `"choices": []`); hasWork != (len(advised) > 0) {
		t.Errorf("doctor advises %q, and repair answers %s", advised, answer)
	}
	slices.SortFunc(advised, slices.Compare)
	// A cascade has dozens of old copies, and a few stand for them.
	for _, args := range lists.Head(slices.CompactFunc(advised, slices.Equal), 4) {
		if flag := append(args, "")[3]; flag == "--undo" || flag == "--restore" || flag == "--revive" {
			flagsAdvised[flag] = true
			if answer, wrote := repairs(t, args...); !wrote {
				t.Errorf("hist %q writes nothing: %s", args, answer)
			}
		}
	}
	for _, v := range lists.Where(versionsOf(t, stack), func(v loggedVersion) bool { return v.Changes.Deleted > 0 }) {
		answer, wrote := repairs(t, append(plain, "--undo", v.Version)...)
		isMissed := wrote && strings.Contains(answer, "hist cannot see the cloud, and") && !strings.Contains(answer, "The program has run without")
		if isMissed && !strings.Contains(diagnosis, "--undo "+v.Version) {
			t.Errorf("doctor does not advise --undo %s, which brings back what the program declares: %s", v.Version, answer)
		}
	}
}
