package ingest

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/internal/work"
)

// withEvents adds the engine's evidence around an ingest of the versions.
func (r *run) withEvents(ctx context.Context, ingestVersions func(context.Context) error) error {
	before := r.writer.RunCount()
	found, err := r.readRuns(ctx)
	if err != nil {
		return err
	}
	if err := r.askAgainForEvents(ctx); err != nil {
		return err
	}
	if err := ingestVersions(ctx); err != nil {
		return err
	}
	if err := r.placeRuns(ctx, found); err != nil {
		return err
	}
	if err := r.fetchPreviews(ctx); err != nil {
		return err
	}
	if lost := r.writer.TakeLostRuns() - (r.writer.RunCount() - before); lost > 0 {
		r.warn("damage to the index has cost %s that this ingest did not find again; --events takes their logs", words.Count(lost, "recorded run"))
	}
	return nil
}

// askAgainForEvents fetches the events that did not come with their versions. The first release
// kept less of them, and never says that a log was whole.
func (r *run) askAgainForEvents(ctx context.Context) error {
	keeper, ok := r.source.(source.EventKeeper)
	if !ok {
		return nil
	}
	entries, asked := r.writer.Entries(), r.writer.Stack().EventsAsked
	answers, open := make([]*state.Events, len(entries)), make([]bool, len(entries))
	group, asking := work.NewGroup(ctx, r.source.Parallelism())
	var failed error
	for i, e := range entries {
		later := len(entries) - 1 - i
		if !e.Described {
			open[i] = r.Last == 0 || later < r.Last // this ingest may fetch it
			continue
		}
		if e.Key <= asked {
			continue
		}
		var update *state.Update
		if update, failed = r.writer.UpdateOf(e); failed != nil {
			break
		}
		if update.Events == nil || !update.Events.Whole {
			group.Go(func() error {
				events, final := keeper.Events(asking, r.name, update, later)
				answers[i], open[i] = events, !final
				return asking.Err()
			})
		}
	}
	if err := errors.Join(failed, group.Wait()); err != nil {
		return err
	}

	for i, events := range answers {
		if events == nil {
			continue
		}
		if err := r.maskErrorsAt(ctx, events, entries[i], false); err != nil {
			return err
		}
		changed, err := r.writer.Annotate(entries[i], events)
		if err != nil {
			return err
		}
		if changed {
			r.result.Runs++
		}
	}
	asked = ""
	for i := 0; i < len(entries) && !open[i]; i++ {
		asked = entries[i].Key
	}
	r.writer.Relabel(func(stack *index.Stack) { stack.EventsAsked = asked })
	return nil
}

// fetchPreviews adds the previews that the backend itself has kept.
func (r *run) fetchPreviews(ctx context.Context) error {
	previewer, ok := r.source.(source.Previewer)
	if !ok {
		return nil
	}
	known, err := r.writer.Runs()
	if err != nil {
		return err
	}
	const prefix = "backend-" // no recorded run's id starts so
	previews, failed := previewer.Previews(ctx, r.name, func(id string) bool { return known[prefix+id].Preview != nil })
	for _, id := range slices.Sorted(maps.Keys(previews)) {
		preview := previews[id]
		maskBlindly(&preview.Events)
		if err := r.writer.PutRun(index.Run{ID: prefix + id, Preview: &preview}); err != nil {
			return err
		}
		r.result.Runs++
	}
	if failed != nil && ctx.Err() == nil {
		r.warn("some drift runs could not be read, and the next ingest asks again: %s", words.FirstLine(failed.Error()))
	}
	return ctx.Err()
}
