package query

import (
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/hazard"
	"github.com/stackhist/hist/query/internal/analysis/outputs"
	"github.com/stackhist/hist/query/internal/analysis/refs"
	"github.com/stackhist/hist/query/internal/analysis/replace"
	"github.com/stackhist/hist/query/internal/analysis/runs"
)

// kinds is the one table of finding kinds, in the order in which equally severe ones are shown.
var kinds = []kind{
	kindOf(refs.Analyzer, (*History).ref, func(d *Diagnosis) *[]*Ref { return &d.Refs }),
	kindOf(hazard.Analyzer, (*History).hazard, func(d *Diagnosis) *[]*Hazard { return &d.Hazards }),
	kindOf(drift.VanishedAnalyzer, (*History).vanished, func(d *Diagnosis) *[]*Vanished { return &d.Vanished }),
	kindOf(runs.UnfinishedAnalyzer, (*History).unfinished, func(d *Diagnosis) *[]*Unfinished { return &d.Unfinished }),
	kindOf(runs.FailureAnalyzer, (*History).failure, func(d *Diagnosis) *[]*Failure { return &d.Failures }),
	kindOf(replace.ResetAnalyzer, (*History).reset, func(d *Diagnosis) *[]*Reset { return &d.Resets }),
	kindOf(runs.DroppedAnalyzer, (*History).dropped, func(d *Diagnosis) *[]*Dropped { return &d.Dropped }),
	kindOf(outputs.Analyzer, (*History).lostOutputs, func(d *Diagnosis) *[]*LostOutputs { return &d.LostOutputs }),
	kindOf(drift.Analyzer, (*History).drift, func(d *Diagnosis) *[]*Drift { return &d.Drift }),
	kindOf(replace.CascadeAnalyzer, (*History).cascade, func(d *Diagnosis) *[]*Cascade { return &d.Cascades }),
	kindOf(replace.ReplacementAnalyzer, (*History).replacement, func(d *Diagnosis) *[]*Replacement { return &d.Replacements.Replacements }),
	kindOf(flap.Analyzer, (*History).flap, func(d *Diagnosis) *[]*Flap { return &d.Flapping }),
}

// Kinds lists the kinds of finding, in the order in which equally severe ones are shown.
func Kinds() []string { return lists.Map(kinds, func(k kind) string { return k.Key }) }

// WordsFor returns the names of one of [Kinds]: the headings Open and Resolved, and the nouns One and Many.
func WordsFor(key string) analysis.Kind {
	return kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.Key == key })].Kind
}

// kind is a row of the table, with its types hidden.
type kind struct {
	analysis.Kind
	verdicts func(*analysis.Pass) []analysis.Verdict
	// result returns nil for a verdict of another kind.
	result  func(*History, analysis.Verdict) AnyFinding
	fill    func(*History, *analysis.Pass, *Diagnosis)
	results func(*Diagnosis) []result
}

// result is a finding that says where it began and what it is about. Either may be empty.
type result interface {
	AnyFinding
	subject() (version string, urn URN)
}

// kindOf makes a row of an analyzer, its result type, and its list in a Diagnosis.
func kindOf[V analysis.Verdict, R result](a *analysis.Analyzer[V], convert func(*History, V) R, list func(*Diagnosis) *[]R) kind {
	return kind{
		Kind: a.Kind,
		verdicts: func(p *analysis.Pass) []analysis.Verdict {
			return lists.Map(a.On(p), func(v V) analysis.Verdict { return v })
		},
		result: func(h *History, verdict analysis.Verdict) AnyFinding {
			if v, ok := verdict.(V); ok {
				return convert(h, v)
			}
			return nil
		},
		fill: func(h *History, p *analysis.Pass, d *Diagnosis) {
			*list(d) = lists.Map(a.On(p), func(v V) R { return convert(h, v) })
		},
		results: func(d *Diagnosis) []result { return lists.Map(*list(d), func(r R) result { return r }) },
	}
}

// verdictsOf returns the verdicts of every kind.
func verdictsOf(p *analysis.Pass) []analysis.Verdict {
	var all []analysis.Verdict
	for _, k := range kinds {
		all = append(all, k.verdicts(p)...)
	}
	return all
}

// resultOf returns the finding for a verdict of any kind.
func (h *History) resultOf(v analysis.Verdict) AnyFinding {
	for _, k := range kinds {
		if found := k.result(h, v); found != nil {
			return found
		}
	}
	return new(h.finding(v))
}
