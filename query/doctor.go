package query

import (
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/replace"
)

// Diagnosis is every finding about a stack. In each list the open ones come first.
type Diagnosis struct {
	Refs     []*Ref   `json:"refs"`
	Flapping []*Flap  `json:"flapping"`
	Drift    []*Drift `json:"drift"`
	Replacements
	Unfinished  []*Unfinished  `json:"unfinished"`
	LostOutputs []*LostOutputs `json:"lost_outputs"`
	Failures    []*Failure     `json:"failures"`
	Vanished    []*Vanished    `json:"vanished"`
	Dropped     []*Dropped     `json:"dropped"`
	Hazards     []*Hazard      `json:"hazards"`
	// Unexplained are the changes by refreshes that are probably no drift. They are no findings.
	Unexplained []NotDrift `json:"unexplained"`
	// Untraced counts the replacements that a brief answer leaves out. They are all over.
	Untraced int `json:"untraced,omitempty"`
	// Notes say what the history cannot show.
	Notes []string `json:"notes"`
	// NewestMissing is set if the index lacks the stack's newest state, so that a fault may not show.
	NewestMissing bool `json:"newest_missing"`
	// NoVersions is set if the stack has no version between the filter's Since and Until.
	NoVersions bool `json:"-"`

	verdicts []analysis.Verdict
	// ages counts, by label, the versions that have come since.
	ages map[string]int
}

// Doctor runs every analysis. Unfinished work that has ended, and lost outputs that are back or
// that nothing reads, are there only if the filter asks for all.
func (h *History) Doctor(f Filter) (*Diagnosis, error) {
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	p := analysis.NewPass(h.history, s)
	notes := append(h.Gaps(), drift.HiddenDrift(h.words, drift.LedgerOf(p))...)
	d := &Diagnosis{
		Notes: append(notes, h.words.EngineFaults(s)...), NewestMissing: h.history.NewestUnread(),
		Unexplained: lists.Map(drift.LedgerOf(p).Unexplained, h.notDrift),
		Untraced:    replace.FoundIn(p).Untraced, verdicts: verdictsOf(p), ages: map[string]int{},
	}
	d.NoVersions = s.From > s.To && f.Since+f.Until != ""
	for _, k := range kinds {
		k.fill(h, p, d)
	}
	for _, v := range h.history.Versions {
		d.ages[v.Label] = h.history.Latest() - v.Ordinal
	}
	h.acceptFindings(d)
	return d, nil
}

// Entry is a finding of any kind.
type Entry struct {
	// Kind is the JSON key of its list in a Diagnosis.
	Kind string `json:"kind"`
	// Version is where it began, and URN the resource that it is about; either may be empty.
	Version string `json:"version"`
	URN     URN    `json:"urn"`
	// Age counts the versions that have come since.
	Age int `json:"age"`
	// Result is the finding with all that its kind has, such as a *Drift.
	Result AnyFinding `json:"-"`
	*Finding
}

// Entries returns all findings in one list, worst first.
func (d *Diagnosis) Entries() []Entry {
	var entries []Entry
	for _, k := range kinds {
		for _, r := range k.results(d) {
			version, urn := r.subject()
			entries = append(entries, Entry{k.Key, version, urn, d.ages[version], r, r.Common()})
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return analysis.WorseFirst(a.head(), b.head()) })
	return entries
}

// WholeStack stands in a Mark for no resource in particular.
const WholeStack = -1

// Mark is a place in the history at which a finding shows.
type Mark struct {
	// Resource is the number of a [Resource], or WholeStack.
	Resource int
	// First and Last are the ordinals of versions, and are included.
	First, Last int
	// Origin is set for the resource that the others follow: the root of a cascade, or the target
	// of a broken reference.
	Origin bool
}

// Marks returns, by id, where the findings of a diagnosis of this history show. An origin comes
// before what follows from it.
func (h *History) Marks(d *Diagnosis) map[string][]Mark {
	marks := map[string][]Mark{}
	for _, v := range d.verdicts {
		for _, place := range v.Places(h.history) {
			mark := Mark{WholeStack, place.First, max(place.First, place.Last), place.Origin}
			if place.Identity != nil {
				mark.Resource = place.Identity.Number
			}
			marks[v.Common().ID] = append(marks[v.Common().ID], mark)
		}
	}
	return marks
}
