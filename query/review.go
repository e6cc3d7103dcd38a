package query

import (
	"errors"
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/explain"
	"github.com/stackhist/hist/query/internal/fleet"
	"github.com/stackhist/hist/query/internal/review"
)

// Verdict is what a step of a preview means for whoever approves it.
type Verdict = review.Verdict

// The verdicts, worst first. A step takes the first that fits any of its properties.
const (
	// VerdictDestructive deletes or replaces, or removes an output that another stack reads.
	VerdictDestructive = review.Destructive
	// VerdictReverts undoes something done outside Pulumi, or makes again what was deleted there.
	VerdictReverts = review.Reverts
	// VerdictChange does what the program newly asks.
	VerdictChange = review.Change
	// VerdictUnknown cannot be judged, because the text has no values.
	VerdictUnknown = review.Unknown
	// VerdictNoise changes nothing in meaning, or only repeats a known flap, as its values show.
	VerdictNoise = review.Noise
)

// Verdicts returns them all, worst first.
func Verdicts() []Verdict {
	return slices.Clone(review.Verdicts)
}

// Risk is a reason why a person should look at a step before it runs.
type Risk = review.Risk

// The risks, worst first.
const (
	// RiskDataLoss deletes or replaces something that holds data, shortens retention, or turns off backups or protection.
	RiskDataLoss = review.DataLoss
	// RiskUnintended destroys what the program did not mean to, as a rename with no alias does.
	RiskUnintended = review.Unintended
	// RiskReverts undoes, or may undo, a change made outside Pulumi.
	RiskReverts = review.MayRevert
	// RiskStale undoes an earlier update whose commit the checkout does not contain.
	RiskStale = review.Stale
	// RiskOpensAccess lets in everyone, or allows everything.
	RiskOpensAccess = review.OpensAccess
	// RiskUnverified may be one of these, and hist cannot see enough to tell.
	RiskUnverified = review.Unverified
)

// Risks returns them all, worst first.
func Risks() []Risk { return slices.Clone(review.Risks) }

// Review is a preview, judged against a stack's history.
type Review struct {
	// Steps are worst first, one for each resource that would change.
	Steps []*ReviewedStep `json:"steps"`
	// Causes are the root causes of the destructive and the critical steps.
	Causes []*Explanation `json:"causes"`
	// Notes are what the history adds about the update as a whole.
	Notes []string `json:"notes"`
	// Holes say what could hide a danger from the review. No gate passes while there is one.
	Holes []string `json:"holes"`
	// TeamFacts are the team's own facts that it relies on.
	TeamFacts []string `json:"team_facts"`
	// NeedsNeighbours is set if the answer depends on what other stacks read, and OutputsHidden if it
	// does so only because the text does not show the stack's outputs.
	NeedsNeighbours, OutputsHidden bool `json:"-"`
}

// ReviewedStep is what a preview would do to one resource.
type ReviewedStep struct {
	// ID covers the step's values, so that to accept one change is not to accept the next.
	ID    string `json:"id"`
	Stack string `json:"stack"`
	// URN starts with "urn:..." if neither the text nor the history has all of it. Resource is its short form.
	URN      URN      `json:"urn"`
	Resource string   `json:"resource"`
	Op       string   `json:"op"`
	Verdict  Verdict  `json:"verdict"`
	Severity Severity `json:"severity"`
	Risks    []Risk   `json:"risks"`
	// Paths are the inputs that would change, the weightiest first.
	Paths   []string `json:"paths"`
	Summary string   `json:"summary"`
	// Reason is the part of the summary that follows the resource and the operation.
	Reason   string     `json:"reason"`
	Evidence []Evidence `json:"evidence"`
	Next     []Step     `json:"next"`
	// Causes holds ids of the review's causes.
	Causes []string `json:"causes"`
	// Accepted is set if the team lets the step pass its gates.
	Accepted *Acceptance `json:"accepted,omitempty"`
	// Routine is set for a replacement that has no risk. ReplacedIn are the versions that replaced the resource before.
	Routine    bool     `json:"routine,omitempty"`
	ReplacedIn []string `json:"replaced_in,omitempty"`
}

// Review judges a preview, which is one of a message's [Message.Runs]. It judges what there is of
// one that is not whole, so ask [Message.WholePreview] too.
func (h *History) Review(m *Message) (*Review, error) {
	if len(m.text.Runs) > 1 {
		return nil, errors.New("the text has several runs; review each by itself")
	}
	h.learnSecrets(m)
	found := explain.BySteps(analysis.NewPass(h.history, h.history.Everything()), h.words, m.text, h.reviewOptions())
	if found.OfOtherStack() {
		return nil, errors.New(explain.Writer{Writer: h.words}.Unmatched(found.Unmatched)[0])
	}
	if len(found.Runs) == 0 {
		return &Review{Steps: []*ReviewedStep{}, Causes: []*Explanation{}, Notes: h.Gaps(), Holes: []string{}, TeamFacts: []string{}}, nil
	}
	return h.review(found, found.Runs[0]), nil
}

func (h *History) reviewOptions() review.Options {
	options := review.Options{Checkout: h.options.Checkout, NeighboursUnknown: h.options.NeighboursUnknown, Neighbours: new(fleet.Neighbours)}
	if h.options.Shared != nil {
		options.Neighbours = &h.options.Shared.neighbours
	}
	return options
}

func (h *History) review(found *explain.Result, run *review.Review) *Review {
	w := review.Writer{Writer: h.words, Review: run}
	worthNoting := []explain.Lack{explain.UnreadLines, explain.AlreadyThere, explain.UnknownOldCopy}
	unmatched := lists.Where(found.Unmatched, func(u explain.Unmatched) bool { return slices.Contains(worthNoting, u.Lack) })
	r := &Review{
		Steps: []*ReviewedStep{}, Causes: []*Explanation{}, Holes: listOf(run.Holes),
		Notes:           listOf(slices.Concat(h.Gaps(), w.Notes(), explain.Writer{Writer: h.words}.Unmatched(unmatched))),
		NeedsNeighbours: run.NeedsNeighbours, OutputsHidden: run.OutputsHidden,
	}
	told := map[string]bool{}
	for _, steps := range lists.Group(run.Steps, func(s *review.Step) URN { return s.Subject }) {
		step := h.reviewedStep(w, steps)
		step.Accepted = h.acceptance(step.ID, "", []URN{step.URN}, updatedPaths(run, steps)...)
		r.Steps = append(r.Steps, step)
		for _, s := range steps {
			if s.Verdict != review.Destructive && len(s.Risks) == 0 && s.Cascade == nil {
				continue
			}
			for _, c := range found.OfStep[s] {
				step.Causes = lists.Distinct(append(step.Causes, c.ID))
				if !told[c.ID] {
					told[c.ID], r.Causes = true, append(r.Causes, h.explanation(c))
				}
			}
		}
	}
	r.TeamFacts = h.teamFacts()
	return r
}

// reviewedStep makes one of a resource's steps, such as an update and the deletion of an old copy. The worst comes first.
func (h *History) reviewedStep(w review.Writer, steps []*review.Step) *ReviewedStep {
	first := slices.MinFunc(steps, func(a, b *review.Step) int {
		return slices.Index(review.Verdicts, a.Verdict) - slices.Index(review.Verdicts, b.Verdict)
	})
	worded := w.Step(first)
	step := &ReviewedStep{
		ID: review.ID(h.history, steps), Stack: h.Stack().String(), URN: first.Subject, Resource: first.Title(), Op: string(first.Op),
		Verdict: first.Verdict, Severity: steps[0].Severity, Summary: worded.Summary, Reason: worded.Reason,
		Evidence: listOf(worded.Evidence), Next: listOf(worded.Next), Paths: []string{}, Causes: []string{},
		ReplacedIn: h.history.Labels(first.Replaced),
	}
	step.Risks = lists.Where(review.Risks, func(risk Risk) bool {
		return slices.ContainsFunc(steps, func(s *review.Step) bool { return s.Has(risk) })
	})
	step.Routine = first.Routine && len(step.Risks) == 0
	for _, s := range steps {
		step.Paths = append(step.Paths, lists.Map(s.Paths(), h.mask.Text)...)
		if s != first {
			also := w.Step(s)
			step.Evidence = slices.Concat(step.Evidence, []Evidence{{Label: "also", Text: also.Summary}}, also.Evidence)
		}
	}
	return step
}
