package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

func TestAStaleBranch(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	s, repository := testbackend.New(t, t.TempDir()), t.TempDir()
	isolate(t, s.URL())
	git := func(args ...string) string {
		out, err := exec.Command("git", append([]string{"-C", repository, "-c", "user.name=Ada", "-c", "user.email=ada@example.com"}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	commit := func(message string) string {
		git("commit", "--allow-empty", "-m", message)
		return git("rev-parse", "HEAD")
	}
	deploy := func(head string, size int) {
		s.Run(testbackend.Update{Environment: map[string]string{"git.head": head}}, resource{Name: "db", Inputs: props{"size": size}})
	}
	review := func(what, folder string, size int, want string) {
		t.Helper()
		t.Chdir(folder)
		path := filepath.Join(t.TempDir(), "preview.txt")
		text := fmt.Sprintf("Previewing update (dev):\n    ~ test:index:Thing: (update)\n        [urn=%s]\n      ~ size: 2 => %d\nResources:\n    ~ 1 to update\n    1 unchanged\n", s.URN("db"), size)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		stdout, stderr, status := hist(t, "review", "--fail-on", "risk", path)
		if passes := want == ""; passes != (status == 0) || !strings.Contains(strings.Join(strings.Fields(stdout), " "), want) {
			t.Errorf("%s: status %d, want %q in:\n%s%s", what, status, want, stdout, stderr)
		}
	}

	git("init", "--initial-branch", "main")
	first := commit("first")
	second := commit("second")
	deploy(first, 1)
	deploy(second, 2)
	review("a deliberate revert", repository, 1, "")
	review("outside the repository", t.TempDir(), 1, "")

	git("checkout", "-b", "feature", first)
	commit("feature")
	review("a branch from before the update", repository, 1, "this undoes v2, whose commit "+second[:7]+" is not in your checkout")
	review("a value of its own, as after a squash merge", repository, 3, "")

	shallow := filepath.Join(t.TempDir(), "shallow")
	git("clone", "--depth", "1", testbackend.URL(repository), shallow)
	review("a shallow clone", shallow, 1, "a shallow clone cannot tell")

	write := func(name, text string) string {
		if err := os.WriteFile(filepath.Join(repository, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		git("add", name)
		return commit(text)
	}
	git("checkout", "-b", "topic", second)
	deploy(second, 1)
	write("a", "one")
	deploy(write("b", "two"), 2)
	git("checkout", "main")
	review("a branch that was deployed, and not merged", repository, 1, "this undoes v4")
	git("merge", "--squash", "topic")
	commit("squashed")
	write("b", "reverted")
	review("a revert after its squash merge", repository, 1, "")
	git("checkout", "-b", "rebased", second)
	write("c", "other work")
	git("cherry-pick", "main..topic")
	review("or after its rebase", repository, 1, "")
}
