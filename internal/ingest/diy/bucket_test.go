package diy

import (
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/testing/bucketmock"
)

func TestBuckets(t *testing.T) {
	for _, scheme := range []string{"s3", "gs", "azblob"} {
		t.Run(scheme, func(t *testing.T) {
			fake := &bucketmock.Bucket{T: t, Scheme: scheme, Files: sampleBackend()}
			url, _ := bucketmock.Serve(t, scheme, fake)
			src := open(t, url)
			fake.Downloads.Store(0) // meta.yaml
			before := list(t, src, "shop", "eu-1.prod").Live.Tag
			fake.Files[".pulumi/stacks/shop/eu-1.prod.json"] = "longer"
			if list(t, src, "shop", "eu-1.prod").Live.Tag == before || fake.Downloads.Load() != 0 {
				t.Error("a listing alone must show that the live file changed")
			}
			fake.Files = sampleBackend()
			checkSampleBackend(t, url)
		})
	}
}

// below moves files behind a prefix, and leaves another backend in their place.
func below(prefix string, files map[string]string) map[string]string {
	moved := map[string]string{".pulumi/stacks/decoy.json": "{}"}
	for key, content := range files {
		moved[prefix+key] = content
	}
	return moved
}

func TestPrefixParameter(t *testing.T) {
	for _, prefix := range []string{"a/", "a/b/", "a-", "a/b"} {
		t.Run("file/"+prefix, func(t *testing.T) {
			url := "file://" + writeFolder(t, below(prefix, sampleBackend())) + "?prefix=" + prefix
			checkSampleBackend(t, url)
			checkSampleBackend(t, open(t, url).Location())
		})
		for _, scheme := range []string{"s3", "gs", "azblob"} {
			t.Run(scheme+"/"+prefix, func(t *testing.T) {
				url, _ := bucketmock.Serve(t, scheme, &bucketmock.Bucket{T: t, Scheme: scheme, Files: below(prefix, sampleBackend())})
				_, query, _ := strings.Cut(url, "?")
				checkSampleBackend(t, scheme+"://state?prefix=team/"+prefix+"&"+query)
			})
		}
	}
}
