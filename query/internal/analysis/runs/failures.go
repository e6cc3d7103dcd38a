package runs

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/refs"
	"github.com/stackhist/hist/query/internal/history"
)

// FailureAnalyzer finds the series of failed runs. One that began as the state broke is the echo of
// that fault, since Pulumi cannot run on a broken state.
var FailureAnalyzer = &analysis.Analyzer[*Failure]{
	Kind: analysis.Kind{Key: "failures", Open: "FAILED", Resolved: "RECOVERED", One: "failure", Many: "failures"},
	Run: func(p *analysis.Pass) []*Failure {
		failures := FindFailures(p.History, p.Scope, everUnfinished(p))
		for _, f := range failures {
			brokeWith := func(ref *refs.Verdict) bool { return ref.Fault != nil && ref.From == f.Ordinals[0] }
			if ref := lists.Find(refs.Analyzer.On(p), brokeWith); ref != nil {
				f.EchoOf = ref.ID
			}
		}
		return failures
	},
}

// Failure is a series of failed runs, with no success between them.
type Failure struct {
	analysis.Head
	Ordinals []int
	// LastClean is the last clean run before it, and Until the success that ended it. Either may be index.Never.
	LastClean, Until int
	// Troubles are the resources that are known to have failed.
	Troubles []Trouble
	// Changes are the inputs that changed in ChangedIn, the first of the runs that changed any.
	// Those of troubled resources come first.
	Changes   []history.Change
	ChangedIn int
	// MayBeRead is set if some of the changes are only what the run's refresh read.
	MayBeRead bool
	// Unreached are resources that are like a changed one, and still have its old value. Where no
	// trouble is known, one of them may be what failed.
	Unreached []state.URN
	// Left is the unfinished work that began in these runs.
	Left []*Unfinished
	// Unretried are troubled resources that have had no step since. The runs that have succeeded may
	// have left them out, so they keep the failure open.
	Unretried []state.URN
}

// Trouble is an error of one resource or, with no URN, of the program or the engine.
type Trouble struct {
	URN, Provider state.URN
	// Message is the first error, and Later the last one of a later run, if that is another.
	Message, Later string
	ordinal        int
}

// Places has each stretch of failed runs.
func (f *Failure) Places(*history.History) []analysis.Place {
	var places []analysis.Place
	for _, ordinal := range f.Ordinals {
		if last := len(places) - 1; last >= 0 && places[last].Last == ordinal-1 {
			places[last].Last = ordinal
		} else {
			places = append(places, analysis.At(nil, ordinal))
		}
	}
	return places
}

// Providers returns those under which a resource is known to have failed.
func (f *Failure) Providers() []state.URN {
	providers := lists.Map(f.Troubles, func(t Trouble) state.URN { return t.Provider })
	return lists.Distinct(lists.Where(providers, func(urn state.URN) bool { return urn != "" }))
}

// FindFailures lists the series of failed runs, newest first, and makes unfinished work their echo.
func FindFailures(h *history.History, s history.Scope, unfinished []*Unfinished) []*Failure {
	var found []*Failure
	for _, f := range slices.Backward(failedSeries(h)) {
		first := f.Ordinals[0]
		f.Left = lists.Where(unfinished, func(u *Unfinished) bool { return slices.Contains(f.Ordinals, u.From) })
		f.findTroubles(h)
		f.awaitRetries(h)
		if !s.Meets(first, f.Until) {
			continue
		}
		f.Head = analysis.New("failure", f.Until == index.Never, analysis.Warning, h.Versions[first].Key)
		for _, u := range f.Left {
			u.EchoOf = f.ID
		}
		f.findChanges(h, s)
		if len(f.Troubles) == 0 && len(f.Changes) > 0 {
			f.Unreached = unreached(h, f.Changes[0], f.ChangedIn)
		}
		if !s.Narrowed() || len(f.Changes)+len(f.Left) > 0 {
			found = append(found, f)
		}
	}
	return found
}

func failedSeries(h *history.History) []*Failure {
	var all []*Failure
	var current *Failure
	lastClean := index.Never
	for ordinal, v := range h.Versions {
		if v.Result == state.Failed {
			if current == nil {
				current = &Failure{LastClean: lastClean, Until: index.Never}
				all = append(all, current)
			}
			current.Ordinals = append(current.Ordinals, ordinal)
		}
		if current != nil && v.Result == state.Succeeded && endsSeries(h, v, current.Ordinals) {
			current.Until, current = ordinal, nil
		}
		if h.IsClean(ordinal) {
			lastClean = ordinal
		}
	}
	return all
}

// endsSeries reports whether a success is at least as wide as what failed: a refresh does not end
// failed updates, nor does a targeted run end untargeted ones.
func endsSeries(h *history.History, success index.Version, failed []int) bool {
	if !success.Targeted && (success.Kind == state.KindUpdate || success.Kind == state.KindDestroy) {
		return true
	}
	for _, ordinal := range failed {
		if v := &h.Versions[ordinal]; v.Kind != success.Kind || success.Targeted && !v.Targeted {
			return false
		}
	}
	return true
}

// IsTroubled reports whether a resource is known to have failed.
func (f *Failure) IsTroubled(urn state.URN) bool {
	return slices.ContainsFunc(f.Troubles, func(t Trouble) bool { return t.URN == urn })
}

func (f *Failure) findTroubles(h *history.History) {
	add := func(urn state.URN, ordinal int, message string) {
		if urn.Type() == state.RootType { // the engine puts the program's errors down to the stack
			urn = ""
		}
		if at := slices.IndexFunc(f.Troubles, func(t Trouble) bool { return t.URN == urn }); at >= 0 {
			if known := &f.Troubles[at]; ordinal > known.ordinal {
				known.ordinal, known.Later = ordinal, message
				if message == known.Message {
					known.Later = ""
				}
			}
			return
		}
		t := Trouble{URN: urn, Message: message, ordinal: ordinal}
		if id := h.Holder(urn, ordinal); id != nil {
			t.Provider = h.RecordAt(id, ordinal).Provider.URN()
		}
		f.Troubles = append(f.Troubles, t)
	}
	for _, ordinal := range f.Ordinals {
		if events := h.Logged(ordinal); events != nil {
			for _, failure := range events.Errors {
				add(state.URN(failure.URN), ordinal, failure.Message)
			}
		}
		for _, u := range f.Left {
			if u.From == ordinal && len(u.Last.Messages) > 0 {
				add(u.URN, ordinal, u.Last.Messages[0])
			}
		}
	}
}

// mostCompared is how many resources of a failed run are compared. A few examples tell what it tried.
const mostCompared = 50

func (f *Failure) findChanges(h *history.History, s history.Scope) {
	for _, ordinal := range f.Ordinals {
		events := lists.Where(h.Events(s, ordinal), func(e index.Event) bool { return history.Touches(&e, diff.Inputs, "") })
		if h.IsRefresh(ordinal) || len(events) == 0 {
			continue
		}
		troubled := func(e index.Event) bool { return f.IsTroubled(h.Numbered(e.Identity).URNAt(ordinal)) }
		slices.SortStableFunc(events, func(a, b index.Event) int { return lists.TrueFirst(troubled(a), troubled(b)) })
		for _, e := range lists.Head(events, mostCompared) {
			compared := h.Compare(&e)
			for _, c := range h.WithoutGenerated(&e, compared.Changes) {
				if c.Side == diff.Inputs && c.Real() && !h.OnlyRead(&e, c.Path) {
					f.Changes = append(f.Changes, compared.With(c))
				}
			}
		}
		// The run counts the steps that went through, and its refresh changes inputs too.
		counts := h.Recorded(ordinal).Counts
		edited := lists.Distinct(lists.Map(f.Changes, func(c history.Change) state.URN { return c.After.URN }))
		f.ChangedIn, f.MayBeRead = ordinal, h.Versions[ordinal].Refreshing && len(edited) > counts["update"]+counts["replace"]
		return
	}
}

// mostUnreached is how many like resources can be named before that says nothing.
const mostUnreached = 3

func unreached(h *history.History, c history.Change, ordinal int) []state.URN {
	var urns []state.URN
	for _, id := range h.OfType(c.After.Type) {
		if len(urns) > mostUnreached {
			break
		}
		if !c.Added() && h.Holds(id, ordinal) && diff.Equivalent(c.OldPath.Get(h.RecordAt(id, ordinal).Side(diff.Inputs)), c.Old) {
			urns = append(urns, id.URNAt(ordinal))
		}
	}
	if len(urns) > mostUnreached {
		return nil
	}
	return urns
}
