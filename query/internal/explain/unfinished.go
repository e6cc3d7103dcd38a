package explain

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/replace"
	"github.com/stackhist/hist/query/internal/analysis/runs"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/match"
)

// Pending are the operations that one interrupted run left.
type Pending struct {
	Operations []*runs.Unfinished
	// CutShort is the replacement that the run was in the middle of, or nil.
	CutShort *replace.Cascade
	// MayBeUnmanaged is set for a creation that is pending no more, and that no later run made again.
	MayBeUnmanaged bool
}

func (s Pending) describe(w Writer) Explanation { return Explanation{Text: w.pending(s)} }

// unfinishedOn returns a resource's unfinished work of one kind: the open first, and then the newest.
func (x *explainer) unfinishedOn(urn state.URN, kind string) []*runs.Unfinished {
	found := lists.Where(runs.UnfinishedAnalyzer.On(x.Pass), func(u *runs.Unfinished) bool { return u.Kind == kind && u.URN == urn })
	slices.SortStableFunc(found, func(a, b *runs.Unfinished) int { return cmp.Or(analysis.WorseFirst(&a.Head, &b.Head), b.From-a.From) })
	return found
}

func (x *explainer) explainPending() {
	var found []*runs.Unfinished
	for _, pending := range x.Said.Pending {
		urn := state.URN(pending.URN)
		if u := lists.Find(x.unfinishedOn(urn, index.PendingOperation), func(u *runs.Unfinished) bool { return u.Instance == pending.Operation }); u != nil {
			found = append(found, u)
		} else if x.Owns(urn.Stack()) {
			x.unmatched(UnknownOperation, urn.Short())
		}
	}
	x.explainOperations(found)
}

func (x *explainer) explainKilled(r *match.Run) {
	if left := x.LeftPending(r); len(left) > 0 {
		x.explainOperations(left)
		return
	}
	begun := lists.Where(r.Steps, func(s transcript.Step) bool { return s.Unfinished && match.Writes(s) })
	if !r.Ended && !r.Failed && !r.Preview && r.Kind != "" && r.Ordinal == index.Never && len(begun) > 0 {
		x.unmatched(UnknownOperation, lists.Map(begun, transcript.Step.Short)...)
	}
}

func (x *explainer) explainOperations(found []*runs.Unfinished) {
	for _, group := range lists.Group(found, func(u *runs.Unfinished) int { return u.From }) {
		first := group[0]
		over := !slices.ContainsFunc(group, func(u *runs.Unfinished) bool { return u.Open })
		story := Pending{Operations: group, MayBeUnmanaged: over && x.neverCreated(first)}
		story.CutShort = lists.Find(x.cascadesAt(first.From), x.isInterruptedWork)
		c := x.add(Cause{Topic: AboutPending, URN: first.URN, Story: story}, analysis.Warning, first.ID)
		restOn(c, group...)
		if story.CutShort != nil {
			restOn(c, story.CutShort)
		}
		if over {
			c.Settle()
		}
	}
}

// neverCreated reports whether no run has made what a pending operation was creating.
func (x *explainer) neverCreated(u *runs.Unfinished) bool {
	id := x.Holder(u.URN, x.Latest())
	madeSince := id != nil && id.Gone == index.Never && x.LastSet(id, diff.Inputs, "", x.Latest()).Ordinal >= u.From
	return u.Instance == "creating" && !madeSince
}

// isInterruptedWork reports whether a cascade is the work of a run that did not reach its end.
func (x *explainer) isInterruptedWork(c *replace.Cascade) bool {
	e := x.EventAt(c.Root.Identity, c.Ordinal)
	return e != nil && e.Replaced && (e.Early || x.Versions[c.Ordinal].Result != state.Succeeded)
}

func (x *explainer) cascadesAt(ordinal int) []*replace.Cascade {
	return replace.Find(x.History, history.Scope{From: ordinal, To: ordinal}).Cascades
}
