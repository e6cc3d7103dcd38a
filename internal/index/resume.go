package index

import (
	"context"
	"errors"
	"time"

	"github.com/stackhist/hist/internal/errs"
)

// Write opens a stack's index for adding to it.
func (d Dir) Write(ctx context.Context, stack Stack) (*Writer, error) {
	// Writing to a damaged file could ruin what is left of it, so it is read first.
	r, err := d.open(ctx, stack, reading)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(r.verifyPages(), r.store.close()); err != nil {
		return nil, err
	}
	return d.openWriter(ctx, stack)
}

func (d Dir) openWriter(ctx context.Context, stack Stack) (*Writer, error) {
	r, err := d.open(ctx, stack, writing)
	if err != nil {
		return nil, err
	}
	if label, ok := readLabel(stack.Path); ok {
		r.meta.Stack.takeTime(label)
	}
	return newWriter(r)
}

// Resume is like Write for a stack that the caller has claimed, but only reads the file until there
// is something to commit. If there never is, all that Finish writes is the label's time.
func (d Dir) Resume(ctx context.Context, stack Stack) (*Writer, error) {
	r, err := d.open(ctx, stack, reading)
	if err != nil {
		return nil, err
	}
	if err := r.verifyPages(); err != nil {
		return nil, errors.Join(err, r.store.close())
	}
	if !r.meta.derivedIsCurrent() { // a query would write too, and takes no claim
		_ = r.store.close() // nothing was written
		return d.openWriter(ctx, stack)
	}
	r.store.pages = nil
	w, err := newWriter(r)
	if err != nil {
		return nil, err
	}
	w.untouched = &untouched{r.meta, func() (*Writer, error) { return d.openWriter(ctx, stack) }}
	return w, nil
}

// untouched is a file that a Writer has open only for reading.
type untouched struct {
	meta   meta
	reopen func() (*Writer, error)
}

func (u *untouched) holds(m meta) bool {
	read := u.meta
	read.Stack.IngestedAt, m.Stack.IngestedAt = time.Time{}, time.Time{}
	return read == m
}

// startWriting exchanges the file for the same one, held exclusively.
func (w *Writer) startWriting() error {
	_ = w.store.close() // nothing was written
	opened, err := w.untouched.reopen()
	if err != nil {
		return err
	}
	*w.store = *opened.store
	if !w.untouched.holds(opened.meta) {
		return errs.Errorf("another hist changed the index of %s during this ingest", w.meta.Stack).
			Hint("run the command again")
	}
	if opened.meta.Stack.IngestedAt.After(w.meta.Stack.IngestedAt) {
		w.meta.Stack.IngestedAt = opened.meta.Stack.IngestedAt
	}
	w.untouched = nil
	return nil
}
