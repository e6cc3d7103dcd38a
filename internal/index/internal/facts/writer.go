package facts

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/state"
)

// Committer makes what a [Writer] has put into its batch last. It calls [Writer.Flush] first.
type Committer interface {
	Commit() error
	// CommitIfDue commits only after enough work.
	CommitIfDue() error
}

// Writer adds to the facts of one file. Only what is committed can be read. After any error its
// methods do nothing, since the batch may be incomplete.
type Writer struct {
	r                 *Reader
	meta              *Meta
	batch             *store.Batch
	owner             Committer
	entries           []Entry
	rows, sets, parts PackWriter
	// item and digits are buffers.
	item, digits []byte
	failed       error
}

// NewWriter adds to what a Reader reads, through a batch.
func NewWriter(r *Reader, batch *store.Batch, owner Committer) (w *Writer, err error) {
	defer store.Catch(&err)
	return &Writer{
		r: r, meta: r.meta, batch: batch, owner: owner, entries: r.Entries(),
		rows:  PackWriter{Bucket: store.Rows, Last: &r.meta.Rows},
		sets:  PackWriter{Bucket: store.Ciphertexts, Last: &r.meta.Ciphertexts},
		parts: PackWriter{Bucket: store.Parts, Last: &r.meta.Parts},
	}, nil
}

// Do runs a step that reads or writes, unless an earlier one failed. Damage becomes its error.
func (w *Writer) Do(step func() error) error {
	if w.failed == nil {
		func() {
			defer store.Catch(&w.failed)
			w.failed = step()
		}()
	}
	return w.failed
}

// Flush completes the batch and the counts for a commit.
func (w *Writer) Flush() {
	w.rows.Flush(w.batch)
	w.sets.Flush(w.batch)
	w.parts.Flush(w.batch)
	w.meta.SetEntries(w.entries)
	w.r.Forget()
}

// Entries returns the entries in order. The list is valid until the next change.
func (w *Writer) Entries() []Entry { return w.entries }

// Find returns the place of a key among the entries, and whether one has it.
func (w *Writer) Find(key string) (int, bool) {
	return slices.BinarySearchFunc(w.entries, key, func(e Entry, key string) int { return strings.Compare(e.Key, key) })
}

// readAfter commits first if pending is set.
func (w *Writer) readAfter(pending bool, read func()) error {
	return w.Do(func() error {
		if pending {
			if err := w.owner.Commit(); err != nil {
				return err
			}
		}
		read()
		return nil
	})
}

// Load returns an entry's update record and its state, which is nil for a gap.
func (w *Writer) Load(e Entry) (update *state.Update, snapshot *state.Snapshot, err error) {
	err = w.readAfter(w.batch.Bytes() > 0, func() {
		e = w.r.Entry(e.Key)
		if update, snapshot = w.r.Update(e), w.r.Snapshot(e); snapshot != nil {
			for _, r := range snapshot.Resources {
				r.Stored = r
			}
		}
	})
	return update, snapshot, err
}

// UpdateOf returns an entry's update record.
func (w *Writer) UpdateOf(e Entry) (update *state.Update, err error) {
	err = w.readAfter(w.batch.Get(store.Entries, []byte(e.Key)) != nil, func() { update = w.r.Update(w.r.Entry(e.Key)) })
	return update, err
}

// Add puts an entry in its place, instead of any with the same key. It returns the entry and the
// update record as they will be read. It must be called in [Writer.Do], and commits nothing.
func (w *Writer) Add(e Entry, update *state.Update, snapshot *state.Snapshot) (Entry, *state.Update, error) {
	record, err := json.Marshal(update)
	if err == nil { // what cannot be read is not stored
		update = new(state.Update)
		err = json.Unmarshal(record, update)
	}
	if err != nil {
		return e, nil, fmt.Errorf("cannot store the update record of version %s: %w", e.Label, err)
	}
	at, replaces := w.Find(e.Key)
	w.changed(at)
	e.UpdatePart, e.FramePart, e.Classified = w.putPart(record), 0, false
	e.LostUpdate = e.LostUpdate && !e.Described && !e.Backup
	if snapshot != nil {
		e.FramePart = w.putPart(snapshot.Frame)
		refs := make([]uint64, len(snapshot.Resources))
		for i, r := range snapshot.Resources {
			if r.Row == 0 {
				w.putResource(r)
			}
			refs[i] = r.Row
		}
		w.batch.Put(store.States, []byte(e.Key), encodeState(refs))
	} else if replaces && w.entries[at].Gap == Lost {
		e.Gap, e.FramePart = Lost, w.entries[at].FramePart
	}
	if !replaces {
		w.entries = slices.Insert(w.entries, at, e)
	}
	w.entries[at], w.meta.Entries = e, len(w.entries)
	w.save(&e)
	return e, update, nil
}

func (w *Writer) save(e *Entry) { w.batch.Put(store.Entries, []byte(e.Key), e.Encode()) }

// changed notes a change to the entry in a place, or a new one there.
func (w *Writer) changed(at int) { w.meta.Stale = w.meta.Stale || at < w.meta.Derived }

// Withdraw removes a provisional entry or a gap, in the same commit as the next change.
func (w *Writer) Withdraw(key string) {
	if at, found := w.Find(key); found && (w.entries[at].Provisional || w.entries[at].Gap != "") {
		w.entries = slices.Delete(w.entries, at, at+1)
		w.batch.Delete(store.Entries, []byte(key))
		w.batch.Delete(store.States, []byte(key))
		w.meta.Entries, w.meta.Stale = len(w.entries), true
	}
}
