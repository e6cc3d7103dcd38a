package ingest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/bucketmock"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// Small pages make a listing of the whole project for each stack show as quadratic.
func TestRequestsToABucketGrowWithTheStacks(t *testing.T) {
	requests := func(stacks int) int32 {
		dir := t.TempDir()
		for i := range stacks {
			stack := testbackend.New(t, dir)
			stack.Name, stack.Clock = fmt.Sprintf("stage%02d", i), stack.Clock.Add(time.Duration(i)*time.Second)
			grow(stack, 1, 2)
		}
		bucket := &bucketmock.Bucket{T: t, Scheme: "s3", Files: filesIn(t, dir)}
		url, _ := bucketmock.Serve(t, "s3", bucket)
		backend := must(ingest.Open(t.Context(), url))
		defer backend.Close()
		outcomes := backend.IngestAll(t.Context(), index.Dir{Path: t.TempDir()}, must(backend.Stacks(t.Context())), ingest.Options{})
		wantEqual(t, "stacks", len(outcomes), stacks)
		for _, outcome := range outcomes {
			check(t, outcome.Err)
		}
		return bucket.Requests.Load()
	}
	if few, many := requests(8), requests(32); many > 4*few {
		t.Errorf("8 stacks take %d requests, and 32 take %d", few, many)
	}
}
