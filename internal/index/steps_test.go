package index_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/internal/testing/testseed"
)

// hideEntries moves a backend's history files and live checkpoints away. Each of the functions
// that it returns brings back one entry, oldest first, and the last the live checkpoints.
func hideEntries(t *testing.T, folder string) []func() {
	hidden, groups := t.TempDir(), map[string][]string{}
	must(t, filepath.WalkDir(folder, func(path string, file os.DirEntry, err error) error {
		name, _, isEntry := strings.Cut(strings.Replace(file.Name(), ".history.", ".checkpoint.", 1), ".checkpoint.")
		if isEntry {
			stamp := name[strings.LastIndex(name, "-")+1:]
			groups[stamp] = append(groups[stamp], path)
		} else if !file.IsDir() && file.Name() != "meta.yaml" {
			groups["live"] = append(groups["live"], path)
		}
		return err
	}))
	var steps []func()
	for i, stamp := range slices.Sorted(maps.Keys(groups)) {
		for at, path := range groups[stamp] {
			must(t, os.Rename(path, filepath.Join(hidden, fmt.Sprint(i, "-", at))))
		}
		steps = append(steps, func() {
			for at, path := range groups[stamp] {
				must(t, os.Rename(filepath.Join(hidden, fmt.Sprint(i, "-", at)), path))
			}
		})
	}
	return steps
}

func TestRecordedHistoriesInStepsEqualAtOnce(t *testing.T) {
	eachHistory(t, func(t *testing.T, folder string) {
		atOnce := newDir(t)
		wanted, err := tryIngest(t.Context(), atOnce, folder, ingest.Options{})
		must(t, err)
		backend, err := ingest.Open(t.Context(), testbackend.URL(folder))
		must(t, err)
		defer backend.Close()
		for _, oneIn := range []int{1, 3} {
			dir, random := newDir(t), rand.New(rand.NewPCG(1, 1))
			steps := hideEntries(t, folder)
			for i, reveal := range steps {
				if reveal(); random.IntN(oneIn) > 0 && i < len(steps)-1 {
					continue
				}
				for _, want := range wanted {
					// A stack that has no files yet is an error, and the end shows any other.
					got, err := backend.Ingest(t.Context(), dir, want.Stack.SourceName(), ingest.Options{})
					if i == len(steps)-1 {
						must(t, err)
						wantTables(t, dir, got.Stack, tables(t, atOnce, want.Stack))
						wantWhole(t, dir, got.Stack)
					}
				}
			}
		}
	})
}

// mutate does one thing to a state, often one that breaks it.
func mutate(t *rapid.T, list []resource, serial int, dated bool) []resource {
	names := rapid.SampledFrom([]string{"a", "b", "c", "d"})
	stamp := ""
	if dated {
		stamp = fmt.Sprintf("2025-01-01T00:00:00.%09dZ", serial)
	}
	if len(list) == 0 {
		return []resource{testbackend.Provider("a", nil)}
	}
	at := rapid.IntRange(0, len(list)-1).Draw(t, "at")
	r := &list[at]
	actions := []string{"create", "delete", "rename", "input", "encrypt", "replace", "old copy", "parent", "provider", "depend", "move", "touch", "trouble"}
	switch rapid.SampledFrom(actions).Draw(t, "action") {
	case "create":
		return append(list, resource{Name: names.Draw(t, "name"), ID: strconv.Itoa(serial), Created: stamp, Component: serial%5 == 0})
	case "delete":
		return slices.Delete(list, at, at+1)
	case "rename":
		r.Name = names.Draw(t, "name")
	case "input":
		r.Inputs = props{"list": rapid.SliceOfN(names, 0, 3).Draw(t, "list")}
	case "encrypt":
		r.Inputs = props{"password": testbackend.Secret(fmt.Sprintf("v1:%d:%s", serial, strings.Repeat("A", 4+4*(serial/8%2))))}
	case "replace":
		r.ID, r.Created = strconv.Itoa(serial), stamp
	case "old copy":
		old := *r
		old.Delete = true
		return append(list, old)
	case "parent":
		r.Parent = names.Draw(t, "name")
	case "provider":
		r.Provider = names.Draw(t, "name")
	case "depend":
		r.Dependencies = rapid.SliceOfN(names, 0, 2).Draw(t, "names")
	case "move":
		list[0], list[at] = list[at], list[0]
	case "touch":
		r.Modified = stamp
	case "trouble":
		r.Fields = rapid.SampledFrom([]props{nil, {"pendingReplacement": true}, {"initErrors": []string{"no"}}}).Draw(t, "fields")
	}
	return list
}

func TestDrawnHistoriesInStepsEqualAtOnce(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	testseed.Check(t, func(t *rapid.T) {
		base, err := os.MkdirTemp(root, "")
		must(t, err)
		defer os.RemoveAll(base)
		backend := testbackend.New(t, filepath.Join(base, "backend"))
		inSteps, atOnce := index.Dir{Path: filepath.Join(base, "steps")}, index.Dir{Path: filepath.Join(base, "once")}
		var list []resource
		serial, dated := 0, rapid.Bool().Draw(t, "dated")
		for range rapid.IntRange(3, 12).Draw(t, "versions") {
			for range rapid.IntRange(1, 5).Draw(t, "mutations") {
				serial++
				list = mutate(t, list, serial, dated)
			}
			backend.Run(testbackend.Update{Kind: rapid.SampledFrom([]string{"update", "refresh"}).Draw(t, "kind")}, list...)
			if rapid.IntRange(0, 2).Draw(t, "ingest") > 0 {
				_, err := tryIngest(context.Background(), inSteps, backend.Dir, ingest.Options{Last: rapid.IntRange(0, 1).Draw(t, "last")})
				must(t, err)
			}
		}
		stack := ingested(t, inSteps, backend.Dir)
		wantTables(t, inSteps, stack, tables(t, atOnce, ingested(t, atOnce, backend.Dir)))
		wantWhole(t, inSteps, stack)
	})
}

func TestIdentityFollowsRenames(t *testing.T) {
	backend, dir := testbackend.New(t, t.TempDir()), newDir(t)
	group := resource{Name: "group", Component: true, Created: "2025-01-01T00:00:02Z"}
	db := resource{Name: "db", ID: "db-1", Created: "2025-01-01T00:00:01Z"}
	backend.Up(db)
	db.Name = "main"
	backend.Up(db)
	db.Parent = "group"
	backend.Up(group, db)
	backend.Rename("prod", group, db)
	backend.Up(group, db)
	backend.Up(group)
	db.ID, db.Created = "db-2", "2025-01-02T00:00:00Z"
	backend.Up(group, db)

	view(t, dir, ingested(t, dir, backend.Dir), func(r *index.Reader) {
		found := r.Named("urn:pulumi:dev::shop::test:index:Thing::db")
		if len(found) != 1 || len(r.Identities()) != 3 || string(found[0].URN()) != backend.URN("main") {
			t.Fatalf("found %+v among %d", found, len(r.Identities()))
		}
		var life []string
		for _, e := range r.Timeline(found[0]) {
			life = append(life, map[[3]bool]string{{true}: "created", {1: true}: "renamed", {2: true}: "deleted"}[[3]bool{e.Created(), e.Renamed, e.Deleted()}])
		}
		if got := strings.Join(life, " "); got != "created renamed renamed renamed deleted created" {
			t.Errorf("got %s", got)
		}
	})
}

func TestAnOldCopyAloneShowsAReplacement(t *testing.T) {
	backend, dir := testbackend.New(t, t.TempDir()), newDir(t)
	backend.Up(resource{Name: "db"})
	backend.Up(resource{Name: "db"}, resource{Name: "db", Delete: true})
	backend.Up(resource{Name: "db"}, resource{Name: "db", Delete: true})
	view(t, dir, ingested(t, dir, backend.Dir), func(r *index.Reader) {
		if v := r.Versions(); v[1].Tally.Replaced != 1 || v[2].Tally != (index.Tally{}) {
			t.Errorf("got %+v, then %+v", v[1].Tally, v[2].Tally)
		}
	})
}
