// Package outputs finds the outputs that vanished while their resource stayed.
package outputs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/refs"
	"github.com/stackhist/hist/query/internal/history"
)

// Analyzer finds the lost outputs.
var Analyzer = &analysis.Analyzer[*Loss]{
	Kind: analysis.Kind{Key: "lost_outputs", Open: "LOST", Resolved: "LOST", One: "loss of outputs", Many: "losses of outputs"},
	Run:  func(p *analysis.Pass) []*Loss { return Find(p.History, p.Scope) },
}

// Loss is the top-level outputs that one event took from one resource.
type Loss struct {
	analysis.Head
	Identity *index.Identity
	Event    *index.Event
	Keys     []string
	// Missing are those of Keys that the latest version lacks.
	Missing []string
	// Restored is the version in which all are back, or index.Never.
	Restored int
	// The other stacks that miss them, and the resources whose inputs had held them.
	ReadingStacks []index.Stack
	Readers       []state.URN
	// CodeChanged is set if the code of the resource's dynamic provider changed in the same event.
	CodeChanged bool
	// UpgradedTo is the provider's new version, if it had another when it last returned them.
	UpgradedTo string
}

// URN returns the resource's name when it lost them.
func (l *Loss) URN() state.URN { return l.Identity.URNAt(l.Event.Ordinal) }

// Places has the version that lost them.
func (l *Loss) Places(*history.History) []analysis.Place {
	return []analysis.Place{analysis.At(l.Identity, l.Event.Ordinal)}
}

// Find lists the losses, worst first. Those that are over are there only if the scope asks for all.
func Find(h *history.History, s history.Scope) []*Loss {
	var found []*Loss
	for _, id := range h.Identities(s) {
		if id.Events < 2 {
			continue
		}
		events := h.Timeline(id)
		for i := range events {
			if !s.Covers(events[i].Ordinal) {
				continue
			}
			if l := lossIn(h, id, &events[i]); l != nil && (s.All || l.Open) {
				found = append(found, l)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *Loss) int {
		return cmp.Or(analysis.WorseFirst(&a.Head, &b.Head), b.Event.Ordinal-a.Event.Ordinal)
	})
	return found
}

func lossIn(h *history.History, id *index.Identity, e *index.Event) *Loss {
	if !e.Has(func(c index.Change) bool { return c.Side == diff.Outputs && c.Removed && c.Real() }) || !h.LacksChangedOutput(e) {
		return nil
	}
	before, after := h.Record(e.Before), h.Record(e.After)
	keys := lists.Where(lostKeys(before, after), func(key string) bool { return !onlyReadReturns(h, id, e, key) })
	if len(keys) == 0 || after.External || after.URN.IsProvider() {
		return nil
	}
	dynamic := providers.IsDynamic(after.Side(diff.Inputs))
	now := h.RecordAt(id, h.Latest()).Side(diff.Outputs)
	l := &Loss{
		Identity: id, Event: e, Keys: keys, Missing: lists.Where(keys, func(key string) bool { return now[key] == nil }),
		CodeChanged: dynamic && history.Touches(e, diff.Inputs, providers.Code),
	}
	if _, to, upgraded := h.Upgraded(id, h.LastSeen(id, e.Ordinal), e.Ordinal); upgraded {
		l.UpgradedTo = to
	}
	var ended bool
	l.Restored, ended = restoredAt(h, id, e.Ordinal, keys)
	switch {
	case ended:
	case before.Type == state.RootType:
		l.ReadingStacks = stacksMissing(h, before.URN, l.Missing)
	default:
		l.Readers = readersOf(h, h.Previous(e.Ordinal), before, l.Missing)
	}
	// Providers retire outputs of their own, and programs their exports. That matters where
	// something read them, or where the program's own code lost them.
	isRead := len(l.Readers)+len(l.ReadingStacks) > 0
	severity := analysis.Info
	if dynamic || isRead || len(keys) > len(after.Side(diff.Outputs)) {
		severity = analysis.Warning
	}
	retired := l.UpgradedTo != "" && severity == analysis.Info
	l.Head = analysis.New("lost", !ended && !retired && (after.Custom || isRead), severity, history.FirstURN(id), h.Onset(e.Ordinal))
	return l
}

// lostKeys returns the outputs that went while their inputs, if any, stayed.
func lostKeys(before, after *history.Record) []string {
	went := func(side diff.Side, key string) bool {
		return !state.IsEmpty(state.Step(before.Side(side), key)) && after.Side(side)[key] == nil
	}
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(before.Side(diff.Outputs))) {
		if key != providers.Code && !state.IsBookkeeping(key, true) && went(diff.Outputs, key) && !went(diff.Inputs, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// onlyReadReturns reports whether a write has dropped an output that only a refresh had brought.
// The next refresh brings it back.
func onlyReadReturns(h *history.History, id *index.Identity, loss *index.Event, key string) bool {
	if h.IsRefresh(loss.Ordinal) {
		return false
	}
	path := state.Path{key}.String()
	earlier, _ := h.Split(id, loss.Ordinal-1)
	for _, e := range slices.Backward(earlier) {
		if e.Created() || e.Replaced {
			return false
		}
		if e.Has(func(c index.Change) bool { return c.Side == diff.Outputs && c.Added && c.Path == path }) {
			return h.IsRefresh(e.Ordinal) || h.Versions[e.Ordinal].Refreshing && !h.HasReadableInput(&e)
		}
	}
	return false
}

// restoredAt returns the version in which all of some outputs are back, and whether that or the
// resource's deletion has happened.
func restoredAt(h *history.History, id *index.Identity, ordinal int, keys []string) (restored int, ended bool) {
	_, later := h.Split(id, ordinal)
	for _, e := range later {
		if e.Deleted() {
			return index.Never, true
		}
		if !e.Has(func(c index.Change) bool { return c.Side == diff.Outputs && c.Added }) {
			continue
		}
		outputs := h.Record(e.After).Side(diff.Outputs)
		if !slices.ContainsFunc(keys, func(key string) bool { return outputs[key] == nil }) {
			return e.Ordinal, true
		}
	}
	return index.Never, false
}

// stacksMissing returns the other stacks whose reference to one of a root's outputs is broken.
func stacksMissing(h *history.History, root state.URN, keys []string) []index.Stack {
	misses := func(ref *refs.Verdict) bool {
		return ref.Open && ref.URN() == root && slices.Contains(keys, ref.Upstream.Output)
	}
	var stacks []index.Stack
	for _, stack := range h.Neighbours() {
		h.Visit(stack, func(other *history.History) {
			if slices.ContainsFunc(refs.BetweenStacks(other), misses) {
				stacks = append(stacks, stack)
			}
		})
	}
	return stacks
}

// readersOf returns the resources of a version that have one of a source's outputs in an input.
func readersOf(h *history.History, ordinal int, source *history.Record, keys []string) []state.URN {
	var readers []state.URN
	for _, r := range h.Reader.Outline(ordinal).Resources {
		reads := func(d state.PropertyDependency) bool {
			return d.On == source.URN && slices.ContainsFunc(keys, func(key string) bool {
				return history.Contains(h.Record(r.Row).Side(diff.Inputs)[d.Property], source.Side(diff.Outputs)[key])
			})
		}
		if slices.ContainsFunc(r.PropertyDependencies, reads) {
			readers = append(readers, r.URN)
		}
	}
	return readers
}
