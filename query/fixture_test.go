package query_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/query"
)

type (
	props    = testbackend.Props
	resource = testbackend.Resource
	run      = testbackend.Update
)

// ingested returns an index of every stack in a backend folder.
func ingested(t testbackend.T, backendDir, indexDir string) (index.Dir, []index.Stack) {
	t.Helper()
	ctx, dir := context.Background(), index.Dir{Path: indexDir}
	backend, err := ingest.Open(ctx, testbackend.URL(backendDir))
	check(t, err)
	defer backend.Close()
	names, err := backend.Stacks(ctx)
	check(t, err)
	for _, outcome := range backend.IngestAll(ctx, dir, names, ingest.Options{}) {
		check(t, outcome.Err)
	}
	stacks, err := dir.Stacks(ctx)
	check(t, err)
	return dir, stacks
}

func read(t testbackend.T, dir index.Dir, stack index.Stack, ask func(*query.History)) {
	t.Helper()
	check(t, query.Read(context.Background(), dir, stack, query.Options{}, func(h *query.History) error {
		ask(h)
		return nil
	}))
}

// ask opens the history of a backend's first stack.
func ask(t *testing.T, backendDir string, question func(*query.History)) {
	t.Helper()
	dir, stacks := ingested(t, backendDir, t.TempDir())
	read(t, dir, stacks[0], question)
}

func diagnose(t *testing.T, backendDir string) (d *query.Diagnosis) {
	t.Helper()
	ask(t, backendDir, func(h *query.History) {
		var err error
		d, err = h.Doctor(query.Filter{All: true})
		check(t, err)
	})
	return d
}

func check(t testbackend.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect compares what describe says of each item with want, in any order.
func expect[T any](t *testing.T, items []T, describe func(T) string, want ...string) {
	t.Helper()
	var got []string
	for _, item := range items {
		got = append(got, describe(item))
	}
	slices.Sort(got)
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Errorf("got:\n  %s\nwant:\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

// cites fails unless a finding's summary or evidence holds each text.
func cites(t *testing.T, f query.Finding, texts ...string) {
	t.Helper()
	said := fmt.Sprint(f.Summary, f.Evidence, f.Next)
	for _, text := range texts {
		if !strings.Contains(said, text) {
			t.Errorf("%q is not in: %s", text, said)
		}
	}
}

func newStack(t *testing.T) *testbackend.Stack { return testbackend.New(t, t.TempDir()) }

// now returns a time within the next run of a stack.
func now(s *testbackend.Stack) string {
	return s.Clock.Add(time.Hour - time.Second).Format(time.RFC3339)
}

func commit(id string) map[string]string {
	return map[string]string{"git.head": id, "git.dirty": "false"}
}

func withRefresh(id string) map[string]string {
	environment := commit(id)
	environment["pulumi.flag.refresh"] = "true"
	return environment
}

var refresh = run{Kind: "refresh"}
