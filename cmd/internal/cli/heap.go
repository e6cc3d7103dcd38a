package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go collects garbage when the heap has doubled. That is too often for the small heap of a query,
// and too seldom for an ingest, whose heap is mostly buffers that cost nothing to mark. So hist
// collects after a fixed amount of garbage, or a share of the heap if that is more.
const (
	garbageBytes   = 40 << 20
	garbagePercent = 35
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
	debug.SetGCPercent(max(garbagePercent, int(100*garbageBytes/max(live[0].Value.Uint64(), smallestHeap))))
	// The next collection finds this object unreachable.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
