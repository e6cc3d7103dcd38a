// Package describe puts verdicts into words: a summary, the evidence, and what to do next. It decides
// nothing, and no other package reads its sentences.
package describe

import (
	"fmt"

	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/drift"
	"github.com/stackhist/hist/query/internal/finding"
	"github.com/stackhist/hist/query/internal/flap"
	"github.com/stackhist/hist/query/internal/hazard"
	"github.com/stackhist/hist/query/internal/outputs"
	"github.com/stackhist/hist/query/internal/refs"
	"github.com/stackhist/hist/query/internal/replace"
	"github.com/stackhist/hist/query/internal/runs"
	"github.com/stackhist/hist/query/internal/safe"
	"github.com/stackhist/hist/query/internal/timeline"
)

// Writer words the verdicts on one history.
type Writer struct {
	*timeline.History
	Mask safe.Mask
}

// Text is the wording of one verdict.
type Text struct {
	Summary  string
	Evidence []Evidence
	Next     []Step
}

// Evidence is one thing that the history shows, or one inference that is worded as such.
type Evidence struct{ Label, Text string }

// Step is something to do next, and perhaps a command that does it.
type Step struct{ Text, Command, Remedy string }

// Guess labels the evidence that says why a cause is uncertain.
const Guess = "a guess"

// cite adds evidence, unless text is empty.
func (t *Text) cite(label, text string) {
	if text != "" {
		t.Evidence = append(t.Evidence, Evidence{label, text})
	}
}

func (t *Text) advise(text, command string) {
	t.Next = append(t.Next, Step{Text: text, Command: command})
}

// retell takes over another text's evidence and advice.
func (t *Text) retell(other Text) {
	t.Evidence = append(t.Evidence, other.Evidence...)
	t.Next = append(t.Next, other.Next...)
}

const nothingLeft = "Nothing is left to do."

// Verdict words a verdict of any kind.
func (w *Writer) Verdict(v finding.Verdict) Text {
	switch v := v.(type) {
	case *refs.Verdict:
		return w.ref(v)
	case *flap.Verdict:
		return w.flap(v)
	case *drift.Verdict:
		return w.drift(v)
	case *drift.Vanished:
		return w.vanished(v)
	case *hazard.Verdict:
		return w.hazard(v)
	case *replace.Cascade:
		return w.cascade(v)
	case *replace.Replacement:
		return w.replacement(v)
	case *replace.Reset:
		return w.reset(v)
	case *runs.Unfinished:
		return w.unfinished(v)
	case *runs.Failure:
		return w.failure(v, failureParts{})
	case *runs.Dropped:
		return w.dropped(v)
	case *outputs.Loss:
		return w.lostOutputs(v)
	}
	panic(fmt.Sprintf("no wording for %T", v))
}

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
		consequence := "What changed there shows in the next version that it has."
		if w.EndsInGap() {
			consequence = "The newest state is missing, so what holds now is not known."
		}
		notes = append(notes, fmt.Sprintf("The index has no state for %s %s. %s",
			words.Choose(len(gaps), "version", "versions"), words.List(gaps, 5), consequence))
	}
	if w.StoppedEarly() {
		notes = append(notes, "The last ingest stopped before it had the newest state, so what holds now is not known. To go on: "+w.hist("ingest"))
	}
	if w.Stack().LiveDamaged {
		notes = append(notes, "The live checkpoint was damaged at the last ingest, so Pulumi probably cannot read it either. "+
			"Its .bak file, the bucket's earlier versions and hist export latest are copies, but each may lack the last changes.")
	}
	return notes
}
