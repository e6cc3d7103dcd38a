package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
)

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
			x.unmatched("The program declares %s twice. That is a fault of the program, which the history does not show.",
				URN(p.URN).Short())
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
		if x.versions[x.latest()].Provisional {
			e.cite("state", "it has changed since the last entry, so the run that holds the lock has done some work")
		}
	}
	left := lists.Where(x.diagnosis.Unfinished, func(u *Unfinished) bool { return u.Open })
	restOn(e, left...)
	e.cite("unfinished", describeLeft(left))
	e.advise("Wait for that run. Only if you are sure that it is dead, drop its lock: cancelling a live run can damage the state.",
		x.pulumi("cancel"))
}

func (x *explainer) tellProtection(id *index.Identity) {
	e := x.add(AboutRefusal, id.URN(), "", false, Warning, "protect")
	e.Summary = id.URN().Short() + " is protected, so Pulumi refuses to delete or replace it"
	set := x.lastSet(id, diff.Options, "protect", x.latest())
	if set != nil && x.recordUpTo(id, x.latest()).Option("protect") == true {
		e.cite("protected", "since "+x.describeOrigin(set.Ordinal))
	} else if set != nil {
		e.Summary = "Pulumi refused to delete or replace " + id.URN().Short() + " as protected; in the latest version it is not"
	}
	e.advise("If it was only renamed or moved, give it an alias. Lift the protection only if it is meant to go.",
		x.command("log", x.argument(id)))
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
