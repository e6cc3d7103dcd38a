package explain

import (
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/drift"
	"github.com/stackhist/hist/query/internal/finding"
	"github.com/stackhist/hist/query/internal/flap"
	"github.com/stackhist/hist/query/internal/timeline"
)

// Difference is one place at which a resource differs: as a run's refresh found it, as the run
// then changes it, or both.
type Difference struct {
	Step *Step
	Path string
	// Found and Made have several changes where the place is a list.
	Found, Made []transcript.Change

	Topic  Topic
	Reason Reason
	Flaps  []*flap.Verdict
	Drift  *drift.Verdict
}

// Reason is why a difference is noise.
type Reason int

// The reasons.
const (
	NoReason Reason = iota
	OtherOrder
	OtherSpelling
	NotManaged
	OldDefault
	EmptyValue
	Ungoverned
	AsInOutputs
)

func (d *Difference) First() transcript.Change { return slices.Concat(d.Found, d.Made)[0] }

// IsCoarse reports whether the text names a property and no more, as a table does.
func (d *Difference) IsCoarse() bool {
	return !slices.ContainsFunc(slices.Concat(d.Found, d.Made), transcript.Change.HasValue)
}

func (d *Difference) Effect() flap.Effect {
	switch {
	case len(d.Made) == 0:
		return flap.Harmless
	case d.Step.Op == transcript.OpReplace:
		return flap.Replaces
	}
	return flap.Updates
}

// explainDifferences judges each difference of a run, and tells of the flaps, drift and noise.
// Those that lead to a replacement, and plain changes, are left to explainPlan.
func (x *explainer) explainDifferences(r *Run) {
	for _, steps := range lists.Group(r.effective(), func(s *Step) int { return s.Identity.Number }) {
		for _, d := range differencesOf(steps) {
			x.judgeDifference(r, d)
			d.Step.Differences = append(d.Step.Differences, d)
			if d.Effect() == flap.Replaces && d.Topic != AboutDrift {
				continue
			}
			switch d.Topic {
			case AboutFlap:
				x.explainFlaps(r, d)
			case AboutDrift:
				x.explainDrift(r, d)
			case AboutNoise:
				x.add(Cause{Topic: AboutNoise, URN: d.Step.Subject, Path: d.Path, Predicted: r.Preview, Story: Noise{r, d}}, finding.Info)
			}
		}
	}
}

// differencesOf pairs what a refresh found with what the run does about it, for one resource.
func differencesOf(steps []*Step) []*Difference {
	var all []*Difference
	at := map[string]*Difference{}
	slices.SortStableFunc(steps, func(a, b *Step) int { return lists.TrueFirst(!a.Refresh, !b.Refresh) })
	for _, s := range steps {
		if s.Op != transcript.OpUpdate && s.Op != transcript.OpReplace {
			continue
		}
		for _, changes := range placesOf(s.InputChanges()) {
			path := changes[0].Path
			if len(changes) > 1 {
				path = outerList(path)
			}
			if at[path] == nil {
				at[path] = &Difference{Step: s, Path: path}
				all = append(all, at[path])
			}
			switch d := at[path]; {
			case s.Refresh:
				d.Found = changes
			case len(d.Made) == 0 || !changes[0].Output: // the input is the cause
				d.Made = changes
			}
		}
	}
	return all
}

// placesOf groups the changes that together only reorder a list. Each other change stands alone.
func placesOf(changes []transcript.Change) [][]transcript.Change {
	var places [][]transcript.Change
	for _, group := range lists.Group(changes, func(c transcript.Change) string { return outerList(c.Path) }) {
		if len(group) > 1 && respelling(group) != NoReason {
			places = append(places, group)
		} else {
			places = slices.AppendSeq(places, slices.Chunk(group, 1))
		}
	}
	return places
}

func (x *explainer) judgeDifference(r *Run, d *Difference) {
	s, c := d.Step, d.First()
	changes := d.Made
	if len(d.Found) > 0 {
		changes = d.Found
	}
	d.Flaps = lists.Where(x.flapsOn[s.Identity.Number], func(f *flap.Verdict) bool { return f.Path != "" && isFlip(r, f, d, changes) })
	d.Drift = lists.Find(x.driftOn[s.Identity.Number], func(known *drift.Verdict) bool { return x.isDrift(r, known, d) })
	spelling := respelling(changes)
	// The run goes back to the state's value from another one, which only a refresh can have brought.
	wasHeld, known := holdsValue(s.Before, c.Path, c.Old)
	staysHeld, _ := holdsValue(s.Before, c.Path, c.New)
	takesOut := c.Kind == transcript.Deleted && c.HasValue() && s.Before.Managed() &&
		!s.Before.Has(diff.Inputs, c.Path) && !hides(s.Before, c.Path)
	reverts := len(d.Found) == 0 && (known && !wasHeld && staysHeld || takesOut) && x.madeIn(s, c) == nil

	switch {
	case d.Drift != nil && spelling == NoReason:
		d.Topic = AboutDrift
	case len(d.Flaps) > 0:
		d.Topic = AboutFlap
	case spelling != NoReason:
		d.Topic, d.Reason = AboutNoise, spelling
	case len(d.Found) > 0:
		d.Topic = AboutDrift
		if d.Reason = notDriftInText(d); d.Reason != NoReason {
			d.Topic = AboutNoise
		}
	case reverts && takesOut && s.Before.Has(diff.Outputs, c.Path):
		d.Topic, d.Reason = AboutNoise, OldDefault
	case reverts:
		d.Topic = AboutDrift
	default:
		d.Topic = AboutChange
	}
	// A flap that the history sees only by its effect may get its path from the text.
	injected := d.Topic == AboutDrift && d.Drift == nil && len(d.Made) > 0 && d.Made[0].Kind == transcript.Deleted
	alone := d.Topic != AboutFlap && d.Drift == nil && d.IsCoarse() && len(s.Changes) == 1
	if len(d.Made) > 0 && (d.Topic == AboutNoise || injected || alone) {
		d.Flaps = lists.Where(x.flapsOn[s.Identity.Number], func(f *flap.Verdict) bool { return f.Open && f.Cause == flap.Unseen })
		if len(d.Flaps) > 0 {
			d.Topic = AboutFlap
		}
	}
}

// isFlip reports whether changes are what a flap does, as far as the text shows.
func isFlip(r *Run, f *flap.Verdict, d *Difference, changes []transcript.Change) bool {
	c := changes[0]
	switch {
	case !state.Overlap(f.Path, d.Path), !f.Open && !f.Flips.At(r.Ordinal), c.New.Kind == transcript.Unknown && f.EchoOf == "":
		return false
	case d.IsCoarse():
		return true
	case f.Cause == flap.Reorder || f.Cause == flap.JSONFormat:
		return respelling(changes) != NoReason
	case f.Cause == flap.DefaultInjection:
		return c.Kind == transcript.Added && len(d.Found) > 0 || c.Kind == transcript.Deleted && len(d.Found) == 0
	case f.Cause == flap.Volatile:
		return len(d.Found) == 0
	}
	return true
}

// isDrift reports whether a difference is a drift of the ledger: one that was open when the run
// began, that the run found, or that has the very values of the text.
func (x *explainer) isDrift(r *Run, known *drift.Verdict, d *Difference) bool {
	if known.Gone() || !state.Overlap(known.Path, d.Path) {
		return false
	}
	if r.Ordinal == index.Never {
		if known.Open || d.IsCoarse() {
			return known.Open
		}
		sameValues := known.Edit != nil && shows(d.First().Old, known.Edit.Old) && shows(d.First().New, known.Edit.New)
		return len(d.Found) > 0 && sameValues && known.Ordinal == x.LastOfKind(state.KindRefresh, len(x.Versions))
	}
	return known.Ordinal == r.Ordinal || known.Ordinal < r.Ordinal && (known.Open || known.Fate.Ordinal == r.Ordinal)
}

// notDriftInText says why something that the text's refresh found is no drift.
func notDriftInText(d *Difference) Reason {
	c, r := d.Found[0], d.Step.Before
	path := state.PathOf(c.Path)
	switch {
	case !r.Managed():
		return NotManaged
	case c.Kind == transcript.Added && !c.Output && r.Has(diff.Outputs, c.Path) &&
		(c.New.Kind != transcript.Shown || diff.Equivalent(r.At(diff.Outputs, c.Path), c.New.Text)):
		return OldDefault
	case c.Kind == transcript.Added && c.New.Kind == transcript.Shown && c.New.Text == "":
		return EmptyValue
	case len(d.Made) > 0, r.Has(diff.Inputs, c.Path):
	case c.Kind == transcript.Added && (!c.Output || len(path) > 1 && r.Has(diff.Inputs, path[:len(path)-1].String())):
	default:
		return Ungoverned
	}
	if d.IsCoarse() && outputElaborates(r, c.Path) {
		return AsInOutputs
	}
	return NoReason
}

// outputElaborates reports whether the output at a path differs from the input, but only in its
// spelling or by what it adds.
func outputElaborates(r *timeline.Record, path string) bool {
	if !r.Has(diff.Inputs, path) || !r.Has(diff.Outputs, path) {
		return false
	}
	input, output := map[string]any{"": r.At(diff.Inputs, path)}, map[string]any{"": r.At(diff.Outputs, path)}
	gaps := diff.Properties(diff.Inputs, input, output)
	return len(gaps) > 0 && !slices.ContainsFunc(gaps, func(c diff.Change) bool { return c.Unknown || c.Real() && !c.Added() })
}

// madeIn returns the last event at a change's path if it made just that change, or nil.
func (x *explainer) madeIn(s *Step, c transcript.Change) *index.Event {
	set := x.LastSet(s.Identity, diff.Inputs, c.Path, x.Latest())
	if set == nil || set.Created() {
		return nil
	}
	fits := func(row uint64, v transcript.Value, absent bool) bool {
		held, _ := holdsValue(x.Record(row), c.Path, v)
		return held || absent && !x.Record(row).Has(diff.Inputs, c.Path)
	}
	if fits(set.Before, c.Old, c.Kind == transcript.Added) && fits(set.After, c.New, c.Kind == transcript.Deleted) {
		return set
	}
	return nil
}
