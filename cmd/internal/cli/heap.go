package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go collects garbage when the heap has doubled. That is too often for the small heap of a query,
// and too seldom for an ingest, whose heap is mostly buffers that cost nothing to mark. So hist
// keeps the garbage between two bounds, unless that is too small a share of a very large heap.
const (
	leastGarbage, mostGarbage = 16 << 20, 24 << 20
	leastPercent              = 35
	// A heap that nears tightHeap gives up that share, so that the whole process stays within 256 MiB.
	tightHeap = 152 << 20
	// smallestHeap is what the runtime takes any smaller heap for.
	smallestHeap = 4 << 20
)

// paceCollector does nothing where GOGC is set.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	heap := max(live[0].Value.Uint64(), smallestHeap)
	share := heap * leastPercent / 100
	if heap < tightHeap {
		share = min(share, tightHeap-heap)
	}
	debug.SetGCPercent(int(100 * max(share, min(max(heap, leastGarbage), mostGarbage)) / heap))
	// The next collection finds this object unreachable.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
