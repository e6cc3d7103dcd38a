package history

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
)

// Observation is what one run saw of one resource, whether a checkpoint, the engine's events or a
// pasted text shows it. Inputs are what the program asked for, and outputs what the cloud held.
type Observation struct {
	Identity *index.Identity
	Comparison
	// Base is the last version before the run. Ordinal is the one that the run made, or Base if it made none.
	Base, Ordinal int
	// Event is set if a checkpoint shows the observation.
	Event *index.Event
	// Preview is set if a recorded preview does.
	Preview *Preview
	// Peers are the other resources as the same run read them, where no checkpoint has that. One that
	// it found gone is nil.
	Peers map[int]*Record
}

// Observe returns what a checkpoint shows of an event.
func (h *History) Observe(e *index.Event) Observation {
	return Observation{
		Identity: h.Reader.Identity(e.Identity), Comparison: h.Compare(e), Base: h.Previous(e.Ordinal), Ordinal: e.Ordinal, Event: e,
	}
}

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

// Wish returns a resource as the last update up to a version left it. Its inputs are the program's,
// where those of a later refresh are the cloud's.
func (h *History) Wish(id *index.Identity, ordinal int) *Record {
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
	wished := func(ordinal int) any { return path.Get(h.Wish(id, ordinal).SideWith(diff.Inputs, path.Property())) }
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

// Replacement makes up the event in which one row of a resource replaced another, where no version
// shows the two in turn.
func (h *History) Replacement(id *index.Identity, ordinal int, before, after uint64) index.Event {
	e := index.Event{Identity: id.Number, Ordinal: ordinal, Before: before, After: after, Replaced: true}
	for _, c := range diff.Resources(h.Record(before).Resource, h.Record(after).Resource, nil) {
		e.Changes = append(e.Changes, index.Change{
			Side: c.Side, Path: c.Path.String(), Cosmetic: c.Cosmetic, Unknown: c.Unknown, Added: c.Added(), Removed: c.Removed(),
		})
	}
	return e
}
