package query

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
)

// matchVersion finds the version that a run became. A text has no time and, except on Pulumi
// Cloud, no number, so it goes by what the run did.
func (x *explainer) matchVersion(r *textRun) {
	if r.Version != "" && x.recordsEdits() {
		if at := slices.IndexFunc(x.versions, func(v index.Version) bool { return v.Label == r.Version }); at >= 0 {
			r.ordinal, r.fit = at, []string{"the text links to it"}
		}
		return
	}
	hits, expected := x.stepsByVersion(r)
	erred := x.versionsWithError()
	var best []int
	for ordinal, v := range slices.Backward(x.versions) {
		alike := (v.Result == state.Failed) == r.Failed && (r.Kind == "" || r.Kind == v.Kind) && v.Gap == ""
		// Not every update leaves a trace: it may have put back what its own refresh found.
		if !alike || 2*hits[ordinal] < expected {
			continue
		}
		agree, exact := sameCounts(r.Counts, x.recorded(ordinal).Counts)
		// A failed run may have changed nothing. One that Pulumi refused to start left no version.
		newest := ordinal == x.latest() && len(x.said.Faults)+len(x.said.Problems) == 0
		if signs := hits[ordinal] > 0 || r.Failed && (erred[ordinal] || exact || newest); !agree || !signs {
			continue
		}
		values, contradicted := x.compareValues(r, ordinal)
		if contradicted {
			continue
		}
		score := []int{hits[ordinal], values, oneIf(exact), oneIf(erred[ordinal])}
		if !exact { // the fewer other resources it changed, the better
			score = append(score, -v.Tally.Created-v.Tally.Changed-v.Tally.Replaced-v.Tally.Deleted)
		}
		switch order := slices.Compare(score, best); {
		case order > 0:
			best, r.ordinal, r.rivals = score, ordinal, nil
			r.fit = lists.Where([]string{
				when(hits[ordinal] > 0, either(hits[ordinal] >= expected, "the same steps", "most of the steps")),
				when(values > 0, "the same values"),
				when(exact, "the same counts"),
				when(erred[ordinal] && r.Failed, sameError),
			}, func(reason string) bool { return reason != "" })
		case order == 0:
			r.rivals = append(r.rivals, ordinal)
		}
	}
}

// stepsByVersion counts the steps of a run that should have left a trace and, by ordinal, those that did.
func (x *explainer) stepsByVersion(r *textRun) (hits []int, expected int) {
	hits = make([]int, len(x.versions))
	expected = lists.Count(r.strangers, func(s transcript.Step) bool { return !s.Failed })
	for _, s := range r.steps {
		if s.Failed || s.Op == transcript.OpDeleteReplaced || s.Refresh && r.Kind != state.KindRefresh {
			continue
		}
		expected++
		for _, e := range x.timeline(s.identity) {
			if isStep(&e, s.Step) || r.Failed && s.Op == transcript.OpReplace && beginsReplacement(&e) {
				hits[e.Ordinal]++
			}
		}
	}
	for _, failed := range r.uncounted {
		expected -= failed
	}
	return hits, expected
}

// phraseFit says why a run is taken for its version.
func (x *explainer) phraseFit(r *textRun) string {
	reasons := cmp.Or(words.List(r.fit, 4), "it is the latest version, and nothing in the text speaks against it")
	rivals := words.List(lists.Map(r.rivals, x.label), 4)
	return x.label(r.ordinal) + ": " + reasons + when(rivals != "", "; "+rivals+words.Choose(len(r.rivals), " fits", " fit")+" as well")
}

// isStep reports whether an event is what a step would leave.
func isStep(e *index.Event, s transcript.Step) bool {
	switch s.Op {
	case transcript.OpCreate, transcript.OpImport:
		return e.Created()
	case transcript.OpDelete:
		return e.Deleted()
	case transcript.OpReplace:
		if !e.Replaced {
			return false
		}
	default:
		if e.Replaced || e.Created() || e.Deleted() {
			return false
		}
	}
	recorded := func(c transcript.Change) bool {
		return e.Has(func(known index.Change) bool { return state.Overlap(known.Path, c.Path) })
	}
	return len(s.Changes) == 0 || e.Touched() || slices.ContainsFunc(s.Changes, recorded) || e.Replaced && len(s.Options) > 0
}

// sameCounts compares Pulumi's summary with a version's. They agree if either is missing.
func sameCounts(printed map[transcript.Op]int, recorded map[string]int) (agree, exact bool) {
	if printed == nil || recorded == nil {
		return true, false
	}
	for _, op := range []transcript.Op{transcript.OpCreate, transcript.OpUpdate, transcript.OpDelete, transcript.OpReplace} {
		if printed[op] != recorded[string(op)] {
			return false, false
		}
	}
	return true, printed[transcript.OpSame] == recorded[string(transcript.OpSame)]
}

// compareValues counts how many of a sample of the text's new values a version has. It is
// contradicted if it has none of them.
func (x *explainer) compareValues(r *textRun, ordinal int) (equal int, contradicted bool) {
	const sample = 8
	compared := 0
	for _, s := range r.steps {
		for _, c := range s.Changes {
			if compared == sample || s.Failed || s.Refresh || c.New.Kind != transcript.Shown {
				continue
			}
			// A step that failed has left the old value.
			after := x.record(x.rowAt(s.identity, ordinal))
			mayHaveFailed := r.uncounted[s.Op] > 0 || after.PendingReplacement
			if held, known := holdsValue(after, c.Path, c.New); known && (held || !mayHaveFailed) {
				compared, equal = compared+1, equal+oneIf(held)
			}
		}
	}
	return equal, compared > 0 && equal == 0
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
