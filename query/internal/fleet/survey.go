// Package fleet sums up what many stacks show. Each stack is read once, into something small that
// outlasts its reading.
package fleet

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/history"
)

// Survey is one stack's flaps, and its resource types with the chances that they had to flap.
type Survey struct {
	Stack     string
	sightings []sighting
	exposures map[string]*exposure
}

// sighting is one flap.
type sighting struct {
	resourceType, path, reason string
	cause                      flap.Cause
	effect                     flap.Effect
	open, needsRefresh         bool
	// with are the plugin versions under which it flipped, and without those under which it would have.
	with, without []string
	upgrade       *flap.Upgrade
}

// exposure is what a stack has had of one resource type.
type exposure struct {
	// inputs are the top-level properties that its samples set.
	inputs []string
	trials []trial
}

// trial is a plugin version, in the order in which they came, and the runs that it saw.
type trial struct {
	version string
	chances flap.Chances
}

// samples is how many resources of a type stand for the rest.
const samples = 3

// NewSurvey takes what patterns need of a stack. reason words a flap's cause.
func NewSurvey(h *history.History, flaps []*flap.Verdict, reason func(*flap.Verdict) string) *Survey {
	s := &Survey{Stack: h.Stack().String(), exposures: map[string]*exposure{}}
	for _, v := range flaps {
		s.sightings = append(s.sightings, sight(h, v, reason(v)))
	}
	live := lists.Where(h.AllIdentities(), func(id *index.Identity) bool { return id.Gone == index.Never && len(id.IDs) > 0 })
	for _, ofType := range lists.Group(live, func(id *index.Identity) string { return id.URN().Type() }) {
		if !ofType[0].URN().IsProvider() {
			s.exposures[ofType[0].URN().Type()] = expose(h, lists.Head(ofType, samples))
		}
	}
	return s
}

func sight(h *history.History, v *flap.Verdict, reason string) sighting {
	s := sighting{
		resourceType: v.Identity.URN().Type(), path: v.Path, reason: reason, cause: v.Cause, effect: v.Effect,
		open: v.Open, needsRefresh: flap.NeedsRefresh(h, v), upgrade: flap.BeganWith(h, v),
	}
	for i, span := range h.PluginSpans(v.Identity) {
		// The update that upgrades may only undo what a refresh read with the old plugin.
		flips := v.Flips.Count(func(x flap.Flip) bool { return (span.From < x.Ordinal || i == 0) && x.Ordinal < span.Until })
		if flips > 0 {
			s.with = append(s.with, span.Version)
		} else if flap.ChancesIn(h, span.From+1, span.Until).Enough(s.needsRefresh) {
			s.without = append(s.without, span.Version)
		}
	}
	return s
}

// expose goes by the oldest resource of a type for its plugin versions.
func expose(h *history.History, sample []*index.Identity) *exposure {
	e := &exposure{}
	for _, id := range sample {
		for key := range rawjson.Members(h.RecordUpTo(id, h.Latest()).InputsText) {
			if !slices.Contains(e.inputs, string(key)) {
				e.inputs = append(e.inputs, string(key))
			}
		}
	}
	for _, span := range h.PluginSpans(sample[0]) {
		e.trials = append(e.trials, trial{span.Version, flap.ChancesIn(h, span.From+1, span.Until)})
	}
	return e
}
