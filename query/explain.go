package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/internal/words"
)

// Topic is the kind of thing that an Explanation is about.
type Topic string

// The topics.
const (
	// AboutBrokenState is an integrity error, or an output that a StackReference lost.
	AboutBrokenState Topic = "broken"
	// AboutRefusal is a lock, a protected resource, or a missing stack or stack output.
	AboutRefusal     Topic = "refusal"
	AboutOldCopies   Topic = "old-copies"
	AboutPending     Topic = "pending"
	AboutFailure     Topic = "failure"
	AboutReplacement Topic = "replacement"
	AboutDeletion    Topic = "deletion"
	AboutDrift       Topic = "drift"
	AboutCreation    Topic = "creation"
	AboutFlap        Topic = "flap"
	// AboutNoise is a difference in spelling alone, or in an output that no input governs.
	AboutNoise Topic = "noise"
	// AboutChange is a change of an input for which the history has no finding.
	AboutChange Topic = "change"
)

// topics is the order in which equally severe explanations are given.
var topics = []Topic{
	AboutBrokenState, AboutRefusal, AboutOldCopies, AboutPending, AboutFailure, AboutReplacement,
	AboutDeletion, AboutDrift, AboutCreation, AboutFlap, AboutChange, AboutNoise,
}

// Explained is the history behind a Message.
type Explained struct {
	// Explanations has one entry for each cause, worst first.
	Explanations []*Explanation `json:"explanations"`
	Runs         []RunInText    `json:"runs"`
	// Unmatched says what in the text the history does not account for.
	Unmatched []string `json:"unmatched"`
	Notes     []string `json:"notes"`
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
	// Effect is what the text's run does to a resource whose property differs.
	Effect Effect `json:"effect,omitempty"`
	// Change holds the text's values for a plain change, if it shows them.
	Change *Change `json:"change,omitempty"`
	// Tree is a replacement's root cause with all that follows from it.
	Tree       *Node        `json:"tree,omitempty"`
	Precedents []Precedent  `json:"precedents,omitempty"`
	Findings   []AnyFinding `json:"findings"`

	// size counts the resources that are replaced.
	size int
}

// Precedent is an earlier version in which the root of a predicted replacement changed likewise.
type Precedent struct {
	Version string   `json:"version"`
	Paths   []string `json:"paths"`
	// CameTrue is set if the replacement followed.
	CameTrue bool `json:"came_true"`
}

// restOn adds findings, each once.
func restOn[T AnyFinding](e *Explanation, findings ...T) {
	known := map[string]bool{}
	for _, f := range e.Findings {
		known[f.Common().ID] = true
	}
	for _, f := range findings {
		if id := f.Common().ID; !known[id] {
			known[id] = true
			e.Findings = append(e.Findings, f)
		}
	}
}

// retell takes over a finding's evidence and advice.
func (e *Explanation) retell(f AnyFinding) {
	restOn(e, f)
	e.Evidence, e.Next = append(e.Evidence, f.Common().Evidence...), append(e.Next, f.Common().Next...)
}

// explainer matches one Message with one history.
type explainer struct {
	*History
	said      *transcript.Transcript
	diagnosis *Diagnosis
	result    *Explained

	names   []state.StackName
	flapsOn map[int][]*Flap
	driftOn map[int][]*Drift
	places  map[string]int // of each explanation in the result, by id
	twins   map[string]bool
	// liveByID is filled by identifyStep.
	liveByID map[string][]*index.Identity
}

// Explain returns the history behind what Pulumi printed.
func (h *History) Explain(m *Message) (*Explained, error) {
	x := &explainer{
		History: h, said: m.text, names: h.ownNames(), result: NothingExplained(),
		flapsOn: map[int][]*Flap{}, driftOn: map[int][]*Drift{}, places: map[string]int{}, twins: map[string]bool{},
	}
	switch {
	case m.Empty():
		return x.result, nil
	case m.NamesStack() && !slices.ContainsFunc(x.names, m.IsAbout):
		other := slices.Concat(m.Stacks(), m.text.RootNames)[0]
		x.result.Unmatched = []string{fmt.Sprintf("The text is about %s, not %s.", other, h.Stack())}
		return x.result, nil
	}
	x.result.Unmatched = []string{}
	if err := x.lookUp(); err != nil {
		return nil, err
	}
	x.explainFaults()
	x.explainPending()
	x.explainProblems()
	x.explainRuns()
	x.finish()
	return x.result, nil
}

// NothingExplained is the answer to a Message that is empty.
func NothingExplained() *Explained {
	return &Explained{
		Explanations: []*Explanation{}, Runs: []RunInText{}, Notes: []string{},
		Unmatched: []string{
			"Nothing in the text looks like a Pulumi error, log or preview. Pulumi prints errors to stderr, so pipe it with 2>&1.",
		},
	}
}

func (x *explainer) lookUp() (err error) {
	if x.diagnosis, err = x.Doctor(Filter{All: true}); err != nil {
		return err
	}
	for _, f := range x.diagnosis.Flapping {
		x.flapsOn[f.identity.Number] = append(x.flapsOn[f.identity.Number], f)
	}
	for _, d := range x.diagnosis.Drift {
		x.driftOn[d.identity.Number] = append(x.driftOn[d.identity.Number], d)
	}
	return nil
}

// add starts an explanation. It takes the place of one of the same cause, so that of several runs
// the last counts; but a prediction never takes the place of what happened.
func (x *explainer) add(topic Topic, urn URN, path string, predicted bool, severity Severity, marks ...string) *Explanation {
	e := &Explanation{
		Topic: topic, URN: urn, Path: x.text(path), Predicted: predicted, Findings: []AnyFinding{},
		Finding: newFinding("explanation", true, severity, append(marks, string(topic), string(urn), path)...),
	}
	switch at, known := x.places[e.ID]; {
	case !known:
		x.places[e.ID] = len(x.result.Explanations)
		x.result.Explanations = append(x.result.Explanations, e)
	case !predicted || x.result.Explanations[at].Predicted:
		x.result.Explanations[at] = e
	}
	return e
}

// settle marks an explanation of something that is over.
func (e *Explanation) settle() { e.Open, e.Severity = false, Info }

func (x *explainer) unmatched(format string, arguments ...any) {
	if text := fmt.Sprintf(format, arguments...); len(x.result.Unmatched) < 20 && !slices.Contains(x.result.Unmatched, text) {
		x.result.Unmatched = append(x.result.Unmatched, text)
	}
}

// weightierFirst is the order of explanations. What stopped a run leads even if it is over, since
// that is what was asked about.
func weightierFirst(a, b *Explanation) int {
	placeA, placeB := slices.Index(topics, a.Topic), slices.Index(topics, b.Topic)
	lastToStop := slices.Index(topics, AboutFailure)
	return cmp.Or(
		oneIf(placeA > lastToStop)-oneIf(placeB > lastToStop),
		worseFirst(&a.Finding, &b.Finding),
		placeA-placeB,
		b.size-a.size,
	)
}

func (x *explainer) finish() {
	slices.SortStableFunc(x.result.Explanations, weightierFirst)
	if len(x.twins) > 0 {
		x.unmatched("%s: several resources have this type and name. With --diff, Pulumi prints their URNs.",
			words.List(slices.Sorted(maps.Keys(x.twins)), 3))
	}
	told := map[string]bool{}
	for _, e := range x.result.Explanations {
		for _, f := range e.Findings {
			told[f.Common().ID] = true
		}
	}
	untold := lists.Where(x.diagnosis.Entries(), func(e Entry) bool { return e.Severity == Critical && !told[e.ID] && !told[e.EchoOf] })
	if x.result.Notes = x.Gaps(); len(untold) > 0 {
		x.result.Notes = append(x.result.Notes, fmt.Sprintf("Not in the text, but open and critical: %s%s. See %s",
			untold[0].Summary, when(len(untold) > 1, fmt.Sprintf("; and %d more", len(untold)-1)), x.command("doctor")))
	}
}

// adviseLog is the advice where there is no better.
func (x *explainer) adviseLog(e *Explanation, id *index.Identity) {
	e.advise("See what has happened to it.", x.command("log", x.argument(id)))
}
