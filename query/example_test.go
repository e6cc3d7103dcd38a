package query_test

import (
	"context"
	"fmt"
	"os"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/ingest"
	"github.com/stackhist/hist/query"
)

// This ingests the demo backend, and asks it for broken references.
func Example() {
	folder, _ := os.MkdirTemp("", "hist-example")
	defer os.RemoveAll(folder)
	if err := printBrokenReferences(context.Background(), index.Dir{Path: folder}); err != nil {
		fmt.Println(err)
	}
	// Output: provider broke at 16+1, with 18 referrers
}

func printBrokenReferences(ctx context.Context, dir index.Dir) error {
	backend, err := ingest.Open(ctx, "file://../testdata/demo")
	if err != nil {
		return err
	}
	defer backend.Close()
	result, err := backend.Ingest(ctx, dir, ingest.StackName{Project: "web-tier", Stack: "dev"}, ingest.Options{})
	if err != nil {
		return err
	}
	return query.Read(ctx, dir, result.Stack, query.Options{}, func(h *query.History) error {
		refs, err := h.Refs(query.Filter{})
		for _, ref := range refs {
			fmt.Printf("%s broke at %s, with %d referrers\n", ref.Kind, ref.BrokeAt, len(ref.Referrers))
		}
		return err
	})
}
