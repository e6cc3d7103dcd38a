package query

import (
	"time"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/browse"
	"github.com/stackhist/hist/query/internal/history"
)

// Revision is one version, with all that it did.
type Revision struct {
	LogEntry
	// Ordinal is the version's place in the history, from 0.
	Ordinal int
	// Started is zero if the backend did not record it.
	Started time.Time
	// HasEvents is set if the engine's events of the run are in the index.
	HasEvents bool

	history *History
	scope   *history.Scope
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
	log := browse.NewLog(h.history, s)
	for ordinal := s.From; ordinal <= s.To; ordinal++ {
		if err := h.history.Context.Err(); err != nil {
			return err
		}
		entry := log.Entry(ordinal)
		if s.Resource != nil && len(entry.Events) == 0 {
			continue
		}
		r := &Revision{LogEntry: h.logEntry(s, entry), Ordinal: ordinal, history: h, scope: &s}
		r.HasEvents = h.history.Versions[ordinal].Logged
		if start := h.history.Versions[ordinal].Start; start != 0 {
			r.Started = time.Unix(start, 0).UTC()
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

// Events compares the resources that the version touched. It is what a walk spends its time on.
func (r *Revision) Events() []ResourceEvent {
	t := r.history.history
	return lists.Map(t.Events(*r.scope, r.Ordinal), func(e index.Event) ResourceEvent {
		return ResourceEvent{e.Identity, t.Numbered(e.Identity).URN(), r.history.resourceDiff(browse.OfEvent(t, &e))}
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
	for _, id := range h.history.Identities(s) {
		if err := h.history.Context.Err(); err != nil {
			return err
		}
		last, earlier := h.history.LastEvent(id, s.To), h.history.Holds(id, s.From-1)
		if last == nil || !earlier && last.Ordinal < s.From {
			continue
		}
		b := h.newBlamer(history.Scope{To: s.To, Resource: id, All: s.All})
		b.listProperties()
		if err := visit(Resource{id.Number, h.history.Argument(id), earlier, b.Blame}); err != nil {
			return err
		}
	}
	return nil
}
