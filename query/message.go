package query

import (
	"errors"
	"io"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/review"
)

// Message is something that the Pulumi CLI printed: an error, a log or a preview.
type Message struct{ text *transcript.Transcript }

// ReadMessage reads r to its end. The text may be gzipped, and in UTF-8 or UTF-16.
func ReadMessage(r io.Reader) (*Message, error) {
	data, err := transcript.Read(r)
	if err != nil {
		return nil, err
	}
	text, err := transcript.Parse(data)
	return &Message{text}, err
}

// Empty reports whether nothing in the text looks like Pulumi's output.
func (m *Message) Empty() bool { return m.text.Empty() }

// Stacks returns the stacks that the text names, as commands take them. Those that ran come first.
func (m *Message) Stacks() []string { return lists.Map(m.text.Stacks, state.StackName.String) }

// NamesStack reports whether the text gives any hint of its stack.
func (m *Message) NamesStack() bool { return m.text.NamesStack() }

// IsAbout reports whether the text may be of a stack: whether one of its runs is or, if no run
// names a stack, whether it mentions this one.
func (m *Message) IsAbout(stack index.StackName) bool { return m.text.IsAbout(stack) }

// Runs returns a message for each run that the text shows, or the message itself if it shows none.
func (m *Message) Runs() []*Message {
	return lists.Map(m.text.Split(), func(run *transcript.Transcript) *Message { return &Message{run} })
}

// HasPreview reports whether the text starts with a preview, or a part of one.
func (m *Message) HasPreview() bool { return len(m.text.Runs) > 0 && m.text.Runs[0].Preview }

// WholePreview returns an error that says why the first run is no whole preview, if it is not.
func (m *Message) WholePreview() error {
	if flaw := review.FlawOf(m.text); flaw != review.Whole {
		return errors.New(flaw.Text())
	}
	return nil
}

// learnSecrets tells the mask of the secrets that a text has in the clear.
func (h *History) learnSecrets(m *Message) {
	for _, step := range m.text.Steps() {
		for _, id := range h.history.Named(step.Name) {
			held := h.history.RecordUpTo(id, len(h.history.Versions)-1)
			for _, picture := range []*transcript.Picture{step.Inputs, step.Outputs} {
				if picture != nil && held.HasSecret() {
					before, after := picture.Complete(nil)
					h.mask.Learn(held, before)
					h.mask.Learn(held, after)
				}
			}
		}
	}
}
