// Package review folds what the analyzers say of one run by step. Each step gets a verdict, which says
// what it does, and risks, which say why a person should look at it.
package review

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/hazard"
	"github.com/stackhist/hist/query/internal/analysis/replace"
	"github.com/stackhist/hist/query/internal/analysis/runs"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/fleet"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/match"
)

// Verdict is what a step does.
type Verdict string

// The verdicts.
const (
	Destructive Verdict = "destructive"
	Reverts     Verdict = "reverts"
	Change      Verdict = "change"
	Unknown     Verdict = "unknown"
	Noise       Verdict = "noise"
)

// Verdicts are listed worst first.
var Verdicts = []Verdict{Destructive, Reverts, Change, Unknown, Noise}

// Options say what a review may look at beyond the stack's history.
type Options struct {
	// Checkout is that of the program, or nil.
	Checkout Checkout
	// Neighbours remembers the other stacks from one review to the next. It may be nil.
	Neighbours *fleet.Neighbours
	// NeighboursUnknown says why the index may lack stacks that read this one's outputs.
	NeighboursUnknown string
}

// Review is a run, judged against a history.
type Review struct {
	*match.Run
	// Steps are worst first. A resource may have several, such as an update and the deletion of an old copy.
	Steps []*Step
	// Cascades are the replacements by their causes.
	Cascades []*replace.Cascade
	// Read is what the run's own refresh found. Left is the drift in it that no step undoes.
	Read *drift.Ledger
	Left []*drift.Verdict
	// Outputs are those of the stack that would change, and that other stacks read or no step accounts for.
	Outputs []Output
	// Unread are the outputs that would go, and that no other stack reads.
	Unread []string
	// NeedsNeighbours is set if the review depends on what other stacks read, and OutputsHidden if the
	// text does not show the outputs that they might.
	NeedsNeighbours, OutputsHidden bool
	// Unprotected are the resources that would lose the option protect.
	Unprotected []state.URN
	// FailedUpdates are the updates that have failed since the last one that succeeded, oldest first.
	FailedUpdates []int
	// Holes say what could hide a danger from the review. No gate passes while there is one.
	Holes []string
}

// Step is what a run does to one resource, and what that means.
type Step struct {
	*match.Step
	Verdict  Verdict
	Severity analysis.Severity
	// Risks are worst first.
	Risks []Finding
	// Access is the most that it does to who can reach or do what.
	Access access.Verdict
	// Writes are its changes of inputs, the weightiest first.
	Writes []*Write
	// Undone is the drift that it undoes and MayUndo the drift that it may, where no change shows that.
	Undone, MayUndo []*drift.Verdict
	// Cascade is set for a replacement, and Link is its place there.
	Cascade *replace.Cascade
	Link    *replace.Link
	Hazards []*hazard.Verdict
	// Absence is set if it creates a resource that the stack has had.
	Absence *Absence
	// Outputs are those that other stacks read, and that hold a value of what the step destroys.
	Outputs []Output
	// Replaced are the earlier updates that replaced the resource. With enough of them it is Routine.
	Replaced []int
	Routine  bool
	// KeptName is the physical name that a replacement gives the new copy too, or "".
	KeptName string
	// FailedIn are those of the review's failed updates that failed on this resource.
	FailedIn []int
}

// reviewer judges one run. Its history is the stack's own, without the run.
type reviewer struct {
	*match.Matcher
	*Review
	options Options
	words   *describe.Writer
	flaps   *flap.Finder
	ledgers map[int]*drift.Ledger
	// byURN has each step but those on old copies, under the URN that the state knows and under its new one.
	byURN map[state.URN]*Step
	// read has what the run's refresh found, by resource.
	read     map[int]*drift.Ledger
	readings map[*index.Identity]*match.Step
	// reads are the resources that the program only looks up.
	reads           []transcript.Step
	hasRefreshPhase bool
}

// Judge reviews one run of a text.
func Judge(m *match.Matcher, run *match.Run, w *describe.Writer, options Options) *Review {
	r := &reviewer{
		Matcher: m, Review: &Review{Run: run, FailedUpdates: failedUpdates(m.History)}, options: options, words: w,
		flaps: flap.FinderOf(m.Pass), ledgers: map[int]*drift.Ledger{}, byURN: map[state.URN]*Step{},
	}
	r.reads = lists.Where(run.Steps, func(s transcript.Step) bool { return s.Op == state.OpRead })
	r.hasRefreshPhase = slices.ContainsFunc(run.Steps, func(s transcript.Step) bool { return s.Refresh })
	r.judgeRefresh()
	for _, written := range run.Writes() {
		s := &Step{Step: written, Verdict: Change, Severity: analysis.Info}
		r.Steps = append(r.Steps, s)
		if s.Op != state.OpDeleteReplaced {
			r.byURN[s.Before.URN], r.byURN[s.Subject] = s, s
		}
	}
	for _, s := range r.Steps {
		r.judgeStep(s)
	}
	r.traceReplacements()
	r.findHazards()
	// Pulumi neither shows nor counts default providers.
	r.Steps = lists.Where(r.Steps, func(s *Step) bool {
		return !s.Subject.IsDefaultProvider() || len(s.Hazards) > 0 || r.doubtOfMove(s) != ""
	})
	r.findLeft()
	if run.Preview {
		r.noteFailures()
		r.judgeProtection()
		r.judgeOutputs()
		r.findHoles()
		for _, s := range r.Steps {
			r.weigh(s)
		}
		r.narrowRoutine()
	}
	slices.SortStableFunc(r.Steps, worseFirst)
	return r.Review
}

// judgeRefresh puts what the run's refresh found before the judge of drift.
func (r *reviewer) judgeRefresh() {
	readings := lists.Map(r.Readings(), func(s *match.Step) *history.Step { return &s.Step })
	r.Read = drift.OfReadings(r.flaps, readings)
	if r.Ordinal != index.Never && r.IsRefresh(r.Ordinal) { // the checkpoint shows more than the text
		r.Read.Drift, r.Read.Vanished = nil, nil
	}
	r.read, r.readings = r.Read.ByResource(), map[*index.Identity]*match.Step{}
	for _, s := range r.Readings() {
		r.readings[s.Identity] = s
	}
}

// ledgerOf returns what earlier refreshes found of one resource. A run is about few, so the whole ledger is not needed.
func (r *reviewer) ledgerOf(id *index.Identity) *drift.Ledger {
	if r.ledgers[id.Number] == nil {
		r.ledgers[id.Number] = drift.Find(r.flaps, history.Scope{Resource: id, To: r.Latest()})
	}
	return r.ledgers[id.Number]
}

// readOf returns what the run's refresh found of one resource.
func (r *reviewer) readOf(id *index.Identity) *drift.Ledger {
	return cmp.Or(r.read[id.Number], new(drift.Ledger))
}

// driftOn returns the changes outside Pulumi that a resource has when the run comes to it. Where the
// history and the run's refresh have the same, the history's verdict stands for both.
func (r *reviewer) driftOn(id *index.Identity, held *history.Record) []*drift.Verdict {
	known := lists.Where(r.ledgerOf(id).Drift, func(v *drift.Verdict) bool {
		// What only a preview has seen is not in the state, so there is nothing to compare it with.
		return !v.Gone() && v.Meets(r.Ordinal) && (v.Previewed.Unknown() || v.Ordinal == r.Ordinal || v.IsIn(held))
	})
	for _, v := range r.readOf(id).Drift {
		isSame := func(other *drift.Verdict) bool {
			return other.Path == v.Path || !history.IsKnown(v.Edit.New) && state.Overlap(other.Path, v.Path)
		}
		if !v.Gone() && v.Open && !slices.ContainsFunc(known, isSame) {
			known = append(known, v)
		}
	}
	return known
}

// findLeft lists the drift that the run's refresh found, and that no step undoes.
func (r *reviewer) findLeft() {
	for _, reading := range r.Readings() {
		s := r.byURN[reading.Before.URN]
		if reading.Op == state.OpDelete {
			if s == nil {
				r.Left = append(r.Left, r.absenceOf(reading).lostDrift()...)
			}
			continue
		}
		for _, v := range r.driftOn(reading.Identity, reading.After) {
			wasRead := v.Planned || len(history.RealOutputChanges(reading.Changes, v.Path)) > 0 || v.Ordinal == r.Ordinal
			if wasRead && (s == nil || !s.Op.Destroys() && !slices.Contains(s.Drift(), v)) {
				r.Left = append(r.Left, v)
			}
		}
	}
}

// Drift returns the drift that a step undoes, or may.
func (s *Step) Drift() []*drift.Verdict {
	var all []*drift.Verdict
	for _, w := range s.Writes {
		all = append(all, w.Drift...)
	}
	return lists.Distinct(slices.Concat(all, s.Undone, s.MayUndo))
}

// Paths returns the places that the step changes.
func (s *Step) Paths() []string {
	if s.Subject.Type() == state.RootType {
		return lists.Map(s.Outputs, func(o Output) string { return o.Name })
	}
	paths := lists.Map(s.Writes, func(w *Write) string { return w.Path.String() })
	return lists.Distinct(slices.Concat(paths, lists.Map(s.Undone, (*drift.Verdict).Place), s.Alike))
}

// Title returns the resource's type and name.
func (s *Step) Title() string { return title(s.Step) }

func title(s *match.Step) string {
	if s.IsStranger {
		return s.Said.Short()
	}
	return s.Subject.Short()
}

func worseFirst(a, b *Step) int {
	return cmp.Or(
		lists.TrueFirst(a.Has(DataLoss), b.Has(DataLoss)),
		lists.TrueFirst(a.Severity == analysis.Critical, b.Severity == analysis.Critical),
		lists.TrueFirst(len(a.Risks) > 0, len(b.Risks) > 0),
		slices.Index(Verdicts, a.Verdict)-slices.Index(Verdicts, b.Verdict),
		a.Severity.Rank()-b.Severity.Rank(),
		cmp.Compare(b.Access.Effect, a.Access.Effect),
	)
}

func failedUpdates(h *history.History) []int {
	var failed []int
	for ordinal := h.Latest(); ordinal >= 0 && !h.IsClean(ordinal); ordinal-- {
		if v := &h.Versions[ordinal]; v.Kind == state.KindUpdate && v.Result == state.Failed {
			failed = append(failed, ordinal)
		}
	}
	slices.Reverse(failed)
	return failed
}

func (r *reviewer) noteFailures() {
	if len(r.FailedUpdates) == 0 {
		return
	}
	for _, f := range runs.FailureAnalyzer.On(r.Pass) {
		ordinals := lists.Where(f.Ordinals, func(ordinal int) bool { return slices.Contains(r.FailedUpdates, ordinal) })
		for _, s := range r.Steps {
			if f.IsTroubled(s.Subject) {
				s.FailedIn = slices.Concat(ordinals, s.FailedIn)
			}
		}
	}
}
