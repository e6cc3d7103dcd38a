package cli

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// This is the gate on the steps of previews, which review and explain share.

const anyRisk = "risk"

func names[T ~string](list []T) []string {
	return lists.Map(list, func(name T) string { return string(name) })
}

// stepKinds are the words by which --fail-on names steps.
func stepKinds() []string {
	return lists.Distinct(slices.Concat([]string{anyRisk}, names(query.Risks()), names(query.Verdicts())))
}

func (g *failOn) stopsAtStep(s *query.ReviewedStep) bool {
	kinds := append(names(s.Risks), string(s.Verdict))
	if len(s.Risks) > 0 {
		kinds = append(kinds, anyRisk)
	}
	if s.Verdict == query.VerdictUnknown { // what hist cannot judge may be a revert
		kinds = append(kinds, string(query.VerdictReverts))
	}
	return s.Accepted == nil && g.stops(s.Severity, s.Verdict != query.VerdictNoise || len(s.Risks) > 0, kinds...)
}

// enforceSteps fails on the steps that the gate names. If there are none, it returns an error for a
// review that has a hole.
func (a *app) enforceSteps(g *failOn, reviews []*query.Review) error {
	var failing []*query.ReviewedStep
	var holes []string
	for _, r := range reviews {
		failing, holes = append(failing, lists.Where(r.Steps, g.stopsAtStep)...), append(holes, r.Holes...)
	}
	switch {
	case len(failing) > 0:
		a.foundOpen = true
		commands := lists.Map(failing, func(s *query.ReviewedStep) string {
			return "\nto accept " + words.FirstLine(s.Resource) + ": " + a.acceptCommandFor(s.ID, s.Stack)
		})
		a.say("the review fails on " + words.Count(len(failing), "step") + ": " + words.List(lists.Map(failing, nameWithRisks), 5) +
			strings.Join(lists.Distinct(commands), ""))
	case g.isSet() && len(holes) > 0:
		return errs.Errorf("--fail-on cannot pass a preview that may hide a danger").Hint("%s", strings.Join(holes, "\n"))
	}
	return nil
}

func nameWithRisks(s *query.ReviewedStep) string {
	return s.Resource + " (" + strings.Join(lists.Distinct(append([]string{string(s.Verdict)}, names(s.Risks)...)), ", ") + ")"
}
