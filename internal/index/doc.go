// Package index keeps the histories of Pulumi stacks in a folder, one bbolt file for each stack.
//
// Package ingest stores through a [Writer], and package query reads through a [Reader]. This package
// looks after the folder, and decides when to commit and when to derive. The rest is below internal:
//
//   - store keeps checksummed records in bbolt, and pages verifies bbolt's own structure;
//   - facts holds the history without loss, and never a plaintext secret;
//   - derived works out from the facts the tables that queries seek in;
//   - salvage saves the facts of a damaged file. Only [Dir.Check] and [Dir.Rebuild] call it.
//
// docs/development/index-format.md describes every bucket.
package index

import (
	"github.com/stackhist/hist/internal/index/internal/derived"
	"github.com/stackhist/hist/internal/index/internal/facts"
	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/state"
)

// These are the facts.

type (
	Stack      = facts.Stack
	StackName  = state.StackName
	Entry      = facts.Entry
	Gap        = facts.Gap
	Run        = facts.Run
	Loss       = facts.Loss
	Writes     = facts.Writes
	KeptWrites = facts.KeptWrites
)

const (
	SST = facts.SST

	Damaged    = facts.Damaged
	Pruned     = facts.Pruned
	NotFetched = facts.NotFetched
	Lost       = facts.Lost

	WritesUnread     = facts.WritesUnread
	WritesPartlyRead = facts.WritesPartlyRead
	WritesAllRead    = facts.WritesAllRead
	KeepsLastWrite   = facts.KeepsLastWrite
	KeepsWrites      = facts.KeepsWrites
)

// ErrNoKey means that the key of some versions is not at hand.
var ErrNoKey = facts.ErrNoKey

// Cache keeps what was made of rows lately.
type Cache[T any] = facts.Cache[T]

// These are the derived tables.

type (
	Version          = derived.Version
	Tally            = derived.Tally
	Identity         = derived.Identity
	Since[T ~string] = derived.Since[T]
	Event            = derived.Event
	Change           = derived.Change
	Use              = derived.Use
	Episode          = derived.Episode
	Condition        = derived.Condition
)

const (
	Never = derived.Never

	PendingOperation   = derived.PendingOperation
	InitErrors         = derived.InitErrors
	PendingReplacement = derived.PendingReplacement
	PendingDelete      = derived.PendingDelete
)

// DamageError means that an index file cannot be trusted. [Dir.Rebuild] saves what survives in it.
type DamageError = store.DamageError
