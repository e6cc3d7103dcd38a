package query

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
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
	// Notes say what the history cannot show.
	Notes []string `json:"notes"`
	// NewestMissing is set if the index lacks the stack's newest state, so that a fault may not show.
	NewestMissing bool `json:"newest_missing"`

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
	withoutIgnored := *s
	withoutIgnored.all = false
	ledger := h.drift(&withoutIgnored)
	d := &Diagnosis{
		Refs: h.refs(s), Flapping: h.flapping(s), Drift: ledger.Drift, Replacements: *h.why(s),
		Unfinished: h.unfinished(s), LostOutputs: h.lostOutputs(s), Vanished: ledger.Vanished,
		Notes: append(h.Gaps(), ledger.Notes...), ages: map[string]int{},
		NewestMissing: h.Stack().LiveDamaged || h.endsInGap(),
	}
	for _, v := range h.versions {
		d.ages[v.Label] = h.latest() - v.Ordinal
	}
	d.Failures, d.Dropped = h.failures(s, d.Unfinished), h.dropped(s, d.Refs, d.Resets)
	d.Unfinished = lists.Where(d.Unfinished, func(u *Unfinished) bool { return s.all || u.Open })
	for _, failure := range d.Failures { // Pulumi cannot run on a broken state
		if at := slices.IndexFunc(d.Refs, func(ref *Ref) bool { return ref.Upstream == nil && ref.from == failure.ordinals[0] }); at >= 0 {
			failure.EchoOf = d.Refs[at].ID
		}
	}
	return d, nil
}

// Gaps returns a sentence for each way in which states are missing from the index.
func (h *History) Gaps() []string {
	notes := []string{}
	gaps := lists.Map(lists.Where(h.versions, func(v index.Version) bool { return v.Gap != "" }), func(v index.Version) string { return v.Label })
	if len(gaps) > 0 {
		consequence := either(h.endsInGap(), "The newest state is missing, so what holds now is not known.",
			"What changed there shows in the next version that it has.")
		notes = append(notes, fmt.Sprintf("The index has no state for %s %s. %s",
			words.Choose(len(gaps), "version", "versions"), words.List(gaps, 5), consequence))
	}
	if h.Stack().LiveDamaged {
		notes = append(notes, "The live checkpoint was damaged at the last ingest, so Pulumi probably cannot read it either. "+
			"Its .bak file, the bucket's earlier versions and hist export latest are copies, but each may lack the last changes.")
	}
	return notes
}

func (h *History) endsInGap() bool { return len(h.versions) > 0 && h.versions[h.latest()].Gap != "" }

// Entry is a finding of any kind.
type Entry struct {
	// Kind is the JSON key of its list in a Diagnosis.
	Kind string `json:"kind"`
	// Version is where it began, and URN the resource that it is about; either may be empty.
	Version string `json:"version"`
	URN     URN    `json:"urn"`
	// Age counts the versions that have come since.
	Age int `json:"age"`
	*Finding
}

// Kinds lists the kinds of finding, in the order in which equally severe ones are shown.
func Kinds() []string {
	return []string{"refs", "vanished", "unfinished", "failures", "resets", "dropped", "lost_outputs", "drift", "cascades", "replacements", "flapping"}
}

// Entries returns all findings in one list, worst first.
func (d *Diagnosis) Entries() []Entry {
	entry := func(kind, version string, urn URN, f *Finding) Entry {
		return Entry{kind, version, urn, d.ages[version], f}
	}
	entries := slices.Concat(
		lists.Map(d.Refs, func(f *Ref) Entry { return entry("refs", f.BrokeAt, targetURN(f.Kind, f.Target), &f.Finding) }),
		lists.Map(d.Vanished, func(f *Vanished) Entry { return entry("vanished", f.Version, f.Provider, &f.Finding) }),
		lists.Map(d.Unfinished, func(f *Unfinished) Entry { return entry("unfinished", f.Since, f.URN, &f.Finding) }),
		lists.Map(d.Failures, func(f *Failure) Entry { return entry("failures", f.Versions[0], "", &f.Finding) }),
		lists.Map(d.Resets, func(f *Reset) Entry { return entry("resets", f.Version, "", &f.Finding) }),
		lists.Map(d.Dropped, func(f *Dropped) Entry { return entry("dropped", f.Version, f.URNs[0], &f.Finding) }),
		lists.Map(d.LostOutputs, func(f *LostOutputs) Entry { return entry("lost_outputs", f.Version, f.URN, &f.Finding) }),
		lists.Map(d.Drift, func(f *Drift) Entry { return entry("drift", f.DetectedAt, f.URN, &f.Finding) }),
		lists.Map(d.Cascades, func(f *Cascade) Entry { return entry("cascades", f.Version, f.Root.URN, &f.Finding) }),
		lists.Map(d.Replacements.Replacements, func(f *Replacement) Entry { return entry("replacements", f.Version, f.URN, &f.Finding) }),
		lists.Map(d.Flapping, func(f *Flap) Entry { return entry("flapping", f.First, f.URN, &f.Finding) }),
	)
	slices.SortStableFunc(entries, func(a, b Entry) int { return worseFirst(a.Finding, b.Finding) })
	return entries
}
