package index

import (
	"context"
	"errors"
	"time"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index/internal/derived"
	"github.com/stackhist/hist/internal/index/internal/facts"
	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/state"
)

// A commit is due after this much work. Each holds whole versions only.
var (
	commitBytes    = 4 << 20
	commitInterval = 2 * time.Second
)

// Writer adds to one stack's index. After any error it only releases the file, and the index is as
// the last commit left it.
type Writer struct {
	*facts.Writer
	r       *Reader
	batch   store.Batch
	deriver *derived.Deriver
	// deferred leaves deriving to Finish, because the new versions are yet to be added to.
	deferred bool
	// unlabelled is set for a file that is not yet in its place.
	unlabelled bool
	// untouched is set until a Writer from [Resume] first commits.
	untouched *untouched
	committed time.Time
}

// Write opens a stack's index for adding to it, and holds it exclusively until Close.
func Write(ctx context.Context, d Dir, stack Stack) (*Writer, error) {
	return newWriter(d.openExclusively(ctx, stack))
}

func (d Dir) openExclusively(ctx context.Context, stack Stack) (*Reader, error) {
	// Writing to a damaged file could ruin what is left of it, so it is read first.
	r, err := d.open(ctx, stack, store.Reading)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(r.file.VerifyPages(r.buckets()), r.file.Close()); err != nil {
		return nil, err
	}
	if r, err = d.open(ctx, stack, store.Writing); err != nil {
		return nil, err
	}
	if label, ok := readLabel(stack.Path); ok {
		takeTime(&r.meta.Stack, label)
	}
	return r, nil
}

// newWriter takes the result of an opening, and closes the file if it fails.
func newWriter(r *Reader, err error) (*Writer, error) {
	if err != nil {
		return nil, err
	}
	w := &Writer{r: r, committed: time.Now()}
	if w.Writer, err = facts.NewWriter(r.facts, &w.batch, w); err != nil {
		return nil, errors.Join(err, r.file.Close())
	}
	return w, nil
}

// Resume is like Write for a stack that the caller has claimed, but only reads the file until there
// is something to commit. If there never is, all that Finish writes is the label's time.
func Resume(ctx context.Context, d Dir, stack Stack) (*Writer, error) {
	r, err := d.open(ctx, stack, store.Reading)
	if err == nil && !derived.Current(r.meta) { // a query would write too, and takes no claim
		r.release()
		return Write(ctx, d, stack)
	}
	w, err := newWriter(r, err)
	if err == nil {
		w.untouched = &untouched{*r.meta, func() (*Reader, error) { return d.openExclusively(ctx, stack) }}
	}
	return w, err
}

// untouched is a file that a Writer has open only for reading.
type untouched struct {
	meta   facts.Meta
	reopen func() (*Reader, error)
}

func (u *untouched) holds(m facts.Meta) bool {
	read := u.meta
	read.Stack.IngestedAt, m.Stack.IngestedAt = time.Time{}, time.Time{}
	return read == m
}

// startWriting exchanges the file for the same one, held exclusively.
func (w *Writer) startWriting() error {
	w.r.release()
	opened, err := w.untouched.reopen()
	if err != nil {
		return err
	}
	*w.r.file = *opened.file
	stack := &w.r.meta.Stack
	if !w.untouched.holds(*opened.meta) {
		return errs.Errorf("another hist changed the index of %s during this ingest", stack).
			Hint("run the command again")
	}
	if opened.meta.Stack.IngestedAt.After(stack.IngestedAt) {
		stack.IngestedAt = opened.meta.Stack.IngestedAt
	}
	w.untouched = nil
	return nil
}

// Stack returns the stack's label.
func (w *Writer) Stack() Stack { return w.r.Stack() }

// Decrypted reports whether any secrets were compared with their key.
func (w *Writer) Decrypted() bool { return w.r.Decrypted() }

// Relabel changes the labels of the stack: its backend, name, generation and marks of the source.
func (w *Writer) Relabel(change func(*Stack)) { change(&w.r.meta.Stack) }

// FallBehind notes that the backend has a newer state. The label says so at once, so that it is
// known even if nothing more can be committed.
func (w *Writer) FallBehind() error {
	w.r.meta.Stack.Behind = true
	return writeLabel(w.Stack().Path, w.Stack())
}

// ExpectClassify announces a call of Classify, so that new versions are derived once, after it.
func (w *Writer) ExpectClassify() { w.deferred = true }

// ExpectEvents announces calls of Annotate, so that new versions are derived once, after them.
func (w *Writer) ExpectEvents() { w.deferred = true }

// Put stores an entry in its place, instead of any with the same key. A gap has a nil snapshot.
// The snapshot's resources must be new, or come from this Writer. An entry that is [Lost] stays so
// until it is put with a snapshot.
func (w *Writer) Put(e Entry, update *state.Update, snapshot *state.Snapshot) error {
	return w.Do(func() (err error) {
		at, _ := w.Find(e.Key)
		derivable := derived.Current(w.r.meta) && at == len(w.Entries()) && !w.deferred
		if derivable && w.deriver == nil {
			w.resumeDeriving()
		}
		if e, update, err = w.Add(e, update, snapshot); err != nil {
			return err
		}
		if derivable {
			w.deriver.Derive(e, update, snapshot)
		}
		return w.CommitIfDue()
	})
}

func (w *Writer) resumeDeriving() {
	tables := derived.NewTables(w.r.file.Reader(), w.r.meta)
	w.deriver = derived.Resume(&w.batch, tables, w.r.facts, w.Entries())
}

// CommitIfDue is a [facts.Committer]'s.
func (w *Writer) CommitIfDue() error {
	if w.batch.Bytes() < commitBytes && time.Since(w.committed) < commitInterval {
		return nil
	}
	return w.Commit()
}

// Commit is a [facts.Committer]'s.
func (w *Writer) Commit() error {
	w.Flush()
	if w.deriver != nil {
		w.deriver.Flush()
	}
	if w.untouched != nil {
		if w.batch.Bytes() == 0 && w.untouched.holds(*w.r.meta) {
			return touchLabel(w.Stack().Path, w.Stack())
		}
		if err := w.startWriting(); err != nil {
			return err
		}
	}
	if err := w.r.meta.Put(&w.batch); err != nil {
		return err
	}
	if err := w.r.file.Commit(&w.batch); err != nil {
		return err
	}
	w.committed = time.Now()
	if w.unlabelled {
		return nil
	}
	return writeLabel(w.Stack().Path, w.Stack())
}

// Finish commits, and brings the derived tables up to date. If it is interrupted, the next use of
// the index goes on from there.
func (w *Writer) Finish(ctx context.Context) error {
	return w.Do(func() error {
		meta := w.r.meta
		if !derived.Usable(meta) {
			// Identities and episodes depend on all that came before, so there is no way to undo
			// them from one version on. Starting over reads only the index, and is quick.
			w.batch.DropDerived()
			w.deriver, meta.Progress = nil, derived.Empty
		}
		if err := w.Commit(); err != nil || derived.Current(meta) {
			return err
		}
		w.resumeDeriving()
		for _, e := range w.Entries()[meta.Derived:] {
			if ctx.Err() != nil {
				break
			}
			w.deriver.Derive(e, w.r.facts.Update(e), w.r.facts.Snapshot(e))
			if err := w.CommitIfDue(); err != nil {
				return err
			}
		}
		return errors.Join(w.Commit(), ctx.Err())
	})
}

// Close releases the file. What was put since the last commit is lost unless Finish was called.
func (w *Writer) Close() error { return w.r.file.Close() }
