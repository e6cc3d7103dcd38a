// Package runs judges what runs left behind: unfinished work, failures, and resources that left the
// state with no run deleting them.
package runs

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/history"
)

// UnfinishedAnalyzer finds the work that is undone and, if the scope asks for all, that which was.
var UnfinishedAnalyzer = &analysis.Analyzer[*Unfinished]{
	Kind: analysis.Kind{Key: "unfinished", Open: "UNFINISHED", Resolved: "FINISHED", One: "piece of unfinished work", Many: "pieces of unfinished work"},
	Run: func(p *analysis.Pass) []*Unfinished {
		FailureAnalyzer.On(p) // which makes what a failed run left its echo
		return lists.Where(everUnfinished(p), func(u *Unfinished) bool { return p.Scope.All || u.Open })
	},
}

var everUnfinished = analysis.Shared(func(p *analysis.Pass) []*Unfinished { return FindUnfinished(p.History, p.Scope) })

// Unfinished is work that a run left undone.
type Unfinished struct {
	analysis.Head
	*index.Episode
	URN state.URN
	// SameID is set for an old copy that has the type and cloud id of a live resource.
	SameID bool
	// Name is the physical name that a pending operation asked for, or "".
	Name string
	// Running is set if the stack was locked when this was read. In the middle of a run it is all normal.
	Running bool
}

// Places has the resource for as long as the work was undone.
func (u *Unfinished) Places(h *history.History) []analysis.Place {
	return []analysis.Place{{Identity: h.Holder(u.URN, u.From), First: u.From, Last: analysis.LastOf(h, u.Until)}}
}

var mostUrgentFirst = []string{index.PendingOperation, index.InitErrors, index.PendingReplacement, index.PendingDelete}

// FindUnfinished lists unfinished work, open or not, worst first.
func FindUnfinished(h *history.History, s history.Scope) []*Unfinished {
	var found []*Unfinished
	for _, e := range h.UnfinishedWork() {
		if s.Meets(e.From, e.Until) && h.AdmitsAny(s, e.From, state.URN(e.First.Target)) {
			found = append(found, newUnfinished(h, e))
		}
	}
	slices.SortStableFunc(found, func(a, b *Unfinished) int {
		return cmp.Or(
			analysis.WorseFirst(&a.Head, &b.Head),
			lists.TrueFirst(a.SameID, b.SameID),
			slices.Index(mostUrgentFirst, a.Kind)-slices.Index(mostUrgentFirst, b.Kind),
			b.From-a.From,
		)
	})
	return found
}

func newUnfinished(h *history.History, e *index.Episode) *Unfinished {
	open := e.Until == index.Never
	u := &Unfinished{
		Episode: e, URN: state.URN(e.First.Target),
		SameID: e.Last.SameID || !open && e.First.SameID, Running: h.Versions[e.From].Provisional,
	}
	if e.Kind == index.PendingOperation {
		u.Name = physicalName(h.Reader.Frame(e.From), u.URN)
	}
	severity := analysis.Warning
	switch {
	case u.Running:
		severity = analysis.Info
	case u.SameID:
		severity = analysis.Critical
	}
	u.Head = analysis.New("unfinished", open, severity, e.Kind, e.Instance, e.First.Target, h.Onset(e.From))
	return u
}

func physicalName(frame *state.Snapshot, urn state.URN) string {
	for _, operation := range frame.PendingOperations() {
		if r := operation.Resource(); operation.URN == urn && r != nil {
			return providers.PhysicalName(r.Inputs())
		}
	}
	return ""
}
