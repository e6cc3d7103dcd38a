package history

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Step is what one run did to one resource, or plans to do. A checkpoint, the engine's events and a
// printed preview all give the same Step, so a rule asks what is known of it and never where it came from.
//
// Inputs are what the program asked for, and outputs what the cloud held. A value that is not known is
// a state.Special: see [IsKnown].
type Step struct {
	// Identity is nil for a resource that the history does not have.
	Identity *index.Identity
	// Op is state.OpUpdate for a refresh that found a difference, and state.OpDelete for one that found nothing.
	Op state.Op
	Comparison
	// Base is the last version before the run. Ordinal is the one that the run made, or Base if it made none.
	Base, Ordinal int
	// Event sums the step up, if a version holds it.
	Event *index.Event

	// ReplaceKeys are the properties or options for which the engine said that it replaces the resource.
	ReplaceKeys []string
	Order       state.Order

	// InText is set if the step is one of a text that is being judged.
	InText bool
	// Preview is set if a recorded preview shows the step.
	Preview *Preview
	// Peers are the other resources as the same run read them, where no checkpoint has that. One that
	// it found gone is nil.
	Peers map[int]*Record
}

// StepOf returns the step that an event sums up.
func (h *History) StepOf(e *index.Event) Step {
	if h.IsPlanned(e.Ordinal) {
		return *h.plan.steps[e.Identity]
	}
	s := Step{Identity: h.Numbered(e.Identity), Op: state.OpUpdate, Base: h.Previous(e.Ordinal), Ordinal: e.Ordinal, Event: e}
	if e.Deleted() {
		s.Op, s.Comparison = state.OpDelete, Comparison{Before: h.Record(e.Before), After: h.Record(0)}
		return s
	}
	s.Comparison = h.Compare(e)
	switch {
	case e.Created():
		s.Op = state.OpCreate
	case e.Replaced:
		logged := h.loggedReplacement(s.After.URN, e.Ordinal)
		s.Op, s.ReplaceKeys, s.Order = state.OpReplace, logged.Keys, logged.Order
	}
	return s
}

// IsHidden reports whether some part of a value is a secret, or was left out of a text.
func IsHidden(value any) bool {
	return slices.ContainsFunc(state.LeafValues(value), func(leaf any) bool {
		special, _ := leaf.(state.Special)
		return special.Kind == state.HiddenKind || state.IsSecret(leaf)
	})
}

// IsAwaited reports whether some part of a value will be known only once the update runs.
func IsAwaited(value any) bool {
	return slices.ContainsFunc(state.LeafValues(value), func(leaf any) bool {
		special, _ := leaf.(state.Special)
		return special.Kind == state.UnknownKind
	})
}

// IsKnown reports whether all of a value can be read.
func IsKnown(value any) bool { return !IsHidden(value) && !IsAwaited(value) }

// HidesValue reports whether some part of a change's old or new value is hidden.
func HidesValue(c diff.Change) bool { return IsHidden(c.Old) || IsHidden(c.New) }

// With returns a copy of a record that has other properties.
func (r *Record) With(inputs, outputs map[string]any) *Record {
	if inputs == nil {
		inputs = r.Side(diff.Inputs)
	}
	if outputs == nil {
		outputs = r.Side(diff.Outputs)
	}
	return &Record{Resource: r.Resource, decoded: [diff.Options]map[string]any{inputs, outputs}}
}

// CompareRecords compares the properties of two records, which need not be rows.
func CompareRecords(before, after *Record) Comparison {
	c := Comparison{Before: before, After: after}
	for _, side := range []diff.Side{diff.Inputs, diff.Outputs} {
		c.Changes = append(c.Changes, diff.Properties(side, before.Side(side), after.Side(side))...)
	}
	return c
}

// Desired returns a resource as the last update up to a version left it. Its inputs are the program's,
// where those of a later refresh are the cloud's.
func (h *History) Desired(id *index.Identity, ordinal int) *Record {
	events, _ := h.Split(id, ordinal)
	until := ordinal + 1
	for _, e := range slices.Backward(events) {
		// An update that asks for just what a refresh has read leaves no event.
		if !h.IsRefresh(e.Ordinal) || e.Created() || h.CountFull(state.KindUpdate, e.Ordinal, until) > 0 {
			return h.Record(e.After)
		}
		until = e.Ordinal
	}
	return h.Record(0)
}

// LastAsked returns the event, up to a version, in which the program came to ask for what it last did
// at an input. An update that only puts back what a refresh had read asks for nothing new.
func (h *History) LastAsked(id *index.Identity, path state.Path, ordinal int) *index.Event {
	wished := func(ordinal int) any { return path.Get(h.Desired(id, ordinal).SideWith(diff.Inputs, path.Property())) }
	now, set := wished(ordinal), h.LastSet(id, diff.Inputs, path.String(), ordinal)
	for set != nil && !set.Created() && diff.Equivalent(wished(set.Ordinal-1), now) {
		set = h.LastSet(id, diff.Inputs, path.String(), set.Ordinal-1)
	}
	return set
}

// Reads reports whether a version read every resource from the cloud.
func (h *History) Reads(ordinal int) bool {
	return h.IsFull(ordinal, state.KindRefresh) || h.IsFull(ordinal, state.KindUpdate) && h.Versions[ordinal].Refreshing
}

// NextRead returns the first version after ordinal that read every resource, or index.Never.
func (h *History) NextRead(ordinal int) int {
	for later := ordinal + 1; later < len(h.Versions); later++ {
		if h.Reads(later) {
			return later
		}
	}
	return index.Never
}

// Born returns the version that last created or replaced a resource, up to another.
func (h *History) Born(id *index.Identity, ordinal int) int {
	events, _ := h.Split(id, ordinal)
	for _, e := range slices.Backward(events) {
		if e.Created() || e.Replaced {
			return e.Ordinal
		}
	}
	return 0
}

// Upgraded returns the two plugin versions if a resource's provider has another at a later version
// than at an earlier one.
func (h *History) Upgraded(id *index.Identity, earlier, later int) (from, to string, upgraded bool) {
	from = h.PluginVersionAt(h.RecordUpTo(id, earlier).Provider, earlier)
	to = h.PluginVersionAt(h.RecordUpTo(id, later).Provider, later)
	return from, to, from != to && from != "" && to != ""
}

// Replacement sums up how one row of a resource replaced another, where no version shows the two in turn.
func (h *History) Replacement(id *index.Identity, ordinal int, before, after uint64) index.Event {
	changes := diff.Resources(h.Record(before).Resource, h.Record(after).Resource, nil)
	return index.Event{Identity: id.Number, Ordinal: ordinal, Before: before, After: after, Replaced: true, Changes: summarize(changes)}
}

func summarize(changes []diff.Change) []index.Change {
	return lists.Map(changes, func(c diff.Change) index.Change {
		return index.Change{Side: c.Side, Path: c.Path.String(), Cosmetic: c.Cosmetic, Unknown: c.Unknown, Added: c.Added(), Removed: c.Removed()}
	})
}

// LastWrite returns the last version, up to another, in which an update wrote a resource.
func (h *History) LastWrite(id *index.Identity, ordinal int) int {
	events, _ := h.Split(id, ordinal)
	for _, e := range slices.Backward(events) {
		if !h.IsRefresh(e.Ordinal) && (e.Created() || Wrote(&e)) {
			return e.Ordinal
		}
	}
	return 0
}

// CreatedIn returns the version that last created a resource, up to another. A replacement does not count.
func (h *History) CreatedIn(id *index.Identity, ordinal int) int {
	events, _ := h.Split(id, ordinal)
	for _, e := range slices.Backward(events) {
		if e.Created() {
			return e.Ordinal
		}
	}
	return 0
}
