package diy

import (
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
