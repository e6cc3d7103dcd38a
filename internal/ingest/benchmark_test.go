package ingest_test

import (
	"fmt"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/cloudmock"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

func BenchmarkAllStacks(b *testing.B) {
	for _, n := range []int{50, 200, 800} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			dir := b.TempDir()
			for i := range n {
				stack := testbackend.New(b, dir)
				stack.Project, stack.Clock = fmt.Sprint("project", i), stack.Clock.Add(time.Duration(i)*time.Second)
				grow(stack, 1, 2, 3)
			}
			backend := must(ingest.Open(b.Context(), dir))
			for b.Loop() {
				for _, outcome := range backend.IngestAll(b.Context(), index.Dir{Path: b.TempDir()}, must(backend.Stacks(b.Context())), ingest.Options{}) {
					check(b, outcome.Err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/1000/float64(b.N*n), "ms/stack")
		})
	}
}

// One request at a time, the exports alone would take 50 seconds.
func BenchmarkCloudWithLatency(b *testing.B) {
	mock := cloudmock.New()
	mock.Configure(cloudmock.Settings{Latency: 50 * time.Millisecond})
	server := httptest.NewServer(mock)
	defer server.Close()
	b.Setenv("PULUMI_ACCESS_TOKEN", cloudmock.Token)
	stack := mock.Create(cloudStack)
	for size := range 1000 {
		deploy(stack, size+1)
	}
	backend := must(ingest.Open(b.Context(), server.URL))
	for b.Loop() {
		must(backend.Ingest(b.Context(), index.Dir{Path: b.TempDir()}, must(backend.Find(b.Context(), cloudStack, "")), ingest.Options{}))
	}
}
