package store

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/errs"
)

var schemes = []string{"file", "s3", "gs", "azblob", "postgres", "postgresql"}

// Location returns what the store at url would call itself, without contacting it.
func Location(url string) (string, error) {
	place, err := locate(url)
	if err != nil {
		return "", err
	}
	return place.Location(), nil
}

// WasIndexedAs reports whether the store at url had this location when locations left out the
// endpoint of an AWS profile. Stored labels may still have it.
func WasIndexedAs(url, location string) bool {
	place, _ := locate(url) // one that is not valid is no bucket
	p, isS3 := place.(s3Place)
	if !isS3 || cmp.Or(p.query.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")) != "" {
		return false
	}
	p.identity.Del("endpoint")
	return p.Location() == location
}

// IsLocal reports whether a location can be read without contacting a server.
func IsLocal(location string) bool { return strings.HasPrefix(location, "file://") }

// IsFolder is like IsLocal, for what a user gives, which may be a plain path.
func IsFolder(text string) bool { return IsLocal(text) || !strings.Contains(text, "://") }

// Open finds the credentials for a store. Only its first use shows whether they are good.
func Open(ctx context.Context, url string) (Store, error) {
	place, err := locate(url)
	if err != nil {
		return nil, err
	}
	return place.open(ctx)
}

// place is a backend's URL, understood but not yet opened.
type place interface {
	Location() string
	open(ctx context.Context) (Store, error)
}

func locate(text string) (place, error) {
	if IsFolder(text) {
		return locateFolder(text)
	}
	scheme, _, _ := strings.Cut(text, "://")
	if !slices.Contains(schemes, scheme) {
		return nil, errs.Errorf("%q is not a kind of self-managed backend", scheme).
			Hint("use file://, s3://, gs://, azblob:// or postgres://")
	}
	// The parser's own error would quote a password. An @ after the host is the end of one.
	u, err := url.Parse(text)
	isPostgres := strings.HasPrefix(scheme, "postgres")
	if err != nil || isPostgres && u.User == nil && strings.Contains(u.Path+u.Fragment, "@") {
		return nil, errs.Errorf("the %s:// backend URL is not valid", scheme).
			Hint("percent-encode any of / ? # %% @ and spaces in a password")
	}
	switch {
	case isPostgres:
		return locatePostgres(u)
	case u.Host == "":
		return nil, errs.Errorf("the backend URL names no bucket").Hint("use %s://NAME, or %[1]s://NAME/PREFIX", scheme)
	case scheme == "s3":
		return locateS3(u)
	case scheme == "gs":
		return locateGCS(u), nil
	}
	return locateAzure(u)
}
