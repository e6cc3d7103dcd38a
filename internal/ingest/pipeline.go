package ingest

import (
	"bytes"
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/work"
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
	text             []byte // mostly in one of the buffers
	hasText          bool
	mapped           mapping
	outline          checkpoint.Outline
}

// worthOutlining is the size from which a state and its templates no longer stay in a core's own cache.
const worthOutlining = 256 << 10

func (d *download) fetch(ctx context.Context, entry source.Entry) {
	d.fetched, d.hasText = fetched{}, false
	if entry.Update != nil {
		// Side by side, since an entry that takes two round trips holds up all those after it.
		update, _ := work.NewGroup(ctx, work.NoLimit)
		defer func() { d.updateErr = update.Wait() }()
		update.Go(func() (err error) {
			d.update, err = entry.Update(ctx)
			return err
		})
	}
	if entry.State == nil {
		return
	}
	if d.mapped = mapState(entry); d.mapped.data != nil && d.mapped.read(func() { d.take(d.mapped.data, entry.Name) }) {
		return
	}
	d.copyState(ctx, entry)
}

func (d *download) copyState(ctx context.Context, entry source.Entry) {
	d.mapped.close()
	d.stored.Reset()
	d.hasText = false
	if d.stateErr = entry.State(ctx, &d.stored); d.stateErr == nil {
		d.take(d.stored.Bytes(), entry.Name)
	}
}

// take expands and outlines a state as it is stored.
func (d *download) take(stored []byte, name string) {
	var err error
	if d.text, err = source.Unpack(stored, &d.expanded); err != nil {
		d.stateErr = &source.DamageError{Name: name, Cause: err}
	}
	d.hasText = err == nil
	if len(d.text) >= worthOutlining {
		d.outline.Draw(d.text)
	} else {
		d.outline = checkpoint.Outline{}
	}
}

func (d *download) scan(ctx context.Context, scanner *checkpoint.Scanner, entry source.Entry) fetched {
	defer d.mapped.close()
	scan := func() {
		if !d.hasText {
			return
		}
		var err error
		if d.snapshot, err = scanner.ScanOutlined(d.text, &d.outline); err != nil {
			d.stateErr = &source.DamageError{Name: entry.Name, Cause: err}
		}
	}
	if d.mapped.data != nil {
		if d.mapped.read(scan) {
			return d.fetched
		}
		*scanner, d.snapshot = checkpoint.Scanner{}, nil // it may remember bytes that it did not validate
		d.copyState(ctx, entry)
	}
	scan()
	return d.fetched
}

// fetchState fetches and scans one state.
func fetchState(ctx context.Context, entry source.Entry, scanner *checkpoint.Scanner) (*state.Snapshot, error) {
	var d download
	entry.Update = nil
	d.fetch(ctx, entry)
	got := d.scan(ctx, scanner, entry)
	return got.snapshot, got.stateErr
}

const (
	// bytesInFlight bounds the checkpoints that are being fetched or wait to be scanned. Two are
	// allowed whatever their size.
	bytesInFlight = 72 << 20
	// The snapshots that wait to be stored mostly share their resources, so many fit in few bytes.
	// They keep the scanner busy during a commit. Two are allowed whatever their size.
	snapshotsWaiting = 64
	bytesWaiting     = 8 << 20
)

// sizes are those of a download's buffers.
type sizes struct{ stored, expanded, mapped int }

// expect makes room for a state a little larger than the last, since a buffer that grows by
// itself doubles.
func (d *download) expect(last sizes) {
	fit := func(buffer *bytes.Buffer, size int) {
		if size > 0 && buffer.Cap() < size+size/32+bytes.MinRead {
			*buffer = *bytes.NewBuffer(make([]byte, 0, size+size/8+bytes.MinRead))
		}
	}
	fit(&d.stored, last.stored)
	fit(&d.expanded, last.expanded)
}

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
		weight int64
	}
	window := parallelism + 1
	slots, results, spare := make(chan slot, window), make(chan result, snapshotsWaiting), make(chan *download, window)
	inFlight, waiting := semaphore.NewWeighted(bytesInFlight), semaphore.NewWeighted(bytesWaiting)
	var last atomic.Pointer[sizes]

	group, ctx := work.NewGroup(ctx, work.NoLimit)
	group.Go(func() error {
		defer close(slots)
		for _, j := range jobs {
			s := slot{job: j, weight: bytesInFlight / 2, done: make(chan struct{})}
			if size := last.Load(); size != nil {
				s.weight = min(max(int64(size.stored)+int64(size.expanded)+int64(size.mapped), bytesInFlight/int64(window)), s.weight)
			}
			if err := inFlight.Acquire(ctx, s.weight); err != nil {
				return err
			}
			select {
			case s.download = <-spare:
			default:
				s.download = new(download)
			}
			if j.skip {
				j.Update, j.State = nil, nil
			} else if size := last.Load(); size != nil {
				s.expect(*size)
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
			mapped := len(s.mapped.data)
			next := result{job: s.job, fetched: s.scan(ctx, scanner, s.Entry)}
			if s.hasText {
				last.Store(&sizes{s.stored.Len(), s.expanded.Len(), mapped})
				next.weight = int64(min(scanner.Fresh(), bytesWaiting/2))
			}
			select {
			case spare <- s.download:
			default:
			}
			inFlight.Release(s.weight)
			if err := waiting.Acquire(ctx, next.weight); err != nil {
				return err
			}
			select {
			case results <- next:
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
			waiting.Release(next.weight)
		}
		return nil
	})
	return group.Wait()
}
