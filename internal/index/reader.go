package index

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"syscall"

	"github.com/stackhist/hist/internal/index/internal/derived"
	"github.com/stackhist/hist/internal/index/internal/facts"
	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/state"
)

// Reader reads one stack's index. Its methods return no errors: one that meets damage ends the
// [View] that it runs in. A Reader must stay in the goroutine of that call.
type Reader struct {
	*derived.Tables
	file  *store.File
	meta  *facts.Meta
	facts *facts.Reader
}

func (d Dir) open(ctx context.Context, stack Stack, mode store.Access) (*Reader, error) {
	file, err := store.Open(ctx, stack.Path, mode, d.waitingFor(stack.String()))
	if err != nil {
		return nil, err
	}
	meta, err := readMeta(file.Reader())
	if err == nil && stack.ID != "" && stack.ID != meta.Stack.ID {
		err = facts.AnotherHistory(stack.Path, meta.Stack)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	meta.Stack.Path, meta.Stack.Superseded = stack.Path, stack.Superseded
	takeTime(&meta.Stack, stack)
	return &Reader{derived.NewTables(file.Reader(), &meta), file, &meta, facts.NewReader(file.Reader(), &meta)}, nil
}

func readMeta(s store.Reader) (_ facts.Meta, err error) {
	defer store.Catch(&err)
	return facts.DecodeMeta(s.Path, s.Require(store.Meta, facts.MetaKey))
}

// release closes a file to which nothing was written.
func (r *Reader) release() { _ = r.file.Close() }

// buckets returns those that the file must have.
func (r *Reader) buckets() []store.Bucket {
	var all []store.Bucket
	for b := range store.BucketCount {
		if r.meta.Has(b) && (!b.Derived() || r.meta.DerivedFormat == derived.Format) {
			all = append(all, b)
		}
	}
	return all
}

// View calls read with a stack's index. Derived tables that are behind or of another format are
// made first: in the file or, if that cannot be written, in memory. The error is read's own, or a
// *DamageError.
func View(ctx context.Context, d Dir, stack Stack, read func(*Reader) error) error {
	for readOnly := false; ; {
		r, err := d.open(ctx, stack, store.Reading)
		if err != nil {
			return err
		}
		if readOnly || derived.Current(r.meta) {
			return r.run(ctx, read)
		}
		r.release()
		w, err := Write(ctx, d, stack)
		if err == nil {
			err = errors.Join(w.Finish(ctx), w.Close())
		}
		readOnly = errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
		if err != nil && !readOnly {
			return err
		}
	}
}

func (r *Reader) run(ctx context.Context, read func(*Reader) error) (err error) {
	defer r.release()
	defer store.Catch(&err)
	if !derived.Current(r.meta) {
		inMemory := derived.Afresh(ctx, r.meta, r.facts, r.facts.Entries())
		if err := ctx.Err(); err != nil {
			return err
		}
		r.Tables = derived.NewTables(store.Reader{Records: inMemory, Path: r.meta.Stack.Path}, r.meta)
	}
	return read(r)
}

// Stack returns the stack's label as the file itself holds it.
func (r *Reader) Stack() Stack { return r.meta.Stack }

// Decrypted reports whether any secrets were compared with their key.
func (r *Reader) Decrypted() bool { return r.meta.Family != 0 }

// Entry returns the facts about a version's files.
func (r *Reader) Entry(ordinal int) Entry { return r.facts.Entry(r.Versions()[ordinal].Key) }

// Update returns a version's update record.
func (r *Reader) Update(ordinal int) *state.Update { return r.facts.Update(r.Entry(ordinal)) }

// Snapshot returns a version's state, or nil for a gap.
func (r *Reader) Snapshot(ordinal int) *state.Snapshot { return r.facts.Snapshot(r.Entry(ordinal)) }

// Outline is like Snapshot, and quicker. Its resources are those of [Reader.WithoutCiphertext].
func (r *Reader) Outline(ordinal int) *state.Snapshot { return r.facts.Outline(r.Entry(ordinal)) }

// Apart is like Outline, but has only the resources that another version lacks or has changed. Neither may be a gap.
func (r *Reader) Apart(ordinal, other int) []*state.Resource {
	return r.facts.Apart(r.Entry(ordinal), r.Entry(other))
}

// Frame returns a version's state without its resources, or nil for a gap.
func (r *Reader) Frame(ordinal int) *state.Snapshot { return r.facts.Frame(r.Entry(ordinal)) }

// Resource returns the resource in a row, such as an event's Before or After, or nil for row 0.
func (r *Reader) Resource(row uint64) *state.Resource { return r.facts.Resource(row) }

// WithoutCiphertext is like Resource, and quicker. The resource's secrets may be empty, so it must
// not be compared or written out.
func (r *Reader) WithoutCiphertext(row uint64) *state.Resource { return r.facts.WithoutCiphertext(row) }

// RowsWhere returns the rows whose body's JSON text passes a test. Ask the result with its method Has.
func (r *Reader) RowsWhere(test func(body []byte) bool) facts.Rows { return r.facts.RowsWhere(test) }

// Previews returns the runs that only planned, oldest first.
func (r *Reader) Previews() []state.Preview { return r.facts.Previews() }

// WritesMayTell reports whether an ingest that reads the earlier writes could still find one between
// a version and the one before.
func (r *Reader) WritesMayTell(ordinal int) bool {
	versions := r.Versions()
	if ordinal == 0 || versions[ordinal].AfterGap || strings.HasPrefix(versions[ordinal-1].Key, "+") {
		return false
	}
	e := r.Entry(ordinal)
	if e.Writes != WritesUnread || e.Gap != "" || !e.Described && !facts.IsLive(e.Key) {
		return false
	}
	if r.meta.Stack.KeptWrites != KeepsLastWrite || ordinal != len(versions)-1 {
		return r.meta.Stack.KeptWrites == KeepsWrites
	}
	// A run that takes a step writes more than once, so that the write before its last is its own.
	for step, count := range r.facts.Update(e).Counts {
		if step != "same" && count > 0 {
			return false
		}
	}
	return true
}
