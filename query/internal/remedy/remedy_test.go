package remedy

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

// textOf returns the text of the repository's files that match a pattern.
func textOf(t *testing.T, pattern string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(testbackend.Root(), pattern))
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

func TestEveryRemedyThatClaimsAProofIsNamedInOne(t *testing.T) {
	for p, pattern := range map[proof]string{inCI: "integration/remedies/*_test.go", onRig: "integration/stories/proofs/*.py"} {
		text := textOf(t, pattern)
		for _, r := range remedies {
			if r.proof == p && !strings.Contains(text, strconv.Quote(r.ID)) {
				t.Errorf("nothing in %s names %q", pattern, r.ID)
			}
		}
	}
}
