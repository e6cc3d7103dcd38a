package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
)

// explainFaults matches integrity errors with broken references.
func (x *explainer) explainFaults() {
	for _, fault := range x.said.Faults {
		if !x.owns(URN(fault.URN).Stack()) {
			continue
		}
		// The open ones come first, and then the newest.
		at := slices.IndexFunc(x.diagnosis.Refs, func(ref *Ref) bool { return isFault(ref, fault) })
		if at < 0 {
			x.unknownFault(fault)
			continue
		}
		ref := x.diagnosis.Refs[at]
		if cause := slices.IndexFunc(x.diagnosis.Refs, func(other *Ref) bool { return other.ID == ref.EchoOf }); cause >= 0 {
			ref = x.diagnosis.Refs[cause]
		}
		x.tellRef(ref, fault)
	}
}

func isFault(ref *Ref, fault transcript.Fault) bool {
	switch {
	case fault.Kind == transcript.FaultDuplicate:
		return ref.Kind == integrity.Duplicate && ref.Target == fault.URN
	case fault.Kind == transcript.FaultMagic:
		return ref.Kind == integrity.Malformed && ref.Target == "manifest"
	case fault.Kind == transcript.FaultSnippet:
		return ref.Kind == integrity.Malformed && ref.Target == "snippets"
	case fault.Target == "":
		return ref.Kind == integrity.Malformed && (ref.Target == fault.URN || fault.URN == "" && slices.Contains(ref.Referrers, ""))
	case fault.Kind == transcript.FaultProvider: // a pasted line may have lost its end
		return ref.Kind == integrity.Provider && (ref.Target == fault.Target ||
			strings.HasPrefix(ref.Target, fault.Target) && slices.Contains(ref.Referrers, URN(fault.URN)))
	}
	return ref.Kind == string(fault.Kind) && ref.Target == fault.Target
}

func (x *explainer) tellRef(ref *Ref, fault transcript.Fault) {
	e := x.add(AboutBrokenState, targetURN(ref.Kind, ref.Target), "", false, Critical, ref.ID)
	e.Summary = ref.Summary
	if len(ref.Referrers) > 1 && fault.URN != "" && len(x.said.Faults) == 1 {
		e.cite("the error", fmt.Sprintf("names only %s, since Pulumi stops at the first fault", URN(fault.URN).Short()))
	}
	e.retell(ref)
	restOn(e, lists.Where(x.diagnosis.Refs, func(echo *Ref) bool { return echo.EchoOf == ref.ID })...)
	if !ref.Open {
		e.settle()
		e.Summary += "; it has healed since, in " + *ref.HealedAt
		return
	}
	if x.versions[ref.from].Kind == state.KindUnrecorded && ref.from == x.latest() && ref.from > 0 &&
		!slices.ContainsFunc(x.diagnosis.Refs, func(other *Ref) bool { return other.from < ref.from }) {
		e.cite("history", "every recorded version is valid; only the live state is broken")
	}
	if x.said.FaultOnRead {
		e.cite("this run", "only noticed it: the state was broken before the run read it")
	}
	if valid := x.previous(ref.from); ref.Problem == integrity.Missing && ref.Kind != integrity.Provider && valid != index.Never {
		if id := x.holder(e.URN, valid); id != nil && x.rowAt(id, valid) != 0 && x.rowAt(id, x.latest()) == 0 && !x.record(x.rowAt(id, valid)).Custom {
			e.cite("to mend", fmt.Sprintf("put it back from %s; it is a component, so that changes nothing in the cloud", x.label(valid)))
		}
	}
	others := lists.Where(x.diagnosis.Refs, func(other *Ref) bool {
		return other.Open && other != ref && other.EchoOf == "" && other.Upstream == nil &&
			!slices.ContainsFunc(x.said.Faults, func(f transcript.Fault) bool { return isFault(other, f) })
	})
	for _, other := range lists.Head(others, 3) {
		e.cite("also broken", other.Summary)
	}
	restOn(e, others...)
	warns := func(s Step) bool { return strings.Contains(s.Text, "--force") }
	if !slices.ContainsFunc(e.Next, warns) && x.mentions("--force") {
		e.advise("Do not import with --force: that only saves the fault again.", "")
	}
}

func (x *explainer) mentions(text string) bool {
	return slices.ContainsFunc(x.said.Diagnostics, func(d transcript.Diagnostic) bool { return strings.Contains(d.Message, text) })
}

// unknownFault says what the history knows of a fault that none of its versions has.
func (x *explainer) unknownFault(fault transcript.Fault) {
	urn := targetURN(string(fault.Kind), cmp.Or(fault.Target, fault.URN))
	last, name := index.Never, urn.Short()
	if p := x.instanceOf(state.ProviderRef(fault.Target), x.latest()); p != nil {
		last, name = x.lastBefore(p.until), p.name()
	} else if id := x.holder(urn, x.latest()); id != nil && fault.Kind != transcript.FaultProvider {
		last = x.lastBefore(id.Gone)
	}
	var known string
	if last != index.Never && fault.Target != "" {
		known = fmt.Sprintf(" The last version that has %s is %s.", name, x.label(last))
	}
	x.unmatched("No indexed version has the integrity error in the text%s. It may be in a file that was being imported, or in a state that was mended before hist read it.%s",
		when(name != "", ", about "+name), known)
}

// lastBefore returns the last version with a state before an end, which may be index.Never.
func (h *History) lastBefore(end int) int { return h.lastOf(&index.Episode{Until: end}) }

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
			e.Next = []Step{{"It is no longer pending. Look for it in the cloud if nobody has: it may exist without being in the state.", x.command("diff", *first.Until)}}
			if id := x.holder(first.URN, x.latest()); first.Operation != "creating" || id != nil && id.Gone == index.Never && x.lastSet(id, diff.Inputs, "", x.latest()).Ordinal >= first.from {
				e.Next = first.Next
			}
		}
	}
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
		if s.Op != transcript.OpDeleteReplaced || s.Failed {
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
	first := append(slices.Clone(shared), copies...)[0]
	e := x.add(AboutOldCopies, first.URN, "", r.Preview, Info)
	restOn(e, copies...)
	e.Summary = fmt.Sprintf("the run %s %s of replaced resources", either(r.Preview, "would delete", "deleted"), words.Count(len(copies), "old copy", "old copies"))
	if r.Counts != nil && r.Counts[transcript.OpDelete] == 0 {
		e.cite("the text", fmt.Sprintf("says %d unchanged and counts no deletion: Pulumi's summary leaves old copies out", r.Counts[transcript.OpSame]))
	}
	e.cite("same id", names(shared))
	e.cite(either(len(shared) > 0, "others", "copies"), names(lists.Where(copies, func(u *Unfinished) bool { return !u.SameID })))
	e.cite("left by", x.describe(first.from))
	if !first.Open {
		e.cite("history", "they left the state in "+x.describe(first.until))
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
		e.Next = []Step{{"Deleting such a copy may have deleted the live resource. Check that those still exist.", x.pulumi("refresh", "--preview-only")}}
	} else if !first.Open {
		e.settle()
	}
}

// explainProblems tells of the errors with which Pulumi refuses to go on.
func (x *explainer) explainProblems() {
	for _, p := range x.said.Problems {
		id := x.holder(URN(p.URN), x.latest())
		switch {
		case p.Kind == transcript.StackLocked:
			x.tellLock()
		case p.Kind == transcript.MissingOutput || p.Kind == transcript.MissingStack:
			x.tellUpstream(p)
		case p.Kind == transcript.DuplicateName:
			x.unmatched("The program declares %s twice. That is a fault of the program, which the history does not show.", URN(p.URN).Short())
		case id != nil:
			x.tellProtection(id)
		}
	}
}

func (x *explainer) tellLock() {
	e := x.add(AboutRefusal, "", "", false, Warning, "lock")
	e.Summary = "another run held the stack's lock"
	if x.latest() >= 0 {
		e.cite("latest", x.describe(x.latest()))
		e.cite("state", when(x.versions[x.latest()].Provisional, "it has changed since the last entry, so the run that holds the lock has done some work"))
	}
	left := lists.Where(x.diagnosis.Unfinished, func(u *Unfinished) bool { return u.Open })
	restOn(e, left...)
	e.cite("unfinished", describeLeft(left))
	e.advise("Wait for that run. Only if you are sure that it is dead, drop its lock: cancelling a live run can damage the state.", x.pulumi("cancel"))
}

func (x *explainer) tellProtection(id *index.Identity) {
	e := x.add(AboutRefusal, id.URN(), "", false, Warning, "protect")
	e.Summary = id.URN().Short() + " is protected, so Pulumi refuses to delete or replace it"
	if set := x.lastSet(id, diff.Options, "protect", x.latest()); set != nil && x.recordUpTo(id, x.latest()).Option("protect") == true {
		e.cite("protected", "since "+x.describe(set.Ordinal))
	} else if set != nil {
		e.Summary = "Pulumi refused to delete or replace " + id.URN().Short() + " as protected; in the latest version it is not"
	}
	e.advise("If it was only renamed or moved, give it an alias. Lift the protection only if it is meant to go.", x.command("log", x.argument(id)))
}

// tellUpstream tells of a stack or an output that a StackReference no longer finds.
func (x *explainer) tellUpstream(p transcript.Problem) {
	for _, ref := range x.diagnosis.Refs {
		if ref.Upstream != nil && ref.Open && ref.Output == p.Output && sameStack(ref.Stack, p.Stack) {
			e := x.add(AboutBrokenState, ref.Via, p.Output, false, Critical, ref.ID)
			e.Summary = ref.Summary
			e.retell(ref)
			return
		}
	}
	what := words.Join(" of ", when(p.Output != "", "output "+p.Output), "stack "+p.Stack)
	for _, id := range x.reader.Identities() {
		if id.URN().Type() != state.StackReferenceType {
			continue
		}
		end := index.Never
		for _, event := range slices.Backward(x.timeline(id)) {
			r := x.record(event.After)
			name, _ := r.side(diff.Inputs)["name"].(string)
			if _, had := stackOutputs(r)[p.Output]; !sameStack(cmp.Or(name, r.ID), p.Stack) || !had && p.Output != "" {
				end = event.Ordinal
				continue
			}
			e := x.add(AboutRefusal, id.URN(), p.Output, false, Warning, "upstream")
			e.Summary = fmt.Sprintf("%s was not found, though %s has read it before", what, id.URN().Short())
			e.cite("last had it", x.describe(x.lastBefore(end)))
			if p.Output == "" {
				e.advise("It may have been renamed or removed, or you may be logged in to another backend.", "pulumi stack ls --all")
			} else {
				e.advise("That stack's history shows which update dropped it.", words.Command("hist", "doctor", p.Stack, "--all"))
			}
			return
		}
	}
	x.unmatched("No indexed version has read %s.", what)
}

// sameStack reports whether two names end in the same stack and, where both have three parts, project.
func sameStack(a, b string) bool {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	shared := 1
	if len(as) > 1 && len(bs) > 1 && max(len(as), len(bs)) > 2 && as[0] != bs[0] || len(as) == len(bs) {
		shared = min(len(as), len(bs), 2)
	}
	return slices.Equal(as[len(as)-shared:], bs[len(bs)-shared:])
}
