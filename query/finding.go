package query

import (
	"cmp"

	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/describe"
)

// Severity says how much a finding matters now.
type Severity = analysis.Severity

// The severities, worst first.
const (
	// Critical findings block Pulumi, or may make its next run destroy something.
	Critical = analysis.Critical
	// Warning findings cause changes that nobody asked for.
	Warning = analysis.Warning
	// Info findings are harmless or over.
	Info = analysis.Info
)

// Finding is what every kind of finding has.
type Finding struct {
	// ID stays the same as the history grows, and when the index is built anew.
	ID       string   `json:"id"`
	Severity Severity `json:"severity"`
	// Open is set while the finding still holds in the latest version.
	Open bool `json:"open"`
	// Title is the summary in few enough words for a line in a list.
	Title    string     `json:"title,omitempty"`
	Summary  string     `json:"summary"`
	Evidence []Evidence `json:"evidence"`
	Next     []Step     `json:"next"`
	// EchoOf is the id of the finding that this one only follows from.
	EchoOf string `json:"echo_of,omitempty"`
	// Accepted is set if the team lets an open finding pass its gates. Only Doctor and Explain set it.
	Accepted *Acceptance `json:"accepted,omitempty"`
}

// AnyFinding is a finding of any kind: a *Ref, a *Flap, a *Drift and so on.
type AnyFinding interface{ Common() *Finding }

// Common returns the part that every kind of finding has.
func (f *Finding) Common() *Finding { return f }

// Evidence is one thing that the history shows, or one inference that is worded as such. It has a Label and a Text.
type Evidence = describe.Evidence

// GuessLabel is the Label of evidence that says why a finding's cause is uncertain.
const GuessLabel = describe.Guess

// Step is something to do next. It has a Text, perhaps a Command that can be pasted into a shell, and the
// name of its Remedy if it changes a program or a state.
type Step = describe.Advice

func findingOf(head *analysis.Head, text describe.Text) Finding {
	return Finding{
		ID: head.ID, Severity: head.Severity, Open: head.Open, EchoOf: head.EchoOf, Title: cmp.Or(text.Title, text.Summary), Summary: text.Summary,
		Evidence: listOf(text.Evidence), Next: listOf(text.Next),
	}
}

// finding has a verdict worded.
func (h *History) finding(v analysis.Verdict) Finding {
	return findingOf(v.Common(), v.Describe(h.words))
}

func (f *Finding) head() *analysis.Head {
	return &analysis.Head{Open: f.Open, Severity: f.Severity}
}

// listOf copies a list, so that in JSON an empty one is not null.
func listOf[T any](items []T) []T { return append([]T{}, items...) }
