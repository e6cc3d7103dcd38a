package ingest

import (
	"context"
	"runtime"
	"sync"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/work"
)

// Outcome is what [Backend.Ingest] returned for one of several stacks.
type Outcome struct {
	Name   StackName
	Result *Result
	Err    error
}

// IngestAll ingests stacks a few at a time, and returns their outcomes in the order given. One
// stack's failure does not stop the others. Options.Progress counts stacks, not versions.
func (b *Backend) IngestAll(ctx context.Context, dir index.Dir, stacks []StackName, options Options) []Outcome {
	var mu sync.Mutex
	done, progress := 0, options.Progress
	options.Progress = nil

	labels := &catalog{dir: dir}
	outcomes := make([]Outcome, len(stacks))
	// More than the cores, since each stack also waits for the backend and the disk.
	group, _ := work.NewGroup(ctx, min(2*runtime.GOMAXPROCS(0), 8))
	for i, name := range stacks {
		group.Go(func() error {
			outcomes[i].Name = name
			outcomes[i].Result, outcomes[i].Err = b.ingest(ctx, labels, name, options)
			mu.Lock()
			defer mu.Unlock()
			if done++; progress != nil {
				progress(done, len(stacks))
			}
			return nil
		})
	}
	_ = group.Wait() // the errors are in the outcomes
	return outcomes
}
