package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

// An example is a console block after a comment that names its history: "demo", a recorded one, or
// several joined by "+". "@6" after a name leaves its first six runs.
// Each "$" line is run from the repository's root. Output that ends in a line
// "..." is the start of the real output. If it begins with that line, it is one paragraph of it.
var example = regexp.MustCompile("(?s)(<!-- history: (\\S+) -->\n```console\n)(.*?)(```\n)")

const elided = "...\n"

// TestDocsShowRealOutput holds the examples of the manual. With -update it rewrites them.
func TestDocsShowRealOutput(t *testing.T) {
	root := testbackend.Root()
	tests := testNames(t, root)
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	guides, _ := filepath.Glob(filepath.Join(root, "docs", "*", "*.md"))
	for _, page := range append(append(pages, guides...), filepath.Join(root, "README.md"), filepath.Join(root, "CONTRIBUTING.md")) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		rewritten := example.ReplaceAllStringFunc(string(text), func(block string) string {
			parts := example.FindStringSubmatch(block)
			session := replay(t, parts[2], parts[3])
			if session != parts[3] && !*update {
				t.Errorf("%s shows:\n%s\nbut hist prints:\n%s", page, parts[3], session)
			}
			return parts[1] + session + parts[4]
		})
		if *update && rewritten != string(text) {
			if err := os.WriteFile(page, []byte(rewritten), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		checkLinks(t, page, string(text))
		for _, name := range namedTest.FindAllStringSubmatch(string(text), -1) {
			if !strings.Contains(tests, name[1]) {
				t.Errorf("%s names the test %s, which is not there", page, name[1])
			}
		}
	}
}

var namedTest = regexp.MustCompile("`(Test\\w+|[\\w-]+\\.txtar)`")

// testNames returns a text with the name of every test and script, since a promise in the manual names the test that holds it.
func testNames(t *testing.T, root string) string {
	var names strings.Builder
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			names.WriteString(filepath.Base(path) + "\n")
			return err
		}
		source, err := os.ReadFile(path)
		for line := range strings.Lines(string(source)) {
			if strings.HasPrefix(line, "func Test") {
				names.WriteString(line)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names.String()
}

// replay runs the commands of a session, and returns it with their output.
func replay(t *testing.T, history, session string) string {
	work := t.TempDir()
	t.Chdir(work)
	for _, name := range []string{"demo", "messages"} {
		if err := os.CopyFS(filepath.Join(work, "testdata", name), os.DirFS(filepath.Join(testbackend.Root(), "testdata", name))); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(filepath.Join(testbackend.Root(), "testdata", "stories"), "testdata/stories"); err != nil {
		t.Fatal(err)
	}
	// A live checkpoint's time is its file's, which in a clone is that of the checkout.
	edited := time.Date(2026, 12, 25, 11, 20, 0, 0, time.UTC)
	if err := os.Chtimes("testdata/demo/.pulumi/stacks/web-tier/dev.json", edited, edited); err != nil {
		t.Fatal(err)
	}
	if history == "demo" {
		isolate(t, "")
	} else {
		ingestAll(t, strings.Split(history, "+"))
	}
	var replayed strings.Builder
	for _, exchange := range strings.Split("\n"+session, "\n$ ")[1:] {
		command, shown, _ := strings.Cut(strings.TrimSuffix(exchange, "\n")+"\n", "\n")
		line, withStderr := strings.CutSuffix(strings.TrimPrefix(command, "go run ./cmd/"), " 2>&1")
		stdout, stderr, _ := hist(t, commandsIn("  " + line)[0]...)
		if withStderr {
			stdout += stderr
		}
		if excerpt, isExcerpt := strings.CutPrefix(shown, elided); isExcerpt {
			stdout = elided + paragraph(t, stdout, strings.Fields(excerpt)[0])
		} else if lines := strings.SplitAfter(stdout, "\n"); strings.HasSuffix(shown, elided) {
			stdout = strings.Join(lines[:min(strings.Count(shown, "\n")-1, len(lines))], "") + elided
		}
		replayed.WriteString("$ " + command + "\n" + stdout)
	}
	return replayed.String()
}

// ingestAll makes one index of some histories. Pulumi is logged in to the backend if there is only one.
func ingestAll(t *testing.T, histories []string) {
	isolate(t, "")
	for _, history := range histories {
		history, upTo, _ := strings.Cut(history, "@")
		dir := testbackend.Recorded(t, history)
		if runs, err := strconv.Atoi(upTo); err == nil {
			cutLongestStack(t, dir, runs)
		}
		url := testbackend.URL(dir)
		if _, err := os.Stat(filepath.Join(dir, "runs")); err == nil {
			t.Setenv("HIST_RUNS", filepath.Join(dir, "runs"))
		}
		if _, stderr, status := hist(t, "ingest", "--all-stacks", "--backend", url); status != 0 {
			t.Fatal(stderr)
		}
		if len(histories) == 1 {
			t.Setenv("PULUMI_BACKEND_URL", url)
		}
	}
}

// paragraph returns the first of a text's paragraphs that begins with a word.
func paragraph(t *testing.T, text, word string) string {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if strings.HasPrefix(paragraph, word+" ") {
			return strings.TrimSuffix(paragraph, "\n") + "\n"
		}
	}
	t.Fatalf("no paragraph begins with %s:\n%s", word, text)
	return ""
}

var localLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)

func checkLinks(t *testing.T, page, text string) {
	for _, link := range localLink.FindAllStringSubmatch(text, -1) {
		target := page
		if link[1] != "" {
			target = filepath.Join(filepath.Dir(page), link[1])
		}
		content, _ := os.ReadFile(target)
		anchors := regexp.MustCompile(`[^\w\n# -]`).ReplaceAllString(strings.ToLower(string(content)), "")
		if _, err := os.Stat(target); err != nil || link[2] != "" && !strings.Contains(strings.ReplaceAll(anchors, " ", "-"), "#-"+link[2]+"\n") {
			t.Errorf("%s links to %s, which is not there", page, link[0])
		}
	}
}
