package history

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Plan is a run that no version holds, such as a preview.
type Plan struct {
	// Kind is state.KindUpdate or state.KindDestroy.
	Kind string
	// Preview is set unless the run has taken place.
	Preview bool
	// Steps are those that create, update, replace or delete, at most one for each resource. One that
	// makes a new resource has no Identity yet. Readings are what the run's refresh found.
	Steps, Readings []*Step
}

// plan is what a History adds to its index for a Plan.
type plan struct {
	*Plan
	ordinal    int
	identities []*index.Identity
	steps      map[int]*Step
	events     []index.Event
	records    []*Record
}

// firstPlannedRow is beyond the rows of any index.
const firstPlannedRow = 1 << 60

// WithPlan returns the history as it would be after a plan, which is then its latest version. Every
// analysis can judge that version as it judges the others. It fills in each step's Event and Ordinal.
func (h *History) WithPlan(p *Plan) *History {
	later := newHistory(h.Context, h.Reader, h.dir, h.options)
	later.unfinished, later.previews = h.UnfinishedWork(), h.Previews() // these are read along with stored states
	later.plan = &plan{Plan: p, ordinal: len(h.Versions), identities: slices.Clone(h.AllIdentities()), steps: map[int]*Step{}}
	version := index.Version{Ordinal: later.plan.ordinal, Key: "planned", Label: "planned", Kind: p.Kind, Result: state.Succeeded}
	counts := map[string]int{}
	for _, s := range p.Steps {
		later.addStep(s)
		version.Tally.Count(s.Event)
		counts[string(s.Op)]++
	}
	later.Versions = append(slices.Clip(h.Versions), version)
	later.updates[version.Ordinal] = &state.Update{Kind: p.Kind, Counts: counts}
	return later
}

func (h *History) addStep(s *Step) {
	p := h.plan
	if s.Identity == nil {
		s.Identity = &index.Identity{Number: len(p.identities), URNs: []index.Since[URN]{{Value: s.After.URN, Ordinal: p.ordinal}}, Gone: index.Never}
		p.identities = append(p.identities, s.Identity)
	}
	if s.After.URN != "" && len(h.Reader.Named(s.After.URN)) == 0 { // it is new, or an alias renames it
		h.named[s.After.URN] = []*index.Identity{s.Identity}
	}
	row := func(r *Record) uint64 {
		p.records = append(p.records, r)
		return firstPlannedRow + uint64(len(p.records)-1)
	}
	e := index.Event{Identity: s.Identity.Number, Ordinal: p.ordinal, Replaced: s.Op == state.OpReplace, Modified: true}
	switch s.Op {
	case state.OpCreate, state.OpImport:
		e.After = row(s.After)
	case state.OpDelete:
		e.Before = row(s.Before)
	default:
		e.Before, e.After, e.Changes = row(s.Before), row(s.After), summarize(s.Changes)
	}
	s.Event, s.Ordinal = &e, p.ordinal
	p.steps[e.Identity], p.events = s, append(p.events, e)
}

// IsPlanned reports whether a version is the plan that [History.WithPlan] added.
func (h *History) IsPlanned(ordinal int) bool { return h.plan != nil && ordinal == h.plan.ordinal }

// IsPreview reports whether a version has yet to take place.
func (h *History) IsPreview(ordinal int) bool { return h.IsPlanned(ordinal) && h.plan.Preview }

// AllIdentities returns every resource that the stack has had, by number.
func (h *History) AllIdentities() []*index.Identity {
	if h.plan != nil {
		return h.plan.identities
	}
	return h.Reader.Identities()
}

// Numbered returns one resource by its number.
func (h *History) Numbered(number int) *index.Identity {
	if h.plan != nil {
		return h.plan.identities[number]
	}
	return h.Reader.Identity(number)
}

// AllEvents returns what a version did to every resource.
func (h *History) AllEvents(ordinal int) []index.Event {
	if h.IsPlanned(ordinal) {
		return h.plan.events
	}
	return lists.Map(h.Reader.Changed(ordinal), func(number int) index.Event {
		if _, loaded := h.timelines[number]; loaded {
			if e := h.EventAt(h.Numbered(number), ordinal); e != nil {
				return *e
			}
		}
		return h.Reader.Event(number, ordinal)
	})
}

// loadTimeline returns a resource's events in the index, and after them the one that is planned.
func (h *History) loadTimeline(id *index.Identity) []index.Event {
	var events []index.Event
	if !h.IsPlanned(id.URNs[0].Ordinal) {
		events = h.Reader.Timeline(id)
	}
	if h.plan != nil && h.plan.steps[id.Number] != nil {
		events = append(events, *h.plan.steps[id.Number].Event)
	}
	return events
}
