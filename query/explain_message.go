package query

import (
	"errors"
	"io"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
)

// Message is something that the Pulumi CLI printed: an error, a log or a preview.
type Message struct{ text *transcript.Transcript }

// ReadMessage reads r to its end. The text may be gzipped, and in UTF-8 or UTF-16.
func ReadMessage(r io.Reader) (*Message, error) {
	data, err := io.ReadAll(io.LimitReader(r, transcript.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	text, err := transcript.Parse(data)
	if errors.Is(err, io.ErrUnexpectedEOF) && len(data) > transcript.MaxBytes {
		err = transcript.ErrTooLarge
	}
	return &Message{text}, err
}

// Empty reports whether nothing in the text looks like Pulumi's output.
func (m *Message) Empty() bool { return m.text.Empty() }

// Stacks returns the stacks that the text names, as commands take them. Those that ran come first.
func (m *Message) Stacks() []string { return lists.Map(m.text.Stacks, state.StackName.String) }

// NamesStack reports whether the text gives any hint of its stack.
func (m *Message) NamesStack() bool { return len(m.text.Stacks)+len(m.text.RootNames) > 0 }

// IsAbout reports whether the text may be of a stack: whether one of its runs is or, if no run
// names a stack, whether it mentions this one.
func (m *Message) IsAbout(stack index.StackName) bool {
	names := lists.Map(lists.Where(m.text.Runs, func(r transcript.Run) bool { return r.Stack.Stack != "" }),
		func(r transcript.Run) state.StackName { return r.Stack })
	if len(names) == 0 {
		names = m.text.Stacks
	}
	if len(names) == 0 {
		return slices.Contains(m.text.RootNames, stack.Project+"-"+stack.Stack)
	}
	return slices.ContainsFunc(names, stack.Agrees)
}

// ownNames returns the stack's name, and the others that its URNs have had.
func (h *History) ownNames() []state.StackName {
	names := []state.StackName{h.Stack().Name}
	for _, id := range h.reader.Identities() {
		for _, urn := range id.URNs {
			name := urn.Value.Stack()
			if name.Org = names[0].Org; name.Stack != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// owns reports whether a name, of which any part may be missing, can be this stack's.
func (x *explainer) owns(name state.StackName) bool {
	return slices.ContainsFunc(x.names, name.Agrees)
}

// identify returns the one resource that the text means, or nil. A table gives no URN, so it
// cannot tell apart resources that differ only in their parents.
func (x *explainer) identify(r transcript.Resource) *index.Identity {
	if r.URN != "" {
		return x.holder(URN(r.URN), x.latest())
	}
	fits := lists.Where(x.named(r.Name), byURN(func(urn URN) bool { return r.Matches(string(urn)) }))
	fits = lists.Prefer(fits, func(id *index.Identity) bool { return id.Gone == index.Never })
	if len(fits) > 1 {
		x.twins[fits[0].URN().Short()] = true
	}
	if len(fits) != 1 {
		return nil
	}
	return fits[0]
}

// identifyStep is identify, and goes by the cloud id where an alias gives a resource a new URN.
func (x *explainer) identifyStep(s transcript.Step) *index.Identity {
	if id := x.identify(s.Resource); id != nil || s.ID == "" || s.Op != transcript.OpUpdate && s.Op != transcript.OpReplace {
		return id
	}
	if x.liveByID == nil {
		x.liveByID = map[string][]*index.Identity{}
		for _, id := range x.reader.Identities() {
			if id.Gone == index.Never && len(id.IDs) > 0 {
				cloudID := id.IDs[len(id.IDs)-1].Value
				x.liveByID[cloudID] = append(x.liveByID[cloudID], id)
			}
		}
	}
	// A bucket and its policy have the same id.
	fits := lists.Where(x.liveByID[s.ID], func(id *index.Identity) bool { return id.URN().Type() == URN(s.URN).Type() })
	if len(fits) != 1 {
		return nil
	}
	return fits[0]
}

// shortName is URN.Short for a resource that the text may name without a URN.
func shortName(r transcript.Resource) string {
	return URN("urn:pulumi:s::p::" + r.Type + "::" + r.Name).Short()
}

// stepName is shortName for a step.
func stepName(s transcript.Step) string { return shortName(s.Resource) }

// culprit returns the resource that an error is about, or nil if that is unknown or the program.
func (x *explainer) culprit(d transcript.Diagnostic) *index.Identity {
	if id := x.identify(d.Resource); d.Type != state.RootType {
		return id
	}
	return nil
}
