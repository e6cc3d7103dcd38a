package query

import (
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/finding"
)

// Severity says how much a finding matters now.
type Severity string

// The severities, worst first.
const (
	// Critical findings block Pulumi, or may make its next run destroy something.
	Critical Severity = "critical"
	// Warning findings cause changes that nobody asked for.
	Warning Severity = "warning"
	// Info findings are harmless or over.
	Info Severity = "info"
)

// Finding is what every kind of finding has.
type Finding struct {
	// ID stays the same as the history grows, and when the index is built anew.
	ID       string   `json:"id"`
	Severity Severity `json:"severity"`
	// Open is set while the finding still holds in the latest version.
	Open     bool       `json:"open"`
	Summary  string     `json:"summary"`
	Evidence []Evidence `json:"evidence"`
	Next     []Step     `json:"next"`
	// EchoOf is the id of the finding that this one only follows from.
	EchoOf string `json:"echo_of,omitempty"`
}

// AnyFinding is a finding of any kind: a *Ref, a *Flap, a *Drift and so on.
type AnyFinding interface{ Common() *Finding }

// Common returns the part that every kind of finding has.
func (f *Finding) Common() *Finding { return f }

// Evidence is one thing that the history shows, or one inference that is worded as such.
type Evidence struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// GuessLabel is the Label of evidence that says why a finding's cause is uncertain.
const GuessLabel = describe.Guess

// Step is something to do next. Command, if there is one, can be pasted into a shell.
type Step struct {
	Text    string `json:"text"`
	Command string `json:"command,omitempty"`
	// Remedy names the remedy, if the step changes a program or a state.
	Remedy string `json:"remedy,omitempty"`
}

func findingOf(head *finding.Head, text describe.Text) Finding {
	return Finding{
		ID: head.ID, Severity: Severity(head.Severity), Open: head.Open, EchoOf: head.EchoOf, Summary: text.Summary,
		Evidence: lists.Map(text.Evidence, func(e describe.Evidence) Evidence { return Evidence(e) }),
		Next:     lists.Map(text.Next, func(s describe.Step) Step { return Step(s) }),
	}
}

// finding has a verdict worded.
func (h *History) finding(v finding.Verdict) Finding {
	return findingOf(v.Common(), h.words.Verdict(v))
}

func (f *Finding) head() *finding.Head {
	return &finding.Head{Open: f.Open, Severity: finding.Severity(f.Severity)}
}

// listOf copies a list, so that in JSON an empty one is not null.
func listOf[T any](items []T) []T { return append([]T{}, items...) }
