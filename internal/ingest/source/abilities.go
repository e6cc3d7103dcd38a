package source

import (
	"context"

	"github.com/stackhist/hist/internal/state"
)

// Abilities say what holds for a source's listings. The zero value promises nothing.
type Abilities struct {
	// NoBackend: the user, and no backend, has said which states belong together. The source is
	// one ingest's input, and cannot be asked again.
	NoBackend bool
	// RecordsRuns: an entry comes with its Update, unless that was lost.
	RecordsRuns bool
	// RecordsEdits: an edit of the state gets an entry of its own.
	RecordsEdits bool
	// ListsAll: an entry that a listing lacks is gone from the backend.
	ListsAll bool
	// ListsLive: a listing lacks Live only if the backend has no live state of the stack.
	ListsLive bool
	// ListsRemoved: List finds what is left of a removed stack, which Stacks leaves out.
	ListsRemoved bool
	// OrdersByClock: keys come from the clocks of the machines that wrote the entries.
	OrdersByClock bool
	// Tool is the program that runs Pulumi for the users, if they do not: see index.Stack.
	Tool string
}

// The interfaces below are optional. Ingest uses those that a source has.

// Resolver finds a stack without listing them all.
type Resolver interface {
	// Resolve completes a name, or returns an error that wraps ErrNoStack.
	Resolve(ctx context.Context, asked Request) (state.StackName, error)
}

// Request is a stack's name as it was given.
type Request struct {
	Text string
	// Project is that of the folder in which it was given.
	Project string
	// Selected is set for Pulumi's selection, which never means another project's stack.
	Selected bool
}

// Resumer lists only what is new.
type Resumer interface {
	// ListBeyond is like List, but may leave out what heldOf says of the stack's Listing.ID.
	ListBeyond(ctx context.Context, stack state.StackName, heldOf func(id string) (Held, error)) (*Listing, error)
}

// Held says how much of a history the index has: every version up to Whole. The others up to
// Tried had no state.
type Held struct{ Whole, Tried int }

// Settler has keys that depend on which ones the index holds.
type Settler interface {
	// Settle adjusts a listing's keys, and sets Entry.Mends. damaged is a part of known.
	Settle(listing *Listing, known, damaged []string)
}

// Exporter gives the present state of a stack, where listings have no Live.
type Exporter interface {
	// Export also reports whether an operation ran while the state was read. Its error wraps ErrGone
	// if the stack is there and has no state.
	Export(ctx context.Context, stack state.StackName) (export []byte, running bool, err error)
}

// EventKeeper keeps the engine's events apart from its updates, so they can fail to come with them.
type EventKeeper interface {
	// Events asks for those of an update that has later ones after it. They are nil if there are
	// none worth having. final is not set if asking again may give more.
	Events(ctx context.Context, stack state.StackName, u *state.Update, later int) (events *state.Events, final bool)
}

// Previewer keeps runs that only planned.
type Previewer interface {
	// Previews returns recent ones by id, less the known. With an error, it returns those that it has.
	Previews(ctx context.Context, stack state.StackName, known func(id string) bool) (map[string]state.Preview, error)
}

// KeyService holds the keys of its stacks.
type KeyService interface {
	// Serves reports whether a URL is this service's.
	Serves(url string) bool
	// Decrypt returns nil for a ciphertext that the stack's key does not open.
	Decrypt(ctx context.Context, stack state.StackName, ciphertexts []string) ([][]byte, error)
}
