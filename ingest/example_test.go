package ingest_test

import (
	"context"
	"fmt"
	"os"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/ingest"
)

// This indexes two saved exports, twice. For a backend, start with [ingest.Open] or
// [ingest.Discover] instead.
func Example() {
	if err := indexExports(context.Background()); err != nil {
		fmt.Println(err)
	}
	// Output:
	// shop/dev: 2 new, 2 in all
	// shop/dev: 0 new, 2 in all
}

func indexExports(ctx context.Context) error {
	path, err := os.MkdirTemp("", "index")
	if err != nil {
		return err
	}
	defer os.RemoveAll(path)

	backend, err := ingest.OpenFiles(ctx, []string{"testdata/exports"}, "")
	if err != nil {
		return err
	}
	defer backend.Close()
	name, err := backend.Find(ctx, "dev", "")
	if err != nil {
		return err
	}
	for range 2 {
		result, err := backend.Ingest(ctx, index.Dir{Path: path}, name, ingest.Options{})
		if err != nil {
			return err
		}
		fmt.Printf("%s: %d new, %d in all\n", result.Stack, result.Added, result.Stack.Versions)
	}
	return nil
}
