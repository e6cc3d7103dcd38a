// Package diy reads the history of a self-managed ("DIY") Pulumi backend.
//
// One reader of Pulumi's layout works over a small read-only store, so that every kind of
// storage gives the same answers. Pulumi's own backend is not used, because opening it can write.
package diy

import (
	"context"
	"fmt"
	"net/url"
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

// Location returns what the source of url would call itself, without contacting it.
func Location(url string) (string, error) {
	place, err := locate(url)
	if err != nil {
		return "", err
	}
	return place.location(), nil
}

// Open connects to a backend and checks that it holds Pulumi state.
func Open(ctx context.Context, url string) (source.Source, error) {
	place, err := locate(url)
	if err != nil {
		return nil, err
	}
	store, err := place.open(ctx)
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

// place is a backend's URL, understood but not yet opened.
type place interface {
	location() string
	open(ctx context.Context) (store, error)
}

func locate(text string) (place, error) {
	scheme, _, isURL := strings.Cut(text, "://")
	if !isURL || scheme == "file" {
		root, err := folderPath(text)
		return folder{root}, err
	}
	if !slices.Contains(schemes, scheme) {
		return nil, fmt.Errorf("%q is not a kind of self-managed backend\nuse file://, s3://, gs://, azblob:// or postgres://", scheme)
	}
	// The parser's own error would quote a password. An @ after the host is the end of one.
	u, err := url.Parse(text)
	isPostgres := strings.HasPrefix(scheme, "postgres")
	if err != nil || isPostgres && u.User == nil && strings.Contains(u.Path+u.Fragment, "@") {
		return nil, fmt.Errorf("the %s:// backend URL is not valid\npercent-encode any of / ? # %% @ and spaces in a password", scheme)
	}
	switch {
	case isPostgres:
		return locatePostgres(u)
	case u.Host == "":
		return nil, fmt.Errorf("the backend URL names no bucket\nuse %s://NAME, or %[1]s://NAME/PREFIX", scheme)
	case scheme == "s3":
		return locateS3(u)
	case scheme == "gs":
		return locateGCS(u), nil
	}
	return locateAzure(u)
}
