package ingest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/words"
)

// This file finds the stretches between runs whose writes are unread, and fetches those.
// stretch.go tells the writes apart, and merge.go puts them among the versions.

// writesRead is what one ingest has learnt from earlier writes.
type writesRead struct {
	added []string
	// flaws are about the writes that could not be used.
	flaws []string
	// refused is set once the bucket has refused its versions.
	refused bool
	lack    string
	// beforeLive is what is known of the writes before the live checkpoint with the tag liveTag.
	beforeLive index.Writes
	liveTag    string
}

// noteKeptWrites labels the stack with what its backend has, as far as that is known.
func (r *run) noteKeptWrites(kept source.Kept) {
	r.writer.Relabel(func(stack *index.Stack) {
		wasAsked := stack.WritesTag != ""
		switch {
		case kept == source.KeptPerhaps && wasAsked:
		case kept == source.KeptPerhaps, kept == source.KeptMany:
			stack.KeptWrites = index.KeepsWrites
		case kept == source.KeptLast:
			stack.KeptWrites = index.KeepsLastWrite
		default:
			stack.KeptWrites = ""
		}
	})
}

func (r *run) fetchWrites(ctx context.Context) error {
	if r.listing.Writes == nil {
		r.noteKeptWrites(source.KeptNone)
		return nil
	}
	r.noteKeptWrites(r.listing.Writes.Kept())
	if !r.Writes {
		return nil
	}
	err := r.followTrail(ctx)
	if refusal, ok := errors.AsType[*source.RefusedError](err); ok {
		r.warn("%v; going on without the bucket's versions", refusal)
		r.written.refused = true
		return r.followTrail(ctx)
	}
	return err
}

func (r *run) followTrail(ctx context.Context) error {
	stretches := r.unreadStretches()
	if len(stretches) == 0 && r.writer.Stack().KeptWrites == index.KeepsWrites {
		return nil
	}
	trail, err := r.listing.Writes.Open(ctx, !r.written.refused)
	if err != nil {
		return err
	}
	r.written.lack = trail.Lack()
	var jobs []job
	var owners []*stretch
	for _, s := range stretches {
		if err := r.locate(s, trail); err != nil {
			return err
		}
		for _, write := range s.Writes[:s.needed()] {
			jobs, owners = append(jobs, job{Entry: write}), append(owners, s)
		}
	}
	done := 0
	err = pipeline(ctx, jobs, r.source.Parallelism(), new(checkpoint.Scanner), func(_ job, got fetched) error {
		s := owners[done]
		if done++; r.Progress != nil {
			r.Progress(done, len(jobs))
		}
		return r.takeWrite(ctx, s, got)
	})
	if err != nil || r.written.refused { // with the right, there may be more
		return err
	}
	for _, s := range stretches {
		r.markRead(s)
	}
	r.noteKeptWrites(trail.Kept())
	r.writer.Relabel(func(stack *index.Stack) { stack.WritesTag = r.listing.Live.Tag })
	return nil
}

// unreadStretches leaves out those beside a run whose state is missing, since a write could not be
// compared with it, and what came before the first run, which may be another stack's.
func (r *run) unreadStretches() []*stretch {
	var unread []*stretch
	var open *stretch
	isUnread := func(e index.Entry) bool { return e.Writes == index.WritesUnread }
	for _, e := range r.writer.Entries() {
		if isLiveKey(e.Key) && !e.Placeholder() {
			if open != nil {
				open.between = append(open.between, e)
			}
			continue
		}
		if open != nil && e.Gap == "" && (isUnread(e) || slices.ContainsFunc(open.between, isUnread)) {
			open.to = e
			unread = append(unread, open)
		}
		open = nil
		if e.Gap == "" {
			open = &stretch{from: e}
		}
	}
	if open != nil && (r.writer.Stack().WritesTag != r.listing.Live.Tag || slices.ContainsFunc(open.between, isUnread)) {
		unread = append(unread, open)
	}
	return unread
}

// locate finds the writes of a stretch.
func (r *run) locate(s *stretch, trail source.Trail) error {
	if s.isLast() {
		s.Stretch = trail.After(s.from.Key)
		return nil
	}
	update, err := r.writer.UpdateOf(s.to)
	if err != nil || update.Start == 0 { // nothing would tell the run's writes from a killed one's
		return err
	}
	s.nextStart = time.Unix(update.Start, 0)
	s.Stretch = trail.Between(s.from.Key, s.to.Key, s.nextStart)
	return nil
}

// takeWrite takes the next write of a stretch. After the last that was fetched ahead, it goes on one
// by one until it meets the next run.
func (r *run) takeWrite(ctx context.Context, s *stretch, got fetched) error {
	if s.taken == 0 {
		if err := r.loadAround(s); err != nil {
			return err
		}
	}
	for {
		flaw, err := flawOf(got.stateErr)
		if err != nil {
			return err
		}
		if flaw != "" && !slices.Contains(r.written.flaws, flaw) {
			r.written.flaws = append(r.written.flaws, flaw)
		}
		s.take(got.snapshot)
		if s.taken < s.needed() {
			return nil
		}
		if s.metRun || s.taken == len(s.Writes) {
			return r.merge(s)
		}
		got.snapshot, got.stateErr = fetchState(ctx, s.Writes[s.taken], new(checkpoint.Scanner))
	}
}

func (r *run) markRead(s *stretch) {
	known := index.WritesPartlyRead
	if s.Whole {
		known = index.WritesAllRead
	}
	for _, e := range s.between {
		r.writer.MarkWrites(e.Key, known)
	}
	if s.isLast() {
		r.written.beforeLive, r.written.liveTag = known, r.listing.Live.Tag
	} else {
		r.writer.MarkWrites(s.to.Key, known)
	}
}

// tellOfWrites says what reading them has brought, or why it could bring nothing.
func (r *run) tellOfWrites() {
	switch {
	case !r.Writes:
	case r.can.RecordsEdits:
		r.note("--writes is not needed here, since each edit of the state is a version already")
	case r.listing.Writes == nil:
		r.warn("--writes found nothing to read: it needs a self-managed backend with the stack's history and live state")
	case r.written.lack != "":
		r.warn("%s", r.written.lack)
	}
	if flaws := r.written.flaws; len(flaws) > 0 {
		r.warn("left out %s of the state that cannot be read, such as %s", words.Count(len(flaws), "earlier write"), flaws[0])
	}
	if len(r.written.added) > 0 {
		r.note("the writes between runs gave %s", listVersions(r.written.added))
	}
}
