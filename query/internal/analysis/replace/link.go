package replace

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Cause is the kind of thing at the start of a chain of replacements.
type Cause string

// The causes.
const (
	ChangedInput    Cause = "input"
	ChangedSpelling Cause = "spelling"
	PossibleSecret  Cause = "secret"
	NewDependency   Cause = "new-dependency"
	Recreated       Cause = "recreated"
	Resumed         Cause = "resumed"
	Forced          Cause = "forced"
	Tainted         Cause = "taint"
	Triggered       Cause = "trigger"
	UnknownCause    Cause = "unknown"
)

// Link is one resource in a chain of causes.
type Link struct {
	Identity *index.Identity
	Event    *index.Event
	// Before and After are the rows that Changes lie between. URN and Provider are those of After.
	Before, After uint64
	URN           state.URN
	Provider      state.ProviderRef
	// Changes are the inputs that may have led to the event, likeliest first.
	Changes []diff.Change
	// Upstream is what the event follows from, and Through is the property or option that tied it.
	Upstream *Link
	Through  string
	// Cause is set at the root.
	Cause         Cause
	NamedByEngine bool
	// Keys are the properties that the engine named, where their inputs did not change.
	Keys []string
	// Displaced is the resource in whose place a NewDependency came.
	Displaced state.URN

	// top is the root as it was last found, so that a long chain is not walked again and again.
	top *Link
}

// ThroughProvider is Through for a resource that follows its provider.
const ThroughProvider = "provider"

// Root returns the start of the link's chain.
func (l *Link) Root() *Link {
	if l.Upstream == nil {
		return l
	}
	l.top = cmp.Or(l.top, l.Upstream).Root()
	return l.top
}

// CodeChanged reports whether the likeliest cause is a dynamic provider's code.
func (l *Link) CodeChanged() bool {
	return l.Cause == ChangedInput && l.Changes[0].Path[0] == providers.Code
}

// OnlyDependedOn reports whether nothing happened to the resource but that it was newly depended on.
func (l *Link) OnlyDependedOn() bool {
	return l.Cause == NewDependency && l.Upstream == nil && !l.Event.Created()
}

// Compared returns the link's changes with their records.
func (l *Link) Compared(h *history.History) history.Comparison {
	return history.Comparison{Before: h.Record(l.Before), After: h.Record(l.After), Changes: l.Changes}
}

// tracer follows the events of one version back to their first causes.
type tracer struct {
	*history.History
	links map[linkKey]*Link
}

type linkKey struct {
	identity, ordinal int
	// newcomer tells a resource that is newly depended on from its own event.
	newcomer bool
}

func keyOf(e *index.Event) linkKey { return linkKey{identity: e.Identity, ordinal: e.Ordinal} }

func newTracer(h *history.History) *tracer {
	return &tracer{h, map[linkKey]*Link{}}
}

func (t *tracer) linkOf(e *index.Event) *Link {
	after := t.Record(e.After)
	return &Link{
		Identity: t.Numbered(e.Identity), Event: e, Before: e.Before, After: e.After,
		URN: after.URN, Provider: after.Provider, Cause: UnknownCause,
	}
}

func (t *tracer) newLink(e *index.Event) *Link {
	t.links[keyOf(e)] = t.linkOf(e)
	return t.links[keyOf(e)]
}

// trace returns the link of an event, with all that is upstream of it.
func (t *tracer) trace(e *index.Event) *Link {
	if known := t.links[keyOf(e)]; known != nil {
		return known
	}
	l := t.newLink(e)
	if e.Created() {
		l.Cause = arrival(l.Identity, e)
		return l
	}
	// The inputs of a resource that was only read are not the program's.
	if t.IsRefresh(e.Ordinal) && !e.Replaced || e.Replaced && t.Record(e.Before).External {
		return l
	}
	l.answer(t.inquire(l), rules)
	return l
}

// answer takes the answer of the first rule that has one.
func (l *Link) answer(q *inquiry, rules []func(*inquiry) *answer) {
	for _, rule := range rules {
		if found := rule(q); found != nil {
			l.take(found)
			return
		}
	}
}

func (l *Link) take(a *answer) {
	l.Cause, l.Upstream, l.Through = cmp.Or(a.cause, l.Cause), a.upstream, a.through
	l.NamedByEngine = l.NamedByEngine || a.namedByEngine
	if a.changes != nil {
		l.Changes = a.changes
	}
	if a.fed != nil {
		feeds := func(c diff.Change) bool { return history.Contains(a.fed, c.New) }
		slices.SortStableFunc(l.Upstream.Changes, func(a, b diff.Change) int { return lists.TrueFirst(feeds(a), feeds(b)) })
	}
}

// newcomer returns the root for a resource that is depended on at a version, and was not before.
func (t *tracer) newcomer(id *index.Identity, ordinal int, displaced state.URN) *Link {
	key := linkKey{id.Number, ordinal, true}
	if t.links[key] == nil {
		e := t.LastEvent(id, ordinal)
		l := t.linkOf(e)
		l.Before, l.Cause, l.Displaced = 0, NewDependency, displaced
		if e.Created() && displaced == "" {
			l.Cause = arrival(id, e)
		}
		t.links[key] = l
	}
	return t.links[key]
}

// arrival tells a new resource from one that is back.
func arrival(id *index.Identity, creation *index.Event) Cause {
	if id.URNs[0].Ordinal < creation.Ordinal && !id.URN().IsProvider() {
		return Recreated
	}
	return NewDependency
}
