// Package review gives each step of a preview one verdict, from what package explain found of it.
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
	"github.com/stackhist/hist/query/internal/analysis/runs"
	"github.com/stackhist/hist/query/internal/explain"
	"github.com/stackhist/hist/query/internal/history"
)

// Verdict is what a step means for whoever approves it.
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

// Review is a preview, judged against a history.
type Review struct {
	// Steps are worst first.
	Steps []*Step
	// Left is the drift that the preview's refresh finds, and that no step undoes.
	Left []*explain.Cause
	// Outputs are those of the stack that would change, and that other stacks read or no step accounts for.
	Outputs []Output
	// Unread are the outputs that would go, and that no indexed stack reads.
	Unread []string
	// Unprotected are the resources that would lose the option protect.
	Unprotected []state.URN
	// Failed are the updates that have failed since the last one that succeeded, oldest first.
	Failed    []int
	Unmatched []explain.Unmatched
}

// Step is what a preview would do to one resource.
type Step struct {
	transcript.Step
	// Known is nil if the history does not have the resource.
	Known    *explain.Step
	Verdict  Verdict
	Severity analysis.Severity
	// Differences are those that the step makes, the weightiest first.
	Differences []*explain.Difference
	// Causes are the stories behind a destructive step or a revert, worst first.
	Causes []*explain.Cause
	// Unmeant is set if the step follows from a root that the program did not ask for.
	Unmeant bool
	// Outputs are those that other stacks read, and that hold a value of what the step destroys.
	Outputs []Output
	// FailedIn are those of the review's failed updates that failed on this resource.
	FailedIn []int

	access bool
}

// Subject returns the resource's URN. A table has none for a new resource, so what is not known of
// it is then left out, as people do.
func (s *Step) Subject() state.URN {
	if s.Known != nil {
		return s.Known.Subject
	}
	return state.URN(cmp.Or(s.URN, "urn:...::"+s.Type+"::"+s.Name))
}

// Title returns the resource's type and name.
func (s *Step) Title() string {
	if s.Known != nil {
		return s.Known.Subject.Short()
	}
	return s.Short()
}

// Paths returns the places that the step changes.
func (s *Step) Paths() []string {
	var paths []string
	for _, d := range s.Differences {
		paths = append(paths, d.Path)
	}
	switch {
	case s.Type == state.RootType:
		paths = lists.Map(s.Outputs, func(o Output) string { return o.Name })
	case s.Known == nil && s.Op != transcript.OpCreate:
		paths = lists.Map(s.Changes, func(c transcript.Change) string { return c.Path })
	}
	return lists.Distinct(paths)
}

// Judge reviews a text that has one run.
func Judge(c *analysis.Pass, said *transcript.Transcript) *Review {
	explained := explain.BySteps(c, said)
	r := &Review{Unmatched: explained.Unmatched, Failed: failedUpdates(c.History)}
	if len(explained.Runs) == 0 {
		return r
	}
	run := explained.Runs[0]
	for _, known := range run.Known {
		if changesResource(known.Step) {
			r.Steps = append(r.Steps, judgeKnown(known))
		}
	}
	for _, stranger := range lists.Where(run.Strangers, changesResource) {
		r.Steps = append(r.Steps, judgeStranger(stranger))
	}
	r.Unprotected = unprotected(c.History, run)
	r.Left = lists.Where(explained.Causes, isLeftInPlace)
	r.judgeOutputs(c.History, run)
	r.noteFailures(c)
	for _, s := range r.Steps {
		s.access = s.touchesAccess()
	}
	slices.SortStableFunc(r.Steps, worseFirst)
	r.Steps = worstOfEach(r.Steps)
	return r
}

// changesResource leaves out default providers, which Pulumi neither shows nor counts.
func changesResource(s transcript.Step) bool {
	return !s.Refresh && !state.URN(s.URN).IsDefaultProvider()
}

// unprotected looks at all steps, since Pulumi counts a resource as unchanged if only that option changes.
func unprotected(h *history.History, run *explain.Run) []state.URN {
	var urns []state.URN
	for _, s := range run.Steps {
		if !slices.Contains(s.Options, transcript.OptionProtect) {
			continue
		}
		for _, id := range h.Named(s.Name) {
			if s.Matches(string(id.URN())) && h.RecordAt(id, h.Latest()).Option("protect") == true {
				urns = append(urns, id.URN())
			}
		}
	}
	return urns
}

func isLeftInPlace(c *explain.Cause) bool {
	switch story := c.Story.(type) {
	case explain.Drift:
		return len(story.Made) == 0
	case explain.Absence:
		return !story.CreatedAgain
	}
	return false
}

func worseFirst(a, b *Step) int {
	return cmp.Or(
		lists.TrueFirst(a.Severity == analysis.Critical, b.Severity == analysis.Critical),
		slices.Index(Verdicts, a.Verdict)-slices.Index(Verdicts, b.Verdict),
		analysis.WorseFirst(&analysis.Head{Severity: a.Severity}, &analysis.Head{Severity: b.Severity}),
		lists.TrueFirst(a.access, b.access),
	)
}

func (s *Step) touchesAccess() bool {
	return slices.ContainsFunc(s.Differences, func(d *explain.Difference) bool {
		return d.Bearing != explain.Idle && d.Access() != access.None
	})
}

// worstOfEach keeps the first step of each resource. One can have several, such as an import and an update.
func worstOfEach(steps []*Step) []*Step {
	type resource struct {
		known    *index.Identity
		stranger transcript.Resource
	}
	groups := lists.Group(steps, func(s *Step) resource {
		if s.Known != nil {
			return resource{known: s.Known.Identity}
		}
		return resource{stranger: s.Resource}
	})
	return lists.Map(groups, func(group []*Step) *Step { return group[0] })
}

func failedUpdates(h *history.History) []int {
	var failed []int
	for ordinal := h.Latest(); ordinal >= 0; ordinal-- {
		v := &h.Versions[ordinal]
		if v.Kind == state.KindUpdate && v.Result == state.Failed {
			failed = append(failed, ordinal)
		} else if h.IsFull(ordinal, state.KindUpdate) || h.IsFull(ordinal, state.KindDestroy) {
			break
		}
	}
	slices.Reverse(failed)
	return failed
}

func (r *Review) noteFailures(c *analysis.Pass) {
	if len(r.Failed) == 0 {
		return
	}
	for _, f := range runs.FailureAnalyzer.On(c) {
		ordinals := lists.Where(f.Ordinals, func(ordinal int) bool { return slices.Contains(r.Failed, ordinal) })
		for _, s := range r.Steps {
			if s.Known != nil && f.IsTroubled(s.Known.Subject) {
				s.FailedIn = slices.Concat(ordinals, s.FailedIn)
			}
		}
	}
}
