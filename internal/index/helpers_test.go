package index_test

import (
	"context"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/internal/testing/testindex"
)

type (
	props    = testbackend.Props
	resource = testbackend.Resource
)

func must(t testbackend.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDir(t *testing.T) index.Dir { return index.Dir{Path: t.TempDir()} }

// tryIngest ingests every stack of a backend folder.
func tryIngest(ctx context.Context, dir index.Dir, folder string, options ingest.Options) ([]*ingest.Result, error) {
	backend, err := ingest.Open(ctx, testbackend.URL(folder))
	if err != nil {
		return nil, err
	}
	defer backend.Close()
	names, err := backend.Stacks(ctx)
	if err != nil {
		return nil, err
	}
	results := make([]*ingest.Result, len(names))
	for i, name := range names {
		if results[i], err = backend.Ingest(ctx, dir, name, options); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// ingested ingests a backend folder, and returns its first stack.
func ingested(t testbackend.T, dir index.Dir, folder string) index.Stack {
	t.Helper()
	results, err := tryIngest(context.Background(), dir, folder, ingest.Options{})
	must(t, err)
	return results[0].Stack
}

func view(t testbackend.T, dir index.Dir, stack index.Stack, read func(*index.Reader)) {
	t.Helper()
	must(t, index.View(context.Background(), dir, stack, func(r *index.Reader) error {
		read(r)
		return nil
	}))
}

func tables(t testbackend.T, dir index.Dir, stack index.Stack) string {
	t.Helper()
	text, err := testindex.Tables(dir, stack)
	must(t, err)
	return text
}

func wantTables(t testbackend.T, dir index.Dir, stack index.Stack, want string) {
	t.Helper()
	if difference := testindex.Difference(tables(t, dir, stack), want); difference != "" {
		t.Fatal("the tables differ at ", difference)
	}
}

func wantWhole(t testbackend.T, dir index.Dir, stack index.Stack) {
	t.Helper()
	health, err := dir.Check(context.Background(), stack)
	must(t, err)
	if !health.Whole() {
		t.Fatal("the index is not whole: ", health.Problems)
	}
}
