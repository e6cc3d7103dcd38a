package query

import (
	"errors"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/explain"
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
	return lists.Map(review.Verdicts, func(v review.Verdict) Verdict { return v })
}

// Review is a preview, judged against a stack's history.
type Review struct {
	// Steps are worst first, one for each resource that would change.
	Steps []*ReviewedStep `json:"steps"`
	// Causes are the root causes of the destructive and the critical steps.
	Causes []*Explanation `json:"causes"`
	// Notes are what the history adds about the update as a whole.
	Notes []string `json:"notes"`
}

// ReviewedStep is what a preview would do to one resource.
type ReviewedStep struct {
	Stack string `json:"stack"`
	// URN starts with "urn:..." if neither the text nor the history has all of it. Resource is its short form.
	URN      URN      `json:"urn"`
	Resource string   `json:"resource"`
	Op       string   `json:"op"`
	Verdict  Verdict  `json:"verdict"`
	Severity Severity `json:"severity"`
	// Paths are the inputs that would change, the weightiest first.
	Paths   []string `json:"paths"`
	Summary string   `json:"summary"`
	// Reason is the part of the summary that follows the resource and the operation.
	Reason   string     `json:"reason"`
	Evidence []Evidence `json:"evidence"`
	Next     []Step     `json:"next"`
	// Causes holds ids of the review's causes.
	Causes []string `json:"causes"`
}

// Review judges a preview, which is one of a message's [Message.Runs]. It judges what there is of
// one that is not whole, so ask [Message.WholePreview] too.
func (h *History) Review(m *Message) (*Review, error) {
	if len(m.text.Runs) > 1 {
		return nil, errors.New("the text has several runs; review each by itself")
	}
	h.learnSecrets(m)
	found := review.Judge(analysis.NewPass(h.history, h.history.Everything()), m.text)
	if len(found.Unmatched) > 0 && found.Unmatched[0].Lack == explain.OtherStack {
		return nil, errors.New(explain.Writer{Writer: h.words}.Unmatched(found.Unmatched)[0])
	}
	r := &Review{Steps: []*ReviewedStep{}, Causes: []*Explanation{}, Notes: append(h.Gaps(), review.Writer{Writer: explain.Writer{Writer: h.words}}.Background(found)...)}
	told := map[string]bool{}
	for _, s := range found.Steps {
		step := h.reviewedStep(s)
		r.Steps = append(r.Steps, step)
		if s.Verdict != review.Destructive && s.Severity != analysis.Critical {
			continue
		}
		for _, c := range s.Causes {
			step.Causes = append(step.Causes, c.ID)
			if !told[c.ID] {
				told[c.ID], r.Causes = true, append(r.Causes, h.explanation(c))
			}
		}
	}
	return r, nil
}

func (h *History) reviewedStep(s *review.Step) *ReviewedStep {
	worded := review.Writer{Writer: explain.Writer{Writer: h.words}}.Step(s)
	text := findingOf(&analysis.Head{}, worded.Text)
	return &ReviewedStep{
		Stack: h.Stack().String(), URN: s.Subject(), Resource: s.Title(), Op: string(s.Op), Verdict: s.Verdict, Severity: s.Severity,
		Paths: lists.Map(s.Paths(), h.mask.Text), Summary: text.Summary, Reason: worded.Reason, Evidence: text.Evidence, Next: text.Next, Causes: []string{},
	}
}
