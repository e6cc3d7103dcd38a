// Package harness runs hist and the real Pulumi CLI against real storage servers on loopback.
// The programs come from PATH, where integration/run puts them. Whatever a function starts
// ends with the test that it was given, and tests may run in parallel.
package harness

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// cloudVariable names the toy cloud's folder. A test binary that finds it set was started by
// Pulumi, as a plugin.
const cloudVariable = "HIST_TOY_CLOUD"

// binDir holds hist and the plugins for one run of the tests.
var binDir string

// Main must be all that a package's TestMain does.
func Main(m *testing.M) {
	var err error
	if cloud := os.Getenv(cloudVariable); cloud != "" {
		err = toy.Serve(toy.Cloud(cloud))
	} else {
		err = runTests(m)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if binDir, err = os.MkdirTemp("", "hist-bin-"); err != nil {
		return err
	}
	defer os.RemoveAll(binDir)
	for _, plugin := range []string{"pulumi-language-toy", "pulumi-resource-toy"} {
		if err := os.Symlink(self, filepath.Join(binDir, plugin)); err != nil {
			return err
		}
	}
	m.Run() // its status becomes the exit status when TestMain returns
	return nil
}

var findRoot = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(filepath.Dir(strings.TrimSpace(string(out)))), err
})

// Root returns the root of the repository.
func Root(t testing.TB) string {
	t.Helper()
	root, err := findRoot()
	check(t, err)
	return root
}

var buildHist = sync.OnceValues(func() (string, error) {
	root, err := findRoot()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(binDir, "hist")
	if out, err := exec.Command("go", "build", "-C", root, "-o", binary, "./cmd/hist").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building hist: %w\n%s", err, out)
	}
	return binary, nil
})

// HistBinary returns the path of hist, which is built from this checkout on first use.
func HistBinary(t testing.TB) string {
	t.Helper()
	binary, err := buildHist()
	check(t, err)
	return binary
}

// Tool returns the path of a program that integration/run installs, or fails the test.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%s is not on PATH\nrun these tests with integration/run, which installs it", name)
	}
	return path
}

// CleanEnv is an environment with nothing of the user's in it but PATH.
func CleanEnv(home string) []string {
	return []string{
		"PATH=" + binDir + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + home,
		"PULUMI_HOME=" + filepath.Join(home, ".pulumi"),
		"GIT_CEILING_DIRECTORIES=" + filepath.Dir(binDir),
		"PULUMI_SKIP_UPDATE_CHECK=true",
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
		"PULUMI_DISABLE_REGISTRY_RESOLVE=true",
		"AWS_EC2_METADATA_DISABLED=true",
	}
}

// Result is what a finished command left.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Output returns all that the command printed.
func (r Result) Output() string { return r.Stdout + r.Stderr }

// Run runs a command, whatever its exit status.
func Run(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		check(t, err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func mustRun(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	result := Run(t, cmd)
	if result.Code != 0 {
		t.Fatalf("%s: exit status %d\n%s", cmd, result.Code, result.Output())
	}
	return result
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
