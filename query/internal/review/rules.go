package review

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/explain"
)

func judgeKnown(known *explain.Step) *Step {
	s := &Step{Step: known.Step, Known: known, Verdict: Change, Severity: analysis.Info}
	s.Differences = lists.Where(known.Differences, func(d *explain.Difference) bool { return len(d.Made) > 0 })
	slices.SortStableFunc(s.Differences, func(a, b *explain.Difference) int {
		return cmp.Or(cmp.Compare(a.Bearing, b.Bearing), cmp.Compare(b.Access(), a.Access()))
	})
	for _, c := range []*explain.Cause{known.Danger, known.Cause} {
		if c != nil {
			s.Causes = append(s.Causes, c)
		}
	}
	switch {
	case destroys(s.Op):
		s.Verdict, s.Unmeant = Destructive, isUnmeant(known.Cause)
		s.Severity = gravity(s)
	case s.Op == transcript.OpUpdate:
		s.Verdict = verdictOfUpdate(s)
	case wasLost(known.Cause):
		s.Verdict = Reverts
	}
	if known.Danger != nil {
		s.Severity = analysis.Critical
	} else if s.Verdict == Reverts {
		s.Severity = analysis.Warning
	}
	return s
}

// judgeStranger goes by the operation alone.
func judgeStranger(step transcript.Step) *Step {
	s := &Step{Step: step, Verdict: Change, Severity: analysis.Info}
	switch {
	case destroys(s.Op):
		s.Verdict, s.Severity = Destructive, analysis.Warning
	case s.Op == transcript.OpUpdate:
		s.Verdict = Unknown
	}
	return s
}

func destroys(op transcript.Op) bool {
	return op == transcript.OpDelete || op == transcript.OpReplace || op == transcript.OpDeleteReplaced
}

// gravity is the severity of a destructive step.
func gravity(s *Step) analysis.Severity {
	switch known := s.Known; {
	case known.OldCopy != nil && known.OldCopy.SameID, s.Unmeant:
		return analysis.Critical
	case s.Op == transcript.OpDelete && s.SparesCloud():
		return analysis.Info
	}
	return analysis.Warning
}

// SparesCloud reports whether the step takes a resource out of the state, and deletes nothing.
func (s *Step) SparesCloud() bool {
	return s.Retained || s.Known != nil && s.Known.SparesCloud()
}

// wasLost reports whether a creation makes again what the cloud lost, and not what the program dropped.
func wasLost(c *explain.Cause) bool {
	if c == nil {
		return false
	}
	absence, _ := c.Story.(explain.Absence)
	return absence.FoundGone || c.Topic == explain.AboutDrift
}

// isUnmeant reports whether nothing that the program newly asks for is behind a replacement.
func isUnmeant(c *explain.Cause) bool {
	if c == nil {
		return false
	}
	plan, isPlan := c.Story.(explain.Replacements)
	if !isPlan {
		return false
	}
	if plan.Root.Op == transcript.OpCreate {
		return wasLost(plan.Root.Cause)
	}
	return len(plan.Causes) > 0 && len(plan.Root.Options) == 0 && !slices.ContainsFunc(plan.Causes, mayBeAsked)
}

// mayBeAsked reports whether a difference can be the program's wish. A property that a table only
// names may hold one beside the drift or the flap somewhere within it.
func mayBeAsked(d *explain.Difference) bool {
	switch {
	case d.Path == providers.Code:
		return false
	case d.Topic == explain.AboutFlap:
		return d.Bearing == explain.Asks || d.IsCoarse() && d.Flap.Path != d.Path
	case d.Topic == explain.AboutDrift:
		return d.IsCoarse() && d.Place() != d.Path
	}
	return d.Topic == explain.AboutChange
}

// verdictOfUpdate is the first that fits any of its differences. Noise is a claim, and needs every value.
func verdictOfUpdate(s *Step) Verdict {
	weightiest := explain.Unclear
	if len(s.Differences) > 0 {
		weightiest = s.Differences[0].Bearing
	}
	switch {
	case weightiest == explain.Undoes:
		return Reverts
	case weightiest == explain.Asks, len(s.Options) > 0:
		return Change
	case weightiest == explain.Unclear, s.Inputs == nil, s.Inputs.MayHideChanges:
		return Unknown
	}
	return Noise
}
