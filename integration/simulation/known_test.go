package simulation

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

const knownHeader = `# What hist is known to get wrong, one by one. A line that no longer fails must go; -update rewrites them.
# A bound is listed if the usual seeds exceed it.
`

// knownFailures has the lines of the list, without their comments.
type knownFailures map[string]string

func knownAs(f Failure) string { return fmt.Sprintf("seed %d run %d check %d", f.Seed, f.Run, f.Check) }

func readKnown(t *testing.T) knownFailures {
	t.Helper()
	content, err := os.ReadFile(knownFile)
	must(t, err)
	known := knownFailures{}
	for line := range strings.Lines(string(content)) {
		if entry, comment, _ := strings.Cut(line, "#"); strings.TrimSpace(entry) != "" {
			known[strings.TrimSpace(entry)] = strings.TrimSpace(comment)
		}
	}
	return known
}

// about returns the entries for a seed and some checks.
func (k knownFailures) about(seed int, checks []Check) (entries []string) {
	for _, entry := range slices.Sorted(maps.Keys(k)) {
		var f Failure
		if _, err := fmt.Sscanf(entry, "seed %d run %d check %d", &f.Seed, &f.Run, &f.Check); err == nil && f.Seed == seed && slices.Contains(checks, f.Check) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// hold fails a story for each failure that is not listed, and for each that is listed and has not happened.
func (k knownFailures) hold(t *testing.T, recording *Recording, failures []Failure, checks []Check) {
	t.Helper()
	if *updateFlag {
		return
	}
	seed := recording.Story.Seed
	for _, entry := range k.about(seed, checks) {
		if !slices.ContainsFunc(failures, func(f Failure) bool { return knownAs(f) == entry }) {
			t.Errorf("%s passes now; take it out of %s", entry, knownFile)
		}
	}
	unlisted := slices.DeleteFunc(slices.Clone(failures), func(f Failure) bool { _, ok := k[knownAs(f)]; return ok })
	if len(unlisted) > 0 {
		t.Errorf("the story of seed %d (-seeds %d -keep FOLDER writes its files):\n%s", seed, seed, tellFailures(recording, unlisted))
	}
}

func (k knownFailures) holdBounds(t *testing.T, tally Tally, isUsual bool) {
	t.Helper()
	for _, m := range Measures {
		_, isListed := k["bound "+m.Name]
		switch isListed = isListed && isUsual; {
		case *updateFlag:
		case tally.Exceeds(m) && !isListed:
			t.Errorf("above its bound (-list %s prints the cases): %s", m.Name, tally.Line(m))
		case !tally.Exceeds(m) && isListed:
			t.Errorf("bound %s holds now; take it out of %s", m.Name, knownFile)
		}
	}
}

func (k knownFailures) update(t *testing.T, seeds []int, checks []Check, failures []Failure, tally Tally, isUsual bool) {
	t.Helper()
	for _, seed := range seeds {
		for _, entry := range k.about(seed, checks) {
			delete(k, entry)
		}
	}
	for _, f := range slices.Backward(failures) {
		k[knownAs(f)] = f.Kind
	}
	for _, m := range Measures {
		if isUsual {
			if delete(k, "bound "+m.Name); tally.Exceeds(m) {
				k["bound "+m.Name] = fmt.Sprintf("%d of %d", len(tally[m].Cases), tally[m].Of)
			}
		}
	}
	content := knownHeader
	for _, entry := range slices.Sorted(maps.Keys(k)) {
		content += entry + " # " + k[entry] + "\n"
	}
	must(t, os.WriteFile(knownFile, []byte(content), 0o600))
}
