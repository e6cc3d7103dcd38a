package query

import (
	"time"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
)

// Revision is one version, with all that it did.
type Revision struct {
	LogEntry
	// Ordinal is the version's place in the history, from 0.
	Ordinal int
	// Started is zero if the backend did not record it.
	Started time.Time

	history *History
	scope   *scope
}

// ResourceEvent is what one version did to one resource.
type ResourceEvent struct {
	// Resource is the number of a [Resource], and LatestURN the last name that it has had.
	Resource  int
	LatestURN URN
	ResourceDiff
}

// Walk calls visit with each version that the filter covers, oldest first, until visit fails. It
// holds one version at a time.
func (h *History) Walk(f Filter, visit func(*Revision) error) error {
	s, err := h.scope(f)
	if err != nil {
		return err
	}
	copiesGone := h.oldCopiesByEnd(s)
	for _, v := range h.versions {
		if !s.covers(v.Ordinal) {
			continue
		}
		if err := h.ctx.Err(); err != nil {
			return err
		}
		var events []index.Event
		if s.narrowed() || v.Tally.Renamed > 0 {
			events = h.events(s, v.Ordinal)
		}
		if s.resource != nil && len(events) == 0 {
			continue
		}
		r := &Revision{LogEntry: h.logEntry(s, v, events, copiesGone[v.Ordinal]), Ordinal: v.Ordinal, history: h, scope: s}
		if v.Start != 0 {
			r.Started = time.Unix(v.Start, 0).UTC()
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

// Events compares the resources that the version touched. It is what a walk spends its time on.
func (r *Revision) Events() []ResourceEvent {
	h := r.history
	return lists.Map(h.events(r.scope, r.Ordinal), func(e index.Event) ResourceEvent {
		return ResourceEvent{e.Identity, h.reader.Identities()[e.Identity].URN(), h.describeEvent(&e)}
	})
}

// Resource is one resource through all its names.
type Resource struct {
	// Number tells it from the stack's other resources.
	Number int
	// Argument is the shortest text that names it in a command.
	Argument string
	// Earlier is set if it was in the state before the first version that was asked about.
	Earlier bool
	// Blame is as of the last version that was asked about.
	*Blame
}

// EachResource calls visit with each resource that was in the state at a version that the filter
// covers, in the order in which they first came, until visit fails.
func (h *History) EachResource(f Filter, visit func(Resource) error) error {
	s, err := h.scope(f)
	if err != nil {
		return err
	}
	for _, id := range h.identities(s) {
		if err := h.ctx.Err(); err != nil {
			return err
		}
		events, _ := h.split(id, s.to)
		earlier := h.rowAt(id, s.from-1) != 0
		if len(events) == 0 || !earlier && events[len(events)-1].Ordinal < s.from {
			continue
		}
		blame, err := h.blame(&scope{to: s.to, resource: id, all: s.all}, "")
		if err != nil {
			return err
		}
		if err := visit(Resource{id.Number, h.argument(id), earlier, blame}); err != nil {
			return err
		}
	}
	return nil
}
