package main

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

func answerOf(t *testing.T, args ...string) string {
	t.Helper()
	stdout, stderr, status := hist(t, args...)
	if status != 0 {
		t.Fatalf("hist %q exits %d: %s", args, status, stderr)
	}
	return stdout
}

func decodeAnswer[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return value
}

var packPattern = regexp.MustCompile(`<data [^>]*>([^<]*)</data>`)

// reportOf returns a report's markup, and the JSON that is packed into it: the picture comes first.
func reportOf(t *testing.T, flags ...string) (markup string, packs []string) {
	t.Helper()
	page := answerOf(t, append([]string{"report", "-o", "-"}, flags...)...)
	for _, match := range packPattern.FindAllStringSubmatch(page, -1) {
		reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(match[1])))
		if err != nil {
			t.Fatal(err)
		}
		text, err := io.ReadAll(reader)
		if err != nil {
			t.Fatal(err)
		}
		packs = append(packs, string(text))
	}
	return packPattern.ReplaceAllString(page, ""), packs
}

type drawing struct {
	Columns   []struct{ Version string }
	Resources []struct {
		Name, URN string
		Earlier   bool
		Columns   []int
		Actions   []string
	}
	Bands []struct {
		Kind     string
		Findings []struct {
			Marks []struct {
				Resource, First, Last int
				Origin                bool
			}
		}
	}
}

// marks spells those of one kind of finding as "name first-last", with "*" after an origin.
func (d drawing) marks(kind string) (marks []string) {
	for _, band := range d.Bands {
		for _, finding := range band.Findings {
			for _, m := range finding.Marks {
				name := "(stack)"
				if m.Resource >= 0 {
					name = d.Resources[m.Resource].Name
				}
				if m.Origin {
					name += "*"
				}
				if band.Kind == kind {
					marks = append(marks, fmt.Sprintf("%s %s-%s", name, d.Columns[m.First].Version, d.Columns[m.Last].Version))
				}
			}
		}
	}
	return marks
}

func TestReportDrawsFindingsWhereTheyHappened(t *testing.T) {
	for _, c := range []struct {
		history, flags, kind string
		count                int
		some                 []string
	}{
		{"unknown-provider", "", "refs", 36, []string{"k8s-ssa-provider* 7-8", "ssa-apps 7-8"}},
		{"unknown-provider", "--since 8", "refs", 36, []string{"k8s-ssa-provider* 8-8"}},
		{"unknown-provider", "", "failures", 1, []string{"(stack) 6-8"}},
		{"provider-cascade", "--since 11", "cascades", 13, []string{"aks* 12-12", "aks-provider 12-12"}},
		{"refresh-flap", "--type Function", "flapping", 9, []string{"warmer 3-3", "warmer 15-15"}},
		{"refresh-flap", "", "drift", 4, []string{"warmer 16-16", "api-5xx 12-12", "jobs 9-9", "sg-common 7-7"}},
	} {
		isolate(t, testbackend.URL(testbackend.Recorded(t, c.history)))
		answerOf(t, "ingest")
		_, packs := reportOf(t, strings.Fields(c.flags)...)
		marks := decodeAnswer[drawing](t, packs[0]).marks(c.kind)
		if len(marks) != c.count || slices.ContainsFunc(c.some, func(want string) bool { return !slices.Contains(marks, want) }) {
			t.Errorf("%s %s: %s has the %d marks %q", c.history, c.flags, c.kind, len(marks), marks)
		}
	}
}

func TestReportEndsASpanForAReferrerThatIsMendedEarly(t *testing.T) {
	s := testbackend.New(t, t.TempDir())
	user := func(name string, on ...string) testbackend.Resource {
		return testbackend.Resource{Name: name, Dependencies: on}
	}
	s.Up(user("db"), user("early", "db"), user("late", "db"))
	s.Up(user("early", "db"), user("late", "db"))
	s.Up(user("early"), user("late", "db"))
	isolate(t, s.URL())
	answerOf(t, "ingest")
	_, packs := reportOf(t)
	if marks := decodeAnswer[drawing](t, packs[0]).marks("refs"); !slices.Equal(marks, []string{"db* 2-3", "early 2-2", "late 2-3"}) {
		t.Errorf("marks: %q", marks)
	}
}

type dumpRow struct {
	RowType                        string `json:"row_type"`
	Version, URN, Action, Path, ID string
	Old                            string `json:"old_value"`
	New                            string `json:"new_value"`
}

func dumpOf(t *testing.T, flags ...string) (rows []dumpRow) {
	t.Helper()
	for line := range strings.Lines(answerOf(t, append([]string{"dump"}, flags...)...)) {
		row := decodeAnswer[dumpRow](t, line)
		for _, value := range []string{row.Old, row.New} {
			if value != "" && !json.Valid([]byte(value)) {
				t.Errorf("a value is not JSON: %s", line)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// The picture has a mark, and the dump a row, for just what hist log tells of each resource, its old
// copies aside, and every finding of the dump can be linked to in the page.
func TestReportAndDumpAgreeWithTheLog(t *testing.T) {
	for _, name := range []string{"surgery", "provider-cascade", "dynamic-outputs", "failed-update", "quiet"} {
		isolate(t, testbackend.URL(testbackend.Recorded(t, name)))
		answerOf(t, "ingest")
		markup, packs := reportOf(t)
		picture := decodeAnswer[drawing](t, packs[0])
		var drawn, logged, dumped []string
		for _, r := range picture.Resources {
			type entry struct {
				Version  string
				Resource struct {
					URN, Action string
					OldCopy     bool `json:"old_copy"`
				}
			}
			log := decodeAnswer[struct{ Versions []entry }](t, answerOf(t, "log", r.URN, "-n", "0", "--json"))
			log.Versions = slices.DeleteFunc(log.Versions, func(v entry) bool { return v.Resource.OldCopy })
			for i, v := range slices.Backward(log.Versions) {
				logged = append(logged, v.Version+v.Resource.URN+v.Resource.Action)
				if at := len(log.Versions) - 1 - i; len(r.Columns) == len(log.Versions) {
					drawn = append(drawn, picture.Columns[r.Columns[at]].Version+v.Resource.URN+r.Actions[at])
				}
			}
		}
		for _, row := range dumpOf(t) {
			if row.RowType == "changes" && row.URN != "" {
				dumped = append(dumped, row.Version+row.URN+row.Action)
			}
			if row.RowType == "findings" && strings.Count(markup, ` id="`+row.ID+`"`) != 1 {
				t.Errorf("%s: the page has no one place for %s", name, row.ID)
			}
		}
		if len(logged) == 0 || !slices.Equal(drawn, logged) || !slices.Equal(slices.Sorted(slices.Values(slices.Compact(dumped))), slices.Sorted(slices.Values(logged))) {
			t.Errorf("%s:\nlogged %q\ndrawn  %q\ndumped %q", name, logged, drawn, dumped)
		}
	}
}

func TestReportAndDumpKeepSecrets(t *testing.T) {
	s := leakyStack(t)
	s.Up(testbackend.Resource{Name: "db", Inputs: testbackend.Props{"added": testbackend.PlainSecret(`"` + marked + `"`)}})
	isolate(t, s.URL())
	answerOf(t, "ingest")
	for _, flags := range [][]string{{"--all"}, {"--all", "--reveal"}} {
		markup, packs := reportOf(t, flags...)
		for what, text := range map[string]string{"report": markup + strings.Join(packs, ""), "dump": fmt.Sprint(dumpOf(t, flags...)) + answerOf(t, append([]string{"dump"}, flags...)...)} {
			for part, want := range map[string]bool{marked: false, "[secret]": true, unmarked: slices.Contains(flags, "--reveal")} {
				if strings.Contains(text, part) != want {
					t.Errorf("%s %q: holds %s is %t", what, flags, part, !want)
				}
			}
		}
	}
}

func TestReportAndDumpKeepTextInert(t *testing.T) {
	isolate(t, troubledStack(t, hostile).URL())
	answerOf(t, "ingest")
	markup, packs := reportOf(t, "--all")
	active := func(c rune) bool { return c != '\n' && unicode.In(c, unicode.Cc, unicode.Bidi_Control) }
	if strings.Contains(markup, "<img") || strings.ContainsFunc(markup+answerOf(t, "dump"), active) {
		t.Error("state text acts in the page or the dump")
	}
	for _, pack := range packs {
		if text := fmt.Sprint(decodeAnswer[any](t, pack)); strings.ContainsFunc(text, active) {
			t.Errorf("the script is given %q", text)
		}
	}
}

func TestReportCutsLongValuesAndDumpDoesNot(t *testing.T) {
	s, long := testbackend.New(t, t.TempDir()), strings.Repeat("some words ", 20_000)
	for _, middle := range []string{"before", "after"} {
		s.Up(testbackend.Resource{Name: "page", Inputs: testbackend.Props{"body": long + middle + " " + long}})
	}
	isolate(t, s.URL())
	answerOf(t, "ingest")
	_, packs := reportOf(t)
	if details := strings.Join(packs[1:], ""); len(details) > 3000 || !strings.Contains(details, " before ") || !strings.Contains(details, " after ") {
		t.Errorf("details: %.4000s", details)
	}
	if !slices.ContainsFunc(dumpOf(t), func(row dumpRow) bool { return row.New == `"`+long+"after "+long+`"` }) {
		t.Error("the dump lacks the whole value")
	}
}

func TestReportCountsTheFindingsThatItLeavesOut(t *testing.T) {
	const resources, versions = 300, 10
	s := testbackend.New(t, t.TempDir())
	for v := range versions {
		var all []resource
		for i := range resources {
			all = append(all, resource{Name: fmt.Sprint("r", i), ID: fmt.Sprint("id", i, "-", v), Inputs: props{"image": fmt.Sprint("image-", v)}})
		}
		s.Up(all...)
	}
	isolate(t, s.URL())
	answerOf(t, "ingest")
	markup, packs := reportOf(t)
	told := regexp.MustCompile(`leaves out (\d+) findings and the causes of (\d+) older replacements`).FindStringSubmatch(markup)
	if told == nil {
		t.Fatal("the page does not say what it leaves out")
	}
	listed, marks := strings.Count(markup, `<details class="finding"`), 0
	for _, r := range decodeAnswer[drawing](t, packs[0]).Resources {
		marks += lists.Count(r.Actions, func(action string) bool { return action == "replaced" })
	}
	omitted, untraced := decodeAnswer[int](t, told[1]), decodeAnswer[int](t, told[2])
	if want := resources * (versions - 1); listed+omitted+untraced != want || marks != want {
		t.Errorf("of %d replacements, %d are drawn, %d listed, %d left out and %d not traced", want, marks, listed, omitted, untraced)
	}
}
