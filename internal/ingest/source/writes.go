package source

import (
	"context"
	"time"
)

// Writes are the earlier writes of a stack's live checkpoint, as they stood at a listing.
type Writes interface {
	// Kept says what the listing alone shows of them.
	Kept() Kept
	// Open finds them. With versions, it asks a bucket for those, and may return a *RefusedError.
	Open(ctx context.Context, versions bool) (Trail, error)
}

// Kept says which earlier writes a backend has.
type Kept int

// What a backend can have.
const (
	KeptNone Kept = iota
	// KeptLast is the write before the live one.
	KeptLast
	// KeptPerhaps is a bucket that has not been asked whether it keeps versions.
	KeptPerhaps
	KeptMany
)

// Trail places writes between the entries of a listing, without reading any.
type Trail interface {
	// Kept is never KeptPerhaps.
	Kept() Kept
	// Lack says why the backend has too few writes and what would change that, or is empty.
	Lack() string
	// Between returns the writes after the entry with the key from, up to about start, at which
	// the run of the entry to began by its own machine's clock.
	Between(from, to string, start time.Time) Stretch
	// After returns the writes since the last entry. Unless there are none, the live one is last.
	After(from string) Stretch
}

// Stretch is the writes that follow a run, oldest first. Times are too coarse to cut it exactly, so
// writes of a run may stand at either end.
type Stretch struct {
	Writes []Entry
	// Unsure is how many of the first may still be the earlier run's. If there are any, the stretch
	// is Whole only once that run's last write is found among them.
	Unsure int
	// Early is how many of the first were written well before the next run began.
	Early int
	// Whole is set if no write is missing.
	Whole bool
	// Guessed is set if nothing shows that the writes are later than the earlier run.
	Guessed bool
}

// RefusedError means that a store will not give old versions, and that all else may be read.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }
