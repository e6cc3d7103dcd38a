package replace

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// follow returns the answer that the event follows another, or nil if that explains nothing or
// would close a circle.
func (q *inquiry) follow(source *index.Event, through string) *answer {
	upstream := q.trace(source)
	// A dependency that was only read, or changed for no reason that shows, explains nothing.
	explains := source.Replaced || source.Created() || upstream.Upstream != nil || upstream.Cause == ChangedInput
	if !explains || upstream.Root() == q.link {
		return nil
	}
	return &answer{upstream: upstream, through: through}
}

// followsProvider ties a resource to its provider, if that was replaced or exchanged for one that
// is configured differently. A new plugin version alone replaces nothing.
func (q *inquiry) followsProvider() *answer {
	if !q.unexplained() || !history.Touches(q.event, diff.Options, "provider") {
		return nil
	}
	old, next := q.ProviderOf(q.Before.Provider, q.event.Ordinal), q.ProviderOf(q.After.Provider, q.event.Ordinal)
	if old == nil || next == nil {
		return nil
	}
	arrival := q.EventAt(next.Identity, next.From)
	if known := q.links[keyOf(arrival)]; known != nil { // it may have been restored, and then replaced
		arrival = known.Event
	}
	if old.Identity.Number == next.Identity.Number && arrival.Replaced {
		return q.follow(arrival, ThroughProvider)
	}
	differences := q.configDifferences(old, next)
	if !slices.Contains(q.keys, "provider") && !q.providerIsLikelier(differences) {
		return nil
	}
	upstream := q.newcomer(next.Identity, q.event.Ordinal, q.Before.Provider.URN())
	upstream.Before, upstream.Changes = old.Row, differences
	return &answer{upstream: upstream, through: ThroughProvider}
}

// providerIsLikelier weighs another provider against the resource's own changed inputs, which are
// the likelier cause unless the provider now points somewhere else.
func (q *inquiry) providerIsLikelier(differences []diff.Change) bool {
	pointsElsewhere := slices.ContainsFunc(differences, func(c diff.Change) bool { return c.Real() && !c.Added() && !c.Removed() })
	if len(q.edited) > 0 && !pointsElsewhere {
		return false
	}
	return !q.After.Provider.URN().IsDefaultProvider() || slices.ContainsFunc(differences, diff.Change.Real)
}

// configDifferences returns the settings that may be blamed when one provider takes another's place.
// It errs towards too few, where history.SettingsThatDiffer, which guards a repair, errs towards too many.
func (q *inquiry) configDifferences(a, b *history.Provider) []diff.Change {
	all := diff.Properties(diff.Inputs, q.Record(a.Row).Side(diff.Inputs), q.Record(b.Row).Side(diff.Inputs))
	return lists.Where(all, func(c diff.Change) bool { return c.Cosmetic == 0 && !providers.IsPluginDetail(c.Path.String()) })
}

// followInputs ties a resource to the dependency that brought about one of some changes.
func (q *inquiry) followInputs(changes []diff.Change) *answer {
	// A dependency that was exchanged comes first: all else may only follow from that.
	for _, c := range changes {
		if id, displaced := q.exchanged(c); id != nil {
			return &answer{upstream: q.newcomer(id, q.event.Ordinal, displaced), through: c.Path.Property()}
		}
	}
	sources := lists.Map(changes, func(c diff.Change) *index.Event { return q.Feeder(q.With(c), q.event.Ordinal) })
	// A dependency that was only updated is to blame if the resource has no change of its own.
	allFed := !slices.Contains(sources, nil)
	for i, c := range changes {
		source := sources[i]
		if source == nil {
			continue
		}
		onlyUpdated := !source.Replaced && !source.Created()
		if onlyUpdated && !allFed && !c.Unknown && !state.IsSecret(c.New) {
			continue
		}
		found := q.follow(source, c.Path.Property())
		if found == nil {
			continue
		}
		if !source.Replaced {
			found.fed = c.New
		}
		return found
	}
	return nil
}

// exchanged returns the resource on which a changed input depends now and did not before, and
// the one on which it no longer does.
func (q *inquiry) exchanged(c diff.Change) (id *index.Identity, displaced state.URN) {
	property, ordinal := c.Path.Property(), q.event.Ordinal
	if c.Unknown || !history.Touches(q.event, diff.Options, state.Path{"propertyDependencies", property}.String()) {
		return nil, ""
	}
	was, is := q.Before.DependenciesOf(property), q.After.DependenciesOf(property)
	for _, urn := range is {
		id := q.Holder(urn, ordinal)
		if !q.Holds(id, ordinal) || slices.Contains(was, id.URNAt(q.Previous(ordinal))) {
			continue
		}
		isOnlySource := len(is) == 1 && len(c.Path) == 1
		if !isOnlySource && !supplies(q.RecordAt(id, ordinal), c) {
			continue
		}
		for _, old := range was {
			if !slices.Contains(is, old) && old.Type() == urn.Type() {
				return id, old
			}
		}
		return id, ""
	}
	return nil, ""
}

// supplies reports whether a change's new value has a resource's id, or has gained one of its outputs.
func supplies(r *history.Record, c diff.Change) bool {
	found := history.Contains(c.New, r.ID)
	state.Leaves(r.Side(diff.Outputs), nil, func(_ state.Path, value any) { found = found || history.Gained(c, value) })
	return found
}

// tiedByOption goes by replaceWith and deletedWith, on which the engine acts before it asks the provider.
func (q *inquiry) tiedByOption() *answer {
	ties := []state.PropertyDependency{{Property: "deletedWith", On: q.After.DeletedWith}}
	for _, urn := range q.After.ReplaceWith {
		ties = append(ties, state.PropertyDependency{Property: "replaceWith", On: urn})
	}
	found := q.followReplaced(ties)
	if found != nil {
		found.namedByEngine = slices.Contains(q.keys, found.through)
	}
	return found
}

// takenAlong ties a resource with equal inputs to one that was deleted before it was replaced.
func (q *inquiry) takenAlong() *answer { return q.followReplaced(q.After.PropertyDependencies) }

func (q *inquiry) followReplaced(ties []state.PropertyDependency) *answer {
	if !q.unexplained() {
		return nil
	}
	for _, tie := range ties {
		for _, source := range q.SinceLastFullUpdate(q.Holder(tie.On, q.event.Ordinal), q.event.Ordinal) {
			if !source.Replaced {
				continue
			}
			if found := q.follow(source, tie.Property); found != nil {
				return found
			}
		}
	}
	return nil
}
