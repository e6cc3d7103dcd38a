package ingest

import (
	"bytes"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/stackhist/hist/ingest/internal/source"
	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/state"
)

// fetched is what a source gave for one entry. Each half can fail without the other.
type fetched struct {
	update              *state.Update
	snapshot            *state.Snapshot
	updateErr, stateErr error
}

// download is a fetch whose state is not yet scanned. Its buffers are used again.
type download struct {
	fetched
	stored, expanded bytes.Buffer
	text             []byte // in one of the buffers
	hasText          bool
}

func (d *download) fetch(ctx context.Context, entry source.Entry) {
	d.fetched, d.hasText = fetched{}, false
	if entry.Update != nil {
		d.update, d.updateErr = entry.Update(ctx)
	}
	if entry.State == nil {
		return
	}
	d.stored.Reset()
	if d.stateErr = entry.State(ctx, &d.stored); d.stateErr != nil {
		return
	}
	var err error
	if d.text, err = source.Decompress(d.stored.Bytes(), &d.expanded); err != nil {
		d.stateErr = &source.DamageError{Name: entry.Name, Cause: err}
	}
	d.hasText = err == nil
}

func (d *download) scan(scanner *checkpoint.Scanner, name string) fetched {
	if d.hasText {
		var err error
		if d.snapshot, err = scanner.Scan(d.text); err != nil {
			d.stateErr = &source.DamageError{Name: name, Cause: err}
		}
	}
	return d.fetched
}

// fetchState fetches and scans one state.
func fetchState(ctx context.Context, entry source.Entry, scanner *checkpoint.Scanner) (*state.Snapshot, error) {
	var d download
	entry.Update = nil
	d.fetch(ctx, entry)
	got := d.scan(scanner, entry.Name)
	return got.snapshot, got.stateErr
}

// bytesInFlight bounds the checkpoints that are being fetched or wait to be scanned. Two are
// allowed whatever their size.
const bytesInFlight = 72 << 20

// pipeline fetches several entries at once, scans them in order, and hands them to store in order.
func pipeline(ctx context.Context, jobs []job, parallelism int, scanner *checkpoint.Scanner, store func(job, fetched) error) error {
	type slot struct {
		job
		*download
		weight int64
		done   chan struct{}
	}
	type result struct {
		job
		fetched
	}
	window := parallelism + 1
	slots, results, spare := make(chan slot, window), make(chan result, 4), make(chan *download, window)
	memory := semaphore.NewWeighted(bytesInFlight)
	var lastSize atomic.Int64
	lastSize.Store(bytesInFlight)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(slots)
		for _, j := range jobs {
			s := slot{job: j, done: make(chan struct{})}
			s.weight = min(max(lastSize.Load(), bytesInFlight/int64(window)), bytesInFlight/2)
			if err := memory.Acquire(ctx, s.weight); err != nil {
				return err
			}
			select {
			case s.download = <-spare:
			default:
				s.download = new(download)
			}
			if j.skip {
				j.Update, j.State = nil, nil
			}
			group.Go(func() error {
				defer close(s.done)
				s.fetch(ctx, j.Entry)
				return nil
			})
			slots <- s // the weights leave room for it
		}
		return nil
	})
	group.Go(func() error {
		defer close(results)
		for s := range slots {
			<-s.done
			got := s.scan(scanner, s.Name)
			if s.hasText {
				lastSize.Store(int64(s.stored.Len() + s.expanded.Len()))
			}
			select {
			case spare <- s.download:
			default:
			}
			memory.Release(s.weight)
			select {
			case results <- result{s.job, got}:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	group.Go(func() error {
		for next := range results {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := store(next.job, next.fetched); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}
