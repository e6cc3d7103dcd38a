package query

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
)

// unfinishedOn returns a resource's unfinished work of one kind: the open first, and then the newest.
func (x *explainer) unfinishedOn(urn URN, kind string) []*Unfinished {
	found := lists.Where(x.diagnosis.Unfinished, func(u *Unfinished) bool { return u.Kind == kind && u.URN == urn })
	slices.SortStableFunc(found, func(a, b *Unfinished) int { return cmp.Or(worseFirst(&a.Finding, &b.Finding), b.from-a.from) })
	return found
}

// explainPending tells of pending operations, those of one interrupted run together.
func (x *explainer) explainPending() {
	var found []*Unfinished
	for _, pending := range x.said.Pending {
		urn := URN(pending.URN)
		fits := lists.Where(x.unfinishedOn(urn, index.PendingOperation), func(u *Unfinished) bool { return u.Operation == pending.Operation })
		if len(fits) > 0 {
			found = append(found, fits[0])
		} else if x.owns(urn.Stack()) {
			x.unmatched("No indexed version has the pending operation on %s; it may have been cleared before hist read the state.", urn.Short())
		}
	}
	for _, group := range lists.Group(found, func(u *Unfinished) int { return u.from }) {
		first := group[0]
		e := x.add(AboutPending, first.URN, "", false, Warning, first.ID)
		e.Summary = first.Summary
		e.cite("likewise", words.List(lists.Map(group[1:], func(u *Unfinished) string { return u.Operation + " " + u.URN.Short() }), 5))
		e.retell(first)
		restOn(e, group...)
		for _, c := range x.diagnosis.Cascades {
			if c.ordinal == first.from && x.isInterruptedWork(c) {
				e.cite("cut short", "the interrupted run was replacing "+c.Root.URN.Short()+when(c.Replaced > 1, " and what depends on it"))
				restOn(e, c)
				break
			}
		}
		if !slices.ContainsFunc(group, func(u *Unfinished) bool { return u.Open }) {
			e.settle()
			e.Next = x.afterPending(first)
		}
	}
}

// afterPending advises on an operation that is pending no more. A creation that no later run made
// again may have left something in the cloud.
func (x *explainer) afterPending(u *Unfinished) []Step {
	id := x.holder(u.URN, x.latest())
	if u.Operation != "creating" || id != nil && id.Gone == index.Never && x.lastSet(id, diff.Inputs, "", x.latest()).Ordinal >= u.from {
		return u.Next
	}
	return []Step{{
		Text:    "It is no longer pending. Look for it in the cloud if nobody has: it may exist without being in the state.",
		Command: x.command("diff", *u.Until),
	}}
}

// isInterruptedWork reports whether a cascade is the work of a run that did not reach its end.
func (x *explainer) isInterruptedWork(c *Cascade) bool {
	id := x.holder(c.Root.URN, c.ordinal)
	if id == nil {
		return false
	}
	event := x.eventAt(id, c.ordinal)
	return event != nil && event.Replaced && (event.Early || x.versions[c.ordinal].Result != state.Succeeded)
}

// explainOldCopies tells of the deletions that finish earlier replacements.
func (x *explainer) explainOldCopies(r *textRun) {
	var copies []*Unfinished
	for _, s := range r.steps {
		// A replacement that deletes first, and is cut short, prints the same step for the live resource.
		if s.Op != transcript.OpDeleteReplaced || s.Failed || x.recordUpTo(s.identity, r.ordinal).PendingReplacement {
			continue
		}
		if found := x.unfinishedOn(s.urn, index.PendingDelete); len(found) > 0 {
			copies = append(copies, found[0])
		} else {
			x.unmatched("No indexed version has an old copy of %s.", s.urn.Short())
		}
	}
	if len(copies) == 0 {
		return
	}
	shared := lists.Where(copies, func(u *Unfinished) bool { return u.SameID })
	names := func(list []*Unfinished) string {
		return shortNames(lists.Map(list, func(u *Unfinished) URN { return u.URN }), 5)
	}
	first := slices.Concat(shared, copies)[0]
	e := x.add(AboutOldCopies, first.URN, "", r.Preview, Info)
	restOn(e, copies...)
	e.Summary = fmt.Sprintf("the run %s %s of replaced resources",
		either(r.Preview, "would delete", "deleted"), words.Count(len(copies), "old copy", "old copies"))
	if r.Counts != nil && r.Counts[transcript.OpDelete] == 0 {
		e.cite("the text", fmt.Sprintf("says %d unchanged and counts no deletion: Pulumi's summary leaves old copies out",
			r.Counts[transcript.OpSame]))
	}
	e.cite("same id", names(shared))
	e.cite(either(len(shared) > 0, "others", "copies"), names(lists.Where(copies, func(u *Unfinished) bool { return !u.SameID })))
	e.cite("left by", x.describeOrigin(first.from))
	if !first.Open {
		e.cite("history", "they left the state in "+x.describeOrigin(first.until))
	}
	if e.Next = slices.Clone(first.Next); len(shared) == 0 {
		if !r.Preview {
			e.Next = []Step{{Text: "Nothing is left to do: that finished the replacement."}}
		}
		e.Open = r.Preview && first.Open
		return
	}
	e.Severity = Critical
	e.Summary += fmt.Sprintf("; %d %s the same cloud id as a live resource", len(shared), words.Choose(len(shared), "has", "have"))
	if !r.Preview {
		e.Next = []Step{{
			Text:    "Deleting such a copy may have deleted the live resource. Check that those still exist.",
			Command: x.pulumi("refresh", "--preview-only"),
		}}
	} else if !first.Open {
		e.settle()
	}
}
