package transcript

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/stackhist/hist/internal/state"
)

// tense is what a piece of text shows of whether its run was carried out.
type tense int

const (
	unsure tense = iota
	predicted
	happened
)

func tenseOf(preview bool) tense {
	if preview {
		return predicted
	}
	return happened
}

// run gathers the many lines or events about each resource into one step.
type run struct {
	Run
	tense   tense
	steps   []*step
	byKey   map[stepKey][]*step
	refresh map[state.URN]*refreshed // JSON only
	total   int                      // of the changes in the summary, where it gives one
	// countsRefresh is set if events name a refresh for what it found, as only `pulumi refresh` does.
	countsRefresh bool

	roots    map[bool]*step // by Refresh
	lastRead *step
}

type stepKey struct {
	name    string // a URN or a label
	refresh bool
}

type step struct {
	Step
	begun bool // the last word on it was that it is under way
	// The ranks are those of the parts of a replacement that the pictures are from.
	inputRank, outputRank int
	column                int // of its properties in --diff
}

func (p *parser) startRun(t tense) *run {
	r := &run{tense: t, byKey: map[stepKey][]*step{}, refresh: map[state.URN]*refreshed{}, roots: map[bool]*step{}}
	p.endDiff()
	p.runs = append(p.runs, r)
	return r
}

func (p *parser) current() *run { return p.runs[len(p.runs)-1] }

// runIn returns the run that text of this tense belongs to. Where headers were cut off, a
// change of tense is the only sign of a new run.
func (p *parser) runIn(t tense) *run {
	if len(p.runs) == 0 {
		return p.startRun(t)
	}
	r := p.current()
	r.tense = cmp.Or(r.tense, t)
	if t != unsure && t != r.tense && (r.Kind == "" || r.Counts != nil) {
		next := p.startRun(t)
		if t == happened {
			next.Kind, next.Stack = r.Kind, r.Stack
		}
		return next
	}
	return r
}

// root returns the step of the stack's own resource, or nil.
func (r *run) root() *step { return cmp.Or(r.roots[false], r.roots[true]) }

// stepsOf returns the resource's steps, whether they were seen by URN or by type and name.
func (r *run) stepsOf(res Resource, refresh bool) []*step {
	steps := slices.Clip(r.byKey[stepKey{res.URN, refresh}])
	for _, s := range r.byKey[stepKey{res.label(), refresh}] {
		if s.URN == "" || res.URN == "" {
			steps = append(steps, s)
		}
	}
	return steps
}

// find returns the step of which an operation on the resource is a part, or nil. The id tells an
// old copy from the live one.
func (r *run) find(res Resource, id string, refresh bool, op state.Op) *step {
	var found *step
	for _, s := range r.stepsOf(res, refresh) {
		if id != "" && s.ID != "" && id != s.ID {
			continue
		}
		replaces := min(weight(op), weight(s.Op)) == weight(state.OpDeleteReplaced) && (op == state.OpReplace || s.Op == state.OpReplace)
		if s.Op == op {
			return s
		}
		if op == state.OpSame || s.Op == state.OpSame || replaces || refresh {
			found = s
		}
	}
	return found
}

// latest returns the resource's step that an error is about, or nil.
func (r *run) latest(res Resource) *step {
	for _, s := range r.stepsOf(res, false) {
		if s.Failed {
			return s
		}
	}
	return cmp.Or(r.find(res, "", false, state.OpSame), r.find(res, "", true, state.OpSame))
}

// maxNamesakes bounds the steps that are kept under one label or URN.
const maxNamesakes = 16

// record notes an operation on a resource and returns the resource's step.
func (p *parser) record(r *run, res Resource, id string, now status) *step {
	refresh := now.refresh || r.Kind == "refresh"
	p.learnStack(r, res)
	s := r.find(res, id, refresh, now.op)
	// Two blocks whose URNs were removed are not known to be about one resource.
	if s == nil || res.Name == gap {
		s = r.addStep(res, refresh, now.op)
	}
	if res.URN != "" && s.URN == "" {
		s.Resource = res
	}
	if key := (stepKey{res.URN, refresh}); res.URN != "" && res.Name != gap && len(r.byKey[key]) < maxNamesakes && !slices.Contains(r.byKey[key], s) {
		r.byKey[key] = append(r.byKey[key], s)
	}
	// The parts come as deletion, replacement, creation; or else the other way round.
	switch {
	case s.Op == state.OpDeleteReplaced && now.op == state.OpReplace && !now.newCopy:
		s.Order = state.DeletesFirst
	case s.Op != state.OpReplace && now.newCopy:
		s.Order = state.CreatesFirst
	}
	if weight(now.op) >= weight(s.Op) {
		s.Op = now.op
	}
	s.ID, s.Retained = cmp.Or(s.ID, id), s.Retained || now.retained
	return s
}

func (r *run) addStep(res Resource, refresh bool, op state.Op) *step {
	s := &step{Step: Step{Resource: res, Op: state.OpSame, Refresh: refresh}}
	r.steps = append(r.steps, s)
	if key := (stepKey{res.label(), refresh}); len(r.byKey[key]) < maxNamesakes {
		r.byKey[key] = append(r.byKey[key], s)
	}
	switch {
	case res.Type == state.RootType:
		r.roots[refresh] = s
	case op == state.OpRead:
		r.lastRead = s
	case slices.Contains(countedOps, op):
		// A summary that came before this step is another run's.
		r.Ended = false
	}
	return s
}

// show sets a picture. Of the parts of a replacement, the creation has the plainest.
func (s *step) show(picture *Picture, outputs bool, part status) {
	rank := 1
	if part.newCopy {
		rank = 2
	} else if part.op == state.OpDeleteReplaced {
		rank = 0
	}
	if outputs && rank >= s.outputRank {
		s.Outputs, s.outputRank = picture, rank
	}
	if !outputs && rank >= s.inputRank {
		s.Inputs, s.inputRank = picture, rank
	}
}

// weight decides which operation names a step that was reported as several.
func weight(op state.Op) int {
	switch op {
	case state.OpSame:
		return 0
	case state.OpDeleteReplaced:
		return 1
	case state.OpReplace:
		return 3
	}
	return 2
}

// name takes a list of the step's changes. Pulumi may print several, of which some are cut short.
func (s *step) name(changes []Change) {
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Path == "" || state.IsBookkeeping(state.Property(c.Path), true) })
	if len(changes) > len(s.Changes) {
		s.Changes = changes
	}
}

func (s *step) option(o Option) {
	if !slices.Contains(s.Options, o) {
		s.Options = append(s.Options, o)
	}
}

func (r *run) finish() Run {
	r.Preview = r.tense != happened
	r.Steps = slices.Grow(r.Steps, len(r.steps))
	for _, s := range r.steps {
		// A preview does not say that its refresh found a resource gone; it creates it again.
		if next := r.find(s.Resource, "", false, state.OpCreate); s.Refresh && next != nil && next.Op == state.OpCreate {
			s.Op = state.OpDelete
		}
		if s.Refresh && s.Op == state.OpSame && len(s.Changes) > 0 {
			s.Op = state.OpUpdate
		}
		s.Unfinished = s.Unfinished || s.begun && !r.Preview && !r.Ended && s.acts()
		r.Failed = r.Failed || s.Failed
		r.Steps = append(r.Steps, s.Step)
	}
	r.Missing = r.missing()
	return r.Run
}

// acts reports whether the step asks something of a provider.
func (s *step) acts() bool {
	return (s.Op != state.OpSame || s.Refresh) && s.Type != state.RootType && !s.Failed
}

// repeats reports whether a run is a second print of one of the last two, as in an error that
// quotes the output that was already streamed.
func repeats(earlier []Run, r Run) bool {
	return slices.ContainsFunc(earlier[max(0, len(earlier)-2):], func(e Run) bool { return reflect.DeepEqual(e, r) })
}
