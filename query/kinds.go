package query

import (
	"fmt"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/doctor"
	"github.com/stackhist/hist/query/internal/finding"
)

// kinds is the one table of finding kinds, in the order in which equally severe ones are shown.
var kinds = []kind{
	kindOf("refs", KindWords{"BROKEN", "HEALED", "broken reference", "broken references"},
		(*doctor.Checkup).Refs, (*History).ref, func(d *Diagnosis) *[]*Ref { return &d.Refs }),
	kindOf("hazards", KindWords{"HAZARD", "PASSED", "hazard", "hazards"},
		(*doctor.Checkup).Hazards, (*History).hazard, func(d *Diagnosis) *[]*Hazard { return &d.Hazards }),
	kindOf("vanished", KindWords{"VANISHED", "VANISHED", "provider whose resources vanished", "providers whose resources vanished"},
		(*doctor.Checkup).Vanished, (*History).vanished, func(d *Diagnosis) *[]*Vanished { return &d.Vanished }),
	kindOf("unfinished", KindWords{"UNFINISHED", "FINISHED", "piece of unfinished work", "pieces of unfinished work"},
		(*doctor.Checkup).Unfinished, (*History).unfinished, func(d *Diagnosis) *[]*Unfinished { return &d.Unfinished }),
	kindOf("failures", KindWords{"FAILED", "RECOVERED", "failure", "failures"},
		(*doctor.Checkup).Failures, (*History).failure, func(d *Diagnosis) *[]*Failure { return &d.Failures }),
	kindOf("resets", KindWords{"RESET", "RESET", "state reset", "state resets"},
		(*doctor.Checkup).Resets, (*History).reset, func(d *Diagnosis) *[]*Reset { return &d.Resets }),
	kindOf("dropped", KindWords{"DROPPED", "DROPPED", "removal from the state", "removals from the state"},
		(*doctor.Checkup).Dropped, (*History).dropped, func(d *Diagnosis) *[]*Dropped { return &d.Dropped }),
	kindOf("lost_outputs", KindWords{"LOST", "LOST", "loss of outputs", "losses of outputs"},
		(*doctor.Checkup).LostOutputs, (*History).lostOutputs, func(d *Diagnosis) *[]*LostOutputs { return &d.LostOutputs }),
	kindOf("drift", KindWords{"DRIFT", "SETTLED", "drift", "drifts"},
		(*doctor.Checkup).Drift, (*History).drift, func(d *Diagnosis) *[]*Drift { return &d.Drift }),
	kindOf("cascades", KindWords{"REPLACED", "REPLACED", "cause of replacement", "causes of replacement"},
		(*doctor.Checkup).Cascades, (*History).cascade, func(d *Diagnosis) *[]*Cascade { return &d.Cascades }),
	kindOf("replacements", KindWords{"REPLACED", "REPLACED", "replacement", "replacements"},
		(*doctor.Checkup).Replacements, (*History).replacement, func(d *Diagnosis) *[]*Replacement { return &d.Replacements.Replacements }),
	kindOf("flapping", KindWords{"FLAPPING", "STOPPED", "flapping input", "flapping inputs"},
		(*doctor.Checkup).Flapping, (*History).flap, func(d *Diagnosis) *[]*Flap { return &d.Flapping }),
}

// KindWords are the names of a kind of finding.
type KindWords struct {
	// Open heads a finding while it is open, and Over once it is not.
	Open, Over string
	// One and Many are the nouns for counting them.
	One, Many string
}

// Kinds lists the kinds of finding, in the order in which equally severe ones are shown.
func Kinds() []string { return lists.Map(kinds, func(k kind) string { return k.key }) }

// WordsFor returns the names of one of [Kinds].
func WordsFor(key string) KindWords {
	for _, k := range kinds {
		if k.key == key {
			return k.words
		}
	}
	return KindWords{}
}

// kind is a row of the table, with its types hidden.
type kind struct {
	key      string
	words    KindWords
	verdicts func(*doctor.Checkup) []finding.Verdict
	// result returns nil for a verdict of another kind.
	result  func(*History, finding.Verdict) AnyFinding
	fill    func(*History, *doctor.Checkup, *Diagnosis)
	results func(*Diagnosis) []result
}

// result is a finding that says where it began and what it is about. Either may be empty.
type result interface {
	AnyFinding
	subject() (version string, urn URN)
}

// kindOf makes a row of a key in the JSON, the analysis, its result type, and its list in a Diagnosis.
func kindOf[V finding.Verdict, R result](
	key string, words KindWords, find func(*doctor.Checkup) []V, convert func(*History, V) R, list func(*Diagnosis) *[]R,
) kind {
	return kind{
		key: key, words: words,
		verdicts: func(c *doctor.Checkup) []finding.Verdict {
			return lists.Map(find(c), func(v V) finding.Verdict { return v })
		},
		result: func(h *History, verdict finding.Verdict) AnyFinding {
			if v, ok := verdict.(V); ok {
				return convert(h, v)
			}
			return nil
		},
		fill: func(h *History, c *doctor.Checkup, d *Diagnosis) {
			*list(d) = lists.Map(find(c), func(v V) R { return convert(h, v) })
		},
		results: func(d *Diagnosis) []result { return lists.Map(*list(d), func(r R) result { return r }) },
	}
}

// verdictsOf returns the verdicts of every kind.
func verdictsOf(c *doctor.Checkup) []finding.Verdict {
	var all []finding.Verdict
	for _, k := range kinds {
		all = append(all, k.verdicts(c)...)
	}
	return all
}

// resultOf returns the finding for a verdict of any kind.
func (h *History) resultOf(v finding.Verdict) AnyFinding {
	for _, k := range kinds {
		if found := k.result(h, v); found != nil {
			return found
		}
	}
	panic(fmt.Sprintf("no kind for %T", v))
}
