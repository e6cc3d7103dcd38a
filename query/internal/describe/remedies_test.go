package describe

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

// testsIn returns the text of the tests in a folder of the repository.
func testsIn(t *testing.T, folder string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(testbackend.Root(), folder, "*_test.go"))
	var all strings.Builder
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all.Write(text)
	}
	return all.String()
}

func TestEveryRemedyThatClaimsCIIsAppliedThere(t *testing.T) {
	tests := testsIn(t, "integration/remedies")
	for _, r := range remedies {
		if r.proof == inCI && !strings.Contains(tests, strconv.Quote(r.id)) {
			t.Errorf("no test in integration/remedies names %q", r.id)
		}
	}
}
