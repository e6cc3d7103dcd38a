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

// inquiry is what the rules know of one event.
type inquiry struct {
	*tracer
	history.Comparison
	link  *Link
	event *index.Event
	// keys are those that the engine named.
	keys []string
	// The changed inputs, by kind. edited are ranked, and suspects are the likeliest of them.
	edited, suspects, unreadable, respelled []diff.Change
}

// answer is a rule's account of an event: a cause of its own, or the link that it follows.
type answer struct {
	cause         Cause
	namedByEngine bool
	// changes take the place of the edited inputs, unless they are nil.
	changes  []diff.Change
	upstream *Link
	through  string
	// fed is the value that came from an upstream resource that was only updated.
	fed any
}

// rules are tried in order, the surest evidence first. Each returns nil if it does not apply.
var rules []func(*inquiry) *answer

// The rules trace upstream events through this same list, which Go takes for a cycle in a declaration.
func init() {
	rules = []func(*inquiry) *answer{
		(*inquiry).tainted,
		(*inquiry).triggered,
		(*inquiry).forcedSaysEngine,
		(*inquiry).tiedByOption,
		(*inquiry).followsProvider,
		(*inquiry).differsSaysEngine,
		(*inquiry).followsSuspect,
		(*inquiry).ownSuspect,
		(*inquiry).followsSecret,
		(*inquiry).followsEdit,
		(*inquiry).secretSaysEngine,
		(*inquiry).takenAlong,
		(*inquiry).ownEdit,
		(*inquiry).forced,
		(*inquiry).undoesDrift,
		(*inquiry).respelling,
		(*inquiry).possibleSecret,
		(*inquiry).resumed,
	}
}

func (t *tracer) inquire(l *Link) *inquiry {
	step := t.StepOf(l.Event)
	q := &inquiry{tracer: t, Comparison: step.Comparison, link: l, event: l.Event, keys: step.ReplaceKeys}
	inputs := lists.Where(t.WithoutGenerated(l.Event, q.Changes), func(c diff.Change) bool { return c.Side == diff.Inputs })
	if named := lists.Where(inputs, q.isNamedByEngine); len(named) > 0 {
		inputs, l.NamedByEngine = named, true
	}
	for _, c := range inputs {
		switch {
		case c.Unknown:
			q.unreadable = append(q.unreadable, c)
		case c.Cosmetic != 0:
			q.respelled = append(q.respelled, c)
		case !l.URN.IsProvider() || !providers.IsPluginDetail(c.Path.String()):
			q.edited = append(q.edited, c)
		}
	}
	q.edited, q.suspects = q.ranking().rank(q.edited)
	q.suspects = lists.Where(q.suspects, func(c diff.Change) bool { return !q.ranking().isHarmlessAddition(c) })
	if l.NamedByEngine {
		q.suspects = q.edited
	}
	l.Changes = q.edited
	return q
}

func (q *inquiry) ranking() ranking {
	return ranking{q.History, q.link.Identity, q.After, q.event.Ordinal}
}

func (q *inquiry) isNamedByEngine(c diff.Change) bool {
	return slices.ContainsFunc(q.keys, func(key string) bool { return state.Overlap(key, c.Path.String()) })
}

// unexplained reports whether this is a replacement whose inputs the engine did not name.
func (q *inquiry) unexplained() bool { return q.event.Replaced && !q.link.NamedByEngine }

func (q *inquiry) wasForced() bool { return q.event.Replaced && q.ToldToReplace(q.event.Ordinal) }

func (q *inquiry) tainted() *answer {
	if q.event.Replaced && (q.Before.Option("taint") == true || history.Touches(q.event, diff.Options, "taint")) {
		return &answer{cause: Tainted}
	}
	return nil
}

// triggered applies if replacementTrigger changed from one value to another. To or from null does not count.
func (q *inquiry) triggered() *answer {
	for _, c := range q.Changes {
		isTrigger := c.Side == diff.Options && c.Path[0] == "replacementTrigger"
		cameOrWent := len(c.Path) == 1 && (c.Added() || c.Removed())
		if q.event.Replaced && isTrigger && c.Real() && !cameOrWent {
			return &answer{cause: Triggered}
		}
	}
	return nil
}

// forcedSaysEngine goes by the key "id", which the engine gives for --replace.
func (q *inquiry) forcedSaysEngine() *answer {
	if q.event.Replaced && slices.Equal(q.keys, []string{"id"}) {
		return &answer{cause: Forced, namedByEngine: true}
	}
	return nil
}

func (q *inquiry) followsSuspect() *answer { return q.followInputs(q.suspects) }

func (q *inquiry) ownSuspect() *answer {
	if len(q.suspects) > 0 {
		return &answer{cause: ChangedInput}
	}
	return nil
}

func (q *inquiry) followsSecret() *answer {
	found := q.followInputs(q.unreadable)
	if found != nil {
		found.changes = lists.Where(q.unreadable, func(c diff.Change) bool { return c.Path[0] == found.through })
	}
	return found
}

func (q *inquiry) followsEdit() *answer { return q.followInputs(q.edited) }

func (q *inquiry) secretSaysEngine() *answer {
	if q.link.NamedByEngine && len(q.unreadable) > 0 {
		return &answer{cause: ChangedInput, changes: q.unreadable}
	}
	return nil
}

// ownEdit blames changes that seldom replace anything. A secret may then as well be the cause.
func (q *inquiry) ownEdit() *answer {
	switch {
	case len(q.edited) == 0:
		return nil
	case q.event.Replaced && !q.wasForced():
		return &answer{cause: ChangedInput, changes: slices.Concat(q.edited, q.unreadable)}
	}
	return &answer{cause: ChangedInput}
}

func (q *inquiry) forced() *answer {
	if q.wasForced() && !q.link.NamedByEngine {
		return &answer{cause: Forced}
	}
	return nil
}

// undoesDrift applies if refreshes had found outputs changed, and the new copy has the program's values there again.
func (q *inquiry) undoesDrift() *answer {
	if !q.unexplained() {
		return nil
	}
	changes := q.Side(diff.Outputs)
	if q.IsPlanned(q.event.Ordinal) { // the new copy has no outputs yet, and will have what it is asked for
		changes = diff.Properties(diff.Outputs, q.Before.Side(diff.Outputs), q.After.Side(diff.Inputs))
	}
	earlier, _ := q.Split(q.link.Identity, q.event.Ordinal-1)
	written := q.LastWrite(q.link.Identity, q.event.Ordinal-1)
	sinceWrite := lists.Where(earlier, func(e index.Event) bool { return e.Ordinal > written })
	undone := lists.Where(changes, func(c diff.Change) bool {
		wasRead := func(e index.Event) bool {
			return q.IsRefresh(e.Ordinal) && history.Touches(&e, diff.Outputs, c.Path.String())
		}
		return c.Real() && q.After.Has(diff.Inputs, c.Path.Property()) && slices.ContainsFunc(sinceWrite, wasRead)
	})
	if len(undone) == 0 {
		return nil
	}
	return &answer{cause: Drifted, changes: lists.Map(undone, func(c diff.Change) diff.Change { c.Side = diff.Inputs; return c })}
}

func (q *inquiry) respelling() *answer {
	if len(q.respelled) == 0 {
		return nil
	}
	ranked, _ := q.ranking().rank(q.respelled)
	return &answer{cause: ChangedSpelling, changes: slices.Concat(ranked, q.unreadable)}
}

func (q *inquiry) possibleSecret() *answer {
	if len(q.unreadable) > 0 {
		return &answer{cause: PossibleSecret, changes: q.unreadable}
	}
	return nil
}

func (q *inquiry) resumed() *answer {
	if q.event.Replaced && q.Before.PendingReplacement {
		return &answer{cause: Resumed}
	}
	return nil
}
