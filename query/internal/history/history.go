// Package history is the model that the analyses judge: a stack's runs, and the [Step] that each run
// took on each resource. It reads them from the index, and passes no verdicts.
//
// An index.Event sums a step up without its values, so that a rule can pass over most steps cheaply.
// A preview is a run after the last version: see [History.WithPlan].
//
// A version is counted by its ordinal, its place in the history from 0, and index.Never stands for none.
package history

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/command"
)

// URN is a resource's name in a state.
type URN = state.URN

// History is one stack's open index, with what has been looked up in it. It is valid only during
// the Read that made it, and only in that goroutine.
type History struct {
	Context  context.Context
	Reader   *index.Reader
	Versions []index.Version
	Commands command.Builder
	Facts    *facts.Table

	dir     index.Dir
	options Options
	// plan is nil unless the latest version is only planned.
	plan *plan
	// labelBehind is what the label beside the file said, which an ingest writes first.
	labelBehind bool

	updates    map[int]*state.Update
	timelines  map[int][]index.Event
	named      map[URN][]*index.Identity
	byID       map[string][]*index.Identity
	namesakes  map[string][]*index.Identity
	types      []string
	byType     map[string][]*index.Identity
	providers  []*Provider
	upgrades   []int
	unfinished []*index.Episode
	dependents map[int][]*index.Identity
	naming     map[string][]*index.Identity
	inputs     map[string]*inputIndex
	properties map[propertyKey]*facts.Property
	previews   []*Preview
	read       map[*state.Events][]Reading
	lastRead   map[int]Reading
	live       liveState
	// changedPaths are those of each resource's whole timeline.
	changedPaths map[int]map[string]bool
	// replaced holds what the engine said of each replacement, by version.
	replaced map[int]map[URN]state.ReplaceEvent
	habits   map[habitKey]bool
	// kept holds what other packages have worked out, by its type.
	kept map[reflect.Type]any
	// generated holds the paths that each replacement made up anew, by its rows.
	generated map[[2]uint64][]string
	generable map[inputKey]bool
	// lastSnapshot is the state that was loaded last, and lastOrdinal its version.
	lastSnapshot *state.Snapshot
	lastOrdinal  int
	records      index.Cache[Record]
	compared     index.Cache[Comparison]
	decoder      *decoder
	// lastCompared holds what was compared last, the latest first.
	lastCompared []*comparedInputs
}

// Options say how a history is read.
type Options struct {
	Commands command.Builder
	// Facts are what is known of providers. The default is the built-in table.
	Facts *facts.Table
	// Isolated keeps it from looking into the other stacks of the index.
	Isolated bool
	// Indexed are the stacks of the index, if they are known already.
	Indexed []index.Stack
}

// Read calls ask with a stack's history. A damaged index ends the call with an error.
func Read(ctx context.Context, dir index.Dir, stack index.Stack, options Options, ask func(*History) error) error {
	return index.View(ctx, dir, stack, func(reader *index.Reader) error {
		h := newHistory(ctx, reader, dir, options)
		h.labelBehind = stack.Behind
		return ask(h)
	})
}

// Keep returns the one value of a type that a history has, and makes it on first use.
func Keep[T any](h *History, create func() T) T {
	value, known := h.kept[reflect.TypeFor[T]()].(T)
	if !known {
		value = create()
		h.kept[reflect.TypeFor[T]()] = value
	}
	return value
}

func newHistory(ctx context.Context, reader *index.Reader, dir index.Dir, options Options) *History {
	return &History{
		Context: ctx, Reader: reader, Versions: reader.Versions(), Commands: options.Commands, Facts: cmp.Or(options.Facts, facts.Builtin()),
		dir: dir, options: options, decoder: new(decoder), properties: map[propertyKey]*facts.Property{}, inputs: map[string]*inputIndex{},
		updates: map[int]*state.Update{}, timelines: map[int][]index.Event{}, read: map[*state.Events][]Reading{},
		named: map[URN][]*index.Identity{}, lastRead: map[int]Reading{}, changedPaths: map[int]map[string]bool{},
		generated: map[[2]uint64][]string{}, generable: map[inputKey]bool{}, replaced: map[int]map[URN]state.ReplaceEvent{}, habits: map[habitKey]bool{},
		kept: map[reflect.Type]any{},
	}
}

// Stack returns the stack's label.
func (h *History) Stack() index.Stack { return h.Reader.Stack() }

// StoppedEarly reports whether an ingest knew of states that it did not get to.
func (h *History) StoppedEarly() bool {
	return h.labelBehind || h.Stack().Behind || h.Stack().IngestedAt.IsZero()
}

// NewestMissing reports whether the index lacks the newest state that is known to exist.
func (h *History) NewestMissing() bool { return h.NewestUnread() || h.Stack().LiveGone }

// NewestUnread is NewestMissing, but for a live state that is known to be gone.
func (h *History) NewestUnread() bool {
	return h.StoppedEarly() || h.Stack().LiveDamaged || h.EndsInGap() || h.Stack().LiveGone && len(h.Versions) == 0
}

// Snapshot returns a version's state, or nil for a gap.
func (h *History) Snapshot(ordinal int) *state.Snapshot {
	if h.lastSnapshot == nil || h.lastOrdinal != ordinal {
		h.lastSnapshot, h.lastOrdinal = h.Reader.Snapshot(ordinal), ordinal
	}
	return h.lastSnapshot
}

// UnfinishedWork returns the episodes of work that a run left undone.
func (h *History) UnfinishedWork() []*index.Episode {
	if h.unfinished == nil {
		h.unfinished = h.Reader.Unfinished()
		h.maskInitErrors(h.unfinished)
	}
	return h.unfinished
}

// LeftOldCopy reports whether a version left a resource's original awaiting deletion.
func (h *History) LeftOldCopy(urn state.URN, ordinal int) bool {
	return slices.ContainsFunc(h.UnfinishedWork(), func(old *index.Episode) bool {
		return old.Kind == index.PendingDelete && old.From == ordinal && state.URN(old.First.Target) == urn
	})
}
