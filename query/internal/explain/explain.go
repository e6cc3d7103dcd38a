// Package explain ties each thing that Pulumi printed to the findings that touch it. Its own rules are
// for errors. The steps of a run it takes from package review, and so from the analyzers.
package explain

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/hazard"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/match"
	"github.com/stackhist/hist/query/internal/review"
)

// Topic is the kind of thing that a Cause is about.
type Topic string

// The topics.
const (
	AboutBrokenState Topic = "broken"
	AboutRefusal     Topic = "refusal"
	AboutOldCopies   Topic = "old-copies"
	AboutPending     Topic = "pending"
	AboutFailure     Topic = "failure"
	AboutReplacement Topic = "replacement"
	AboutDeletion    Topic = "deletion"
	AboutDrift       Topic = "drift"
	AboutCreation    Topic = "creation"
	AboutFlap        Topic = "flap"
	AboutChange      Topic = "change"
	AboutNoise       Topic = "noise"
)

// stopping are the topics that end a run. With others, they are in the order of equally severe causes.
var (
	stopping = []Topic{AboutBrokenState, AboutRefusal, AboutOldCopies, AboutPending, AboutFailure}
	topics   = slices.Concat(stopping, []Topic{AboutReplacement, AboutDeletion, AboutDrift, AboutCreation, AboutFlap, AboutChange, AboutNoise})
)

// Result is the history behind a text.
type Result struct {
	// Causes are worst first.
	Causes    []*Cause
	Runs      []*review.Review
	Unmatched []Unmatched
	// OfStep has the causes that tell why a step destroys something, worst first.
	OfStep map[*review.Step][]*Cause
}

// OfOtherStack reports whether the text is not about this stack at all.
func (r *Result) OfOtherStack() bool {
	return len(r.Unmatched) > 0 && r.Unmatched[0].Lack == OtherStack
}

// Complete reports whether the history accounts for all of the text, and no run in it is cut short.
func (r *Result) Complete() bool {
	lacks := slices.ContainsFunc(r.Unmatched, func(u Unmatched) bool { return u.Lack != NothingToExplain })
	cutShort := slices.ContainsFunc(r.Runs, func(run *review.Review) bool { return !run.Ended && !run.Failed })
	return !lacks && !cutShort && len(r.Runs)+len(r.Causes) > 0
}

// Untold returns those of a stack's verdicts that are critical, and that no cause rests on.
func (r *Result) Untold(verdicts []analysis.Verdict) []analysis.Verdict {
	told := map[string]bool{}
	for _, c := range r.Causes {
		for _, v := range c.Verdicts {
			told[v.Common().ID] = true
		}
	}
	return lists.Where(verdicts, func(v analysis.Verdict) bool {
		head := v.Common()
		return head.Severity == analysis.Critical && !told[head.ID] && !told[head.EchoOf]
	})
}

// Cause is one cause of something in a text.
type Cause struct {
	analysis.Head
	Topic Topic
	URN   state.URN
	Path  string
	// Predicted is set for what a preview expects.
	Predicted bool
	Story     Story
	// Hazard is the kind of hazard that a preview would bring about, if the cause is one.
	Hazard hazard.Kind
	// Verdicts are what it rests on.
	Verdicts []analysis.Verdict

	// size counts the resources that are replaced.
	size int
}

// Story holds the facts of a Cause. Each kind is declared beside the rule that finds it.
type Story interface{ describe(Writer) Explanation }

// restOn adds verdicts to a cause, each once.
func restOn[V analysis.Verdict](c *Cause, verdicts ...V) {
	known := map[string]bool{}
	for _, v := range c.Verdicts {
		known[v.Common().ID] = true
	}
	for _, v := range verdicts {
		if id := v.Common().ID; !known[id] {
			known[id] = true
			c.Verdicts = append(c.Verdicts, v)
		}
	}
}

// openOnes returns the open verdicts that pass a test.
func openOnes[V analysis.Verdict](verdicts []V, keep func(V) bool) []analysis.Verdict {
	var kept []analysis.Verdict
	for _, v := range verdicts {
		if v.Common().Open && keep(v) {
			kept = append(kept, v)
		}
	}
	return kept
}

// explainer explains one text by one history.
type explainer struct {
	*match.Matcher
	words   *describe.Writer
	options review.Options
	result  *Result
	// places holds where each cause is in the result, by id.
	places  map[string]int
	bySteps bool
}

// Explain returns the history behind a text. The pass must be of the whole history.
func Explain(p *analysis.Pass, w *describe.Writer, said *transcript.Transcript, options review.Options) *Result {
	return (&explainer{Matcher: match.New(p, said), words: w, options: options}).explain()
}

// BySteps is Explain for a reader who goes by the steps. It leaves out the causes of single properties,
// which can be thousands.
func BySteps(p *analysis.Pass, w *describe.Writer, said *transcript.Transcript, options review.Options) *Result {
	return (&explainer{Matcher: match.New(p, said), words: w, options: options, bySteps: true}).explain()
}

func (x *explainer) explain() *Result {
	x.result, x.places = &Result{OfStep: map[*review.Step][]*Cause{}}, map[string]int{}
	if other := x.OtherStack(); other != "" {
		x.unmatched(OtherStack, other)
		return x.result
	}
	x.explainFaults()
	x.explainPending()
	x.explainProblems()
	x.explainRuns()
	if x.Said.UnreadCount > 0 {
		x.result.Unmatched = append(x.result.Unmatched, Unmatched{Lack: UnreadLines, Names: []string{x.Said.UnreadStep}, Count: x.Said.UnreadCount})
	}
	slices.SortStableFunc(x.result.Causes, weightierFirst)
	if len(x.Namesakes) > 0 {
		x.unmatched(Namesakes, slices.Sorted(maps.Keys(x.Namesakes))...)
	}
	return x.result
}

// add notes a cause. It takes the place of an equal one, so that of several runs the last counts;
// but a prediction never takes the place of what happened. The parts tell it from others of its
// topic, resource and path.
func (x *explainer) add(c Cause, severity analysis.Severity, parts ...string) *Cause {
	c.Head = analysis.Head{ID: idOf(c, parts...), Open: true, Severity: severity}
	switch at, known := x.places[c.ID]; {
	case !known:
		x.places[c.ID] = len(x.result.Causes)
		x.result.Causes = append(x.result.Causes, &c)
	case !c.Predicted || x.result.Causes[at].Predicted:
		x.result.Causes[at] = &c
	}
	return &c
}

// weightierFirst is the order of causes. What stopped a run leads even if it is over, since that
// is what was asked about.
func weightierFirst(a, b *Cause) int {
	return cmp.Or(
		lists.TrueFirst(slices.Contains(stopping, a.Topic), slices.Contains(stopping, b.Topic)),
		analysis.WorseFirst(&a.Head, &b.Head),
		slices.Index(topics, a.Topic)-slices.Index(topics, b.Topic),
		lists.TrueFirst(!a.isWholeRun(), !b.isWholeRun()),
		b.size-a.size,
	)
}

// isWholeRun reports whether a cause only places a failed run in the history.
func (c *Cause) isWholeRun() bool {
	_, is := c.Story.(FailedRun)
	return is
}

func idOf(c Cause, parts ...string) string {
	return analysis.New("explanation", true, analysis.Info, append(parts, string(c.Topic), string(c.URN), c.Path)...).ID
}
