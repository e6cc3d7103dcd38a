package ingest

import (
	"context"
	"slices"
	"time"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/state"
)

// A version that damage to the index has cost is a gap, and is fetched again like any other. This
// file does what that leaves: it finds such versions in the listing, and fetches a live one.

// findLost prepares the lost versions for being fetched under their old labels.
func (r *run) findLost(ctx context.Context) error {
	var placeholders []index.Entry
	var before string
	for _, e := range slices.Clone(r.writer.Entries()) {
		if e.Placeholder() {
			placeholders = append(placeholders, e)
			continue
		}
		if isLiveKey(e.Key) {
			continue
		}
		if err := r.placeBetween(placeholders, before, e.Key); err != nil {
			return err
		}
		placeholders, before = nil, e.Key
		// With its entry, it has lost the mark of a backup.
		if e.Gap == index.Lost && !e.Backup && r.listing.Backups && isListed(r.listing, e.Key) {
			if err := r.place(e, e.Key); err != nil {
				return err
			}
		}
	}
	return r.fetchLostLive(ctx)
}

// placeBetween gives placeholders the keys that are listed between those of their neighbours.
func (r *run) placeBetween(placeholders []index.Entry, before, after string) error {
	if len(placeholders) == 0 || r.listing.Backups && !isListed(r.listing, after) {
		return nil
	}
	listed := slices.DeleteFunc(slices.Clone(r.listing.Entries), func(entry source.Entry) bool {
		return entry.Key <= before || entry.Key >= after
	})
	var counted []string
	for i, e := range placeholders {
		at := slices.IndexFunc(listed, func(entry source.Entry) bool { return entry.Label == e.Label })
		// Where the source has no numbers, they are counted from the end: pruning takes the oldest.
		if fromEnd := len(listed) - len(placeholders) + i; fromEnd >= 0 && listed[fromEnd].Label == "" {
			at, counted = fromEnd, append(counted, e.Label)
		}
		if at < 0 {
			continue
		}
		if err := r.place(e, listed[at].Key); err != nil {
			return err
		}
	}
	if len(counted) > 0 && len(listed) != len(placeholders) {
		r.warn("the index had lost which files were %s, and counted back from the next; "+
			"if files between them were removed, those numbers have moved", listVersions(counted))
	}
	return nil
}

// place moves a lost entry to a key of the listing.
func (r *run) place(e index.Entry, key string) error {
	r.writer.Withdraw(e.Key)
	e.Key, e.Backup = key, r.listing.Backups
	return r.writer.Put(e, undescribed(state.KindUnknown, time.Time{}, nil), nil)
}

// fetchLostLive fetches the last version again if it was the live checkpoint, and still is.
func (r *run) fetchLostLive(ctx context.Context) error {
	entries, live := r.writer.Entries(), r.listing.Live
	if len(entries) == 0 || entries[len(entries)-1].Gap != index.Lost || live == nil {
		return nil
	}
	last, known := entries[len(entries)-1], r.writer.Stack()
	if !isLiveKey(last.Key) || live.Tag == "" || live.Tag != known.LiveTag || known.LiveDamaged {
		// The index no longer holds the state that the tag stands for.
		r.writer.Relabel(func(stack *index.Stack) { stack.LiveTag = "" })
		return nil
	}
	snapshot, err := fetchState(ctx, *live, new(checkpoint.Scanner))
	if snapshot == nil {
		_, err = flawOf(err) // fetchLive reports a flaw
		r.writer.Relabel(func(stack *index.Stack) { stack.LiveTag = "" })
		return err
	}
	before, err := r.lastState(entries)
	if err != nil {
		return err
	}
	last.Gap = ""
	r.result.Added++
	return r.writer.Put(last, undescribed(state.KindUnrecorded, liveDate(snapshot, before, live.Time), snapshot), snapshot)
}

// reviveLost restores the lost versions that lacked only what has been fetched, and warns of the rest.
func (r *run) reviveLost() error {
	revived, err := r.writer.Revive()
	if err != nil {
		return err
	}
	if len(revived) > 0 {
		r.result.Added += len(revived)
		r.note("restored %s from what other versions share", listVersions(revived))
	}
	var lost []string
	for _, e := range r.writer.Entries() {
		if e.Gap == index.Lost {
			lost = append(lost, e.Label)
		}
	}
	if len(lost) > 0 {
		r.warn("damage to the index has cost %s, which this ingest could not fetch again", listVersions(lost))
	}
	return nil
}
