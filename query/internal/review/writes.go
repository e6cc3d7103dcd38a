package review

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/hazard"
	"github.com/stackhist/hist/query/internal/analysis/objects"
	"github.com/stackhist/hist/query/internal/analysis/relatives"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/match"
)

// Meaning is what a change means for whoever lets the update run.
type Meaning int

// The meanings, the weightiest first.
const (
	// Undoes something that was done outside Pulumi.
	Undoes Meaning = iota
	// Asks for something new.
	Asks
	// Unclear, because the text hides the values.
	Unclear
	// Idle changes nothing in meaning, as evidence shows.
	Idle
)

// Write is one change that a step makes to an input.
type Write struct {
	history.Change
	Meaning Meaning
	Access  access.Verdict
	// Drift is what it undoes, if the history or the run's refresh has seen that.
	Drift []*drift.Verdict
	// Flap is at the same place. Repeats is set if the change is, or may be, one more flip of it.
	Flap    *flap.Verdict
	Repeats bool
	// MayBeDrift is set if the text hides the values, and a refresh has found the place changed.
	MayBeDrift bool
	// Follows is the resource whose step gives it its new value.
	Follows state.URN
	// Contest is set if it takes another resource of the stack out of a list.
	Contest *hazard.Verdict
	// Mends is set if it puts back what the stack's own update took away.
	Mends *drift.Ignored
}

// IsHidden reports whether the text hides one of the change's values.
func (w *Write) IsHidden() bool { return history.HidesValue(w.Change.Change) }

// writeJudge decides what the changes of one step mean.
type writeJudge struct {
	*reviewer
	step *Step
	// effects has what the step does to each drift on the resource.
	drift   []*drift.Verdict
	effects map[*drift.Verdict]drift.Effect
	program *program
}

// writeRules are tried in order. Each sets the meaning of a change and reports true, or leaves it alone.
var writeRules = []func(*writeJudge, *Write) bool{
	(*writeJudge).takesOutRelative,
	(*writeJudge).undoesDrift,
	(*writeJudge).followsStep,
	(*writeJudge).mendsOwnDeletion,
	(*writeJudge).writesBackSecret,
	(*writeJudge).setsSecret,
	(*writeJudge).isHidden,
	(*writeJudge).repeatsFlap,
	(*writeJudge).isFormatOnly,
	(*writeJudge).asksAnew,
	(*writeJudge).restatesCloudsForm,
}

func (r *reviewer) judgeWrites(s *Step) {
	changes := s.Side(diff.Inputs)
	if s.IsStranger {
		isImported := r.IsImported(s.Step)
		for _, c := range changes {
			w := &Write{Change: s.With(c), Meaning: Unclear}
			if isImported && !w.IsHidden() { // the old values are those that the import has read
				w.Meaning, w.Access = Asks, w.Change.Access(r.Facts.Type(s.Before.Type))
			}
			s.Writes = append(s.Writes, w)
		}
		return
	}
	j := &writeJudge{reviewer: r, step: s, program: newProgram(r.History, s.Step), effects: map[*drift.Verdict]drift.Effect{}}
	j.drift = r.driftOn(s.Identity, s.Before)
	for _, v := range j.drift {
		j.effects[v] = v.EffectOf(r.History, &s.Step.Step, s.Shows(state.Property(v.Path)))
	}
	if s.Event != nil {
		changes = r.Later.WithoutGenerated(s.Event, changes)
	}
	for _, c := range slices.Concat(changes, j.unshownChanges(changes)) {
		// What no rule takes is a value that the program has always asked for, in the place of another.
		w := &Write{Change: s.With(c), Meaning: Undoes, Flap: j.flapAt(c.Path.String()), Access: s.With(c).Access(r.Facts.Type(s.Before.Type))}
		for _, rule := range writeRules {
			if rule(j, w) {
				break
			}
		}
		s.Writes = append(s.Writes, w)
	}
	s.Writes = lists.Where(s.Writes, func(w *Write) bool { return !j.onlyShifts(w) })
	slices.SortStableFunc(s.Writes, func(a, b *Write) int { return cmp.Compare(a.Meaning, b.Meaning) })
	shown := s.Drift()
	for _, v := range j.drift {
		switch effect := j.effects[v]; {
		case slices.Contains(shown, v):
		case effect == drift.Undoes:
			s.Undone = append(s.Undone, v)
		case effect == drift.MayUndo:
			s.MayUndo = append(s.MayUndo, v)
		}
	}
	for _, w := range s.Writes {
		if w.Contest != nil && !slices.Contains(s.Hazards, w.Contest) {
			s.Hazards = append(s.Hazards, w.Contest)
		}
	}
}

// unshownChanges stands in for those of an update that shows none. Pulumi hides a secret that changes,
// and some providers do not show that they take out what the program does not set.
func (j *writeJudge) unshownChanges(shown []diff.Change) []diff.Change {
	s := j.step
	paths := s.Alike
	if len(shown)+len(paths)+len(s.Said.Options) == 0 && s.Op == state.OpUpdate {
		for _, c := range j.contests() {
			// A provider leaves alone a list that the program omits, if the cloud may fill that in.
			known := j.FactsOf(s.Before, state.PathOf(c.Path))
			if c.Listed || !known.Has(facts.Computed) && (known.Has(facts.Setting) || !known.InSchema()) {
				paths = append(paths, c.Path)
			}
		}
		for property, value := range s.Before.Side(diff.Inputs) {
			if history.IsHidden(value) && (j.feederOf(property) != "" || j.wasWrittenOutside()) {
				paths = append(paths, state.Path{property}.String())
			}
		}
	} else if s.Op == state.OpReplace {
		return nil
	}
	hidden := state.Special{Kind: state.HiddenKind}
	return lists.Map(slices.Compact(slices.Sorted(slices.Values(paths))), func(path string) diff.Change {
		return diff.Change{Side: diff.Inputs, Path: state.PathOf(path), OldPath: state.PathOf(path), Old: hidden, New: hidden}
	})
}

// onlyShifts reports whether a change is the new order of a list whose members really change.
func (j *writeJudge) onlyShifts(w *Write) bool {
	return w.Cosmetic == diff.Order && slices.ContainsFunc(j.step.Writes, func(other *Write) bool {
		return other.Meaning != Idle && other.Real() && w.Path.Matches(other.Path)
	})
}

// contests returns the resources of the stack that show in one of this one's lists, and that the run keeps.
func (j *writeJudge) contests() []relatives.Contest {
	written := j.LastWrite(j.step.Identity, j.Base)
	return lists.Where(slices.Concat(j.readOf(j.step.Identity).Contests, j.ledgerOf(j.step.Identity).Contests), func(c relatives.Contest) bool {
		own := j.byURN[c.Relative.URN()]
		isKept := c.Relative.Gone == index.Never && (own == nil || !own.Op.Destroys())
		return j.Preview && isKept && (c.Ordinal >= written || c.Listed && hazard.StillContested(j.History, &c))
	})
}

// takesOutRelative: the change takes a member out of a list in which another resource of the stack shows.
func (j *writeJudge) takesOutRelative(w *Write) bool {
	if x, ofList := w.Exchange(); w.Cosmetic != 0 || w.Added() || history.IsAwaited(w.New) || ofList && len(x.Went) == 0 {
		return false
	}
	for _, c := range j.contests() {
		if state.Overlap(c.Path, w.Path.String()) {
			w.Contest = hazard.OfContest(j.History, &c)
			w.Contest.Open, w.Contest.Severity = true, analysis.Critical
			return true
		}
	}
	return false
}

// undoesDrift: there is drift at the place, and the program does not ask for the drifted value.
func (j *writeJudge) undoesDrift(w *Write) bool {
	for _, v := range j.ledgerOf(j.step.Identity).Drift {
		// That the step has a change there shows that the program no longer ignores it.
		wasIgnored := j.Preview && v.Resolution.Ending == drift.Disregarded && v.Edit != nil && v.IsIn(j.step.Before)
		if wasIgnored && !slices.Contains(j.drift, v) && w.Real() && state.Overlap(v.Place(), w.Path.String()) && j.canUndo(w, v) {
			w.Drift = append(w.Drift, v)
		}
	}
	for _, v := range j.drift {
		if j.effects[v] == drift.Leaves && !w.Removed() || !state.Overlap(v.Place(), w.Path.String()) || !j.canUndo(w, v) {
			continue
		}
		w.Drift = append(w.Drift, v)
	}
	return len(w.Drift) > 0
}

// canUndo rules out a change that is only beside a drift in the same list, or that only reformats it.
func (j *writeJudge) canUndo(w *Write, v *drift.Verdict) bool {
	if v.Edit == nil || w.IsHidden() {
		return true
	}
	if w.Cosmetic != 0 {
		return v.Edit.Cosmetic != 0
	}
	isSamePlace := w.OldPath.Matches(v.Edit.Path) || v.Edit.Path.Matches(w.OldPath)
	return isSamePlace && !w.Added() || j.program.intent(w.Change.Change) != newValue
}

// followsStep: the text has no value, but another step gives the input a new one.
func (j *writeJudge) followsStep(w *Write) bool {
	if history.IsKnown(w.New) {
		return false
	}
	if w.Follows = j.feederOf(w.Path.Property()); w.Follows == "" && (w.IsHidden() || !history.IsAwaited(w.New)) {
		return false
	}
	w.Meaning = Asks
	return true
}

// feederOf returns the resource from which an input is computed, if the run gives that a new id and outputs.
func (j *writeJudge) feederOf(property string) state.URN {
	sources, _ := j.step.After.SourcesOf(property)
	for _, urn := range sources {
		if source := j.byURN[urn]; source != nil && (source.Op == state.OpReplace || source.Op == state.OpCreate) {
			return source.Subject
		}
	}
	return ""
}

// mendsOwnDeletion: the value is gone because an update deleted the object along with an old copy.
func (j *writeJudge) mendsOwnDeletion(w *Write) bool {
	if !w.Added() && !w.IsHidden() || objects.DeletedBy(j.History, j.step.Identity, j.LastWrite(j.step.Identity, j.Base)) == index.Never {
		return false
	}
	since := history.Scope{Resource: j.step.Identity, From: j.LastWrite(j.step.Identity, j.Base), To: j.Base, All: true}
	for _, i := range slices.Concat(j.readOf(j.step.Identity).Ignored, drift.Find(j.flaps, since).Ignored) {
		if i.Reason == drift.OwnDeletion && i.Edit != nil && state.Overlap(i.Edit.Path.String(), w.Path.String()) {
			w.Meaning, w.Mends = Asks, &i
			return true
		}
	}
	return false
}

// writesBackSecret: a secret differs, and the run's refresh has just found that someone wrote the resource.
func (j *writeJudge) writesBackSecret(w *Write) bool {
	return history.IsHidden(w.OldPath.Get(j.RecordAt(j.step.Identity, j.Base).Side(diff.Inputs))) && w.IsHidden() && j.wasWrittenOutside()
}

// wasWrittenOutside reports whether a refresh since the last write, or the run's own, found a change that
// nothing accounts for, such as a new version number.
func (j *writeJudge) wasWrittenOutside() bool {
	read, written := j.readOf(j.step.Identity), j.LastWrite(j.step.Identity, j.Base)
	isSign := func(i drift.Ignored) bool { return i.Reason == drift.Bookkeeping || i.Reason == drift.TimeOfRun }
	isSince := func(i drift.Ignored) bool {
		return written < i.Ordinal && i.Ordinal <= j.Base && i.Reason != drift.MayBeDefault
	}
	found := len(read.Unexplained) > 0 || slices.ContainsFunc(read.Ignored, isSign) || slices.ContainsFunc(j.ledgerOf(j.step.Identity).Unexplained, isSince)
	return found && !providers.IsKubernetes(j.step.Before.Type)
}

// setsSecret: the text marks a secret as changed, and nothing but the program can have changed it.
func (j *writeJudge) setsSecret(w *Write) bool {
	if !w.BetweenSecrets() || w.Flap != nil || j.mayBeFoundChanged(j.step) {
		return false
	}
	w.Meaning = Asks
	return true
}

// isHidden: without the values, the history can say what a change probably is, but never that it is idle.
func (j *writeJudge) isHidden(w *Write) bool {
	if !w.IsHidden() {
		return false
	}
	if len(j.step.Side(diff.Inputs)) <= 1 && w.Flap == nil { // a flap with no known path may be at the step's only one
		w.Flap = lists.Find(j.flaps.Of(j.step.Identity), func(f *flap.Verdict) bool {
			return f.Open && (f.Cause == flap.Unseen || f.Hidden() && len(j.step.Alike) > 0)
		})
	}
	if reading := j.readings[j.step.Identity]; reading != nil && !reading.HasValues() {
		w.MayBeDrift = slices.ContainsFunc(reading.Said.Changes, func(c transcript.Change) bool { return state.Overlap(c.Path, w.Path.String()) })
	}
	w.Meaning, w.Repeats = Unclear, w.Flap != nil && causes(w.Flap, j.step.Op)
	if w.Repeats && w.Flap.Cause == flap.Oscillation && !w.Flap.Hidden() && w.Flap.Format() == 0 {
		// Two parties take turns at the value, and the other one had the last turn.
		w.MayBeDrift = w.MayBeDrift || w.Flap.Flips.Last().ByRefresh && !w.Flap.Flips.AreRestatements()
	}
	return true
}

// repeatsFlap: the values are those of one more flip. That is idle only if the flap is.
func (j *writeJudge) repeatsFlap(w *Write) bool {
	c := w.Change.Change
	if w.Flap == nil || !j.flaps.Repeats(w.Flap, c) {
		return false
	}
	intent := j.program.intent(c)
	// A harmless flap may ride along with another change, but is no reason for a step.
	isAlone := len(j.step.Side(diff.Inputs)) == 1 && c.Cosmetic == 0
	// A flap between some values does not cover a third that the program now asks for.
	isThirdValue := intent == newValue && w.Flap.Cause != flap.Volatile && !w.Flap.Flips.Had(c.New)
	if isAlone && !causes(w.Flap, j.step.Op) || isThirdValue {
		return false
	}
	switch w.Repeats = true; {
	case w.Flap.IsIdle(c), intent == sameValue && j.program.wasAnswer(c):
		w.Meaning = Idle
	case intent == newValue:
		w.Meaning = Asks
	}
	return true
}

// causes reports whether a flap has been seen to bring about such a step.
func causes(f *flap.Verdict, op state.Op) bool {
	if op == state.OpReplace {
		return f.Effect == flap.Replaces
	}
	return f.Effect == flap.Updates || f.Effect == flap.UnknownEffect
}

// isFormatOnly: there is evidence that the change means nothing. If the program newly writes 500 as
// "500", or {} for nothing, that is a change, since a provider may treat them differently.
func (j *writeJudge) isFormatOnly(w *Write) bool {
	if j.program.intent(w.Change.Change) == newValue || !j.IsFormatOnly(j.step.Identity, w.Change.Change) {
		return false
	}
	// A comment in YAML is no part of the document, but is a part of the file.
	if w.Cosmetic == diff.YAMLFormat && j.program.intent(w.Change.Change) == newOrder {
		return false
	}
	w.Meaning = Idle
	return true
}

// asksAnew: the program asks for something other than it last did, or the provider sees a difference
// in what only it can compute, such as the hash of an image's source.
func (j *writeJudge) asksAnew(w *Write) bool {
	c := w.Change.Change
	held := j.RecordAt(j.step.Identity, j.Base)
	isProvidersOwn := c.Removed() && len(c.Path) == 1 && !held.Has(diff.Inputs, c.Path.String()) && j.program.wasAnswer(c)
	if intent := j.program.intent(c); intent == sameValue && !isProvidersOwn && match.MadeIn(j.History, j.step.Step, c) == nil {
		return false
	}
	w.Meaning = Asks
	return true
}

// restatesCloudsForm: the old value is the one that the cloud returned when the program first asked for the new.
func (j *writeJudge) restatesCloudsForm(w *Write) bool {
	c := w.Change.Change
	// An imported resource has had its rules all along, and they are no default.
	_, ofList := c.Exchange()
	if c.Cosmetic != 0 || !j.program.wasAnswer(c) || ofList && w.Access.Effect != access.None {
		return false
	}
	w.Meaning = Idle
	return true
}

// flapAt returns the resource's flap at a path, of those that lasted when the run began; or nil.
func (j *writeJudge) flapAt(path string) *flap.Verdict {
	return FlapAt(j.flaps, j.step.Identity, path, j.Ordinal)
}

// FlapAt returns the likeliest of a resource's flaps at a path that are open, or flip in a version; or nil.
func FlapAt(finder *flap.Finder, id *index.Identity, path string, ordinal int) *flap.Verdict {
	flaps := lists.Where(finder.Of(id), func(f *flap.Verdict) bool {
		return f.Path != "" && state.Overlap(f.Path, path) && (f.Open || f.Flips.At(ordinal))
	})
	flaps = lists.Prefer(flaps, func(f *flap.Verdict) bool { return f.Path == path })
	if flaps = lists.Prefer(flaps, func(f *flap.Verdict) bool { return f.Effect != flap.Harmless }); len(flaps) > 0 {
		return flaps[0]
	}
	return nil
}
