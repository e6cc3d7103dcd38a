package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stackhist/hist/internal/ingest/remote"
	"github.com/stackhist/hist/internal/ingest/source"
)

const (
	bucketParallelism = 16
	pageSize          = 1000
)

// bucket is object storage.
type bucket struct {
	address
	service service
	objects objects
	// root is the address's prefix as it is stored.
	root    string
	retrier remote.Retrier
	// listsWholeFolders is set once the server has shown that it takes no part of a name as a prefix.
	listsWholeFolders atomic.Bool
}

// service is what is known of one kind of object storage.
type service struct {
	// signIn and rights are the remedies for a bad credential and for a weak one.
	signIn, rights string
	// versionRights are those that old versions need, and newestFirst is the order of their listing.
	versionRights string
	newestFirst   bool
	// errorCode returns the service's own name for an error, if it has one.
	errorCode func(error) string
	// escaped are the printable characters that Pulumi does not put in a key there.
	escaped string
	// hasSDK is set if the client retries by itself.
	hasSDK bool
}

// objects is a service's client. Its methods take whole keys.
type objects interface {
	// list returns a page of what lies between prefix and the next slash. The first has no token.
	list(ctx context.Context, prefix, token string) (page, error)
	// listVersions is like list, for every version of the files.
	listVersions(ctx context.Context, prefix, token string) (versionPage, error)
	// download reads the present version if none is given. It returns a size of 0 or less if that is not stated.
	download(ctx context.Context, key, version string) (body io.ReadCloser, size int64, err error)
}

type page struct {
	files []listedFile
	dirs  []string
	next  string
}

type listedFile struct {
	key      string
	size     int64
	modified time.Time
	etag     string
}

func (f listedFile) revision() (Revision, error) {
	return Revision{f.modified, fmt.Sprintf("%d-%d-%s", f.size, f.modified.UnixNano(), f.etag)}, nil
}

func newBucket(at address, kind service, client objects) *bucket {
	return &bucket{address: at, service: kind, objects: client, root: escapeKey(at.prefix, kind.escaped), retrier: remote.Retrier{SDKRetries: kind.hasSDK}}
}

// escapeKey spells a key as Pulumi's storage library, gocloud, does. The names of projects and
// stacks never need it.
func escapeKey(key, escaped string) string {
	var out strings.Builder
	for i, c := range key {
		if c < ' ' || strings.ContainsRune(escaped, c) || c == '/' && strings.HasSuffix(key[:i], "..") {
			fmt.Fprintf(&out, "__%#x__", c)
		} else {
			out.WriteRune(c)
		}
	}
	return out.String()
}

func (*bucket) Parallelism() int { return bucketParallelism }

// Close has nothing to do: idle connections time out.
func (*bucket) Close() error { return nil }

// List falls back on the whole folder, since S3's directory buckets and some policies admit only
// prefixes that end in a slash.
func (b *bucket) List(ctx context.Context, dir, prefix string) ([]Object, error) {
	if prefix != "" && !b.listsWholeFolders.Load() {
		found, failed := b.list(ctx, dir, prefix)
		if failed == nil {
			return found, nil
		}
		if !slices.Contains(refusals, failed.Status) {
			return nil, b.explain(ctx, "list", dir, failed)
		}
	}
	found, failed := b.list(ctx, dir, "")
	if failed != nil {
		return nil, b.explain(ctx, "list", dir, failed)
	}
	if prefix != "" {
		b.listsWholeFolders.Store(true)
	}
	return slices.DeleteFunc(found, func(o Object) bool { return !strings.HasPrefix(o.Name, prefix) }), nil
}

// refusals are the statuses with which a server turns down a kind of request.
var refusals = []int{http.StatusBadRequest, http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusNotImplemented}

var errSamePage = errors.New("the server keeps sending the same page")

func (b *bucket) list(ctx context.Context, dir, prefix string) ([]Object, *remote.Failure) {
	var found []Object
	nameOf := func(key string) string { return strings.TrimSuffix(strings.TrimPrefix(key, b.root+dir), "/") }
	for token := ""; ; {
		var listed page
		failed := b.retrier.Do(ctx, func(ctx context.Context) (err error) {
			listed, err = b.objects.list(ctx, b.root+dir+prefix, token)
			return err
		})
		if failed != nil {
			return nil, failed
		}
		for _, file := range listed.files {
			found = append(found, Object{Name: nameOf(file.key), Revision: file.revision})
		}
		for _, key := range listed.dirs {
			found = append(found, Object{Name: nameOf(key), IsDir: true})
		}
		switch listed.next {
		case "":
			return found, nil
		case token:
			return nil, &remote.Failure{Err: errSamePage}
		}
		token = listed.next
	}
}

func (b *bucket) Read(ctx context.Context, key string, buf *bytes.Buffer) error {
	return b.ReadVersion(ctx, key, "", buf)
}

func (b *bucket) ReadVersion(ctx context.Context, key, id string, buf *bytes.Buffer) error {
	start := buf.Len()
	failed := b.retrier.Do(ctx, func(ctx context.Context) error {
		buf.Truncate(start)
		body, size, err := b.objects.download(ctx, b.root+key, id)
		if err != nil {
			return err
		}
		defer body.Close()
		if size > source.MaxBytes {
			return source.ErrTooLarge
		}
		buf.Grow(int(max(size, 0)) + bytes.MinRead)
		return source.CopyLimited(buf, body)
	})
	if failed == nil {
		return nil
	}
	switch code := b.service.errorCode(failed.Err); {
	case errors.Is(failed.Err, source.ErrTooLarge):
		return &source.DamageError{Name: b.Describe(key), Cause: source.ErrTooLarge}
	case code == "InvalidObjectState" || code == "BlobArchived":
		return &source.DamageError{Name: b.Describe(key), Cause: errors.New("it is in archive storage, and has to be restored first")}
	case failed.Status == http.StatusNotFound && !isWebPage(failed.Header):
		return fmt.Errorf("%s: %w", b.Describe(key), source.ErrGone)
	case id != "":
		return b.explainVersions(ctx, "read a version of", key, failed)
	}
	return b.explain(ctx, "read", key, failed)
}

// orZero reads one of an SDK's optional fields.
func orZero[T any](field *T) (value T) {
	if field != nil {
		return *field
	}
	return value
}

// orNil sets one of an SDK's optional fields.
func orNil(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
