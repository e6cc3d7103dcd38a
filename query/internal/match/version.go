package match

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
)

// Likeness is something that a run in a text and a version have in common.
type Likeness int

// The likenesses.
const (
	Linked Likeness = iota
	SameSteps
	MostSteps
	SameValues
	SameCounts
	SameError
)

// resemblance is how well one version fits a run.
type resemblance struct {
	steps, values int
	counts, error bool
	// others counts the resources that the version changed, if the counts do not settle it.
	others int
}

// compare is negative if a fits better.
func (a resemblance) compare(b resemblance) int {
	return cmp.Or(b.steps-a.steps, b.values-a.values, lists.TrueFirst(a.counts, b.counts), lists.TrueFirst(a.error, b.error), a.others-b.others)
}

// matchVersion finds the version that a run became. A text has no time and, except on Pulumi
// Cloud, no number, so it goes by what the run did.
func (m *Matcher) matchVersion(r *Run) {
	if r.Version != "" && m.RecordsEdits() {
		if r.Ordinal = m.Labelled(r.Version); r.Ordinal != index.Never {
			r.Fit = []Likeness{Linked}
		}
		return
	}
	hits, expected := m.stepsByVersion(r)
	erred := m.VersionsWithError()
	var best resemblance
	for ordinal := m.Latest(); ordinal >= 0; ordinal-- {
		// Not every update leaves a trace: it may have put back what its own refresh found.
		if 2*hits[ordinal] < expected {
			continue
		}
		fit, possible := m.resemble(r, ordinal, resemblance{steps: hits[ordinal], error: erred[ordinal]})
		switch {
		case !possible:
		case r.Ordinal == index.Never || fit.compare(best) < 0:
			best, r.Ordinal, r.Rivals = fit, ordinal, nil
		case fit.compare(best) == 0:
			r.Rivals = append(r.Rivals, ordinal)
		}
	}
	r.Fit = best.likenesses(expected, r.Failed)
}

// resemble completes a version's resemblance to a run, and reports whether it can be that run.
func (m *Matcher) resemble(r *Run, ordinal int, fit resemblance) (resemblance, bool) {
	v := &m.Versions[ordinal]
	if (v.Result == state.Failed) != r.Failed || r.Kind != "" && r.Kind != v.Kind || v.Gap != "" {
		return fit, false
	}
	var agree, contradicted bool
	agree, fit.counts = sameCounts(r.Counts, m.Recorded(ordinal).Counts)
	// A failed run may have changed nothing. One that Pulumi refused to start left no version.
	newest := ordinal == m.Latest() && len(m.Said.Faults)+len(m.Said.Problems) == 0
	hasSigns := fit.steps > 0 || r.Failed && (fit.error || fit.counts || newest)
	if !agree || !hasSigns {
		return fit, false
	}
	fit.values, contradicted = m.compareValues(r, ordinal)
	if !fit.counts {
		did := m.Tally(m.AllEvents(ordinal))
		fit.others = did.Created + did.Changed + did.Replaced + did.Deleted
	}
	return fit, !contradicted
}

func (a resemblance) likenesses(expectedSteps int, failed bool) []Likeness {
	var all []Likeness
	if a.steps > 0 && a.steps >= expectedSteps {
		all = append(all, SameSteps)
	} else if a.steps > 0 {
		all = append(all, MostSteps)
	}
	if a.values > 0 {
		all = append(all, SameValues)
	}
	if a.counts {
		all = append(all, SameCounts)
	}
	if a.error && failed {
		all = append(all, SameError)
	}
	return all
}

// stepsByVersion counts the steps of a run that should have left a trace and, by ordinal, those that did.
func (m *Matcher) stepsByVersion(r *Run) (hits []int, expected int) {
	hits = make([]int, len(m.Versions))
	expected = lists.Count(r.Strangers, func(s *Step) bool { return !s.Said.Failed && !m.Namesakes[s.Said.Short()] })
	for _, s := range r.Known {
		if s.Said.Failed || s.Op == state.OpDeleteReplaced || s.Said.Refresh && r.Kind != state.KindRefresh {
			continue
		}
		expected++
		for _, e := range m.Timeline(s.Identity) {
			if isStep(&e, s.Said) || r.Failed && s.Op == state.OpReplace && beginsReplacement(&e) {
				hits[e.Ordinal]++
			}
		}
	}
	for _, failed := range r.uncounted {
		expected -= failed
	}
	return hits, expected
}

// isStep reports whether an event is what a step would leave.
func isStep(e *index.Event, s transcript.Step) bool {
	switch s.Op {
	case state.OpCreate, state.OpImport:
		return e.Created()
	case state.OpDelete:
		return e.Deleted()
	}
	if e.Replaced != (s.Op == state.OpReplace) || e.Created() || e.Deleted() {
		return false
	}
	recorded := func(c transcript.Change) bool {
		return e.Has(func(known index.Change) bool { return state.Overlap(known.Path, c.Path) })
	}
	return len(s.Changes) == 0 || e.Touched() || slices.ContainsFunc(s.Changes, recorded) || e.Replaced && len(s.Options) > 0
}

// beginsReplacement reports whether an event is the first half of a replacement that deletes first.
func beginsReplacement(e *index.Event) bool {
	return e.Has(func(c index.Change) bool {
		return c.Side == diff.Options && c.Path == "pendingReplacement" && !c.Removed
	})
}

// sameCounts compares Pulumi's summary with a version's. They agree if either is missing.
func sameCounts(printed map[state.Op]int, recorded map[string]int) (agree, exact bool) {
	if printed == nil || recorded == nil {
		return true, false
	}
	for _, op := range []state.Op{state.OpCreate, state.OpUpdate, state.OpDelete, state.OpReplace} {
		if printed[op] != recorded[string(op)] {
			return false, false
		}
	}
	return true, printed[state.OpSame] == recorded[string(state.OpSame)]
}

// sampledValues are enough to tell versions apart, and few enough to hold against each of them.
const sampledValues = 8

// compareValues counts how many of a sample of the text's new values a version has. It is
// contradicted if it has none of them.
func (m *Matcher) compareValues(r *Run, ordinal int) (equal int, contradicted bool) {
	compared := 0
	for _, s := range r.Known {
		if s.Said.Failed || s.Said.Refresh || s.Said.Inputs == nil || s.Op != state.OpUpdate && s.Op != state.OpReplace {
			continue
		}
		after := m.RecordAt(s.Identity, ordinal)
		mayHaveFailed := r.uncounted[s.Op] > 0 || after.PendingReplacement // and so have left the old value
		was, is := s.Said.Inputs.Complete(nil)
		for _, c := range diff.Properties(diff.Inputs, was, is) {
			held := c.Path.Get(after.Side(diff.Inputs))
			switch {
			case compared == sampledValues:
				return equal, equal == 0
			case !isPlain(c.New) || !isPlain(held):
			case diff.Equivalent(held, c.New):
				compared, equal = compared+1, equal+1
			case !mayHaveFailed:
				compared++
			}
		}
	}
	return equal, compared > 0 && equal == 0
}

func isPlain(value any) bool {
	switch value.(type) {
	case string, float64, bool:
		return true
	}
	return false
}
