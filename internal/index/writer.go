package index

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/state"
)

// A commit is due after this much work. Each holds whole versions only.
var (
	commitBytes    = 4 << 20
	commitInterval = 2 * time.Second
)

// Writer adds to one stack's index, and holds it exclusively until Close. After any error it only
// releases the file, and the index is as the last commit left it.
type Writer struct {
	*Reader
	entries             []Entry
	batch               batch
	rowPacks, partPacks packWriter
	sealer              sealer
	deriver             *deriver
	// deferred leaves deriving to Finish, because the secrets are yet to be compared.
	deferred bool
	// unlabelled is set for a file that is not yet in its place.
	unlabelled bool
	// untouched is set until a Writer from [Dir.Resume] first commits.
	untouched *untouched
	committed time.Time
	failed    error
}

// newWriter closes the Reader's file if it fails.
func newWriter(r *Reader) (*Writer, error) {
	w := &Writer{Reader: r, committed: time.Now()}
	if err := damageIn(func() { w.entries = r.loadEntries() }); err != nil {
		return nil, errors.Join(err, r.store.close())
	}
	w.rowPacks = packWriter{bucket: rowsBucket, last: &r.meta.Rows, sealer: &w.sealer}
	w.partPacks = packWriter{bucket: partsBucket, last: &r.meta.Parts, sealer: &w.sealer}
	return w, nil
}

// do runs a step, unless an earlier one failed and may have left the batch incomplete.
func (w *Writer) do(step func() error) error {
	if w.failed == nil {
		func() {
			defer catchDamage(&w.failed)
			w.failed = step()
		}()
	}
	return w.failed
}

// Entries returns the entries in order. The list is valid until the next change.
func (w *Writer) Entries() []Entry { return w.entries }

// Relabel changes the labels of the stack: its backend, name, generation and marks of the source.
func (w *Writer) Relabel(change func(*Stack)) { change(&w.meta.Stack) }

// FallBehind notes that the backend has a newer state. The label says so at once, so that it is
// known even if nothing more can be committed.
func (w *Writer) FallBehind() error {
	w.meta.Stack.Behind = true
	if w.unlabelled {
		return nil
	}
	return writeLabel(w.store.path, w.meta.Stack)
}

// Load returns an entry's update record and its state, which is nil for a gap.
func (w *Writer) Load(e Entry) (update *state.Update, snapshot *state.Snapshot, err error) {
	err = w.do(func() error {
		if w.batch.bytes > 0 { // only what is committed can be read
			if err := w.commit(); err != nil {
				return err
			}
		}
		e = w.entry(e.Key)
		update, snapshot = w.updateOf(e), w.snapshotOf(e)
		return nil
	})
	return update, snapshot, err
}

func (w *Writer) find(key string) (int, bool) {
	return slices.BinarySearchFunc(w.entries, key, func(e Entry, key string) int { return strings.Compare(e.Key, key) })
}

// Put stores an entry in its place, instead of any with the same key. A gap has a nil snapshot.
// The snapshot's resources must be new, or come from this Writer. An entry that is [Lost] stays so
// until it is put with a snapshot.
func (w *Writer) Put(e Entry, update *state.Update, snapshot *state.Snapshot) error {
	return w.do(func() error {
		// What is derived from is what a rebuild would read, and what cannot be read is not stored.
		record, err := json.Marshal(update)
		if err == nil {
			update = new(state.Update)
			err = json.Unmarshal(record, update)
		}
		if err != nil {
			return fmt.Errorf("cannot store the update record of version %s: %w", e.Label, err)
		}
		at, replaces := w.find(e.Key)
		if at < w.meta.Derived {
			w.meta.Stale = true
		}
		derivable := w.meta.derivedIsCurrent() && !w.deferred
		if derivable && w.deriver == nil {
			w.deriver = resumeDeriver(w)
		}

		e.update, e.frame, e.classified = w.putPart(record), 0, false
		e.lostUpdate = e.lostUpdate && !e.Described && !e.Backup
		if snapshot != nil {
			e.frame = w.putPart(snapshot.Frame)
			w.putState(e.Key, snapshot)
		} else if replaces && w.entries[at].Gap == Lost {
			e.Gap, e.frame = Lost, w.entries[at].frame
		}
		w.batch.put(entriesBucket, []byte(e.Key), e.encode())
		if replaces {
			w.entries[at] = e
		} else {
			w.entries = slices.Insert(w.entries, at, e)
		}
		w.meta.Entries = len(w.entries)
		if derivable {
			w.deriver.derive(e, update, snapshot)
		}
		return w.commitIfDue()
	})
}

// Withdraw removes a provisional entry or a gap, in the same commit as the next change.
func (w *Writer) Withdraw(key string) {
	if at, found := w.find(key); found && (w.entries[at].Provisional || w.entries[at].Gap != "") {
		w.entries = slices.Delete(w.entries, at, at+1)
		w.batch.delete(entriesBucket, []byte(key))
		w.batch.delete(statesBucket, []byte(key))
		w.meta.Entries, w.meta.Stale = len(w.entries), true
	}
}

func (w *Writer) commitIfDue() error {
	if w.batch.bytes < commitBytes && time.Since(w.committed) < commitInterval {
		return nil
	}
	return w.commit()
}

func (w *Writer) commit() error {
	w.rowPacks.flush(&w.batch)
	w.partPacks.flush(&w.batch)
	w.sealer.finish(&w.batch)
	if w.deriver != nil {
		w.deriver.flush()
	}
	w.meta.Stack.describe(w.entries)
	if w.untouched != nil {
		if w.batch.bytes == 0 && w.untouched.holds(w.meta) {
			return touchLabel(w.store.path, w.meta.Stack)
		}
		if err := w.startWriting(); err != nil {
			return err
		}
	}
	record, err := json.Marshal(w.meta)
	if err != nil {
		return err
	}
	w.batch.put(metaBucket, metaKey, record)
	w.rows.forget()
	w.parts.forget()
	w.versions, w.identities, w.lastIdentity = nil, nil, nil
	if err := w.store.commit(&w.batch); err != nil {
		return err
	}
	w.committed = time.Now()
	if w.unlabelled {
		return nil
	}
	return writeLabel(w.store.path, w.meta.Stack)
}

// Finish commits, and brings the derived tables up to date. If it is interrupted, the next use of
// the index goes on from there.
func (w *Writer) Finish(ctx context.Context) error {
	return w.do(func() error {
		if w.meta.derivedIsCurrent() {
			return w.commit()
		}
		if w.meta.Stale || w.meta.DerivedFormat != derivedFormat {
			// Identities and episodes depend on all that came before, so there is no way to undo
			// them from one version on. Starting over reads only the index, and is quick.
			w.dropDerived()
		}
		if err := w.commit(); err != nil {
			return err
		}
		w.resources = cache[state.Resource]{} // their secrets may have been classified since
		w.deriver = resumeDeriver(w)
		for _, e := range w.entries[w.meta.Derived:] {
			if ctx.Err() != nil {
				break
			}
			w.deriver.derive(e, w.updateOf(e), w.snapshotOf(e))
			if err := w.commitIfDue(); err != nil {
				return err
			}
		}
		return errors.Join(w.commit(), ctx.Err())
	})
}

func (w *Writer) dropDerived() {
	clear(w.batch.records[versionsBucket:])
	w.batch.dropDerived, w.deriver = true, nil
	w.meta.forgetDerived()
}

// Close releases the file. What was put since the last commit is lost unless Finish was called.
func (w *Writer) Close() error { return w.store.close() }
