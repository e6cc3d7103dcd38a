// Package match finds what a text of Pulumi's means in a history: the resources that it names, the
// version that its run became, and the steps that it takes. It fills in from the state what the text
// leaves out, and judges nothing.
package match

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/history"
)

// Matcher matches one text with one history.
type Matcher struct {
	*analysis.Pass
	Said *transcript.Transcript
	// Namesakes are the resources that the text does not tell from another of their type and name.
	Namesakes map[string]bool

	// names are the stack's name, and the others that its URNs have had.
	names []state.StackName
	// mentions holds the resource that each error names, and physicalNames each resource's name.
	mentions      map[string]*index.Identity
	physicalNames map[int]string
}

// New returns a Matcher. The pass must be of the whole history.
func New(p *analysis.Pass, said *transcript.Transcript) *Matcher {
	return &Matcher{
		Pass: p, Said: said, Namesakes: map[string]bool{}, names: namesOf(p.History),
		mentions: map[string]*index.Identity{}, physicalNames: map[int]string{},
	}
}

// OtherStack returns the stack that the text is about if that is not this one, and otherwise "".
func (m *Matcher) OtherStack() string {
	if !m.Said.NamesStack() || slices.ContainsFunc(m.names, m.Said.IsAbout) {
		return ""
	}
	return append(lists.Map(m.Said.Stacks, state.StackName.String), m.Said.RootNames...)[0]
}

// Run is a run of the text, in the terms of the history.
type Run struct {
	transcript.Run
	// Known are the steps on resources that the history has, those of the run's refresh included.
	// Strangers are those on new resources, on ones that it lacks, and on namesakes.
	Known, Strangers []*Step
	// Unreached are the steps that the run's preview had and the run did not get to.
	Unreached []transcript.Step
	// Ordinal is the version that the run became, or index.Never. Base is the one that it ran on.
	Ordinal, Base int
	// Fit is what it has in common with that version, and Rivals are the versions that fit as well.
	Fit    []Likeness
	Rivals []int
	// Later is a history that has the run as the version At: the stack's own if the run became a
	// version, and otherwise one in which it is planned.
	Later *history.History
	At    int

	// uncounted is how many steps of each operation failed, where the text does not say which.
	uncounted map[state.Op]int
}

// Step is a step of the history, with what the text says of it.
type Step struct {
	history.Step
	Said transcript.Step
	// Subject is the resource's URN. For a stranger in a table, it starts with "urn:...".
	Subject state.URN
	// IsStranger is set if the stack's history does not have the resource.
	IsStranger bool
	// Alike are the paths that the provider takes for changed, though the text shows equal values.
	Alike []string
	// Misfit is set if the state is not as the text says, so that what it filled in may be wrong.
	Misfit bool
	// Rename is set for a deletion and a creation that are probably one resource.
	Rename *Rename
	// OldCopy is the one that the step deletes, if that is all it does.
	OldCopy *index.Episode
	// Abandoned is set if a setting of the resource has its provider leave the object in the cloud.
	Abandoned bool
}

// SparesCloud reports whether a deletion of the resource only takes it out of the state.
func (s *Step) SparesCloud() bool {
	return s.Said.Retained || s.Abandoned || !s.IsStranger && (!s.Before.Managed() || s.Before.Option("retainOnDelete") == true)
}

// IsImported reports whether a step is on a resource that the run itself brings into the stack.
func (r *Run) IsImported(s *Step) bool {
	return s.IsStranger && slices.ContainsFunc(r.Strangers, func(other *Step) bool { return other.Op == state.OpImport && other.Subject == s.Subject })
}

// HasValues reports whether the text gives more of a step than the names of its properties.
func (s *Step) HasValues() bool { return s.Said.Inputs != nil || s.Said.Outputs != nil }

// Readings returns what the run's refresh found.
func (r *Run) Readings() []*Step {
	return lists.Where(r.Known, func(s *Step) bool { return s.Said.Refresh })
}

// Writes returns the steps that change a resource, or would. It leaves out those that failed.
func (r *Run) Writes() []*Step {
	return lists.Where(slices.Concat(r.Known, r.Strangers), func(s *Step) bool { return !s.Said.Refresh && (r.Preview || !s.Said.Failed) })
}

// stepKey tells the steps of a run apart: by resource if the history has it, and otherwise by name.
type stepKey struct {
	identity *index.Identity
	name     string
	refresh  bool
}

func (m *Matcher) keyOf(s transcript.Step) stepKey {
	if id := m.identifyStep(s); id != nil {
		return stepKey{identity: id, refresh: s.Refresh}
	}
	return stepKey{name: s.Short(), refresh: s.Refresh}
}

// Resolve looks up a run's resources and its version. Its preview, if any, may show more of each change.
func (m *Matcher) Resolve(run, preview transcript.Run) *Run {
	r := &Run{Run: run, Ordinal: index.Never, Base: m.Latest(), uncounted: uncountedSteps(run)}
	planned, reached := map[stepKey]transcript.Step{}, map[stepKey]bool{}
	for _, s := range lists.Where(preview.Steps, acts) {
		planned[m.keyOf(s)] = s
	}
	for _, said := range lists.Where(run.Steps, acts) {
		key := m.keyOf(said)
		reached[key] = true
		if plan, wasPlanned := planned[key]; wasPlanned && len(said.Changes) == 0 {
			said.Changes, said.Inputs, said.ReplaceKeys = plan.Changes, cmp.Or(plan.Inputs, said.Inputs), plan.ReplaceKeys
		}
		r.add(key.identity, said)
	}
	r.Unreached = lists.Where(preview.Steps, func(s transcript.Step) bool { return Writes(s) && !reached[m.keyOf(s)] })
	if wasKilled := len(m.LeftPending(r)) > 0; !r.Preview && !wasKilled {
		m.matchVersion(r)
		m.findFailedSteps(r)
	}
	if r.Ordinal != index.Never {
		r.Base = m.Previous(r.Ordinal)
	}
	m.joinAliasedReplacements(r)
	m.addUnprinted(r)
	m.complete(r)
	for _, s := range r.Writes() {
		abandons := func(t facts.Term) bool { return t.Role == facts.Abandons }
		s.Abandoned = s.Op.Destroys() && slices.ContainsFunc(m.Facts.Type(s.Before.Type).OnDelete(s.Before.Side(diff.Outputs)), abandons)
	}
	m.plan(r)
	return r
}

func (r *Run) add(id *index.Identity, said transcript.Step) *Step {
	s := &Step{Said: said, IsStranger: id == nil}
	s.Identity, s.Op, s.ReplaceKeys, s.Order = id, said.Op, said.ReplaceKeys, said.Order
	if s.IsStranger {
		r.Strangers = append(r.Strangers, s)
	} else {
		r.Known = append(r.Known, s)
	}
	return s
}

// plan gives a run the history in which it is a version.
func (m *Matcher) plan(r *Run) {
	if r.Later, r.At = m.History, r.Ordinal; r.Ordinal != index.Never {
		return
	}
	p := &history.Plan{Kind: state.KindUpdate, Preview: r.Preview}
	if r.Kind == state.KindDestroy {
		p.Kind = r.Kind
	}
	p.Readings = lists.Map(r.Readings(), func(s *Step) *history.Step { return &s.Step })
	taken := map[*index.Identity]bool{}
	for _, s := range r.Writes() {
		isNew := s.IsStranger && (s.Op == state.OpCreate || s.Op == state.OpImport)
		if isNew || !s.IsStranger && s.Op != state.OpDeleteReplaced && !taken[s.Identity] {
			p.Steps, taken[s.Identity] = append(p.Steps, &s.Step), true
		}
	}
	r.Later = m.WithPlan(p)
	r.At = r.Later.Latest()
}

// acts reports whether a step changes a resource, or finds it changed.
func acts(s transcript.Step) bool {
	return s.Type != state.RootType && s.Op != state.OpSame && s.Op != state.OpRead && s.Op != state.OpDiscard
}

// Writes reports whether a step changes a resource, which a refresh never does.
func Writes(s transcript.Step) bool { return acts(s) && !s.Refresh }

// FailsOnResource reports whether a step is marked as failed. The stack's own row only repeats that one did.
func FailsOnResource(s transcript.Step) bool { return s.Failed && s.Type != state.RootType }
