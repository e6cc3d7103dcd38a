// Command compare asks two hist binaries the same questions about archived backends, and prints the
// answers that differ in more than spacing. It shows what a change does to the output:
//
//	go run ./internal/testing/compare OLD NEW testdata/*/*.tar.gz
//
// The texts in NAME.logs beside an archive, and those named NAME.* in ../messages, are explained too.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/internal/work"
)

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: compare OLD NEW ARCHIVE...")
	}
	asked, differing := 0, 0
	for _, archive := range os.Args[3:] {
		n, wrong, err := compare(os.Args[1], os.Args[2], archive)
		if err != nil {
			log.Fatal(err)
		}
		asked, differing = asked+n, differing+wrong
	}
	fmt.Printf("%d of %d answers differ\n", differing, asked)
	os.Exit(min(differing, 1))
}

// binary is one hist with an index of its own.
type binary struct{ path, home, backend string }

var ofThisRun = regexp.MustCompile(`"(indexed_at|generated)": ?"[^"]*"|indexed (just now|\w+ \w+ ago)`)

func (b binary) ask(args ...string) string {
	cmd := exec.Command(b.path, args...)
	cmd.Env = []string{"HOME=" + b.home, "PULUMI_HOME=" + b.home, "HIST_INDEX=" + b.home, "PULUMI_BACKEND_URL=" + testbackend.URL(b.backend), "COLUMNS=100"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		out = fmt.Appendln(out, err)
	}
	return strings.ReplaceAll(ofThisRun.ReplaceAllString(string(out), `"when":""`), b.home, "HOME")
}

func compare(oldPath, newPath, archive string) (asked, differing int, err error) {
	dir, err := os.MkdirTemp("", "compare")
	if err != nil {
		return 0, 0, err
	}
	defer os.RemoveAll(dir)
	backend := filepath.Join(dir, "backend")
	if err := testbackend.Unpack(archive, backend); err != nil {
		return 0, 0, err
	}
	older, newer := binary{oldPath, filepath.Join(dir, "old"), backend}, binary{newPath, filepath.Join(dir, "new"), backend}
	older.ask("ingest", "--all-stacks")
	newer.ask("ingest", "--all-stacks")
	for _, question := range questions(newer, archive) {
		var was, is string
		group, _ := work.NewGroup(context.Background(), work.NoLimit)
		group.Go(func() error {
			was = older.ask(question...)
			return nil
		})
		is = newer.ask(question...)
		_ = group.Wait() // nothing in it fails
		asked++
		if !slices.Equal(strings.Fields(was), strings.Fields(is)) {
			differing++
			fmt.Printf("%s: hist %s\n%s\n", filepath.Base(archive), strings.Join(question, " "), diff.Diff("old", []byte(was), "new", []byte(is)))
		}
	}
	return asked, differing, nil
}

func questions(b binary, archive string) [][]string {
	var all [][]string
	for _, stack := range valuesOf(b.ask("stacks", "--json"), "stacks", "stack") {
		var own [][]string
		for _, command := range []string{"doctor", "refs", "flapping", "drift", "why", "log", "providers"} {
			own = append(own, []string{command}, []string{command, "--json"}, []string{command, "--all", "--json"})
		}
		own = append(own, []string{"dump"}, []string{"report", "-o", "-"}, []string{"search", "a", "--json"}, []string{"repair", "--json"})
		for _, text := range textsOf(archive) {
			own = append(own, []string{"explain", "--offline", text}, []string{"explain", "--offline", text, "--json"})
		}
		var urns []string
		for _, version := range valuesOf(b.ask("log", "--json", "-s", stack), "versions", "version") {
			own = append(own, []string{"diff", version}, []string{"diff", version, "--json"})
			urns = append(urns, valuesOf(b.ask("diff", version, "--json", "-s", stack), "resources", "urn")...)
		}
		for _, urn := range lists.Distinct(urns) {
			own = append(own, []string{"blame", urn, "--json"}, []string{"blame", urn, "*", "--json"})
		}
		for _, question := range own {
			all = append(all, append(question, "-s", stack))
		}
	}
	return all
}

func textsOf(archive string) []string {
	name := strings.TrimSuffix(archive, ".tar.gz")
	logs, _ := filepath.Glob(name + ".logs/*")
	messages, _ := filepath.Glob(filepath.Join(filepath.Dir(name), "..", "messages", filepath.Base(name)+".*"))
	return append(logs, messages...)
}

// valuesOf returns one key's value in each member of a list in an answer.
func valuesOf(answer, list, key string) []string {
	var members map[string]json.RawMessage
	var rows []map[string]json.RawMessage
	_, object, _ := strings.Cut(answer, "{") // warnings come first
	if json.Unmarshal([]byte("{"+object), &members) != nil || json.Unmarshal(members[list], &rows) != nil {
		return nil
	}
	return lists.Map(rows, func(row map[string]json.RawMessage) string { return rawjson.String(row[key]) })
}
