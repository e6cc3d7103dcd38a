// Package describe has the words that all analyses share: how a version, a value and a command are
// put into a sentence. Each analysis words its own verdicts with them, in its text.go.
package describe

import (
	"fmt"

	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/remedy"
	"github.com/stackhist/hist/query/internal/safe"
)

// Writer words the verdicts on one history.
type Writer struct {
	*history.History
	Mask safe.Mask
}

// Text is the wording of one verdict.
type Text struct {
	// Title is for a list, and is set where the summary is too long for a line there.
	Title    string
	Summary  string
	Evidence []Evidence
	Next     []Advice
}

// Evidence is one thing that the history shows, or one inference that is worded as such.
type Evidence struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// Advice is something to do next. Command, if there is one, can be pasted into a shell.
type Advice struct {
	Text    string `json:"text"`
	Command string `json:"command,omitempty"`
	// Remedy names the remedy, if the advice changes a program or a state.
	Remedy string `json:"remedy,omitempty"`
}

// Guess labels the evidence that says why a cause is uncertain.
const Guess = "a guess"

// Cite adds evidence, unless text is empty.
func (t *Text) Cite(label, text string) {
	if text != "" {
		t.Evidence = append(t.Evidence, Evidence{label, text})
	}
}

func (t *Text) Advise(text, command string) {
	t.Next = append(t.Next, Advice{Text: text, Command: command})
}

// Retell takes over another text's evidence and advice.
func (t *Text) Retell(other Text) {
	t.Evidence = append(t.Evidence, other.Evidence...)
	t.Next = append(t.Next, other.Next...)
}

const NothingLeft = "Nothing is left to do."

// Gaps returns a sentence for each way in which states are missing from the index.
func (w *Writer) Gaps() []string {
	notes := []string{}
	var gaps []string
	for _, v := range w.Versions {
		if v.Gap != "" {
			gaps = append(gaps, v.Label)
		}
	}
	if len(gaps) > 0 {
		consequence := "Changes made there show up in the next version that has a state."
		if w.EndsInGap() {
			consequence = "The newest state is missing, so hist cannot tell how the stack stands now."
		}
		notes = append(notes, fmt.Sprintf("The index has no state for %s %s. %s",
			words.Choose(len(gaps), "version", "versions"), words.List(gaps, 5), consequence))
	}
	if w.StoppedEarly() {
		notes = append(notes, "The last ingest stopped before it had the newest state, so hist cannot tell how the stack stands now. To go on: "+w.Hist("ingest"))
	}
	if w.Stack().LiveDamaged {
		notes = append(notes, "The live checkpoint was damaged at the last ingest, so Pulumi probably cannot read it either. "+
			"Its .bak file, the bucket's earlier versions and hist export latest are copies, but each may lack the last changes.")
	}
	return notes
}

// Prescribe adds a remedy, and a command that belongs to it, to the steps.
func (t *Text) Prescribe(r *remedy.Remedy, command string, arguments ...any) {
	t.Next = append(t.Next, Advice{Text: r.Text(arguments...), Command: command, Remedy: r.ID})
}

// Tense picks the wording for a version that is a preview, or for one that took place.
func (w *Writer) Tense(ordinal int, planned, past string) string {
	if w.IsPreview(ordinal) {
		return planned
	}
	return past
}

// On returns a writer for a later history of the same stack, such as one with a plan.
func (w *Writer) On(h *history.History) *Writer { return &Writer{h, w.Mask} }
