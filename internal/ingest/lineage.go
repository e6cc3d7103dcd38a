package ingest

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/identity"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/ingest/store"
	"github.com/stackhist/hist/internal/state"
)

// openLineage opens the index file that the listing continues: the one of this name, else one that
// was renamed or moved, else a new one.
func (r *run) openLineage(ctx context.Context, namesakes []index.Stack) (err error) {
	var current *index.Stack
	for i, stack := range namesakes {
		if stack.Superseded {
			r.predecessorKey = max(r.predecessorKey, stack.LastKey)
		} else {
			current = &namesakes[i]
		}
	}
	label := index.Stack{
		Backend: r.Location(), Name: r.name, Legacy: r.name.Project == "", SourceID: r.listing.ID, Generation: 1,
		RecordsEdits: r.can.RecordsEdits, NoBackend: r.can.NoBackend, Tool: r.can.Tool,
	}
	if current != nil {
		if same, err := r.resume(ctx, *current); same || err != nil {
			return err
		}
		label.Generation, r.predecessorKey = current.Generation+1, max(r.predecessorKey, current.LastKey)
		current.Superseded = true
		r.note("this is not the stack that was indexed under this name; the earlier history stays as %s", current)
	}

	for _, stack := range r.forerunners() {
		if current != nil && stack.ID == current.ID {
			continue
		}
		if !r.hasMovedHere(ctx, stack) {
			r.stays(stack)
			continue
		}
		if r.writer, err = index.Write(ctx, r.dir, stack); err != nil {
			return err
		}
		if r.writer.Stack().SourceName() != stack.SourceName() { // another ingest has just taken it
			if err := r.writer.Close(); err != nil {
				return err
			}
			continue
		}
		r.note("this continues the history that was indexed as %s in %s", stack, stack.Backend)
		r.writer.Relabel(func(moved *index.Stack) {
			if label.Legacy {
				label.Name.Project = moved.Name.Project
			}
			moved.Backend, moved.Name, moved.Legacy = label.Backend, label.Name, label.Legacy
			moved.Generation, moved.Superseded = label.Generation, false
			moved.RecordsEdits, moved.NoBackend, moved.Tool = label.RecordsEdits, label.NoBackend, label.Tool
		})
		return nil
	}
	r.writer, err = index.Create(ctx, r.dir, label)
	return err
}

// resume opens a lineage, and keeps it open if the listing continues it.
func (r *run) resume(ctx context.Context, stack index.Stack) (same bool, err error) {
	if r.writer, err = index.Resume(ctx, r.dir, stack); err != nil {
		return false, err
	}
	if r.writer.Stack().SourceName() != r.name { // the ingest of its new name has just taken it
		return false, r.writer.Close()
	}
	same, err = r.continues(ctx)
	if r.can.NoBackend && !same && err == nil {
		r.warn("these files and the indexed versions of %s look like separate deployments, so their differences are not updates; "+
			"to keep them apart, use `hist forget` and then --stack", stack)
		same = true
	}
	if !same || err != nil {
		return false, errors.Join(err, r.writer.Close())
	}
	return true, nil
}

func (r *run) continues(ctx context.Context) (bool, error) {
	entries := r.writer.Entries()
	if id := r.writer.Stack().SourceID; id != "" && r.listing.ID != "" {
		return id == r.listing.ID, nil
	}
	shared := slices.ContainsFunc(entries, func(e index.Entry) bool { return isListed(r.listing, e.Key) })
	if shared || !r.listing.Backups && len(backupsOf(r.listing.Entries, entries)) > 0 {
		return true, nil
	}
	if live := r.listing.Live; live != nil && live.Tag != "" && live.Tag == r.writer.Stack().LiveTag {
		return true, nil
	}

	// No key in common: every file was pruned, or the stack was removed and made again.
	last, err := r.lastState(entries)
	if last == nil {
		return true, err
	}
	for _, entry := range r.probes() {
		first, err := fetchState(ctx, entry, new(checkpoint.Scanner))
		if _, fatal := flawOf(err); fatal != nil {
			return false, fatal
		}
		if first == nil || len(first.Resources) == 0 && (len(last.Resources) == 0 || r.can.NoBackend) {
			continue
		}
		if len(last.Resources) > 0 {
			return identity.Continues(last, first), nil
		}
		// A destroyed stack is most likely removed next; one that never had entries has just begun.
		return r.can.NoBackend || r.lastHistoryKey() == r.predecessorKey, nil
	}
	return true, nil
}

// probes returns the states that can show whose history a listing is, the most telling first.
func (r *run) probes() []source.Entry {
	var probes []source.Entry
	if !r.listing.Backups { // backups may be a predecessor's
		probes = slices.Clone(r.listing.Entries)
	}
	if r.listing.Live != nil {
		probes = append(probes, *r.listing.Live)
	}
	return slices.DeleteFunc(probes, func(entry source.Entry) bool { return entry.State == nil })
}

// noteBreak remembers a state that does not follow from the backup before it. Unlike
// history files, backups outlive their stack and share their folder with a namesake's.
func (r *run) noteBreak(e index.Entry, snapshot *state.Snapshot) {
	before := r.scanned
	if !r.listing.Backups || before == nil || len(before.Resources) <= 1 || len(snapshot.Resources) <= 1 {
		return
	}
	if !identity.Continues(before, snapshot) {
		r.breaks = append(r.breaks, e.Label)
	}
}

func isListed(listing *source.Listing, key string) bool {
	_, found := slices.BinarySearchFunc(listing.Entries, key, func(entry source.Entry, key string) int { return strings.Compare(entry.Key, key) })
	return found
}

// forerunners returns the lineages that have the listing's id, or else end in one of its entries.
// For exported files they are those that lacked only the project.
func (r *run) forerunners() []index.Stack {
	if stack, found := r.withID(r.Location(), r.listing.ID); found {
		return []index.Stack{stack}
	}
	if r.can.NoBackend {
		return r.withoutProject(r.Location(), r.name)
	}
	entries := r.listing.Entries
	if r.listing.ID != "" || len(entries) == 0 || entries[0].Label != "" {
		return nil
	}
	return r.endingIn(entries)
}

// hasMovedHere reports whether a forerunner is the listed stack under an earlier name or place.
// A copy is not: while both places have the history, they are two stacks.
func (r *run) hasMovedHere(ctx context.Context, stack index.Stack) bool {
	if r.listing.ID != "" || r.can.NoBackend {
		return true
	}
	old := r.source
	if stack.Backend != r.Location() {
		if !store.IsLocal(stack.Backend) { // hist contacts only the backend that it was given
			return store.WasIndexedAs(r.url, stack.Backend)
		}
		var err error
		if old, err = openStore(ctx, stack.Backend); err != nil {
			return true
		}
		defer old.Close()
	}
	listing, err := old.List(ctx, stack.SourceName())
	return errors.Is(err, source.ErrNoStack) || err == nil && !isListed(listing, stack.LastKey)
}
