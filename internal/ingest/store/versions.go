package store

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/ingest/remote"
	"github.com/stackhist/hist/internal/ingest/source"
)

// Versioned is a Store that can keep what an object held before. Whether it does is a setting.
// Where it will not tell, the errors of both methods are a *source.RefusedError.
type Versioned interface {
	// Versions is like List, but returns every write of each file, oldest first.
	Versions(ctx context.Context, dir, prefix string) ([]Version, error)
	// ReadVersion is like Read.
	ReadVersion(ctx context.Context, key, id string, buf *bytes.Buffer) error
}

// Version is one write of an object.
type Version struct {
	Name, ID string
	// Written is by the store's clock, and may be cut to whole seconds.
	Written time.Time
	Size    int64
	// Digest is the same for two versions only if their content is. It may be empty, or differ anyway.
	Digest string
	// Unprotected marks a write made while versioning was off, which may have replaced others.
	Unprotected bool
}

type versionPage struct {
	// versions have whole keys as their names.
	versions []Version
	next     string
}

func (b *bucket) Versions(ctx context.Context, dir, prefix string) ([]Version, error) {
	var found []Version
	for token := ""; ; {
		var listed versionPage
		failed := b.retrier.Do(ctx, func(ctx context.Context) (err error) {
			listed, err = b.objects.listVersions(ctx, b.root+dir+prefix, token)
			return err
		})
		if failed != nil {
			return nil, b.explainVersions(ctx, "list the versions of", dir+prefix, failed)
		}
		found = append(found, listed.versions...)
		if listed.next == "" {
			break
		}
		if listed.next == token {
			return nil, b.explain(ctx, "list", dir, &remote.Failure{Err: errSamePage})
		}
		token = listed.next
	}
	for i := range found {
		found[i].Name = strings.TrimPrefix(found[i].Name, b.root+dir)
	}
	// Within one second, only the listing's own order tells which write came first.
	if b.service.newestFirst {
		slices.Reverse(found)
	}
	slices.SortStableFunc(found, func(a, b Version) int { return a.Written.Compare(b.Written) })
	return found, nil
}

// explainVersions is explain for a request that the bucket's other uses do not need.
func (b *bucket) explainVersions(ctx context.Context, verb, key string, f *remote.Failure) error {
	err := b.explain(ctx, verb, key, f)
	refused := func(cause string) error {
		return &source.RefusedError{Reason: fmt.Sprintf("cannot %s %s: %s", verb, b.Describe(key), cause)}
	}
	switch {
	case ctx.Err() != nil, isWebPage(f.Header), slices.Contains(badCredentialCodes, b.service.errorCode(f.Err)):
		return err
	case f.Status == http.StatusForbidden:
		return refused("access is denied; that needs " + b.service.versionRights)
	case slices.Contains(refusals, f.Status):
		return refused(fmt.Sprintf("the server does not offer that (HTTP %d)", f.Status))
	}
	return err
}
