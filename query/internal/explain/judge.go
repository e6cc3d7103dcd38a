package explain

import (
	"slices"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/history"
)

// stepJudge puts what one run does to one resource before the judges of drift and of flaps.
type stepJudge struct {
	*explainer
	run      *Run
	identity *index.Identity
	// read is the resource as the run's refresh left it, and found is what that refresh found.
	read        *history.Record
	found, made []*Difference
}

func (x *explainer) newStepJudge(r *Run, s *Step) *stepJudge {
	return &stepJudge{explainer: x, run: r, identity: s.Identity, read: s.Before}
}

// differences returns those that the run acts on, and then those that only its refresh saw.
func (j *stepJudge) differences() []*Difference {
	all := j.made
	for _, d := range j.found {
		if !slices.ContainsFunc(j.made, func(made *Difference) bool { return made.Found == d.Found || made.Flap != nil && made.Flap == d.Flap }) {
			all = append(all, d)
		}
	}
	return all
}

func (j *stepJudge) judgeRefresh(s *Step, read history.Comparison, peers map[int]*history.Record) {
	if s.Inputs != nil || s.Outputs != nil {
		j.read = read.After
	}
	edits := drift.Judge(j.Flaps, history.Observation{Identity: j.identity, Comparison: read, Base: j.run.Base, Ordinal: j.run.Base, Peers: peers})
	for _, c := range read.Changes {
		atPath := func(e *drift.Edit) bool { return overlap(e.Path.String(), c.Path.String()) }
		if c.Side == diff.Inputs && !c.Unknown && !slices.ContainsFunc(edits, atPath) {
			edits = append(edits, &drift.Edit{Change: read.With(c), Excuse: drift.OutputUnchanged})
		}
	}
	// What only repeats or records another change is worth a word if there is no other.
	isMinor := func(e *drift.Edit) bool {
		respellsBookkeeping := e.Excuse != drift.None && providers.IsBookkeeping(s.Subject.Type(), e.Path.String())
		return e.Excuse == drift.Bookkeeping || e.Excuse == drift.Repeat || respellsBookkeeping
	}
	if major := slices.DeleteFunc(slices.Clone(edits), isMinor); len(major) > 0 {
		edits = major
	} else {
		edits = lists.Head(edits, 1)
	}
	for _, e := range edits {
		j.found = append(j.found, j.judgeFound(&Difference{Step: s, Path: e.Path.String(), Found: e}))
	}
}

func (j *stepJudge) judgeFound(d *Difference) *Difference {
	d.Drift, d.Flap = j.knownDrift(d.Path), j.flapAt(d.Path)
	isDrift := d.Found.Excuse == drift.None
	if j.run.Ordinal != index.Never && j.IsRefresh(j.run.Ordinal) { // the checkpoint shows more than the text
		isDrift = d.Drift != nil && d.Drift.Ordinal == j.run.Ordinal
	} else if d.IsCoarse() && d.Flap != nil && flap.NeedsRefresh(j.History, d.Flap) {
		isDrift = d.Drift != nil
	}
	switch {
	case isDrift:
		d.Topic, d.Bearing = AboutDrift, Undoes
	case d.Flap != nil && flap.NeedsRefresh(j.History, d.Flap):
		d.Topic, d.Bearing, d.Drift = AboutFlap, Idle, nil
	default:
		d.Topic, d.Bearing, d.Drift = AboutNoise, Idle, nil
	}
	return d
}

func (j *stepJudge) judgeWrite(s *Step) {
	compared, fits := observeWrite(s, j.read)
	writing := drift.NewWriting(j.History, j.identity, j.run.Base, compared.Before.Side(diff.Inputs))
	changes := lists.Where(compared.Changes, func(c diff.Change) bool { return !s.isEffect(c, writing.Wished(c)) })
	if len(changes) == 0 && len(s.Options) == 0 && s.Op == transcript.OpUpdate {
		changes = j.unshownReverts()
	}
	for _, c := range changes {
		d := &Difference{Step: s, Path: c.Path.String(), Made: []history.Change{compared.With(c)}, Misfit: !fits}
		if lacksValue(c) {
			j.judgeUnseen(d, len(changes) == 1)
		} else {
			j.judgeMade(d, writing.Intent(c), len(changes) == 1)
		}
		if d.Contested = j.contestedBy(c); d.Contested != nil {
			d.Topic, d.Bearing = AboutChange, Undoes
		}
		j.note(d)
	}
	j.made = lists.Where(j.made, func(d *Difference) bool { return !j.onlyShifts(d) })
}

// onlyShifts reports whether a difference is the new order of a list whose members really change.
func (j *stepJudge) onlyShifts(d *Difference) bool {
	return d.Made[0].Cosmetic == diff.Order && slices.ContainsFunc(j.made, func(other *Difference) bool {
		return other.Bearing != Idle && other.Made[0].Real() && overlap(other.Path, d.Path)
	})
}

// note adds a difference, or joins it to one that undoes the same edit.
func (j *stepJudge) note(d *Difference) {
	for _, other := range j.made {
		sameEdit := d.Found != nil && d.Found == other.Found || d.Drift != nil && d.Drift == other.Drift
		if sameEdit && d.Topic == AboutDrift && other.Topic == AboutDrift {
			other.Made = append(other.Made, d.Made...)
			return
		}
	}
	j.made = append(j.made, d)
}

// judgeMade decides about a change whose values the text shows. alone says that it is the step's only one.
func (j *stepJudge) judgeMade(d *Difference, intent drift.Intent, alone bool) {
	c := d.Made[0].Change
	found := j.foundAt(c, intent)
	if found != nil {
		d.Found = found.Found
	}
	d.Flap, d.Drift = j.flapAt(d.Path), j.knownDrift(d.Path)
	if d.Drift != nil && (c.Cosmetic != 0 || intent == drift.NewWish && !state.Overlap(d.Drift.Path, d.Path)) {
		d.Drift = nil
	}
	// A harmless flap may ride along with another change, but is no reason for a step.
	repeats := d.Flap != nil && j.Flaps.Repeats(d.Flap, c) && (causes(d.Flap, d.Step.Op) || !alone || c.Cosmetic != 0)
	isNew := intent == drift.NewWish || intent == drift.NewOrder && c.Cosmetic != 0
	// A flap of the spelling does not cover all that looks like spelling.
	if repeats && intent == drift.NewWish && d.Flap.Cause != flap.Volatile {
		repeats = d.Flap.Flips.Had(c.New)
	}
	switch {
	case c.Cosmetic == 0 && (d.Drift != nil || found != nil && found.Topic == AboutDrift):
		d.Topic, d.Bearing = AboutDrift, Undoes
	case repeats && d.Flap.IsIdle(c):
		d.Topic, d.Bearing = AboutFlap, Idle
	case repeats && isNew:
		d.Topic, d.Bearing = AboutFlap, Asks
	case repeats:
		d.Topic, d.Bearing = AboutFlap, Undoes
	case c.Cosmetic != 0 && !isNew, intent == drift.CloudsForm && !opensOrCloses(d):
		d.Topic, d.Bearing = AboutNoise, Idle
	case isNew, awaitsValue(c), found == nil && j.madeIn(d.Step, d.Made[0]) != nil: // the last is an old text
		d.Topic, d.Bearing = AboutChange, Asks
	default:
		d.Topic, d.Bearing = AboutDrift, Undoes
	}
}

// opensOrCloses reports whether a change gives or takes a member of a list that holds access. An
// imported resource has had such members all along, and they are no default.
func opensOrCloses(d *Difference) bool {
	_, ofList := d.Made[0].Exchange()
	return ofList && d.Made[0].Access(d.Step.Subject.Type()) != access.None
}

// judgeUnseen decides about a change whose values the text hides. The history can say what it
// probably is, but never that it is idle.
func (j *stepJudge) judgeUnseen(d *Difference, alone bool) {
	found := j.foundAt(d.Made[0].Change, drift.Undo)
	if found != nil {
		d.Found = found.Found
	}
	d.Flap, d.Drift = j.flapAt(d.Path), j.knownDrift(d.Path)
	if d.Flap == nil && alone {
		d.Flap = lists.Find(j.Flaps.Of(j.identity), func(f *flap.Verdict) bool { return f.Open && f.Cause == flap.Unseen })
	}
	switch {
	case d.Drift != nil || found != nil && found.Topic == AboutDrift:
		d.Topic, d.Bearing = AboutDrift, Undoes
	case d.Flap != nil && causes(d.Flap, d.Step.Op):
		d.Topic, d.Bearing = AboutFlap, Unclear
	default:
		d.Topic, d.Bearing = AboutChange, Unclear
	}
}

// causes reports whether a flap has been seen to bring about such a step.
func causes(f *flap.Verdict, op transcript.Op) bool {
	if op == transcript.OpReplace {
		return f.Effect == flap.Replaces
	}
	return f.Effect == flap.Updates || f.Effect == flap.UnknownEffect
}

// overlap reports whether two paths may be one within the other. The members of a list move.
func overlap(a, b string) bool {
	return state.Overlap(state.WithoutIndexes(a), state.WithoutIndexes(b))
}

// foundAt returns what the refresh found in the place of a change, drift before all else; or nil.
func (j *stepJudge) foundAt(c diff.Change, intent drift.Intent) *Difference {
	found := lists.Where(j.found, func(d *Difference) bool {
		if intent == drift.NewWish {
			return state.Overlap(d.Path, c.Path.String())
		}
		return overlap(d.Path, c.Path.String())
	})
	found = lists.Prefer(found, func(d *Difference) bool { return d.Topic == AboutDrift })
	found = lists.Prefer(found, func(d *Difference) bool { return state.Overlap(d.Path, c.OldPath.String()) })
	if len(found) == 0 {
		return nil
	}
	return found[0]
}

// flapAt returns the resource's flap at a path, of those that lasted when the run began; or nil.
func (j *stepJudge) flapAt(path string) *flap.Verdict {
	flaps := lists.Where(j.Flaps.Of(j.identity), func(f *flap.Verdict) bool {
		return f.Path != "" && overlap(f.Path, path) && (f.Open || f.Flips.At(j.run.Ordinal))
	})
	flaps = lists.Prefer(flaps, func(f *flap.Verdict) bool { return f.Path == path })
	if flaps = lists.Prefer(flaps, func(f *flap.Verdict) bool { return f.Effect != flap.Harmless }); len(flaps) > 0 {
		return flaps[0]
	}
	return nil
}

// knownDrift returns the resource's drift at a path that was open when the run began, or that the
// run found; or nil.
func (j *stepJudge) knownDrift(path string) *drift.Verdict {
	known := lists.Where(j.driftOf(j.identity), func(v *drift.Verdict) bool {
		return !v.Gone() && overlap(v.Path, path) && j.run.meets(v)
	})
	if known = lists.Prefer(known, func(v *drift.Verdict) bool { return state.Overlap(v.Path, path) }); len(known) > 0 {
		return known[0]
	}
	return nil
}

// meets reports whether a drift was open when the run began, or was found by it.
func (r *Run) meets(v *drift.Verdict) bool {
	if r.Ordinal == index.Never {
		return v.Open
	}
	return v.Ordinal == r.Ordinal || v.Ordinal < r.Ordinal && (v.Open || v.Fate.Ordinal >= r.Ordinal)
}
