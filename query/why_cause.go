package query

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// RootCause is the kind of thing at the start of a chain of replacements.
type RootCause string

// The root causes.
const (
	// ChangedInput means that an input of the root changed.
	ChangedInput RootCause = "input"
	// ChangedSpelling means that inputs changed, but only cosmetically.
	ChangedSpelling RootCause = "spelling"
	// PossibleSecret means that nothing readable changed, and that a secret may have.
	PossibleSecret RootCause = "secret"
	// NewDependency means that the root took the place of another resource or provider.
	NewDependency RootCause = "new-dependency"
	// Recreated means that the root had been lost, and was created again.
	Recreated RootCause = "recreated"
	// Resumed means that an earlier run had deleted the root to replace it, and got no further.
	Resumed      RootCause = "resumed"
	Forced       RootCause = "forced"
	Tainted      RootCause = "taint"
	Triggered    RootCause = "trigger"
	UnknownCause RootCause = "unknown"
)

// link is one resource in a chain of causes.
type link struct {
	identity      *index.Identity
	event         *index.Event
	before, after *record
	// changes are the inputs that may have led to the event, likeliest first.
	changes []diff.Change
	// upstream is what the event follows from, and through is the property or option that tied it.
	upstream *link
	through  string
	// cause is set at the root. certain is set if the engine named the changes.
	cause   RootCause
	certain bool
	// displaced is the resource in whose place a NewDependency came.
	displaced URN
	// top is the root as it was last found, so that a long chain is not walked again and again.
	top *link
}

func (l *link) root() *link {
	if l.upstream == nil {
		return l
	}
	l.top = cmp.Or(l.top, l.upstream).root()
	return l.top
}

// tracer follows events back to their first cause.
type tracer struct {
	*History
	links map[[2]int]*link
	// engineReplaced holds the keys of each run's replacements, once asked for.
	engineReplaced map[*state.Events]map[URN][]string
}

func (t *tracer) newLink(e *index.Event) (l *link, known bool) {
	key := [2]int{e.Identity, e.Ordinal}
	if l = t.links[key]; l != nil {
		return l, true
	}
	l = &link{identity: t.reader.Identity(e.Identity), event: e, before: t.record(e.Before), after: t.record(e.After), cause: UnknownCause}
	t.links[key] = l
	return l, false
}

// follow ties a link to an event, unless that would close a circle.
func (t *tracer) follow(l *link, source *index.Event, through string) bool {
	if source == nil {
		return false
	}
	upstream := t.trace(source)
	// A dependency that was only read, or changed for no reason that shows, explains nothing.
	if upstream.root() == l || !source.Replaced && !source.Created() && upstream.upstream == nil && upstream.cause != ChangedInput {
		return false
	}
	l.upstream, l.through = upstream, through
	return true
}

func (t *tracer) trace(e *index.Event) *link {
	l, known := t.newLink(e)
	if known {
		return l
	}
	if e.Created() {
		l.cause = t.arrival(l.identity, e)
		return l
	}
	// The inputs of a resource that was only read are not the program's.
	if t.isRefresh(e.Ordinal) && !e.Replaced || e.Replaced && l.before.External {
		return l
	}
	_, _, all := t.changesOf(e)
	inputs := lists.Where(withoutGenerated(e, all), func(c diff.Change) bool { return c.Side == diff.Inputs })
	keys := t.engineKeys(l)
	if named := lists.Where(inputs, func(c diff.Change) bool { return overlapsAny(keys, c) }); len(named) > 0 {
		inputs, l.certain = named, true
	}
	var suspects []diff.Change
	l.changes, suspects = t.rank(l, lists.Where(inputs, func(c diff.Change) bool {
		return c.Real() && (!l.after.URN.IsProvider() || !isPluginDetail(c.Path.String()))
	}))
	unreadable := lists.Where(inputs, func(c diff.Change) bool { return c.Unknown })
	respelled := lists.Where(inputs, func(c diff.Change) bool { return c.Cosmetic != 0 })
	forced := e.Replaced && t.recorded(e.Ordinal).Flag("replace", "target-replace")

	switch {
	case e.Replaced && l.before.Option("taint") == true:
		l.cause = Tainted
	case e.Replaced && triggered(all):
		l.cause = Triggered
	case e.Replaced && slices.Equal(keys, []string{"id"}):
		l.cause, l.certain = Forced, true
	case e.Replaced && !l.certain && t.followProvider(l, slices.Contains(keys, "provider")), t.followInputs(l, suspects):
	case len(suspects) > 0:
		l.cause = ChangedInput
	case t.followInputs(l, unreadable):
		l.changes = lists.Where(unreadable, func(c diff.Change) bool { return c.Path[0] == l.through })
	case t.followInputs(l, l.changes):
	case l.certain && len(unreadable) > 0:
		l.cause, l.changes = ChangedInput, unreadable
	case e.Replaced && !l.certain && t.followReplaced(l):
	case len(l.changes) > 0:
		l.cause = ChangedInput
		if e.Replaced && !forced {
			l.changes = append(l.changes, unreadable...)
		}
	case forced && !l.certain:
		l.cause = Forced
	case len(respelled) > 0:
		respelled, _ = t.rank(l, respelled)
		l.cause, l.changes = ChangedSpelling, slices.Concat(respelled, unreadable)
	case len(unreadable) > 0:
		l.cause, l.changes = PossibleSecret, unreadable
	case e.Replaced && l.before.PendingReplacement:
		l.cause = Resumed
	}
	return l
}

// withoutGenerated drops the names that a provider made up anew, which are effects of a replacement.
func withoutGenerated(e *index.Event, changes []diff.Change) []diff.Change {
	generated := lists.Map(lists.Where(e.Changes, func(c index.Change) bool { return c.Generated }), func(c index.Change) string { return c.Path })
	return lists.Where(changes, func(c diff.Change) bool { return !slices.Contains(generated, c.Path.String()) })
}

func overlapsAny(paths []string, c diff.Change) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return state.Overlap(path, c.Path.String()) })
}

// engineKeys returns the properties for which the engine said that it replaced a resource.
func (t *tracer) engineKeys(l *link) []string {
	events := t.recorded(l.event.Ordinal).Events
	if events != nil && t.engineReplaced[events] == nil {
		if t.engineReplaced == nil {
			t.engineReplaced = map[*state.Events]map[URN][]string{}
		}
		t.engineReplaced[events] = map[URN][]string{}
		for _, replacement := range slices.Backward(events.Replacements) { // the first counts
			t.engineReplaced[events][URN(replacement.URN)] = replacement.Keys
		}
	}
	return t.engineReplaced[events][l.after.URN]
}

// triggered reports whether replacementTrigger changed from one value to another.
func triggered(changes []diff.Change) bool {
	return slices.ContainsFunc(changes, func(c diff.Change) bool {
		return c.Side == diff.Options && c.Path[0] == "replacementTrigger" && c.Real() && (len(c.Path) > 1 || !c.Added() && !c.Removed())
	})
}

// followProvider ties a resource to its provider, if that was replaced or exchanged for one that
// is configured differently. A new plugin version alone replaces nothing.
func (t *tracer) followProvider(l *link, engineSaysSo bool) bool {
	if !touches(l.event, diff.Options, "provider") {
		return false
	}
	old, next := t.instanceOf(l.before.Provider, l.event.Ordinal), t.instanceOf(l.after.Provider, l.event.Ordinal)
	if old == nil || next == nil {
		return false
	}
	arrival := t.eventAt(next.identity, next.from)
	if old.identity.Number == next.identity.Number && arrival.Replaced {
		return t.follow(l, arrival, "provider")
	}
	differences := t.configDifferences(old, next)
	switch {
	case engineSaysSo:
	// Changed inputs are the likelier cause unless the provider now points somewhere else.
	case len(l.changes) > 0 && !slices.ContainsFunc(differences, func(c diff.Change) bool { return c.Real() && !c.Added() && !c.Removed() }),
		l.after.Provider.URN().IsDefaultProvider() && !slices.ContainsFunc(differences, diff.Change.Real):
		return false
	}
	l.upstream, l.through = t.newcomer(next.identity, l, l.before.Provider.URN()), "provider"
	l.upstream.before, l.upstream.changes = t.record(old.row), differences
	return true
}

// newcomer makes a root of a resource that a link depends on now, and did not before.
func (t *tracer) newcomer(id *index.Identity, l *link, displaced URN) *link {
	key := [2]int{id.Number, -l.event.Ordinal} // apart from the link of its own event
	if t.links[key] == nil {
		events, _ := t.split(id, l.event.Ordinal)
		e := &events[len(events)-1]
		t.links[key] = &link{identity: id, event: e, before: t.record(0), after: t.record(e.After), cause: NewDependency, displaced: displaced}
		if e.Created() && displaced == "" {
			t.links[key].cause = t.arrival(id, e)
		}
	}
	return t.links[key]
}

// arrival tells a new resource from one that is back.
func (t *tracer) arrival(id *index.Identity, creation *index.Event) RootCause {
	if id.URNs[0].Ordinal < creation.Ordinal && !id.URN().IsProvider() {
		return Recreated
	}
	return NewDependency
}

// followInputs ties a resource to the dependency that brought about one of its changes.
func (t *tracer) followInputs(l *link, changes []diff.Change) bool {
	// A dependency that was exchanged comes first: all else may only follow from that.
	for _, c := range changes {
		if id, displaced := t.exchanged(l, c); id != nil {
			l.upstream, l.through = t.newcomer(id, l, displaced), state.Property(c.Path.String())
			return true
		}
	}
	sources := lists.Map(changes, func(c diff.Change) *index.Event { return t.feeder(l.before, l.after, c, l.event) })
	// A dependency that was only updated is to blame if the resource has no change of its own.
	allFed := !slices.Contains(sources, nil)
	for i, c := range changes {
		source := sources[i]
		if source == nil || !source.Replaced && !source.Created() && !allFed && !c.Unknown && !isSecret(c.New) {
			continue
		}
		if t.follow(l, source, state.Property(c.Path.String())) {
			if !source.Replaced {
				l.upstream.putFirst(c.New)
			}
			return true
		}
	}
	return false
}

// exchanged returns the resource on which a changed input depends now and did not before, and
// the one on which it no longer does.
func (t *tracer) exchanged(l *link, c diff.Change) (id *index.Identity, displaced URN) {
	property, ordinal := state.Property(c.Path.String()), l.event.Ordinal
	if c.Unknown || !touches(l.event, diff.Options, state.Path{"propertyDependencies", property}.String()) {
		return nil, ""
	}
	was, is := l.before.DependenciesOf(property), l.after.DependenciesOf(property)
	for _, urn := range is {
		id = t.holder(urn, ordinal)
		if id == nil || t.rowAt(id, ordinal) == 0 || slices.Contains(was, id.URNAt(t.previous(ordinal))) {
			continue
		}
		r := t.record(t.rowAt(id, ordinal))
		supplies := len(is) == 1 && len(c.Path) == 1 || holds(c.New, r.ID)
		state.Leaves(r.side(diff.Outputs), nil, func(_ state.Path, value any) {
			supplies = supplies || holds(c.New, value) && !holds(c.Old, value)
		})
		if !supplies {
			continue
		}
		if at := slices.IndexFunc(was, func(old URN) bool { return !slices.Contains(is, old) && old.Type() == urn.Type() }); at >= 0 {
			displaced = was[at]
		}
		return id, displaced
	}
	return nil, ""
}

// followReplaced ties a resource with equal inputs to one that took it along: by replaceWith or
// deletedWith, or by being deleted before it was replaced.
func (t *tracer) followReplaced(l *link) bool {
	ties := []state.PropertyDependency{{Property: "deletedWith", On: l.after.DeletedWith}}
	for _, urn := range l.after.ReplaceWith {
		ties = append(ties, state.PropertyDependency{Property: "replaceWith", On: urn})
	}
	for _, tie := range append(ties, l.after.PropertyDependencies...) {
		for _, source := range t.sinceLastFullRun(t.holder(tie.On, l.event.Ordinal), l.event.Ordinal) {
			if source.Replaced && t.follow(l, source, tie.Property) {
				return true
			}
		}
	}
	return false
}
