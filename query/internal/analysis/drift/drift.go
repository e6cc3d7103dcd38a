// Package drift finds what was changed or deleted outside Pulumi, and what became of it.
//
// It goes by outputs, which are what the cloud held. The inputs that a refresh writes show only a
// part of that, and a bridged provider cuts a list's inputs to the length that the program gave it.
package drift

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/relatives"
	"github.com/stackhist/hist/query/internal/history"
)

// Analyzer finds what refreshes found changed or gone.
var Analyzer = &analysis.Analyzer[*Verdict]{
	Kind: analysis.Kind{Key: "drift", Open: "DRIFT", Resolved: "RESOLVED", One: "drift", Many: "drifts"},
	Run:  func(p *analysis.Pass) []*Verdict { return LedgerOf(p).Drift },
}

// LedgerOf returns all that a pass knows of drift, but for what was dismissed.
var LedgerOf = analysis.Shared(func(p *analysis.Pass) *Ledger {
	s := p.Scope
	s.All = false
	return Find(flap.FinderOf(p), s)
})

// Verdict is a change made outside Pulumi.
type Verdict struct {
	analysis.Head
	Identity *index.Identity
	// It happened after LastSeen, the last version to write or read the resource, and before Ordinal.
	LastSeen, Ordinal int
	// Path is empty if the resource was gone.
	Path string
	// Edit has the values, unless the resource was gone or only a path is known.
	Edit *Edit
	// Along are the labels or annotations that the same write added, and that ended with it.
	Along  []*Edit
	Access access.Effect
	// Planned is set if only the run that is being judged has seen it. Ordinal is then the version before that run.
	Planned bool
	// FromEvents is set if only the engine's events show it.
	FromEvents bool
	// Previewed is set if a preview saw it first. Ordinal is then the version before that preview.
	Previewed *Previewed
	// LastSet is the event that last set the value, or nil.
	LastSet    *index.Event
	Resolution Resolution
}

// Gone reports whether the whole resource was found gone.
func (v *Verdict) Gone() bool { return v.Path == "" }

// Current is the edit or, if someone has changed that again, what is left of it.
func (v *Verdict) Current() *Edit { return cmp.Or(v.Resolution.Left, v.Edit) }

// URN returns the resource's name when the drift was seen.
func (v *Verdict) URN() state.URN { return v.Identity.URNAt(v.Ordinal) }

// Unmanaged reports whether the drift is live and Pulumi will not revert it: an update has left it,
// or the program sets nothing that it would collide with.
func (v *Verdict) Unmanaged() bool {
	if !v.Open || v.Edit == nil {
		return false
	}
	return v.Resolution.Survived != index.Never || v.Edit.standsBeside() && !v.Edit.Settable
}

// standsBeside reports whether an edit only adds something beside what the program sets.
func (e *Edit) standsBeside() bool {
	switch {
	case e.Manager == nil:
		return e.Members != nil && len(e.Members.Went) == 0 && !e.Asked
	case e.Asked && e.Members != nil && providers.IsAtomic(e.After.Side(diff.Outputs), e.Members.List):
		return false
	}
	return state.IsAbsent(e.Old) || !e.Asked
}

// Places has the version that saw it.
func (v *Verdict) Places(*history.History) []analysis.Place {
	return []analysis.Place{analysis.At(v.Identity, v.Ordinal)}
}

// Ignored is a change by a refresh that is not called drift.
type Ignored struct {
	Identity *index.Identity
	URN      state.URN
	Ordinal  int
	Reason   Reason
	// Edit is nil if the resource left the state. By is then the update that did away with it, if one did.
	Edit *Edit
	By   int
}

// Ledger is the drift of a stack: what is open first, access before the rest, and then the newest.
type Ledger struct {
	Drift    []*Verdict
	Vanished []*Vanished
	Contests []relatives.Contest
	// Unexplained are the changes that are probably no drift, with no evidence for that. The newest is first.
	Unexplained []Ignored
	// Ignored are those that evidence dismisses. It is filled only if the scope asks for all.
	Ignored []Ignored
	// Refreshes counts the refreshes that were looked at.
	Refreshes int
	// Hiding are the updates whose own refresh left no record, oldest first.
	Hiding []int
	// Unread are the drift runs without all their events that nothing has followed.
	Unread []*history.Preview

	flaps  *flap.Finder
	all    bool
	gauges map[int]map[string]bool
}

// Find lists the drift in a scope.
func Find(flaps *flap.Finder, s history.Scope) *Ledger {
	h, l := flaps.History, newLedger(flaps, s.All)
	for ordinal := s.To; ordinal >= s.From; ordinal-- {
		switch v := &h.Versions[ordinal]; v.Kind {
		case state.KindRefresh:
			l.Refreshes++
			for _, e := range h.Events(s, ordinal) {
				l.enterRefresh(&e)
			}
		case state.KindUpdate:
			l.enterUpdate(s, v)
		case state.KindUnrecorded, state.KindUnknown: // a killed run, or an export
			l.enterLog(s, v)
		}
	}
	slices.Reverse(l.Hiding)
	l.enterPreviews(s)
	l.Vanished = vanished(h, l.Drift)
	l.foldRepeatedLosses()
	slices.SortStableFunc(l.Drift, func(a, b *Verdict) int { return cmp.Or(analysis.WorseFirst(&a.Head, &b.Head), int(b.Access-a.Access)) })
	return l
}

// OfReadings judges what the refresh phase of a run found that no version holds, such as a preview's.
func OfReadings(flaps *flap.Finder, readings []*history.Step) *Ledger {
	l := newLedger(flaps, true)
	for _, s := range readings {
		if s.Op == state.OpDelete {
			l.enterGone(*s)
			continue
		}
		l.enter(*s, l.judge(*s), true)
		l.ignoreInputs(*s)
	}
	l.Vanished = vanished(flaps.History, l.Drift)
	return l
}

func newLedger(flaps *flap.Finder, all bool) *Ledger {
	return &Ledger{flaps: flaps, all: all, gauges: map[int]map[string]bool{}}
}

func (l *Ledger) enterRefresh(e *index.Event) {
	switch {
	case e.Created():
	case e.Deleted():
		l.enterGone(l.flaps.StepOf(e))
	case l.all || e.Has(l.mayMatter(e)):
		o := l.flaps.StepOf(e)
		l.enter(o, l.judge(o), l.all)
		if l.all {
			l.ignoreInputs(o)
		}
	}
}

// mayMatter tells, without the values, the changes that are worth loading them for.
func (l *Ledger) mayMatter(e *index.Event) func(index.Change) bool {
	h, id := l.flaps.History, l.flaps.Numbered(e.Identity)
	return func(c index.Change) bool {
		switch {
		case c.Side != diff.Outputs || c.Unknown:
			return false
		case c.Cosmetic == diff.Empty:
			path := state.PathOf(c.Path)
			return c.Added && providers.InUsersMap(path[:len(path)-1])
		case c.Cosmetic != 0:
			return c.Cosmetic&history.MayMeanSomething != 0 && !h.IgnoresFormat(id, c.Path, c.Cosmetic)
		case c.Governed:
			return true
		case h.IsBookkeeping(e, c):
			return false
		}
		property := h.FactsAt(e, c)
		matters := property.Has(facts.Setting) || property.Has(facts.Access) || property.Has(facts.Down) || isWorthWatching(property)
		mayBeChosen := matters || c.Added || c.Removed || history.Touches(e, diff.Inputs, c.Path)
		return mayBeChosen || !l.isGauge(id, c.Path)
	}
}

func (l *Ledger) enterUpdate(s history.Scope, v *index.Version) {
	h := l.flaps.History
	if l.enterLog(s, v) {
		return
	}
	if v.Refreshing {
		l.Hiding = append(l.Hiding, v.Ordinal)
	} else if !v.Unasked {
		return
	}
	for _, e := range h.Events(s, v.Ordinal) {
		mayMatter := l.mayMatter(&e)
		notItsWork := func(c index.Change) bool {
			if e.Unasked(c) {
				// Without a refresh, only a new member of a list or a field with a known writer can be told from the update's work.
				return (v.Refreshing || !isPlainTag(h, &e, c) && (!providers.IsStatusName(c.Path) || h.FactsAt(&e, c).InSchema())) && mayMatter(c)
			}
			if !v.Refreshing || e.Replaced || c.Side != diff.Outputs || !mayMatter(c) {
				return false
			}
			return h.OnlyRefreshed(v.Ordinal) || !history.Touches(&e, diff.Inputs, c.Path) && c.Cosmetic != 0 || h.Record(e.After).OptionCovers("ignoreChanges", state.PathOf(c.Path))
		}
		if e.Has(notItsWork) {
			step := h.StepOf(&e)
			l.enter(step, l.judge(step), false)
		}
	}
}

// isPlainTag reports whether a change is to a tag or the like that has no known writer and grants nothing.
// A provider's new default tag changes one on every resource, so their values are not loaded to see that.
func isPlainTag(h *history.History, e *index.Event, c index.Change) bool {
	property := h.FactsAt(e, c)
	return property.Has(facts.Map) && !property.Has(facts.Access) && providers.InUsersMap(state.PathOf(c.Path)) &&
		!providers.IsKubernetes(h.Numbered(e.Identity).URN().Type())
}

// enter sorts the edits of one step into the ledger.
func (l *Ledger) enter(s history.Step, edits []*Edit, withIgnored bool) {
	var found []*Verdict
	follower := newFollower(l.flaps.History, s)
	for _, e := range edits {
		for _, relative := range e.Shown {
			l.Contests = append(l.Contests, relatives.Contest{Owner: s.Identity, Relative: relative, Path: e.place().String(), Ordinal: s.Ordinal, Listed: e.Asked})
		}
		if e.Reason != None {
			l.ignore(Ignored{Identity: s.Identity, URN: s.After.URN, Ordinal: s.Ordinal, Reason: e.Reason, Edit: e, By: e.By}, withIgnored)
			continue
		}
		resolution := e.unresolved(s.Ordinal)
		if !s.InText {
			resolution = follower.follow(e)
		}
		found = append(found, l.newVerdict(s, e.Path.String(), e, resolution))
	}
	l.Drift = append(l.Drift, joinWrites(found)...)
}

func (l *Ledger) ignore(change Ignored, withIgnored bool) {
	if change.Reason.IsUnexplained() {
		l.Unexplained = append(l.Unexplained, change)
	} else if withIgnored {
		l.Ignored = append(l.Ignored, change)
	}
}

// joinWrites makes one verdict of one write to labels or annotations that is over: the entry that the
// program sets stands for those that were added with it.
func joinWrites(verdicts []*Verdict) []*Verdict {
	var kept []*Verdict
	for _, v := range verdicts {
		if v.Open || v.Edit.Manager == nil || v.Edit.Asked || !providers.IsMetadata(v.Edit.Path) {
			kept = append(kept, v)
			continue
		}
		main := lists.Find(verdicts, func(other *Verdict) bool {
			return other.Edit.Asked && other.Resolution == v.Resolution && sameWrite(other.Edit, v.Edit)
		})
		if main == nil {
			kept = append(kept, v)
		} else {
			main.Along = append(main.Along, v.Edit)
		}
	}
	return kept
}

func sameWrite(a, b *Edit) bool {
	return a.Manager != nil && *a.Manager == *b.Manager && slices.Equal(a.Path[:len(a.Path)-1], b.Path[:len(b.Path)-1])
}

// ignoreInputs notes the inputs that a refresh changed while the outputs held still.
func (l *Ledger) ignoreInputs(o history.Step) {
	var outputs state.PathIndex[bool]
	for _, c := range o.Side(diff.Outputs) {
		outputs.Add(state.WithoutIndexes(c.Path.String()), true)
	}
	for _, c := range o.Changes {
		if c.Side != diff.Inputs || c.Unknown || len(outputs.Around(state.WithoutIndexes(c.Path.String()))) > 0 {
			continue
		}
		ignored := Ignored{Identity: o.Identity, URN: o.After.URN, Ordinal: o.Ordinal, Reason: OutputUnchanged, Edit: &Edit{Change: o.With(c)}}
		if c.Cosmetic != 0 {
			ignored.Reason = FormatOnly
		}
		l.Ignored = append(l.Ignored, ignored)
	}
}

func (l *Ledger) newVerdict(o history.Step, path string, e *Edit, resolution Resolution) *Verdict {
	h, id := l.flaps.History, o.Identity
	before, key := o.Ordinal-1, h.Versions[o.Ordinal].Key
	if o.Preview != nil {
		before, key = o.Base, strconv.FormatInt(o.Preview.Time, 10)
	} else if o.InText {
		before, key = o.Base, "planned"
	}
	v := &Verdict{
		Identity: id, Ordinal: o.Ordinal, Path: path, Edit: e, Resolution: resolution, FromEvents: o.Event == nil, Planned: o.InText,
		LastSeen: h.LastSeen(id, before+1), LastSet: h.LastSet(id, diff.Inputs, path, before),
	}
	severity := analysis.Warning
	if e != nil {
		v.Access = max(v.Current().Access(), min(e.Access(), access.Touches))
	}
	if e != nil && e.Asked {
		v.LastSet = h.LastAsked(id, e.place(), before)
	}
	if v.Access == access.Opens {
		severity = analysis.Critical
	}
	v.Head = analysis.New("drift", resolution.Outcome() == Open, severity, history.FirstURN(id), path, key)
	return v
}

// ByResource divides a ledger by the numbers of its resources.
func (l *Ledger) ByResource() map[int]*Ledger {
	parts := map[int]*Ledger{}
	of := func(id *index.Identity) *Ledger {
		if parts[id.Number] == nil {
			parts[id.Number] = new(Ledger)
		}
		return parts[id.Number]
	}
	for _, v := range l.Drift {
		of(v.Identity).Drift = append(of(v.Identity).Drift, v)
	}
	for _, i := range l.Unexplained {
		of(i.Identity).Unexplained = append(of(i.Identity).Unexplained, i)
	}
	for _, i := range l.Ignored {
		of(i.Identity).Ignored = append(of(i.Identity).Ignored, i)
	}
	for _, c := range l.Contests {
		of(c.Owner).Contests = append(of(c.Owner).Contests, c)
	}
	return parts
}
