// Package source is the interface between the places where a history lives and the ingest pipeline.
//
// A source lists and fetches. It never writes, never takes a lock, and leaves decompressing and
// parsing checkpoints, numbering versions and telling lineages apart to the pipeline.
// Nothing outside a source asks which kind it is: what differs, it states as [Abilities] or offers
// through an optional interface.
package source

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/stackhist/hist/internal/state"
)

// Source is one backend, or one set of files. Its methods are safe for concurrent use.
type Source interface {
	// Location identifies the backend in messages and in the index. It holds no credential, and
	// is the same for every spelling of one backend's URL.
	Location() string
	Abilities() Abilities
	// Stacks lists every stack, sorted by name.
	Stacks(ctx context.Context) ([]state.StackName, error)
	// List returns what there is for one stack, or an error that wraps ErrNoStack.
	List(ctx context.Context, stack state.StackName) (*Listing, error)
	// Parallelism is how many fetches are worth running at once.
	Parallelism() int
	Close() error
}

// Listing is a stack's history as it stood at one moment.
type Listing struct {
	// ID is the backend's own identity for the stack, if it has one. It survives a rename and
	// differs for a namesake.
	ID string
	// Entries are the finished operations, in ascending order of Key.
	Entries []Entry
	// Backups is set when Entries are backup copies, which stand in where there is no history.
	Backups bool
	// Live is the current checkpoint, on backends where it can be ahead of the history.
	Live *Entry
	// Writes is nil where Live has no earlier writes that could be placed among the Entries.
	Writes Writes
	// Locked is set while an operation holds the stack's lock, or a killed one has left it.
	Locked bool
	// Holder, if set, tells who holds the lock and since when, in Unix seconds; or "" if that is not known.
	Holder func(context.Context) (who string, since int64)
	// Warnings are about what is missing or in doubt, and Notes are other things that the user
	// should be told. Each is a lower-case sentence.
	Warnings, Notes []string
	// Strays are damaged states whose stack cannot be told.
	Strays []*DamageError
}

// Entry is one state in a listing.
type Entry struct {
	// Key is the source's own lasting key. Keys compare as strings in the order of the history;
	// each starts with a digit and holds no "+". A live entry has none.
	Key string
	// Label is the version number, where the source has one.
	Label string
	// Mends is the key under which the same file was indexed while it was damaged, if that differs.
	Mends string
	// Name says where the state is, for messages: a file's path or a URL without credentials.
	Name string
	// Local is set if Name is the path of a file that holds the state and is never written again.
	Local bool
	// Time is when the state was written, as far as the listing shows. It may be zero.
	Time time.Time
	// Stamped is set if Pulumi put that time into the file's name, so that copying the file does not change it.
	Stamped bool
	// Tag changes whenever the content of a live entry does. Empty means unknown.
	Tag string

	// Update fetches the metadata. It is nil when the source has none for this entry.
	Update func(ctx context.Context) (*state.Update, error)
	// State appends the checkpoint or export to buf as it is stored, compressed or not, and
	// stops with a DamageError beyond MaxBytes. It is nil when the state is absent, as after pruning.
	State func(ctx context.Context, buf *bytes.Buffer) error
}

// MaxBytes bounds one state, both as stored and decompressed.
const MaxBytes = 1 << 30

var (
	// ErrNoStack means that the backend has no trace of the stack.
	ErrNoStack = errors.New("no such stack")
	// ErrGone means that something listed was not there when it was fetched.
	ErrGone = errors.New("not in the backend")
)

// NotHereError means that a store does not have the layout which a source reads.
type NotHereError struct {
	// Sought follows "looked for".
	Sought string
}

func (e *NotHereError) Error() string { return "found no " + e.Sought }

// DamageError means that one file or record is unusable, and that the rest may be fine.
// Any other error from a fetch stops the ingest.
type DamageError struct {
	Name  string
	Cause error
}

func (e *DamageError) Error() string { return e.Name + ": " + e.Cause.Error() }

func (e *DamageError) Unwrap() error { return e.Cause }
