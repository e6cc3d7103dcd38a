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
)

// Pending are the operations that one interrupted run left.
type Pending struct {
	Operations []*runs.Unfinished
	// CutShort is the replacement that the run was in the middle of, or nil.
	CutShort *replace.Cascade
	// MayBeUnmanaged is set for a creation that is pending no more, and that no later run made again.
	MayBeUnmanaged bool
}

// OldCopies are the deletions with which a run finishes earlier replacements. Shared have the
// cloud id of a live resource, and Others do not.
type OldCopies struct {
	*Run
	Shared, Others []*runs.Unfinished
}

func (Pending) story()   {}
func (OldCopies) story() {}

// First returns the copy that stands for all.
func (o OldCopies) First() *runs.Unfinished { return slices.Concat(o.Shared, o.Others)[0] }

// unfinishedOn returns a resource's unfinished work of one kind: the open first, and then the newest.
func (x *explainer) unfinishedOn(urn state.URN, kind string) []*runs.Unfinished {
	found := lists.Where(runs.UnfinishedAnalyzer.On(x.Pass), func(u *runs.Unfinished) bool { return u.Kind == kind && u.URN == urn })
	slices.SortStableFunc(found, func(a, b *runs.Unfinished) int { return cmp.Or(analysis.WorseFirst(&a.Head, &b.Head), b.From-a.From) })
	return found
}

func (x *explainer) explainPending() {
	var found []*runs.Unfinished
	for _, pending := range x.said.Pending {
		urn := state.URN(pending.URN)
		if u := lists.Find(x.unfinishedOn(urn, index.PendingOperation), func(u *runs.Unfinished) bool { return u.Instance == pending.Operation }); u != nil {
			found = append(found, u)
		} else if x.owns(urn.Stack()) {
			x.unmatched(UnknownOperation, urn.Short())
		}
	}
	x.explainOperations(found)
}

// leftPending returns the operations that a run whose text has no end was killed in.
func (x *explainer) leftPending(r *Run) []*runs.Unfinished {
	if r.Ended || r.Preview {
		return nil
	}
	found := lists.Where(runs.UnfinishedAnalyzer.On(x.Pass), func(u *runs.Unfinished) bool {
		return u.Kind == index.PendingOperation && slices.ContainsFunc(r.Steps, func(s transcript.Step) bool {
			return s.Unfinished && s.Matches(string(u.URN))
		})
	})
	return lists.Where(found, func(u *runs.Unfinished) bool { return u.From == found[0].From })
}

// wasKilled reports whether a run left operations pending, and so no entry in the history.
func (x *explainer) wasKilled(r *Run) bool { return len(x.leftPending(r)) > 0 }

func (x *explainer) explainKilled(r *Run) {
	if left := x.leftPending(r); len(left) > 0 {
		x.explainOperations(left)
		return
	}
	begun := lists.Where(r.Steps, func(s transcript.Step) bool { return s.Unfinished && writes(s) })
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

func (x *explainer) explainOldCopies(r *Run) {
	story := OldCopies{Run: r}
	var copies []*runs.Unfinished
	for _, s := range r.Known {
		// A replacement that deletes first, and is cut short, prints the same step for the live resource.
		if s.Op != transcript.OpDeleteReplaced || s.Failed || x.RecordUpTo(s.Identity, r.Ordinal).PendingReplacement {
			continue
		}
		found := x.unfinishedOn(s.Subject, index.PendingDelete)
		if len(found) == 0 {
			x.unmatched(UnknownOldCopy, s.Subject.Short())
			continue
		}
		copies, s.OldCopy = append(copies, found[0]), found[0]
		if found[0].SameID {
			story.Shared = append(story.Shared, found[0])
		} else {
			story.Others = append(story.Others, found[0])
		}
	}
	if len(copies) == 0 {
		return
	}
	first := story.First()
	c := x.add(Cause{Topic: AboutOldCopies, URN: first.URN, Predicted: r.Preview, Story: story}, analysis.Critical)
	restOn(c, copies...)
	for _, s := range r.Known {
		if s.OldCopy != nil {
			s.Cause = c
		}
	}
	switch {
	case len(story.Shared) == 0:
		c.Severity, c.Open = analysis.Info, r.Preview && first.Open
	case r.Preview && !first.Open:
		c.Settle()
	}
}
