package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// labelledPreview is a recorded preview, with the verdict that each of its steps should get.
type labelledPreview struct {
	log      string
	runs     int
	verdicts map[string]string
}

func labelledPreviews(t *testing.T, path string) []*labelledPreview {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var previews []*labelledPreview
	for line := range strings.Lines(string(text)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		if len(previews) == 0 || previews[len(previews)-1].log != fields[0] {
			runs, _ := strconv.Atoi(fields[1])
			previews = append(previews, &labelledPreview{fields[0], runs, map[string]string{}})
		}
		previews[len(previews)-1].verdicts[fields[2]] = fields[3]
	}
	return previews
}

// eachLabelledPreview calls look with the backend as it stood before each labelled preview.
func eachLabelledPreview(t *testing.T, look func(story, log string, p *labelledPreview)) {
	labels, _ := filepath.Glob(filepath.Join(testbackend.Root(), "testdata", "*", "*.verdicts.tsv"))
	for _, path := range labels {
		name := strings.TrimSuffix(path, ".verdicts.tsv")
		backend := testbackend.Recorded(t, filepath.Base(name))
		previews := labelledPreviews(t, path)
		slices.SortStableFunc(previews, func(a, b *labelledPreview) int { return b.runs - a.runs })
		for i, preview := range previews {
			if i == 0 || preview.runs != previews[i-1].runs {
				cutLongestStack(t, backend, preview.runs)
				isolate(t, testbackend.URL(backend))
				hist(t, "ingest", "--all-stacks")
			}
			look(filepath.Base(name), filepath.Join(name+".logs", preview.log), preview)
		}
	}
}

// TestVerdictsOnRealPreviews holds every step to its label, but for those in misses.tsv. With -update it rewrites that file.
func TestVerdictsOnRealPreviews(t *testing.T) {
	var misses []string
	eachLabelledPreview(t, func(story, log string, preview *labelledPreview) {
		stdout, _, _ := hist(t, "review", "--offline", "--json", log)
		var answer struct {
			Steps []struct{ URN, Verdict string }
		}
		if err := json.Unmarshal([]byte(stdout), &answer); err != nil {
			t.Fatal(err)
		}
		got := map[string]string{}
		for _, step := range slices.Backward(answer.Steps) { // of namesakes, the worst counts
			got[step.URN[strings.LastIndex(step.URN, "::")+2:]] = step.Verdict
		}
		if len(got) != len(preview.verdicts) {
			t.Errorf("%s, %s: %d resources, not %d", story, preview.log, len(got), len(preview.verdicts))
		}
		for resource, want := range preview.verdicts {
			if got[resource] != want {
				misses = append(misses, strings.Join([]string{story, preview.log, resource, want, got[resource]}, "\t")+"\n")
			}
		}
	})
	slices.Sort(misses)
	path := filepath.Join(testbackend.Root(), "testdata", "stories", "misses.tsv")
	if *update {
		if err := os.WriteFile(path, []byte(strings.Join(misses, "")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	known := slices.Collect(strings.Lines(string(text)))
	for _, miss := range lists.Where(misses, func(miss string) bool { return !slices.Contains(known, miss) }) {
		t.Errorf("a new miss: %s", miss)
	}
	for _, miss := range lists.Where(known, func(miss string) bool { return !slices.Contains(misses, miss) }) {
		t.Errorf("no longer missed: %s", miss)
	}
}

func TestReviewAndExplainShareOneGate(t *testing.T) {
	gates := [][]string{{"any"}, {"risk"}, {"destructive"}, {"reverts"}, {"change,noise"}, {"any", "--min-severity", "critical"}}
	statuses := map[int]bool{}
	eachLabelledPreview(t, func(story, log string, preview *labelledPreview) {
		if _, _, status := hist(t, "review", "--offline", log); status != 0 {
			return // it failed, and review refuses it under any gate
		}
		for _, gate := range gates {
			flags := slices.Concat([]string{"--offline", log, "--fail-on"}, gate)
			_, _, reviewed := hist(t, append([]string{"review"}, flags...)...)
			if _, _, explained := hist(t, append([]string{"explain"}, flags...)...); explained != reviewed {
				t.Errorf("%s, %s, --fail-on %s: review exits with %d, and explain with %d", story, preview.log, gate, reviewed, explained)
			}
			statuses[reviewed] = true
		}
	})
	if !statuses[0] || !statuses[2] {
		t.Errorf("the gates only ever exit with %v", statuses)
	}
}

// cutLongestStack leaves the longest history of a backend as it stood after a number of runs.
func cutLongestStack(t *testing.T, backend string, runs int) {
	history := filepath.Join(backend, ".pulumi", "history")
	stacks, _ := filepath.Glob(filepath.Join(history, "*", "*"))
	size := func(stack string) int {
		files, _ := os.ReadDir(stack)
		return len(files)
	}
	longest := slices.MaxFunc(stacks, func(a, b string) int { return size(a) - size(b) })
	if err := testbackend.Cut(backend, strings.TrimPrefix(longest, history), runs); err != nil {
		t.Fatal(err)
	}
}

// writePreview writes a --diff preview of a stack, with resources that its history lacks.
func writePreview(t *testing.T, stack string, creations, deletions int) string {
	project, name, _ := strings.Cut(stack, "/")
	var text strings.Builder
	fmt.Fprintf(&text, "Previewing update (%s):\n", name)
	for i := range creations + deletions {
		sign, op := "+", "create"
		if i >= creations {
			sign, op = "-", "delete"
		}
		fmt.Fprintf(&text, "    %s aws:s3/bucket:Bucket: (%s)\n        [urn=urn:pulumi:%s::%s::aws:s3/bucket:Bucket::%s-%d-<b>@né|]\n", sign, op, name, project, op, i)
	}
	fmt.Fprintf(&text, "Resources:\n    + %d to create\n    - %d to delete\n", creations, deletions)
	path := filepath.Join(t.TempDir(), "preview.txt")
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestACommentFitsAndLosesTheLeastImportantFirst(t *testing.T) {
	eachStack(t, "quiet", func(stack string) {
		random := rand.New(rand.NewPCG(12, 1))
		for range 6 {
			args, creations, deletions := []string{"review", "--offline", "--format", "markdown"}, 0, 0
			for range 1 + random.IntN(30) {
				c, d := random.IntN(200), random.IntN(1+random.IntN(200))
				args, creations, deletions = append(args, writePreview(t, stack, c, d)), creations+c, deletions+d
			}
			comment, stderr, status := hist(t, args...)
			if status != 0 || len(comment) > 65536 || !strings.HasPrefix(comment, "<!-- hist-review -->\n") {
				t.Fatalf("status %d, %d bytes: %s", status, len(comment), stderr)
			}
			headings := regexp.MustCompile(`(?m)^.*(INCOMPLETE|holds data).*$`).ReplaceAllString(comment, "")
			created, deleted := strings.Count(headings, "create-"), strings.Count(headings, "delete-")
			switch isCut := strings.Contains(comment, "left out to fit"); {
			case isCut == (created == creations && deleted == deletions), isCut && len(comment) < 64000:
				t.Errorf("it has %d of %d creations and %d of %d deletions in %d bytes, and says it is cut: %t", created, creations, deleted, deletions, len(comment), isCut)
			case created > 0 && deleted < deletions:
				t.Errorf("it keeps creations, and drops %d deletions", deletions-deleted)
			case strings.Count(comment, "<details>") != strings.Count(comment, "</details>"):
				t.Error("a fold is left open")
			case regexp.MustCompile("(?m)^[^`\n]*(<b>|@né)").MatchString(comment):
				t.Error("a name acts as markup")
			}
		}
	})
}

func TestAPreviewThatIsCutPassesOnlyIfNoStepIsLost(t *testing.T) {
	type answer struct {
		Steps []struct{ URN, Verdict string }
	}
	random := rand.New(rand.NewPCG(12, 2))
	logs, _ := filepath.Glob(filepath.Join(testbackend.Root(), "testdata", "stories", "aws-ledger.logs", "0[67]-before.preview*"))
	eachStack(t, "aws-ledger", func(stack string) {
		for _, log := range logs {
			text, err := os.ReadFile(log)
			if err != nil {
				t.Fatal(err)
			}
			whole := ask[answer](t, "review", "--offline", log)
			for range 12 {
				// Most cuts fall near the end, where the summary is.
				end := len(text) - 1 - random.IntN(1+random.IntN(1+random.IntN(len(text)-1)))
				path := filepath.Join(t.TempDir(), "cut.txt")
				if err := os.WriteFile(path, text[:end], 0o600); err != nil {
					t.Fatal(err)
				}
				stdout, stderr, status := hist(t, "review", "--offline", "--json", "-s", stack, path)
				var cut answer
				if json.Unmarshal([]byte(stdout), &cut) != nil || strings.Contains(stderr, "internal error") || status == 0 && !slices.Equal(cut.Steps, whole.Steps) {
					t.Errorf("%s up to byte %d: status %d with %v, of %v: %s", log, end, status, cut.Steps, whole.Steps, stderr)
				}
			}
		}
	})
}

// stoppedReleases are the ordinary ones that the gate on risk stops.
var stoppedReleases = []string{
	// The table does not show to which port a rule moves that lets in everyone.
	"aws-catalog 05-before.preview.log", "aws-catalog 07-before.preview-refresh.log",
	// The table does not show that the program has taken in the drift.
	"k8s-search 08-before.preview.log",
	// There are no facts on the types of a dynamic provider.
	"node-workspace 03-before.preview.diff.log", "node-workspace 03-before.preview.log",
	"node-workspace 06-before.preview.diff.log", "node-workspace 06-before.preview.log",
}

func TestTheGateOnRiskStopsWhatMatters(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(testbackend.Root(), "testdata", "stories", "gate.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	labels := map[string]string{}
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		labels[fields[0]+" "+fields[1]] = fields[2]
	}
	eachLabelledPreview(t, func(story, log string, preview *labelledPreview) {
		name := story + " " + preview.log
		gate, isLabelled := map[string]string{"data": "data-loss", "hotfix": "risk", "ordinary": "risk"}[labels[name]]
		if !isLabelled {
			return
		}
		_, stderr, status := hist(t, "review", "--offline", "--fail-on", gate, log)
		if mustStop := labels[name] != "ordinary" || slices.Contains(stoppedReleases, name); mustStop != (status == 2) {
			t.Errorf("%s is labelled %s, and --fail-on %s exits with %d: %s", name, labels[name], gate, status, stderr)
		}
	})
}
