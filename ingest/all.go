package ingest

import (
	"context"
	"runtime"
	"sync"

	"github.com/stackhist/hist/index"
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

// catalog lists an index folder again and again, but reads each stack's label only once.
type catalog struct {
	dir index.Dir

	mu     sync.Mutex
	byPath map[string]index.Stack
}

func (c *catalog) stacks(ctx context.Context) ([]index.Stack, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	stacks, err := c.dir.StacksGiven(ctx, c.byPath)
	if c.byPath == nil {
		c.byPath = make(map[string]index.Stack, len(stacks))
	}
	for _, stack := range stacks {
		c.byPath[stack.Path] = stack
	}
	return stacks, err
}

// forget makes the next listing read a label again.
func (c *catalog) forget(stack index.Stack) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byPath, stack.Path)
}
