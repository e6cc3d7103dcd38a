package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/stackhist/hist/internal/errs"
)

// Own is a folder or a bucket for hist's own files. It is the only kind of store that is written.
type Own interface {
	Store
	// Write stores an object whole or not at all.
	Write(ctx context.Context, key string, data []byte) error
}

// OpenOwn is like Open, but refuses a place within a Pulumi backend. A folder need not exist yet.
func OpenOwn(ctx context.Context, url string) (Own, error) {
	place, err := locate(url)
	if err != nil {
		return nil, err
	}
	path := place.Location()
	local, isLocal := place.(folder)
	if isLocal {
		path += "/" + filepath.ToSlash(realAncestor(local.root))
	}
	isSeparator := func(c rune) bool { return strings.ContainsRune("/?=&", c) }
	switch {
	case strings.HasPrefix(path, "postgres"):
		return nil, errs.Errorf("a database cannot hold recorded runs").Hint("give a folder or a bucket")
	case slices.Contains(strings.FieldsFunc(strings.ToLower(path), isSeparator), ".pulumi"):
		return nil, errs.Errorf("%s is inside .pulumi, and hist never writes to a backend", place.Location()).
			Hint("give a place beside it")
	case isLocal:
		return ownFolder{local}, nil
	}
	opened, err := place.open(ctx)
	if err != nil {
		return nil, err
	}
	remote := opened.(*bucket)
	return ownBucket{remote, remote.objects.(uploader)}, nil
}

// realAncestor follows the links in as much of a path as exists.
func realAncestor(path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			return target
		}
	}
	return path
}

type ownFolder struct{ folder }

func (f ownFolder) Write(_ context.Context, key string, data []byte) error {
	path := f.Describe(key)
	temporary := path + ".tmp"
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = os.WriteFile(temporary, data, 0o600)
	}
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary) // it may not have been made
		return fmt.Errorf("cannot write to %s: %w", f.root, err)
	}
	return nil
}

// uploader takes a whole key.
type uploader interface {
	upload(ctx context.Context, key string, data []byte) error
}

type ownBucket struct {
	*bucket
	uploader
}

var writeRights = map[string]string{
	"s3":     "s3:PutObject, and the ssetype and kmskeyid in the URL that the bucket may demand",
	"gs":     "storage.objects.create and storage.objects.delete (the role Storage Object User)",
	"azblob": "the role Storage Blob Data Contributor, or a SAS token with write",
}

func (b ownBucket) Write(ctx context.Context, key string, data []byte) error {
	failed := b.retrier.Do(ctx, func(ctx context.Context) error { return b.upload(ctx, b.root+key, data) })
	if failed == nil {
		return nil
	}
	writing := bucket{address: b.address, service: b.service}
	writing.service.rights = writeRights[b.scheme]
	return writing.explain(ctx, "write", key, failed)
}

func (s s3Objects) upload(ctx context.Context, key string, data []byte) error {
	_, err := s.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &s.bucket, Key: &key, Body: bytes.NewReader(data), ServerSideEncryption: s.encryption, SSEKMSKeyId: orNil(s.kmsKey),
	})
	return err
}

func (a azureObjects) upload(ctx context.Context, key string, data []byte) error {
	_, err := a.client.NewBlockBlobClient(key).Upload(ctx, streaming.NopCloser(bytes.NewReader(data)), nil)
	return err
}

func (g gcsObjects) upload(ctx context.Context, key string, data []byte) error {
	target := strings.Replace(g.url, "/storage/v1/", "/upload/storage/v1/", 1) + "?uploadType=media&name=" + url.QueryEscape(key)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(data))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/octet-stream")
	response, err := g.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}
