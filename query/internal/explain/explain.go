// Package explain matches what Pulumi printed with a history, and ties each thing in the text to
// the verdicts of the analyses.
package explain

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/replace"
	"github.com/stackhist/hist/query/internal/history"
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
	Runs      []*Run
	Unmatched []Unmatched
}

// OfOtherStack reports whether the text is not about this stack at all.
func (r *Result) OfOtherStack() bool {
	return len(r.Unmatched) > 0 && r.Unmatched[0].Lack == OtherStack
}

// Complete reports whether the history accounts for all of the text, and no run in it is cut short.
func (r *Result) Complete() bool {
	lacks := slices.ContainsFunc(r.Unmatched, func(u Unmatched) bool { return u.Lack != NothingToExplain })
	cutShort := slices.ContainsFunc(r.Runs, func(run *Run) bool { return !run.Ended && !run.Failed })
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
	// Verdicts are what it rests on.
	Verdicts []analysis.Verdict

	// size counts the resources that are replaced.
	size int
}

// Story holds the facts of a Cause. Each kind is declared beside the rule that finds it.
type Story interface{ story() }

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

// explainer matches one text with one history.
type explainer struct {
	*analysis.Pass
	Flaps  *flap.Finder
	said   *transcript.Transcript
	result *Result

	// names are the stack's name, and the others that its URNs have had.
	names    []state.StackName
	ledgers  map[int]*drift.Ledger
	cascades map[int][]*replace.Cascade
	// places holds where each cause is in the result, by id.
	places map[string]int
	// mentions holds the resource that each error names, and physicalNames each resource's name.
	mentions      map[string]*index.Identity
	physicalNames map[int]string
	// twins are the resources that the text does not tell from a namesake.
	twins   map[string]bool
	bySteps bool
}

// Explain returns the history behind a text. The checkup must be of the whole history.
func Explain(c *analysis.Pass, said *transcript.Transcript) *Result { return explain(c, said, false) }

// BySteps is Explain for a reader who goes by the steps and their differences. Of an update's plain
// changes, which can be thousands, only the first becomes a cause.
func BySteps(c *analysis.Pass, said *transcript.Transcript) *Result { return explain(c, said, true) }

func explain(c *analysis.Pass, said *transcript.Transcript, bySteps bool) *Result {
	x := &explainer{
		Pass: c, Flaps: flap.FinderOf(c), said: said, result: &Result{}, names: namesOf(c.History), bySteps: bySteps,
		ledgers: map[int]*drift.Ledger{}, places: map[string]int{}, twins: map[string]bool{},
		mentions: map[string]*index.Identity{}, physicalNames: map[int]string{}, cascades: map[int][]*replace.Cascade{},
	}
	if said.NamesStack() && !slices.ContainsFunc(x.names, said.IsAbout) {
		x.unmatched(OtherStack, append(lists.Map(said.Stacks, state.StackName.String), said.RootNames...)[0])
		return x.result
	}
	x.explainFaults()
	x.explainPending()
	x.explainProblems()
	x.explainRuns()
	if said.UnreadCount > 0 {
		x.result.Unmatched = append(x.result.Unmatched, Unmatched{Lack: UnreadLines, Names: []string{said.UnreadStep}, Count: said.UnreadCount})
	}
	slices.SortStableFunc(x.result.Causes, weightierFirst)
	if len(x.twins) > 0 {
		x.unmatched(Namesakes, slices.Sorted(maps.Keys(x.twins))...)
	}
	return x.result
}

// ledgerOf returns what refreshes found of one resource. A text is about few, so the whole ledger is not needed.
func (x *explainer) ledgerOf(id *index.Identity) *drift.Ledger {
	if x.ledgers[id.Number] == nil {
		x.ledgers[id.Number] = drift.Find(x.Flaps, history.Scope{Resource: id, To: x.Latest()})
	}
	return x.ledgers[id.Number]
}

func (x *explainer) driftOf(id *index.Identity) []*drift.Verdict { return x.ledgerOf(id).Drift }

// add notes a cause. It takes the place of an equal one, so that of several runs the last counts;
// but a prediction never takes the place of what happened. The parts tell it from others of its
// topic, resource and path.
func (x *explainer) add(c Cause, severity analysis.Severity, parts ...string) *Cause {
	c.Head = analysis.New("explanation", true, severity, append(parts, string(c.Topic), string(c.URN), c.Path)...)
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
