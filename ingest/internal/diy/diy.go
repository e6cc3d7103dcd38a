// Package diy reads the history of a self-managed ("DIY") Pulumi backend.
//
// One reader of Pulumi's layout works over a small read-only store, so that every kind of
// storage gives the same answers. Pulumi's own backend is not used, because opening it can write.
package diy

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/stackhist/hist/ingest/internal/source"
)

var schemes = []string{"file", "s3", "gs", "azblob", "postgres", "postgresql"}

// Handles reports whether url names a self-managed backend, or is the path of an existing folder.
func Handles(url string) bool {
	if scheme, _, isURL := strings.Cut(url, "://"); isURL {
		return slices.Contains(schemes, scheme)
	}
	info, err := os.Stat(url)
	return err == nil && info.IsDir()
}

// Open connects to a backend and checks that it holds Pulumi state.
func Open(ctx context.Context, url string) (source.Source, error) {
	store, err := openStore(ctx, url)
	if err != nil {
		return nil, err
	}
	b := &backend{store: store}
	if err := b.checkIsBackend(ctx); err != nil {
		_ = store.close()
		return nil, err
	}
	return b, nil
}

func openStore(_ context.Context, url string) (store, error) {
	scheme, _, isURL := strings.Cut(url, "://")
	if !isURL || scheme == "file" {
		return openFolder(url)
	}
	return nil, fmt.Errorf("%q is not a kind of backend that hist can read", scheme)
}
