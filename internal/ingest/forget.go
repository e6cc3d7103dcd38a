package ingest

import (
	"context"
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/runs"
)

// RecordedRuns returns the files of a stack's runs in the index folder. Stacks of one name share a
// folder there, so where indexed has a namesake, only the runs that fit this stack are its own.
func RecordedRuns(ctx context.Context, dir index.Dir, stack index.Stack, indexed []index.Stack) (paths []string, err error) {
	isOwn := func(string) bool { return true }
	isNamesake := func(other index.Stack) bool {
		return other.Path != stack.Path && other.Name.Project == stack.Name.Project && other.Name.Stack == stack.Name.Stack
	}
	if slices.ContainsFunc(indexed, isNamesake) {
		var known map[string]index.Run
		// A damaged index cannot tell its runs, and is still to be forgotten.
		if writer, err := index.Resume(ctx, dir, stack); err == nil {
			known, _ = writer.Runs()
			_ = writer.Close() // nothing was written
		}
		isOwn = func(id string) bool { return known[id].Entry != "" || known[id].Preview != nil }
	}
	if paths, err = runs.LocalFiles(ownRuns(dir), stack.Name, isOwn); err != nil {
		return nil, fmt.Errorf("cannot list the recorded runs of %s: %w", stack, err)
	}
	return paths, nil
}
