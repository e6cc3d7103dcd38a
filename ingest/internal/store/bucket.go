package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"gocloud.dev/blob"

	"github.com/stackhist/hist/ingest/internal/remote"
	"github.com/stackhist/hist/ingest/internal/source"
)

const (
	bucketParallelism = 16
	pageSize          = 1000
)

// bucket is object storage.
type bucket struct {
	address
	blobs   *blob.Bucket
	service service
	retrier remote.Retrier
}

// service is what differs between the kinds of object storage once a bucket is open.
type service struct {
	// signIn and rights are the remedies for a bad credential and for a weak one.
	signIn, rights string
	// errorCode returns the service's own name for an error, if it has one.
	errorCode func(error) string
	// etag returns a listed object's entity tag.
	etag func(*blob.ListObject) string
}

func (*bucket) Parallelism() int { return bucketParallelism }

func (b *bucket) Close() error { return b.blobs.Close() }

func (b *bucket) List(ctx context.Context, dir, prefix string) ([]Object, error) {
	var objects []Object
	options := &blob.ListOptions{Prefix: b.prefix + dir + prefix, Delimiter: "/"}
	for token := blob.FirstPageToken; len(token) > 0; {
		var page []*blob.ListObject
		var next []byte
		failed := b.retrier.Do(ctx, func(ctx context.Context) (err error) {
			page, next, err = b.blobs.ListPage(ctx, token, pageSize, options)
			return err
		})
		if failed != nil {
			return nil, b.explain(ctx, "list", dir, failed)
		}
		for _, item := range page {
			name := strings.TrimSuffix(strings.TrimPrefix(item.Key, b.prefix+dir), "/")
			objects = append(objects, Object{name, item.IsDir, func() (Revision, error) {
				return Revision{item.ModTime, fmt.Sprintf("%d-%d-%s", item.Size, item.ModTime.UnixNano(), b.service.etag(item))}, nil
			}})
		}
		if bytes.Equal(next, token) {
			return nil, fmt.Errorf("cannot list %s: the server keeps sending the same page", b.Describe(dir))
		}
		token = next
	}
	return objects, nil
}

func (b *bucket) Read(ctx context.Context, key string, buf *bytes.Buffer) error {
	start := buf.Len()
	failed := b.retrier.Do(ctx, func(ctx context.Context) error {
		buf.Truncate(start)
		reader, err := b.blobs.NewReader(ctx, b.prefix+key, nil)
		if err != nil {
			return err
		}
		defer reader.Close()
		if reader.Size() > source.MaxBytes {
			return source.ErrTooLarge
		}
		buf.Grow(int(max(reader.Size(), 0)) + bytes.MinRead)
		return source.CopyLimited(buf, reader)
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
	}
	return b.explain(ctx, "read", key, failed)
}
