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
	Kind: analysis.Kind{Key: "drift", Open: "DRIFT", Resolved: "SETTLED", One: "drift", Many: "drifts"},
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
	// FromEvents is set if only the engine's events show it.
	FromEvents bool
	// Previewed is set if a preview saw it first. Ordinal is then the version before that preview.
	Previewed *Previewed
	// LastSet is the event that last set the value, or nil.
	LastSet *index.Event
	Fate    Fate
}

// Gone reports whether the whole resource was found gone.
func (v *Verdict) Gone() bool { return v.Path == "" }

// URN returns the resource's name when the drift was seen.
func (v *Verdict) URN() state.URN { return v.Identity.URNAt(v.Ordinal) }

// Unmanaged reports whether the drift is live and Pulumi will not revert it: an update has left it,
// or the program sets nothing that it would collide with.
func (v *Verdict) Unmanaged() bool {
	if !v.Open || v.Edit == nil {
		return false
	}
	e := v.Edit
	addedBeside := e.Members != nil && len(e.Members.Went) == 0 && !e.Asked || e.Manager != nil && (state.IsAbsent(e.Old) || !e.Asked)
	return v.Fate.Survived != index.Never || addedBeside && !e.Settable
}

// Places has the version that saw it.
func (v *Verdict) Places(*history.History) []analysis.Place {
	return []analysis.Place{analysis.At(v.Identity, v.Ordinal)}
}

// Ignored is a change by a refresh that is no drift.
type Ignored struct {
	URN     state.URN
	Ordinal int
	Excuse  Excuse
	// Edit is nil if the resource left the state. By is then the update that did away with it, if one did.
	Edit *Edit
	By   int
}

// Ledger is the drift of a stack: what is open first, access before the rest, and then the newest.
type Ledger struct {
	Drift    []*Verdict
	Vanished []*Vanished
	Contests []relatives.Contest
	// Ignored is filled only if the scope asks for all.
	Ignored []Ignored
	// Refreshes counts the refreshes that were looked at.
	Refreshes int
	// Hiding are the updates whose own refresh left no record, oldest first.
	Hiding []int
	// Unread are the drift runs without all their events that nothing has followed.
	Unread []*history.Preview

	flaps *flap.Finder
	all   bool
}

// Find lists the drift in a scope.
func Find(flaps *flap.Finder, s history.Scope) *Ledger {
	h, l := flaps.History, &Ledger{flaps: flaps, all: s.All}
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
	slices.SortStableFunc(l.Drift, func(a, b *Verdict) int { return cmp.Or(analysis.WorseFirst(&a.Head, &b.Head), int(b.Access-a.Access)) })
	return l
}

func (l *Ledger) enterRefresh(e *index.Event) {
	switch {
	case e.Created():
	case e.Deleted():
		l.enterDeletion(e)
	case l.all || e.Has(mayBeDrift(l.flaps.History, e)):
		o := l.flaps.Observe(e)
		l.enter(o, Judge(l.flaps, o), l.all)
		if l.all {
			l.ignoreInputs(o)
		}
	}
}

// mayBeDrift tells, without the values, the changes that are worth loading them for.
func mayBeDrift(h *history.History, e *index.Event) func(index.Change) bool {
	return func(c index.Change) bool {
		if c.Side != diff.Outputs || !c.Real() || h.IsBookkeeping(e, c) {
			return false
		}
		return c.Governed || !providers.IsStatusName(c.Path) || providers.MayBeSwitch(c.Path) || history.Touches(e, diff.Inputs, c.Path)
	}
}

func (l *Ledger) enterUpdate(s history.Scope, v *index.Version) {
	h := l.flaps.History
	if l.enterLog(s, v) {
		return
	}
	if v.Refreshing {
		l.Hiding = append(l.Hiding, v.Ordinal)
	}
	if !v.Unasked {
		return
	}
	for _, e := range h.Events(s, v.Ordinal) {
		if e.Has(func(c index.Change) bool {
			return e.Unasked(c) && !h.IsBookkeeping(&e, c) && !providers.IsStatusName(c.Path)
		}) {
			o := h.Observe(&e)
			l.enter(o, Judge(l.flaps, o), false)
		}
	}
}

// enter sorts the edits of one observation into the ledger.
func (l *Ledger) enter(o history.Observation, edits []*Edit, withIgnored bool) {
	var found []*Verdict
	follower := newFollower(l.flaps.History, o)
	for _, e := range edits {
		if e.Contested {
			l.Contests = append(l.Contests, relatives.Contest{Owner: o.Identity, Relative: e.Relative, Path: e.place().String(), Ordinal: o.Ordinal})
		}
		if e.Excuse == None {
			fate := follower.follow(e)
			if !provesDefault(e, fate) {
				found = append(found, l.newVerdict(o, e.Path.String(), e, fate))
				continue
			}
			e.Excuse = FilledIn
		}
		if withIgnored {
			l.Ignored = append(l.Ignored, Ignored{URN: o.After.URN, Ordinal: o.Ordinal, Excuse: e.Excuse, Edit: e})
		}
	}
	l.Drift = append(l.Drift, joinWrites(found)...)
}

// provesDefault reports whether a plain value that the first read added has outlasted an update,
// as the cloud's own default does.
func provesDefault(e *Edit, fate Fate) bool {
	isPlain := e.Members == nil && e.Manager == nil && !providers.InUsersMap(e.Path) && e.Access() == access.None
	return e.FirstRead && isPlain && fate.Survived != index.Never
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
			return other.Edit.Asked && other.Fate == v.Fate && sameWrite(other.Edit, v.Edit)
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
func (l *Ledger) ignoreInputs(o history.Observation) {
	for _, c := range o.Changes {
		if c.Side != diff.Inputs || c.Unknown || history.Touches(o.Event, diff.Outputs, c.Path.String()) {
			continue
		}
		ignored := Ignored{URN: o.After.URN, Ordinal: o.Ordinal, Excuse: OutputUnchanged, Edit: &Edit{Change: o.With(c)}}
		if c.Cosmetic != 0 {
			ignored.Excuse = Cosmetic
		}
		l.Ignored = append(l.Ignored, ignored)
	}
}

func (l *Ledger) newVerdict(o history.Observation, path string, e *Edit, fate Fate) *Verdict {
	h, id := l.flaps.History, o.Identity
	before, key := o.Ordinal-1, h.Versions[o.Ordinal].Key
	if o.Preview != nil {
		before, key = o.Base, strconv.FormatInt(o.Preview.Time, 10)
	}
	v := &Verdict{
		Identity: id, Ordinal: o.Ordinal, Path: path, Edit: e, Fate: fate, FromEvents: o.Event == nil,
		LastSeen: h.LastSeen(id, before+1), LastSet: h.LastSet(id, diff.Inputs, path, before),
	}
	severity := analysis.Warning
	if e != nil {
		v.Access = e.Access()
	}
	if e != nil && e.Asked {
		v.LastSet = h.LastAsked(id, e.place(), before)
	}
	if v.Access == access.Opens {
		severity = analysis.Critical
	}
	v.Head = analysis.New("drift", fate.Outcome() == Open, severity, history.FirstURN(id), path, key)
	return v
}
