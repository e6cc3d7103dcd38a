package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/refs"
	"github.com/stackhist/hist/query/internal/analysis/runs"
)

// Lock is a run that found the stack locked.
type Lock struct {
	// Holder and Since are as the text gives them, and may be empty.
	Holder, Since string
	// Left is the unfinished work in the state now.
	Left []*runs.Unfinished
}

// Protection is a refusal to delete or replace a resource.
type Protection struct {
	Identity *index.Identity
	// Set is the event that last set the option, and Protected is what it is now.
	Set       *index.Event
	Protected bool
}

// LostUpstreamOutput is an output that a StackReference demands and its stack has dropped.
type LostUpstreamOutput struct{ Ref *refs.Verdict }

// MissingUpstream is a stack, or an output of it, that a StackReference has read before.
type MissingUpstream struct {
	Via           state.URN
	Stack, Output string
	LastHad       int
}

func (s Lock) describe(w Writer) Explanation { return Explanation{Text: w.lock(s)} }

func (s Protection) describe(w Writer) Explanation { return Explanation{Text: w.protection(s)} }

func (s LostUpstreamOutput) describe(w Writer) Explanation {
	return Explanation{Text: s.Ref.Describe(w.Writer)}
}

func (s MissingUpstream) describe(w Writer) Explanation {
	return Explanation{Text: w.missingUpstream(s.Via, s)}
}

// explainProblems explains the errors with which Pulumi refuses to go on.
func (x *explainer) explainProblems() {
	for _, p := range x.Said.Problems {
		switch p.Kind {
		case transcript.StackLocked:
			x.explainLock(p)
		case transcript.MissingOutput, transcript.MissingStack:
			x.explainUpstream(p)
		case transcript.DuplicateName:
			x.unmatched(DeclaredTwice, state.URN(p.URN).Short())
		case transcript.Protected:
			x.explainProtection(state.URN(p.URN))
		}
	}
}

func (x *explainer) explainLock(p transcript.Problem) {
	left := lists.Where(runs.UnfinishedAnalyzer.On(x.Pass), func(u *runs.Unfinished) bool { return u.Open })
	restOn(x.add(Cause{Topic: AboutRefusal, Story: Lock{p.Holder, p.Since, left}}, analysis.Warning, "lock"), left...)
}

func (x *explainer) explainProtection(urn state.URN) {
	id := x.Identify(transcript.Resource{URN: string(urn)})
	if id == nil {
		x.unmatched(UnknownResources, urn.Short())
		return
	}
	story := Protection{id, x.LastSet(id, diff.Options, "protect", x.Latest()), x.RecordUpTo(id, x.Latest()).Option("protect") == true}
	x.add(Cause{Topic: AboutRefusal, URN: id.URN(), Story: story}, analysis.Warning, "protect")
}

// explainUpstream explains a stack or an output that a StackReference no longer finds.
func (x *explainer) explainUpstream(p transcript.Problem) {
	for _, ref := range refs.Analyzer.On(x.Pass) {
		if up := ref.Upstream; up != nil && ref.Open && up.Output == p.Output && sameStack(up.Stack.String(), p.Stack) {
			cause := Cause{Topic: AboutBrokenState, URN: up.Via, Path: p.Output, Story: LostUpstreamOutput{ref}}
			restOn(x.add(cause, analysis.Critical, ref.ID), ref)
			return
		}
	}
	for _, id := range x.OfType(state.StackReferenceType) {
		if last := x.lastRead(id, p); last != index.Never {
			cause := Cause{Topic: AboutRefusal, URN: id.URN(), Path: p.Output, Story: MissingUpstream{id.URN(), p.Stack, p.Output, last}}
			x.add(cause, analysis.Warning, "upstream")
			return
		}
	}
	x.unmatched(UnknownUpstream, p.Stack, p.Output)
}

// lastRead returns the last version in which a StackReference had what is missing, or index.Never.
func (x *explainer) lastRead(reference *index.Identity, p transcript.Problem) int {
	end := index.Never
	for _, event := range slices.Backward(x.Timeline(reference)) {
		r := x.Record(event.After)
		name, _ := r.Side(diff.Inputs)["name"].(string)
		if _, had := r.StackOutputs()[p.Output]; sameStack(cmp.Or(name, r.ID), p.Stack) && (had || p.Output == "") {
			return x.LastBefore(end)
		}
		end = event.Ordinal
	}
	return index.Never
}

// sameStack reports whether two names end in the same stack and, where both have one, project.
// The first of two parts may be a project or an organisation.
func sameStack(a, b string) bool {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	shared := min(len(as), len(bs), 2)
	if len(as) != len(bs) && as[0] == bs[0] {
		shared = 1
	}
	return slices.Equal(as[len(as)-shared:], bs[len(bs)-shared:])
}
