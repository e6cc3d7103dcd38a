package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackhist/hist/cmd/internal/cli"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// isolate gives a test an empty home and index, and returns the index folder.
func isolate(t *testing.T, backendURL string) string {
	home := t.TempDir()
	// No checkout, and so no .hist.yaml, is found above the package's folder or a temporary one.
	ceilings := filepath.Join(testbackend.Root(), "cmd") + string(filepath.ListSeparator) + filepath.Dir(filepath.Dir(home))
	for name, value := range map[string]string{
		"HOME": home, "PULUMI_HOME": home, "HIST_INDEX": filepath.Join(home, "index"), "PULUMI_BACKEND_URL": backendURL,
		"PULUMI_STACK": "", "PULUMI_ACCESS_TOKEN": "", "COLUMNS": "100", "GIT_CEILING_DIRECTORIES": ceilings,
	} {
		t.Setenv(name, value)
	}
	return filepath.Join(home, "index")
}

// hist runs a command in this process.
func hist(t *testing.T, args ...string) (stdout, stderr string, status int) {
	var out, messages strings.Builder
	status = cli.Main(t.Context(), args, strings.NewReader(""), &out, &messages)
	return out.String(), messages.String(), status
}

// inEveryFormat runs each question plain, with --all, as JSON and as Markdown.
func inEveryFormat(t *testing.T, questions [][]string, look func(args []string, stdout, stderr string)) {
	t.Helper()
	for _, question := range questions {
		for _, flags := range [][]string{nil, {"--all"}, {"--all", "--json"}, {"--all", "--format", "markdown"}} {
			args := append(append([]string{question[0]}, flags...), question[1:]...)
			stdout, stderr, status := hist(t, args...)
			if status != 0 {
				t.Errorf("hist %q exits %d: %s", args, status, stderr)
			}
			look(args, stdout, stderr)
		}
	}
}
