package history

import (
	"slices"
	"sort"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
)

// Timeline returns a resource's events, oldest first.
func (h *History) Timeline(id *index.Identity) []index.Event {
	events, known := h.timelines[id.Number]
	if !known {
		events = h.loadTimeline(id)
		h.timelines[id.Number] = events
	}
	return events
}

// EverChanged reports whether a resource has had a change at just this path. It loads no values,
// and is quick even if each of thousands of changes is asked about.
func (h *History) EverChanged(id *index.Identity, path string) bool {
	paths, known := h.changedPaths[id.Number]
	if !known {
		paths = map[string]bool{}
		for _, e := range h.Timeline(id) {
			for _, c := range e.Changes {
				paths[c.Path] = true
			}
		}
		h.changedPaths[id.Number] = paths
	}
	return paths[path]
}

// Split divides a resource's events into those up to a version and those after it.
func (h *History) Split(id *index.Identity, ordinal int) (upTo, after []index.Event) {
	events := h.Timeline(id)
	at := sort.Search(len(events), func(i int) bool { return events[i].Ordinal > ordinal })
	return events[:at], events[at:]
}

// LastEvent returns a resource's last event up to a version, or nil.
func (h *History) LastEvent(id *index.Identity, ordinal int) *index.Event {
	events, _ := h.Split(id, ordinal)
	if len(events) == 0 {
		return nil
	}
	return &events[len(events)-1]
}

// EventAt returns what a version did to a resource, or nil.
func (h *History) EventAt(id *index.Identity, ordinal int) *index.Event {
	if e := h.LastEvent(id, ordinal); e != nil && e.Ordinal == ordinal {
		return e
	}
	return nil
}

// RowAt returns the row of a resource's last change up to a version, or 0 if it is not there.
func (h *History) RowAt(id *index.Identity, ordinal int) uint64 {
	if e := h.LastEvent(id, ordinal); e != nil {
		return e.After
	}
	return 0
}

// Holds reports whether a version's state has a resource, which may be nil.
func (h *History) Holds(id *index.Identity, ordinal int) bool {
	return id != nil && h.RowAt(id, ordinal) != 0
}

// Holder returns the resource that had a URN at a version, else the last that had it before, else
// the first to have it later, else nil.
func (h *History) Holder(urn URN, ordinal int) *index.Identity {
	named, known := h.named[urn]
	if !known {
		named = h.Reader.Named(urn)
		h.named[urn] = named
	}
	if len(named) == 0 {
		return nil
	}
	hadIt := func(name index.Since[URN]) bool { return name.Value == urn && name.Ordinal <= ordinal }
	found := named[0]
	for _, id := range named[1:] {
		stillHasIt := found.URNAt(ordinal) == urn && h.Holds(found, ordinal)
		if !stillHasIt && slices.ContainsFunc(id.URNs, hadIt) {
			found = id
		}
	}
	return found
}

// OfType returns the resources of one type.
func (h *History) OfType(resourceType string) []*index.Identity {
	h.Types()
	return h.byType[resourceType]
}

// Types returns the types that the stack has had.
func (h *History) Types() []string {
	if h.byType != nil {
		return h.types
	}
	h.byType = map[string][]*index.Identity{}
	for _, id := range h.AllIdentities() {
		resourceType := id.URN().Type()
		if h.byType[resourceType] == nil {
			h.types = append(h.types, resourceType)
		}
		h.byType[resourceType] = append(h.byType[resourceType], id)
	}
	return h.types
}

// FirstURN identifies a resource through any later rename.
func FirstURN(id *index.Identity) string { return string(id.URNs[0].Value) }

// Touches reports whether an event changed anything at, above or below a path.
func Touches(e *index.Event, side diff.Side, path string) bool {
	return e.ChangedAt(path, func(c index.Change) bool { return c.Side == side && !c.Unknown })
}

// Wrote reports whether a provider wrote or read a resource. Early releases kept no modification time.
func Wrote(e *index.Event) bool { return e.Modified || e.Replaced || Touches(e, diff.Outputs, "") }

// ActedOn reports whether a provider did something about the respelling of a path.
func (h *History) ActedOn(e *index.Event, path string) bool {
	if h.IsRefresh(e.Ordinal) || !Touches(e, diff.Inputs, path) {
		return false
	}
	if Touches(e, diff.Outputs, path) {
		return true
	}
	// The write is put down to this path unless another change accounts for it.
	for _, c := range e.Changes {
		if !h.IsReadableInput(e, c) || state.Overlap(c.Path, path) {
			continue
		}
		if c.Real() && !c.Removed || Touches(e, diff.Outputs, c.Path) {
			return false
		}
	}
	return e.Replaced || Wrote(e) && !h.Versions[e.Ordinal].Refreshing
}

// HidesCause reports whether an update wrote a resource although no readable input changed.
func (h *History) HidesCause(e *index.Event) bool {
	return (e.Modified || e.Replaced) && !h.IsRefresh(e.Ordinal) && !h.HasReadableInput(e)
}

// LastSet returns the last event up to a version, other than a refresh's, that really changed
// anything at or below a path, or nil.
func (h *History) LastSet(id *index.Identity, side diff.Side, path string, ordinal int) *index.Event {
	sets := func(c index.Change) bool { return c.Side == side && c.Real() }
	events, _ := h.Split(id, ordinal)
	for i := range slices.Backward(events) {
		e := &events[i]
		if e.Created() || !h.IsRefresh(e.Ordinal) && e.ChangedAt(path, sets) && (side != diff.Inputs || !h.OnlyRead(e, state.PathOf(path))) {
			return e
		}
	}
	return nil
}

// LastSeen returns the last version before ordinal in which a provider wrote or read a resource.
func (h *History) LastSeen(id *index.Identity, ordinal int) int {
	for earlier := ordinal - 1; earlier > 0; earlier-- {
		if h.Reads(earlier) {
			return earlier
		}
		if e := h.EventAt(id, earlier); e != nil && (e.Created() || Wrote(e)) {
			return earlier
		}
	}
	return 0
}

// OnlyRead reports whether an event's value of an input is known to come from the cloud, and not from the
// program: by a refresh, or by an update's refresh phase under ignoreChanges or before a step that did not succeed.
func (h *History) OnlyRead(e *index.Event, path state.Path) bool {
	if !h.Versions[e.Ordinal].Refreshing || e.Created() || e.Deleted() || len(path) == 0 {
		return h.IsRefresh(e.Ordinal)
	}
	after := h.Record(e.After)
	if h.Record(e.Before).OptionCovers("ignoreChanges", path) && after.OptionCovers("ignoreChanges", path) {
		return true
	}
	if h.OnlyRefreshed(e.Ordinal) && !h.IsClean(e.Ordinal) && Touches(e, diff.Outputs, path.String()) {
		return true
	}
	r := h.ReadingIn(h.Numbered(e.Identity), e.Ordinal)
	if r == nil || !r.HasValues() || h.IsClean(e.Ordinal) {
		return false
	}
	return diff.Equivalent(path.Get(r.After.Side(diff.Inputs)), path.Get(after.Side(diff.Inputs)))
}
