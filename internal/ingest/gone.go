package ingest

import (
	"context"
	"errors"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/source"
)

// noteGoneLive labels a stack whose live state is gone while its history is not. Pulumi never leaves
// a stack so: `stack rm` deletes the history, `stack rename` takes it along, and only backups stay.
func (r *run) noteGoneLive(ctx context.Context) error {
	gone, err := r.lacksLive(ctx)
	if gone {
		// A stack that was destroyed first has lost nothing.
		last, failed := r.lastState(r.writer.Entries())
		gone, err = last == nil || len(last.Resources) > 0 || len(last.PendingOperations()) > 0, failed
	}
	switch {
	case err != nil:
		return err
	case gone:
		r.warn("the backend has the history of the stack, but its live state is gone, and Pulumi's own commands do not leave a stack so")
	case r.listing.Live == nil && r.can.ListsLive:
		r.warn("the backend has no live state of the stack, as after a removal or a rename; this is what is left of it")
	}
	r.writer.Relabel(func(stack *index.Stack) { stack.LiveGone = gone })
	return nil
}

func (r *run) lacksLive(ctx context.Context) (bool, error) {
	exporter, exports := r.source.(source.Exporter)
	if !exports {
		return r.can.ListsLive && r.listing.Live == nil && !r.listing.Backups, nil
	}
	// Here the live state is that of the newest version, so it is in doubt only if that has none.
	entries := r.writer.Entries()
	if len(entries) == 0 || entries[len(entries)-1].Gap != index.Pruned {
		return false, nil
	}
	text, running, err := exporter.Export(ctx, r.name)
	switch {
	case errors.Is(err, source.ErrGone):
		return true, nil
	case err != nil || running: // the gap already keeps every gate from passing
		return r.writer.Stack().LiveGone, ctx.Err()
	}
	live, err := checkpoint.Parse(text)
	return err == nil && len(live.Resources) == 0, nil
}
