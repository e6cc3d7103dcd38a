// Package shipping checks how hist reaches its users: installation, releases and the CI workflow.
package shipping

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir, command.Env = dir, env
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func TestInstalledFromAClone(t *testing.T) {
	if _, err := os.Stat(filepath.Join(harness.Root(t), ".git")); err != nil {
		t.Skip("not a git checkout")
	}
	work := t.TempDir()
	clone, backend := filepath.Join(work, "clone"), filepath.Join(work, "backend")
	run(t, work, nil, "git", "clone", "--quiet", "--depth=1", "file://"+harness.Root(t), clone)
	run(t, clone, append(os.Environ(), "GOBIN="+work), "go", "install", "./cmd/hist")
	if err := os.Rename(filepath.Join(clone, "testdata", "demo"), backend); err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	output := run(t, work, []string{"HOME=" + work, "PULUMI_HOME=" + work}, "./hist", "doctor", "--backend", "file://backend")
	for _, tag := range []string{"\nBROKEN", " drift-", " flap-"} {
		if !strings.Contains(output, tag) {
			t.Errorf("no %q in:\n%s", tag, output)
		}
	}
}

// Building all six archives takes too long for every change.
func TestReleaseConfiguration(t *testing.T) {
	run(t, harness.Root(t), nil, harness.Tool(t, "goreleaser"), "check")
}
