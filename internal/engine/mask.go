package engine

import (
	"bytes"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
)

// The engine takes the secrets of the config out of its messages, unless they are encoded. It leaves in
// those of the state. So an error is kept whole, less the secrets, only if hist has the value of each
// that it may quote. Otherwise, only the parts that are known to be safe are kept.

// maskErrors makes a run's errors fit to store.
func (d *Digest) maskErrors(causes []Diagnostic, logged *secrets, around state.Surroundings) []state.ErrorEvent {
	logged.study()
	stack := readSecrets(around)
	public := newQuotable(causes)
	public.addStates(around.States)
	public.addEvents(d)
	known := new(redact.Secrets)
	for _, text := range logged.guessed {
		known.Add(text)
	}
	eachText(slices.Concat(logged.shown, stack.values),
		func(key string) { known.AddKey(key, &public.Public) },
		func(text string) { known.AddWithParts(text, &public.Public) })

	seen := len(around.States) > 0
	// Only the log has the secrets that were on their way into the state, and only the state those that the run did not reach.
	lacksLog := d.Empty() && (stack.exist || !seen)
	unread := stack.unread || around.Incomplete || lacksLog || logged.blind && !d.secretsAreIn(stack)
	hasSecrets := stack.exist || len(logged.shown) > 0
	return lists.Map(causes, func(cause Diagnostic) state.ErrorEvent {
		text, checked := cause.Message, true
		if text == noReason || text == stillAwaited {
			return state.ErrorEvent{URN: string(cause.URN), Message: text, Checked: true}
		}
		text = laterFrames().ReplaceAllString(redact.Text(known.Mask(withoutMiddle(text))), "$1")
		switch {
		case unread || d.mayQuoteUnsaved(cause):
			text = redact.KnownParts(text, &public.Public)
		case hasSecrets || cause.printed: // it may have a key that the program holds and no state does
			text, checked = redact.Random(text, &public.Public), seen
		default:
			checked = seen
		}
		return state.ErrorEvent{URN: string(cause.URN), Message: bounded(text), Checked: checked}
	})
}

// secretsAreIn reports whether the stack has secrets wherever the run had them.
func (d *Digest) secretsAreIn(stack stackSecrets) bool {
	for key, text := range d.config {
		if isMarked(text) && !stack.configKeys[key] {
			return false
		}
	}
	return stack.exist && !slices.ContainsFunc(d.order, func(r *resource) bool {
		return (r.last.Old.hasSecret() || r.last.New.hasSecret()) && !stack.holders[r.urn]
	})
}

func (s *State) hasSecret() bool {
	return s != nil && (bytes.Contains(s.Inputs, []byte(sig.Secret)) || bytes.Contains(s.Outputs, []byte(sig.Secret)))
}

// mayQuoteUnsaved reports whether an error may quote a secret input that has reached no state, as
// when the creation of its resource failed. The program can have seen any resource's.
func (d *Digest) mayQuoteUnsaved(e Diagnostic) bool {
	return slices.ContainsFunc(d.order, func(r *resource) bool {
		unsaved := r.action != nil && (r.failed || r.awaited || d.run.Preview || !d.Whole())
		return unsaved && (r.urn == e.URN || !e.isOfResource()) && r.action.setsSecret()
	})
}

// setsSecret reports whether a step has a secret input that may be new, and does not show it.
func (s *Step) setsSecret() bool {
	inputs := s.New.sides().Inputs
	if len(s.paths()) == 0 {
		return isBlind(inputs)
	}
	return slices.ContainsFunc(s.paths(), func(path string) bool { return isBlind(inputs[state.Property(path)]) })
}

// MaskStored masks errors of a resource that were stored unchecked: by an earlier release, or by Pulumi in the state.
func MaskStored(urn state.URN, messages []string, around state.Surroundings) []string {
	if !around.Incomplete && !HasSecrets(around) {
		return messages
	}
	public := newQuotable(lists.Map(messages, func(text string) Diagnostic { return Diagnostic{URN: urn, Message: text} }))
	public.addStates(around.States)
	return lists.Map(messages, func(message string) string {
		if message == noReason {
			return message
		}
		return redact.KnownParts(redact.Text(message), &public.Public)
	})
}
