// Package analysis is the frame of hist's analyses. Each is one [Analyzer] in a package below this one,
// with its rules and its wording side by side. An analyzer judges the steps of a history, and gives
// the same answer whether they took place or are only planned.
package analysis

import "github.com/stackhist/hist/query/internal/history"

// Analyzer finds the verdicts of one kind.
type Analyzer[V Verdict] struct {
	Kind
	// Run is called at most once for a Pass. It may ask other analyzers for their verdicts.
	Run func(*Pass) []V
}

// Kind names a kind of finding.
type Kind struct {
	// Key is that of its list in JSON, and its name after --fail-on.
	Key string
	// Open heads a finding while it is open, and Resolved once it is not.
	Open, Resolved string
	// One and Many are the nouns for counting them.
	One, Many string
}

// On returns the analyzer's verdicts in a pass.
func (a *Analyzer[V]) On(p *Pass) []V { return remember(p, a, a.Run) }

// Pass is one look at a part of a history. It remembers what each analyzer found.
type Pass struct {
	*history.History
	Scope history.Scope

	results map[any]any
}

// NewPass returns a Pass that has not looked at anything yet.
func NewPass(h *history.History, s history.Scope) *Pass { return &Pass{h, s, map[any]any{}} }

// Shared returns a function that does some work once for each Pass, for the analyzers that share it.
func Shared[T any](work func(*Pass) T) func(*Pass) T {
	return func(p *Pass) T { return remember(p, &work, work) }
}

func remember[K comparable, T any](p *Pass, key K, work func(*Pass) T) T {
	result, known := p.results[key].(T)
	if !known {
		result = work(p)
		p.results[key] = result
	}
	return result
}
