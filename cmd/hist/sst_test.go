package main

import (
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

// The archive has one history twice: as SST kept it, and as the Pulumi that it ran did.
func TestSSTGivesTheFindingsOfPulumisLayout(t *testing.T) {
	dir := testbackend.Recorded(t, "sst")
	verdict := regexp.MustCompile(`"(?:summary|severity|open|certain|outcome)": .*`)
	findings := func(backend string, flags ...string) (found []string) {
		isolate(t, testbackend.URL(filepath.Join(dir, backend)))
		if _, stderr, status := hist(t, append([]string{"ingest"}, flags...)...); status != 0 {
			t.Fatal(stderr)
		}
		stdout, _, _ := hist(t, "doctor", "--all", "--json")
		found = verdict.FindAllString(stdout, -1)
		slices.Sort(found)
		return found
	}
	got, want := findings("store"), findings("pulumi", "--events", filepath.Join(dir, "store", "eventlog"))
	if len(got) < 12 || !slices.Equal(got, want) {
		t.Errorf("SST gives\n%q\nand Pulumi's layout\n%q", got, want)
	}
}
