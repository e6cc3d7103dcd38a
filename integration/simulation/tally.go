package simulation

import (
	"fmt"
	"slices"
)

// Measure is a way of passing the checks without being of use: by saying "unknown", or by raising alarms.
type Measure struct {
	// Name is a word for the list of known failures.
	Name, Meaning string
	// Bound is the highest percentage that passes. Where the right answer may count in every case, it is 100.
	Bound int
}

// The measures. A table has no values, so it has measures of its own.
var (
	refused        = Measure{"refused", "whole previews that were not judged", 2}
	unknownSteps   = Measure{"unknown", "steps that are unknown or unverified", 15}
	unknownInTable = Measure{"unknown-table", "the same, in a table", 75}
	unknownHarm    = Measure{"unknown-harm", "deletions and undone hand edits that were only unknown or unverified", 5}
	falseSteps     = Measure{"false-steps", "harmless steps that were called destructive or reverts", 3}
	falseByHabit   = Measure{"false-steps-new-habit", "the same, where a habit had no evidence yet", 100}
	falseGates     = Measure{"false-gates", "harmless previews with values that --fail-on destructive,reverts stopped", 15}
	stoppedRelease = Measure{"stopped", "ordinary releases that --fail-on risk stopped", 10}
	stoppedInTable = Measure{"stopped-table", "the same, in a table", 100}
	stoppedByHabit = Measure{"stopped-new-habit", "the same, where a habit had no evidence yet", 100}
	shownAsDrift   = Measure{"habit-drift", "signs of a habit with evidence that are still listed as drift", 10}
	shownAsUnknown = Measure{"habit-unexplained", "the same, listed as unexplained", 10}
	newAsDrift     = Measure{"new-habit-drift", "signs of a habit without evidence that are listed as drift", 100}
	newAsUnknown   = Measure{"new-habit-unexplained", "the same, listed as unexplained", 100}
	editAsUnknown  = Measure{"edit-unexplained", "hand edits that look like bookkeeping or a default, and are only unexplained", 100}
	unknownCauses  = Measure{"unknown-cause", "replacements whose cause why does not know", 10}
	falseHazards   = Measure{"false-hazards", "replacements that deleted first, and that doctor took for a hazard", 100}
	hiddenUndoings = Measure{"unseen", "undone hand edits that no input could show", 100}
	hiddenRemovals = Measure{"unseen-output", "removals of a read output that the form did not show, and the gate passed", 100}

	// Measures are all of them, in the order of a report.
	Measures = []Measure{
		refused, unknownSteps, unknownInTable, unknownHarm, falseSteps, falseByHabit, falseGates, stoppedRelease, stoppedInTable, stoppedByHabit,
		shownAsDrift, shownAsUnknown, newAsDrift, newAsUnknown, editAsUnknown, unknownCauses, falseHazards, hiddenUndoings, hiddenRemovals,
	}
)

// Share is the cases that count against hist, and how many could have.
type Share struct {
	Cases []string
	Of    int
}

// Tally is the share of each measure.
type Tally map[Measure]Share

// Add adds the tally of another story.
func (t Tally) Add(other Tally) {
	for m, share := range other {
		t[m] = Share{slices.Concat(t[m].Cases, share.Cases), t[m].Of + share.Of}
	}
}

// Exceeds reports whether a measure is above its bound.
func (t Tally) Exceeds(m Measure) bool { return 100*len(t[m].Cases) > m.Bound*t[m].Of }

// Line returns a measure's line of a report.
func (t Tally) Line(m Measure) string {
	bound := ""
	if m.Bound < 100 {
		bound = fmt.Sprintf(" (at most %d%%)", m.Bound)
	}
	return fmt.Sprintf("%-22s %5d of %5d  %s%s", m.Name, len(t[m].Cases), t[m].Of, m.Meaning, bound)
}
