package runs

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/analysis/refs"
	"github.com/stackhist/hist/query/internal/analysis/replace"
	"github.com/stackhist/hist/query/internal/history"
)

// DroppedAnalyzer finds the removals that no run counts.
var DroppedAnalyzer = &analysis.Analyzer[*Dropped]{
	Kind: analysis.Kind{Key: "dropped", Open: "DROPPED", Resolved: "DROPPED", One: "removal from the state", Many: "removals from the state"},
	Run:  findDropped,
}

// findDropped makes a removal the echo of a state that was started anew, or of the reference that it broke.
func findDropped(p *analysis.Pass) []*Dropped {
	found := FindDropped(p.History, p.Scope)
	for _, d := range lists.Where(found, func(d *Dropped) bool { return d.Severity != analysis.Critical }) {
		reset := lists.Find(replace.ResetAnalyzer.On(p), func(r *replace.Reset) bool { return r.Ordinal == d.Ordinal && r.Whole })
		ref := lists.Find(refs.Analyzer.On(p), func(ref *refs.Verdict) bool { return ref.From == d.Ordinal && state.URN(ref.Target) == d.URNs[0] })
		switch {
		case reset != nil:
			d.EchoOf = reset.ID
		case ref != nil && len(d.URNs) == 1:
			d.EchoOf = ref.ID
		}
	}
	return found
}

// Dropped are resources that left the state without a run deleting them.
type Dropped struct {
	analysis.Head
	Ordinal int
	URNs    []state.URN
	// FirstID is the cloud id of the first of them.
	FirstID string
	// Counted is how many deletions the run does count.
	Counted int
	// Emptied is set if the state lost all that it had. LiveGone is set if the backend has no live
	// state at all, and Ordinal is then the last version that has the resources.
	Emptied, LiveGone bool
	// MovedTo are the other stacks that have them all now, as after pulumi state move.
	MovedTo []string
}

// Places has each resource at the version that lacks it.
func (d *Dropped) Places(h *history.History) []analysis.Place {
	return analysis.AtURNs(h, d.Ordinal, d.URNs...)
}

// FindDropped finds the versions that lack more resources than they count as deleted, newest first.
func FindDropped(h *history.History, s history.Scope) []*Dropped {
	var found []*Dropped
	if last := h.LastBefore(index.Never); h.Stack().LiveGone && last != index.Never && !h.IsPlanned(last) {
		found = append(found, liveGone(h, last)) // whatever the scope, since nothing else holds then
	}
	for ordinal := s.To; ordinal >= s.From; ordinal-- {
		if d := droppedIn(h, ordinal); d != nil && h.AdmitsAny(s, ordinal-1, d.URNs...) {
			found = append(found, d)
		}
	}
	return found
}

func liveGone(h *history.History, last int) *Dropped {
	live := lists.Where(h.Snapshot(last).Resources, func(r *state.Resource) bool { return !r.Delete })
	live = lists.Prefer(live, func(r *state.Resource) bool { return history.RecordOf(r).Managed() })
	return &Dropped{
		Head:    analysis.New("dropped", true, analysis.Critical, "live", h.Onset(last+1)),
		Ordinal: last, URNs: lists.Map(live, func(r *state.Resource) state.URN { return r.URN }), LiveGone: true,
	}
}

// wasEmptied reports whether a version lacks even the stack's own resource, or has a new one. Only a destroy deletes that.
func wasEmptied(h *history.History, ordinal int) bool {
	return slices.ContainsFunc(h.OfType(state.RootType), func(root *index.Identity) bool {
		e := h.EventAt(root, ordinal)
		if e == nil || e.Created() {
			return false
		}
		was := h.Record(e.Before).Created
		return h.Versions[ordinal].Resources == 0 || !e.Deleted() && was != "" && was != h.Record(e.After).Created
	})
}

func droppedIn(h *history.History, ordinal int) *Dropped {
	v := &h.Versions[ordinal]
	if v.Tally.Deleted == 0 || v.AfterGap || v.Provisional {
		return nil
	}
	counts := h.Recorded(ordinal).Counts
	counted := counts["delete"]
	switch {
	case counts == nil && v.Kind != state.KindUnrecorded && v.Kind != state.KindImport, counted >= v.Tally.Deleted:
		return nil
	case counted > 0 && v.Result != state.Succeeded: // a run that failed may not have counted its last steps
		return nil
	}
	d := &Dropped{Ordinal: ordinal, Counted: counted, Emptied: counted == 0 && wasEmptied(h, ordinal)}
	var gone []*history.Record
	for _, e := range h.AllEvents(ordinal) {
		if e.Deleted() && isCounted(h.Record(e.Before)) && !h.FoundGone(h.Record(e.Before).URN, ordinal) {
			gone = append(gone, h.Record(e.Before))
		}
	}
	if len(gone) <= counted || !slices.ContainsFunc(gone, (*history.Record).Managed) {
		return nil
	}
	gone = lists.Where(leftInCloud(gone, h.Reader.Outline(ordinal)), func(r *history.Record) bool { return !wasFolded(h, r, ordinal) })
	if len(gone) == 0 {
		return nil
	}
	d.URNs, d.FirstID = lists.Map(gone, func(r *history.Record) state.URN { return r.URN }), gone[0].ID
	stillOut := slices.ContainsFunc(gone, func(r *history.Record) bool { return h.RecordAt(h.Holder(r.URN, ordinal-1), h.Latest()).ID != r.ID })
	severity := analysis.Warning
	if d.Emptied {
		severity = analysis.Critical
	}
	d.Head = analysis.New("dropped", stillOut && !h.CleanRunSince(ordinal), severity, h.Onset(ordinal), string(d.URNs[0]))
	if d.Open && !d.Emptied && !h.IsPlanned(h.Latest()) {
		if d.MovedTo = lost.FinderOf(h).MovedTo(ordinal, d.URNs); d.MovedTo != nil {
			d.Settle()
		}
	}
	return d
}

// leftInCloud returns those of some resources that stand for an object which a state no longer has.
// A provider or a component is nothing in a cloud.
func leftInCloud(gone []*history.Record, now *state.Snapshot) []*history.Record {
	type object struct{ resourceType, id string }
	held := map[object]bool{}
	for _, r := range now.Resources {
		held[object{r.Type, r.ID}] = providers.IDNamesObject(r.Type, r.ID)
	}
	return lists.Where(gone, func(r *history.Record) bool { return r.Managed() && !held[object{r.Type, r.ID}] })
}

// wasFolded reports whether an update has merged an entry into another for the same object, as a program's
// migration of its state can. The other then has the same id and provider, and changes too.
func wasFolded(h *history.History, gone *history.Record, ordinal int) bool {
	return h.Versions[ordinal].Kind == state.KindUpdate && providers.IDNamesObject(gone.Type, gone.ID) &&
		slices.ContainsFunc(h.WithID(gone.ID), func(id *index.Identity) bool {
			successor := h.RecordAt(id, ordinal)
			return h.EventAt(id, ordinal) != nil && successor.ID == gone.ID && successor.Provider == gone.Provider
		})
}

// isCounted reports whether Pulumi counts the deletion of a resource.
func isCounted(r *history.Record) bool {
	return !r.External && !r.PendingReplacement && !r.URN.IsDefaultProvider() && r.Type != state.RootType
}
