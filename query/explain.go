package query

import (
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/explain"
	"github.com/stackhist/hist/query/internal/review"
)

// Topic is the kind of thing that an Explanation is about.
type Topic = explain.Topic

// The topics.
const (
	// AboutBrokenState is an integrity error, or an output that a StackReference lost.
	AboutBrokenState = explain.AboutBrokenState
	// AboutRefusal is a lock, a protected resource, refused credentials, or a missing key, plugin, stack or stack output.
	AboutRefusal     = explain.AboutRefusal
	AboutOldCopies   = explain.AboutOldCopies
	AboutPending     = explain.AboutPending
	AboutFailure     = explain.AboutFailure
	AboutReplacement = explain.AboutReplacement
	AboutDeletion    = explain.AboutDeletion
	AboutDrift       = explain.AboutDrift
	AboutCreation    = explain.AboutCreation
	AboutFlap        = explain.AboutFlap
	// AboutNoise is a difference in spelling alone, or in an output that no input governs.
	AboutNoise = explain.AboutNoise
	// AboutChange is a change of an input for which the history has no finding.
	AboutChange = explain.AboutChange
)

// The actions of a Node that a preview predicts.
const (
	ToReplace Action = "to replace"
	ToUpdate  Action = "to update"
	ToCreate  Action = "to create"
)

// Explained is the history behind a Message.
type Explained struct {
	// Explanations has one entry for each cause, worst first.
	Explanations []*Explanation `json:"explanations"`
	Runs         []RunInText    `json:"runs"`
	// Unmatched says what in the text the history does not account for.
	Unmatched []string `json:"unmatched"`
	// Complete is set if the history accounts for all of the text, and no run in it is cut short.
	Complete bool     `json:"complete"`
	Notes    []string `json:"notes"`
	// Reviews are those of the previews in the text. A gate goes by their steps, as for [History.Review].
	Reviews []*Review `json:"-"`
}

// RunInText is a run or a preview that the text shows.
type RunInText struct {
	Kind      string `json:"kind"`
	Predicted bool   `json:"predicted"`
	Failed    bool   `json:"failed"`
	// Version is the one that fits it best. A preview has none.
	Version *string `json:"version"`
}

// Explanation is one cause of something in a Message. Its evidence and advice are complete by
// themselves, and Findings are what they rest on.
type Explanation struct {
	Topic Topic `json:"topic"`
	// URN and Path are those of the cause; either may be empty.
	URN  URN    `json:"urn"`
	Path string `json:"path"`
	// Predicted is set for what a preview expects, and so has not happened.
	Predicted bool `json:"predicted"`
	Finding
	// Reason is the cause of a flap, a change or noise in a few words.
	Reason string `json:"reason,omitempty"`
	// Hazard is the kind of hazard that a preview would bring about, if this is one.
	Hazard HazardKind `json:"hazard,omitempty"`
	// Effect is what the text's run does to a resource whose property differs.
	Effect Effect `json:"effect,omitempty"`
	// Change holds the text's values for a plain change, if it shows them.
	Change *Change `json:"change,omitempty"`
	// Tree is a replacement's root cause with all that follows from it.
	Tree       *Node        `json:"tree,omitempty"`
	Precedents []Precedent  `json:"precedents,omitempty"`
	Findings   []AnyFinding `json:"findings"`
}

// Precedent is an earlier version in which the root of a predicted replacement changed likewise.
type Precedent struct {
	Version string   `json:"version"`
	Paths   []string `json:"paths"`
	// CameTrue is set if the replacement followed.
	CameTrue bool `json:"came_true"`
}

// NothingExplained is the answer to a Message that is empty.
func NothingExplained() *Explained {
	return &Explained{Explanations: []*Explanation{}, Runs: []RunInText{}, Notes: []string{}, Unmatched: []string{explain.NothingRecognised}}
}

// Explain returns the history behind what Pulumi printed.
func (h *History) Explain(m *Message) (*Explained, error) {
	if m.Empty() {
		return NothingExplained(), nil
	}
	h.learnSecrets(m)
	checkup := analysis.NewPass(h.history, h.history.Everything())
	found := explain.Explain(checkup, h.words, m.text, h.reviewOptions())
	x := &Explained{
		Explanations: lists.Map(found.Causes, h.explanation), Unmatched: explain.Writer{Writer: h.words}.Unmatched(found.Unmatched), Complete: found.Complete(), Notes: []string{},
		Runs: lists.Map(found.Runs, func(r *review.Review) RunInText {
			return RunInText{r.Kind, r.Preview, r.Failed, h.labelOrNil(r.Ordinal)}
		}),
	}
	if found.OfOtherStack() {
		return x, nil
	}
	x.Notes = h.Gaps()
	for _, run := range found.Runs {
		if run.Preview {
			x.Reviews = append(x.Reviews, h.review(found, run))
		}
	}
	for _, e := range x.Explanations {
		if e.Open {
			e.accept(h.explanationAccepted(e, x.Reviews))
		}
	}
	if untold := found.Untold(verdictsOf(checkup)); len(untold) > 0 {
		x.Notes = append(x.Notes, explain.Writer{Writer: h.words}.Untold(untold))
	}
	return x, nil
}

func (h *History) explanation(c *explain.Cause) *Explanation {
	worded := explain.Writer{Writer: h.words}.Cause(c)
	e := &Explanation{
		Topic: c.Topic, URN: c.URN, Path: h.mask.Text(c.Path), Predicted: c.Predicted, Finding: findingOf(&c.Head, worded.Text),
		Reason: worded.Reason, Hazard: c.Hazard, Effect: worded.Effect, Change: worded.Change, Findings: lists.Map(c.Verdicts, h.resultOf),
	}
	if story, isCascade := c.Story.(explain.Replacements); isCascade {
		e.Tree = h.node(story.Later, story.Cascade.Root, story.Cascade.Ordinal)
		for _, p := range story.Cascade.Precedents {
			e.Precedents = append(e.Precedents, Precedent{h.label(p.Ordinal), p.Properties, p.CameTrue})
		}
	}
	return e
}
