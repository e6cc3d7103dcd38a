package explain

import (
	"fmt"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/runs"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/remedy"
)

func (w Writer) brokenState(s BrokenState) describe.Text {
	ref := s.Ref.Describe(w.Writer)
	t := describe.Text{Summary: ref.Summary}
	if s.OnlyNamed != "" {
		t.Cite("the error", fmt.Sprintf("names only %s, since Pulumi stops at the first fault", s.OnlyNamed.Short()))
	}
	t.Retell(ref)
	if !s.Ref.Open {
		t.Summary += "; it has healed since, in " + w.VersionName(s.Ref.Until)
	}
	if s.OnlyLive {
		t.Cite("history", "every recorded version is valid; only the live state is broken")
	}
	if s.OnlyNoticed {
		t.Cite("this run", "only noticed it: the state was broken before the run read it")
	}
	if s.LostComponent {
		t.Cite("to mend", fmt.Sprintf("put it back from %s; it is a component, so that changes nothing in the cloud", w.Label(w.Previous(s.Ref.From))))
	}
	for _, other := range lists.Head(s.Others, 3) {
		t.Cite("also broken", other.Describe(w.Writer).Summary)
	}
	if s.MentionsForce && !s.Ref.IsMissingProvider() { // whose own advice says so
		t.Advise("Do not import with --force: that only saves the fault again.", "")
	}
	return t
}

func upstreamName(stack, output string) string {
	return words.Join(" of ", words.After("output ", output), "stack "+stack)
}

func (w Writer) missingUpstream(via state.URN, m MissingUpstream) describe.Text {
	t := describe.Text{Summary: fmt.Sprintf("%s was not found, though %s has read it before", upstreamName(m.Stack, m.Output), via.Short())}
	t.Cite("last had it", w.VersionLine(m.LastHad))
	if m.Output == "" {
		t.Advise("It may have been renamed or removed, or you may be logged in to another backend.", w.OfPulumi("pulumi stack ls --all"))
	} else {
		t.Advise("That stack's history shows which update dropped it.", words.Command("hist", "doctor", m.Stack, "--all"))
	}
	return t
}

func (w Writer) lock(l Lock) describe.Text {
	t := describe.Text{Summary: "another run held the stack's lock"}
	t.Summary += words.After(": ", w.Mask.Text(words.Join(", since ", l.Holder, l.Since)))
	if stack := w.Stack(); stack.LockedBy != "" {
		t.Cite("locked by", stack.LockedBy+", since "+words.Time(stack.LockedAt)+", as the backend said at the last ingest")
	}
	if latest := w.Latest(); latest != index.Never {
		t.Cite("latest", w.VersionLine(latest))
		if w.Versions[latest].Provisional {
			t.Cite("state", "it has changed since the last entry, so the run that holds the lock has done some work")
		}
	}
	t.Cite("unfinished", runs.CountLeft(l.Left))
	t.Prescribe(remedy.DropLock, w.Pulumi("cancel"))
	return t
}

func (w Writer) protection(p Protection) describe.Text {
	name := p.Identity.URN().Short()
	t := describe.Text{Summary: name + " is protected, so Pulumi refuses to delete or replace it"}
	if p.Protected {
		t.Cite("protected", "since "+w.OriginLine(p.Set.Ordinal))
	} else {
		t.Summary = "Pulumi refused to delete or replace " + name + " as protected; in the latest version it is not"
	}
	t.Advise("If it was only renamed or moved, give it an alias. Lift the protection only if it is meant to go.", w.LogCommand(p.Identity))
	return t
}
