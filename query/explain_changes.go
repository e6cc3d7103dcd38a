package query

import (
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
)

// difference is one place at which a resource differs: as a run's refresh found it, as the run
// then changes it, or both.
type difference struct {
	step *textStep
	path string
	// found and made have several changes where the place is a list.
	found, made []transcript.Change

	topic  Topic
	reason string
	flaps  []*Flap
	drift  *Drift
}

func (d *difference) first() transcript.Change { return slices.Concat(d.found, d.made)[0] }

// isCoarse reports whether the text names a property and no more, as a table does.
func (d *difference) isCoarse() bool {
	return !slices.ContainsFunc(slices.Concat(d.found, d.made), hasValue)
}

func (d *difference) effect() Effect {
	switch {
	case len(d.made) == 0:
		return Harmless
	case d.step.Op == transcript.OpReplace:
		return Replaces
	}
	return Updates
}

// explainDifferences judges each difference of a run, and tells of the flaps, drift and noise.
// Those that lead to a replacement, and plain changes, are left to explainPlan.
func (x *explainer) explainDifferences(r *textRun) {
	for _, steps := range lists.Group(r.effective(), func(s *textStep) int { return s.identity.Number }) {
		for _, d := range differencesOf(steps) {
			x.judgeDifference(r, d)
			d.step.differences = append(d.step.differences, d)
			if d.effect() == Replaces && d.topic != AboutDrift {
				continue
			}
			switch d.topic {
			case AboutFlap:
				x.tellFlaps(r, d)
			case AboutDrift:
				x.tellDrift(r, d)
			case AboutNoise:
				x.tellNoise(r, d)
			}
		}
	}
}

// differencesOf pairs what a refresh found with what the run does about it, for one resource.
func differencesOf(steps []*textStep) []*difference {
	var all []*difference
	at := map[string]*difference{}
	slices.SortStableFunc(steps, func(a, b *textStep) int { return oneIf(a.Refresh) - oneIf(b.Refresh) })
	for _, s := range steps {
		if s.Op != transcript.OpUpdate && s.Op != transcript.OpReplace {
			continue
		}
		for _, changes := range placesOf(inputChanges(s)) {
			path := changes[0].Path
			if len(changes) > 1 {
				path = outerList(path)
			}
			if at[path] == nil {
				at[path] = &difference{step: s, path: path}
				all = append(all, at[path])
			}
			switch d := at[path]; {
			case s.Refresh:
				d.found = changes
			case len(d.made) == 0 || !changes[0].Output: // the input is the cause
				d.made = changes
			}
		}
	}
	return all
}

// placesOf groups the changes that together only reorder a list. Each other change stands alone.
func placesOf(changes []transcript.Change) [][]transcript.Change {
	var places [][]transcript.Change
	for _, group := range lists.Group(changes, func(c transcript.Change) string { return outerList(c.Path) }) {
		if len(group) > 1 && respelling(group) != "" {
			places = append(places, group)
		} else {
			places = slices.AppendSeq(places, slices.Chunk(group, 1))
		}
	}
	return places
}

func (x *explainer) judgeDifference(r *textRun, d *difference) {
	s, c := d.step, d.first()
	changes := d.made
	if len(d.found) > 0 {
		changes = d.found
	}
	d.flaps = lists.Where(x.flapsOn[s.identity.Number], func(f *Flap) bool { return f.Path != "" && isFlip(r, f, d, changes) })
	d.drift = lists.Find(x.driftOn[s.identity.Number], func(known *Drift) bool { return x.isDrift(r, known, d) })
	spelling := respelling(changes)
	// The run goes back to the state's value from another one, which only a refresh can have brought.
	wasHeld, known := holdsValue(s.before, c.Path, c.Old)
	staysHeld, _ := holdsValue(s.before, c.Path, c.New)
	takesOut := c.Kind == transcript.Deleted && hasValue(c) && s.before.managed() &&
		!s.before.has(diff.Inputs, c.Path) && !s.before.hides(c.Path)
	reverts := len(d.found) == 0 && (known && !wasHeld && staysHeld || takesOut) && x.madeIn(s, c) == nil

	switch {
	case d.drift != nil && spelling == "":
		d.topic = AboutDrift
	case len(d.flaps) > 0:
		d.topic = AboutFlap
	case spelling != "":
		d.topic, d.reason = AboutNoise, spelling
	case len(d.found) > 0:
		d.topic = AboutDrift
		if d.reason = notDriftInText(d); d.reason != "" {
			d.topic = AboutNoise
		}
	case reverts && takesOut && s.before.has(diff.Outputs, c.Path):
		d.topic, d.reason = AboutNoise, oldDefault
	case reverts:
		d.topic = AboutDrift
	default:
		d.topic = AboutChange
	}
	// A flap that the history sees only by its effect may get its path from the text.
	injected := d.topic == AboutDrift && d.drift == nil && len(d.made) > 0 && d.made[0].Kind == transcript.Deleted
	alone := d.topic != AboutFlap && d.drift == nil && d.isCoarse() && len(s.Changes) == 1
	if len(d.made) > 0 && (d.topic == AboutNoise || injected || alone) {
		d.flaps = lists.Where(x.flapsOn[s.identity.Number], func(f *Flap) bool { return f.Open && f.Cause == Unseen })
		if len(d.flaps) > 0 {
			d.topic = AboutFlap
		}
	}
}

const oldDefault = "a default that the cloud had all along"

// isFlip reports whether changes are what a flap does, as far as the text shows.
func isFlip(r *textRun, f *Flap, d *difference, changes []transcript.Change) bool {
	c := changes[0]
	switch {
	case !state.Overlap(f.Path, d.path), !f.Open && !f.flippedAt(r.ordinal), c.New.Kind == transcript.Unknown && f.EchoOf == "":
		return false
	case d.isCoarse():
		return true
	case f.Cause == Reorder || f.Cause == JSONFormat:
		return respelling(changes) != ""
	case f.Cause == DefaultInjection:
		return c.Kind == transcript.Added && len(d.found) > 0 || c.Kind == transcript.Deleted && len(d.found) == 0
	case f.Cause == Volatile:
		return len(d.found) == 0
	}
	return true
}

// isDrift reports whether a difference is a drift of the ledger: one that was open when the run
// began, that the run found, or that has the very values of the text.
func (x *explainer) isDrift(r *textRun, known *Drift, d *difference) bool {
	if known.Kind != Changed || !state.Overlap(known.Path, d.path) {
		return false
	}
	if r.ordinal == index.Never {
		if known.Open || d.isCoarse() {
			return known.Open
		}
		c := x.shown(d.step.before, d.first())
		sameValues := c.New.String() == known.New.String() && c.Old.String() == known.Old.String()
		return len(d.found) > 0 && sameValues && known.ordinal == x.lastRefresh()
	}
	return known.ordinal == r.ordinal || known.ordinal < r.ordinal && (known.Open || *known.SettledAt == x.label(r.ordinal))
}

func (h *History) lastRefresh() int {
	ordinal := h.latest()
	for ordinal >= 0 && !h.isRefresh(ordinal) {
		ordinal--
	}
	return ordinal
}

// notDriftInText says why something that the text's refresh found is no drift, or returns "".
func notDriftInText(d *difference) string {
	c, r := d.found[0], d.step.before
	path := pathOf(c.Path)
	switch {
	case !r.managed():
		return "Pulumi does not manage this resource"
	case c.Kind == transcript.Added && !c.Output && r.has(diff.Outputs, c.Path) &&
		(c.New.Kind != transcript.Shown || diff.Equivalent(r.at(diff.Outputs, c.Path), c.New.Text)):
		return oldDefault
	case c.Kind == transcript.Added && c.New.Kind == transcript.Shown && c.New.Text == "":
		return "an empty value"
	case len(d.made) > 0, r.has(diff.Inputs, c.Path):
	case c.Kind == transcript.Added && (!c.Output || len(path) > 1 && r.has(diff.Inputs, path[:len(path)-1].String())):
	default:
		return "an output that no input governs, so not drift"
	}
	if d.isCoarse() && r.outputElaborates(c.Path) {
		return "probably the cloud's own spelling or defaults, as in its outputs"
	}
	return ""
}

// outputElaborates reports whether the output at a path differs from the input, but only in its
// spelling or by what it adds.
func (r *record) outputElaborates(path string) bool {
	if !r.has(diff.Inputs, path) || !r.has(diff.Outputs, path) {
		return false
	}
	input, output := map[string]any{"": r.at(diff.Inputs, path)}, map[string]any{"": r.at(diff.Outputs, path)}
	gaps := diff.Properties(diff.Inputs, input, output)
	return len(gaps) > 0 && !slices.ContainsFunc(gaps, func(c diff.Change) bool { return c.Unknown || c.Real() && !c.Added() })
}

// madeIn returns the last event at a change's path if it made just that change, or nil.
func (x *explainer) madeIn(s *textStep, c transcript.Change) *index.Event {
	set := x.lastSet(s.identity, diff.Inputs, c.Path, x.latest())
	if set == nil || set.Created() {
		return nil
	}
	fits := func(row uint64, v transcript.Value, absent bool) bool {
		held, _ := holdsValue(x.record(row), c.Path, v)
		return held || absent && !x.record(row).has(diff.Inputs, c.Path)
	}
	if fits(set.Before, c.Old, c.Kind == transcript.Added) && fits(set.After, c.New, c.Kind == transcript.Deleted) {
		return set
	}
	return nil
}
