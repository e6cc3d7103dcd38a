package describe

import (
	"fmt"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/explain"
)

func (w *Writer) brokenState(s explain.BrokenState) Text {
	ref := w.ref(s.Ref)
	t := Text{Summary: ref.Summary}
	if s.OnlyNamed != "" {
		t.cite("the error", fmt.Sprintf("names only %s, since Pulumi stops at the first fault", s.OnlyNamed.Short()))
	}
	t.retell(ref)
	if !s.Ref.Open {
		t.Summary += "; it has healed since, in " + w.Label(s.Ref.Until)
	}
	if s.OnlyLive {
		t.cite("history", "every recorded version is valid; only the live state is broken")
	}
	if s.OnlyNoticed {
		t.cite("this run", "only noticed it: the state was broken before the run read it")
	}
	if s.LostComponent {
		t.cite("to mend", fmt.Sprintf("put it back from %s; it is a component, so that changes nothing in the cloud", w.Label(w.Previous(s.Ref.From))))
	}
	for _, other := range lists.Head(s.Others, 3) {
		t.cite("also broken", summarizeFault(other))
	}
	if s.MentionsForce && !isMissingProvider(s.Ref) { // whose own advice says so
		t.advise("Do not import with --force: that only saves the fault again.", "")
	}
	return t
}

func upstreamName(stack, output string) string {
	return words.Join(" of ", words.After("output ", output), "stack "+stack)
}

func (w *Writer) missingUpstream(via state.URN, m explain.MissingUpstream) Text {
	t := Text{Summary: fmt.Sprintf("%s was not found, though %s has read it before", upstreamName(m.Stack, m.Output), via.Short())}
	t.cite("last had it", w.version(m.LastHad))
	if m.Output == "" {
		t.advise("It may have been renamed or removed, or you may be logged in to another backend.", w.ofPulumi("pulumi stack ls --all"))
	} else {
		t.advise("That stack's history shows which update dropped it.", words.Command("hist", "doctor", m.Stack, "--all"))
	}
	return t
}

func (w *Writer) lock(l explain.Lock) Text {
	t := Text{Summary: "another run held the stack's lock"}
	t.Summary += words.After(": ", w.Mask.Text(words.Join(", since ", l.Holder, l.Since)))
	if stack := w.Stack(); stack.LockedBy != "" {
		t.cite("locked by", stack.LockedBy+", since "+words.Time(stack.LockedAt)+", as the backend said at the last ingest")
	}
	if latest := w.Latest(); latest != index.Never {
		t.cite("latest", w.version(latest))
		if w.Versions[latest].Provisional {
			t.cite("state", "it has changed since the last entry, so the run that holds the lock has done some work")
		}
	}
	t.cite("unfinished", countLeft(l.Left))
	t.prescribe(dropLock, w.pulumi("cancel"))
	return t
}

func (w *Writer) protection(p explain.Protection) Text {
	name := p.Identity.URN().Short()
	t := Text{Summary: name + " is protected, so Pulumi refuses to delete or replace it"}
	if p.Protected {
		t.cite("protected", "since "+w.origin(p.Set.Ordinal))
	} else {
		t.Summary = "Pulumi refused to delete or replace " + name + " as protected; in the latest version it is not"
	}
	t.advise("If it was only renamed or moved, give it an alias. Lift the protection only if it is meant to go.", w.log(p.Identity))
	return t
}
