package simulation

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
)

// usualSeeds are those of .ci/run. Between them they have all that the broken rules need.
const usualSeeds = "81,86,99,100"

const knownFile = "testdata/known-failures.txt"

var (
	seedsFlag      = flag.String("seeds", usualSeeds, "the stories, such as 7,101-300")
	histFlag       = flag.String("hist", "", "the binary to check (default: one built from this checkout)")
	checksFlag     = flag.String("checks", "1-6", "the checks, or none to record only")
	recordingsFlag = flag.String("recordings", os.Getenv("HIST_RECORDINGS"), "a folder that keeps recordings, so that Pulumi runs once for each story")
	keepFlag       = flag.String("keep", "", "a folder that gets the files of each run that fails")
	listFlag       = flag.String("list", "", "print the cases that these measures count, such as unknown,false-steps")
	updateFlag     = flag.Bool("update", false, "rewrite the list of known failures for these seeds and checks")
)

func TestMain(m *testing.M) { harness.Main(m) }

// numbers reads a list such as 7,101-300.
func numbers(t *testing.T, list string) (all []int) {
	t.Helper()
	for part := range strings.SplitSeq(list, ",") {
		from, to, _ := strings.Cut(part, "-")
		first, err := strconv.Atoi(from)
		must(t, err)
		last, err := strconv.Atoi(cmp.Or(to, from))
		must(t, err)
		for n := first; n <= last; n++ {
			all = append(all, n)
		}
	}
	return all
}

func chosenChecks(t *testing.T) (checks []Check) {
	t.Helper()
	if *checksFlag == "none" {
		return nil
	}
	for _, n := range numbers(t, *checksFlag) {
		if checks = append(checks, Check(n)); !slices.Contains(AllChecks, Check(n)) {
			t.Fatalf("-checks: there is no check %d", n)
		}
	}
	return checks
}

func binary(t *testing.T) string {
	t.Helper()
	if *histFlag == "" {
		return harness.HistBinary(t)
	}
	path, err := filepath.Abs(*histFlag)
	must(t, err)
	return path
}

func recordingOf(t *testing.T, seed int) *Recording {
	t.Helper()
	if *recordingsFlag == "" {
		return Record(t, Generate(seed))
	}
	return Recorded(t, *recordingsFlag, seed)
}

// played is a story with hist's answers.
type played struct {
	recording *Recording
	answers   *Answers
}

func TestSimulation(t *testing.T) {
	seeds, checks := numbers(t, *seedsFlag), chosenChecks(t)
	isUsual := *seedsFlag == usualSeeds && len(checks) == len(AllChecks)
	known := readKnown(t)
	var (
		mu       sync.Mutex
		failures []Failure
		stories  []played
		tally    = Tally{}
	)
	t.Run("seed", func(t *testing.T) {
		for _, seed := range seeds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				story, verdict := simulate(t, seed, checks)
				known.hold(t, story.recording, verdict.Failures, checks)
				mu.Lock()
				defer mu.Unlock()
				failures = append(failures, verdict.Failures...)
				tally.Add(verdict.Tally)
				if isUsual {
					stories = append(stories, story)
				}
			})
		}
	})
	if len(checks) == 0 {
		return
	}
	t.Logf("%d stories\n%s", len(seeds), report(failures, tally))
	known.holdBounds(t, tally, isUsual)
	if *updateFlag {
		known.update(t, seeds, checks, failures, tally, isUsual)
	}
	if len(stories) == len(seeds) {
		slices.SortFunc(stories, func(a, b played) int { return a.recording.Story.Seed - b.recording.Story.Seed })
		t.Run("broken rules", func(t *testing.T) { testBrokenRules(t, stories) })
		t.Run("open gate", func(t *testing.T) { testOpenGate(t, stories) })
		t.Run("replay", func(t *testing.T) { testReplay(t, stories[0].recording) })
	}
}

func simulate(t *testing.T, seed int, checks []Check) (played, *Verdict) {
	t.Helper()
	recording := recordingOf(t, seed)
	if len(checks) == 0 {
		return played{recording: recording}, &Verdict{}
	}
	dir := t.TempDir()
	if *keepFlag != "" {
		var err error
		dir, err = filepath.Abs(filepath.Join(*keepFlag, fmt.Sprint("seed-", seed)))
		must(t, err)
		must(t, os.RemoveAll(dir))
	}
	answers := Ask(t, binary(t), recording, checks, dir)
	verdict, err := Judge(recording, answers, checks)
	if err != nil {
		t.Fatalf("%v\n%s", err, recording.Tell(len(recording.Runs)))
	}
	for i := range recording.Runs {
		if !slices.ContainsFunc(verdict.Failures, func(f Failure) bool { return f.Run == i+1 }) {
			must(t, os.RemoveAll(filepath.Join(dir, fmt.Sprint("run-", i+1))))
		}
	}
	if *keepFlag != "" && len(verdict.Failures) > 0 {
		Files{"story.txt": text(tellFailures(recording, verdict.Failures))}.write(t, dir)
	}
	return played{recording, answers}, verdict
}

func tellFailures(recording *Recording, failures []Failure) string {
	story := recording.Tell(failures[len(failures)-1].Run)
	for _, f := range failures {
		story += "\n" + f.String()
	}
	return story + "\n"
}

// report lists the kinds of failure, each with the first stories that have it, and then the measures.
func report(failures []Failure, tally Tally) string {
	kinds := map[string][]int{}
	for _, f := range failures {
		kind := fmt.Sprintf("check %d: %s", f.Check, f.Kind)
		kinds[kind] = append(kinds[kind], f.Seed)
	}
	var lines []string
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		seeds := slices.Compact(slices.Sorted(slices.Values(kinds[kind])))
		lines = append(lines, fmt.Sprintf("%4d  %s; seeds %v", len(kinds[kind]), kind, seeds[:min(4, len(seeds))]))
	}
	for _, m := range Measures {
		if tally[m].Of > 0 {
			lines = append(lines, tally.Line(m))
		}
		if slices.Contains(strings.Split(*listFlag, ","), m.Name) {
			lines = append(lines, slices.Sorted(slices.Values(tally[m].Cases))...)
		}
	}
	return strings.Join(lines, "\n")
}
