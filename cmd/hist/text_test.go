package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

// hostile holds what a terminal, a shell, Markdown or a browser would act on.
const hostile = "a\x1b[2J\x1b]0;x\a\u009b\u202e\r\nBROKEN  forged\t'\"$(touch owned)`touch owned`;<img src=x>|[x](y)@all"

// troubledStack writes a history that has every kind of finding, with text in each place that a
// state or an update record has for it.
func troubledStack(t *testing.T, text string) *testbackend.Stack {
	s := testbackend.New(t, t.TempDir())
	provider := testbackend.Provider("p"+text, testbackend.Props{"region": text})
	thing := func(created string, size int, order ...string) testbackend.Resource {
		return testbackend.Resource{
			Name: text, ID: "id" + text + created, Provider: provider.Name, Created: created,
			Inputs: testbackend.Props{text: order, "size": size, "note": text + created},
		}
	}
	run := func(kind string, failed bool, resources ...testbackend.Resource) {
		s.Run(testbackend.Update{
			Kind: kind, Failed: failed, Message: text, Config: testbackend.Props{"shop:" + text: text + kind},
			Environment: map[string]string{"git.author": text, "git.head": text, "ci.build.url": text},
		}, resources...)
	}
	run("update", false, provider, thing("1", 1, text, "b"))
	run("refresh", false, provider, thing("1", 1, "b", text))
	run("update", false, provider, thing("2", 1, text, "b"))
	run("refresh", false, provider, thing("2", 2, "b", text))
	unhealthy := thing("2", 2, "b", text)
	unhealthy.Fields = testbackend.Props{"initErrors": []string{text}}
	run(text, true, unhealthy)
	return s
}

func questionsAbout(resource string) [][]string {
	return [][]string{
		{"doctor"},
		{"log"},
		{"log", resource},
		{"blame", resource},
		{"blame", resource, "*"},
		{"flapping"},
		{"refs"},
		{"drift"},
		{"why"},
		{"providers"},
		{"diff", "1", "latest"},
		{"diff", "1"},
		{"search", "a"},
		{"doctor", "--all-stacks"},
	}
}

func TestTextStaysText(t *testing.T) {
	isolate(t, troubledStack(t, hostile).URL())
	inert := func(args []string, stdout, stderr string) {
		for line := range strings.Lines(stdout + stderr) {
			active := func(c rune) bool { return c != '\n' && unicode.In(c, unicode.Cc, unicode.Bidi_Control) }
			if strings.ContainsFunc(line, active) || strings.HasPrefix(line, "BROKEN  forged") {
				t.Errorf("hist %q prints %q", args, line)
			}
		}
		if slices.Contains(args, "--json") && !json.Valid([]byte(stdout)) {
			t.Errorf("hist %q prints no JSON", args)
		}
	}
	inEveryFormat(t, questionsAbout(hostile), inert)
	for _, args := range [][]string{{"blame", "nothing"}, {"blame", hostile, "nothing"}, {"blame", "forged"}, {"export", "1"}, {"log", "-s", hostile}} {
		stdout, stderr, _ := hist(t, args...)
		inert(args, stdout, stderr)
	}
}

// Each suggested command, run by a real shell, gives hist the names as they are and does nothing else.
func TestSuggestedCommandsAreSafeToPaste(t *testing.T) {
	shell, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("needs bash")
	}
	for _, text := range []string{hostile, `it's "$(touch owned)" \ * ~ !! é`, "--json"} {
		isolate(t, troubledStack(t, text).URL())
		stdout, _, _ := hist(t, "doctor", "--all", "--json")
		var report map[string]json.RawMessage
		if err := json.Unmarshal([]byte(stdout), &report); err != nil {
			t.Fatal(err)
		}
		ran := 0
		for _, list := range report {
			var findings []struct{ Next []struct{ Command string } }
			_ = json.Unmarshal(list, &findings) // other keys hold no findings
			for _, finding := range findings {
				for _, step := range finding.Next {
					if !strings.HasPrefix(step.Command, "hist blame ") {
						continue
					}
					command := exec.Command(shell, "-c", step.Command)
					command.Dir = t.TempDir()
					output, err := command.CombinedOutput()
					if _, owned := os.Stat(filepath.Join(command.Dir, "owned")); err != nil || owned == nil {
						t.Errorf("%s: %v\n%s", step.Command, err, output)
					}
					ran++
				}
			}
		}
		if ran < 2 {
			t.Errorf("only %d commands were suggested for %q", ran, text)
		}
	}
}
