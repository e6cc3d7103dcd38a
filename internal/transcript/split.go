package transcript

import (
	"slices"

	"github.com/stackhist/hist/internal/state"
)

// Split returns a text for each run, or the text itself if it has none. Errors go with the runs
// that failed or, if none is known to have, with all.
func (t *Transcript) Split() []*Transcript {
	if len(t.Runs) <= 1 {
		return []*Transcript{t}
	}
	someFailed := slices.ContainsFunc(t.Runs, func(r Run) bool { return r.Failed })
	var parts []*Transcript
	for _, run := range t.Runs {
		part := *t
		part.Runs = []Run{run}
		if run.Stack.Stack != "" {
			part.Stacks, part.RootNames = []state.StackName{run.Stack}, rootNames(run)
		}
		if someFailed && !run.Failed {
			part.Faults, part.Diagnostics, part.Problems = nil, nil, nil
		}
		parts = append(parts, &part)
	}
	return parts
}

func rootNames(run Run) []string {
	var names []string
	for _, s := range run.Steps {
		if s.Type == state.RootType && !slices.Contains(names, s.Name) {
			names = append(names, s.Name)
		}
	}
	return names
}
