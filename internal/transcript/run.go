package transcript

import (
	"cmp"
	"reflect"
	"slices"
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
	byKey   map[stepKey]*step
	refresh map[string]*refreshed // by URN; JSON only
}

type stepKey struct {
	name    string // a URN or a label
	refresh bool
}

type step struct {
	Step
	changeAt map[changeKey]int
}

type changeKey struct {
	path   string
	output bool
}

func (p *parser) startRun(t tense) *run {
	r := &run{tense: t, byKey: map[stepKey]*step{}, refresh: map[string]*refreshed{}}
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

func (r *run) count(op Op, n int) {
	if r.Counts == nil {
		r.Counts = map[Op]int{}
	}
	r.Counts[op] = n
}

// find returns the resource's step, whether it was seen by URN or by type and name.
func (r *run) find(res Resource, refresh bool) *step {
	if s := r.byKey[stepKey{res.URN, refresh}]; s != nil {
		return s
	}
	if s := r.byKey[stepKey{res.label(), refresh}]; s != nil && (s.URN == "" || res.URN == "") {
		return s
	}
	return nil
}

// record notes an operation on a resource and returns the resource's step.
func (p *parser) record(r *run, res Resource, op Op, refresh bool) *step {
	refresh = refresh || r.Kind == "refresh"
	p.learnStack(r, res)
	s := r.find(res, refresh)
	if s == nil {
		s = &step{Step: Step{Resource: res, Op: OpSame, Refresh: refresh}}
		r.steps = append(r.steps, s)
		r.byKey[stepKey{res.label(), refresh}] = s
	}
	if res.URN != "" {
		s.Resource = res
		r.byKey[stepKey{res.URN, refresh}] = s
	}
	if weight(op) >= weight(s.Op) {
		s.Op = op
	}
	return s
}

// weight decides which operation names a step that was reported as several.
func weight(op Op) int {
	switch op {
	case OpSame:
		return 0
	case OpDeleteReplaced:
		return 1
	case OpReplace:
		return 3
	}
	return 2
}

// change adds a change, or what it says beyond an earlier one at the same path.
func (s *step) change(c Change) {
	key := changeKey{c.Path, c.Output}
	at, seen := s.changeAt[key]
	if !seen {
		if s.changeAt == nil {
			s.changeAt = map[changeKey]int{}
		}
		s.changeAt[key] = len(s.Changes)
		s.Changes = append(s.Changes, c)
		return
	}
	known := &s.Changes[at]
	if known.Kind != c.Kind {
		known.Kind = Updated // --diff shows a change of type as a deletion and an addition
	}
	known.Replace = known.Replace || c.Replace
	known.Old, known.New = cmp.Or(known.Old, c.Old), cmp.Or(known.New, c.New)
}

func (s *step) option(o Option) {
	if !slices.Contains(s.Options, o) {
		s.Options = append(s.Options, o)
	}
}

func (r *run) finish() Run {
	r.Preview = r.tense != happened
	for _, s := range r.steps {
		// A preview does not say that its refresh found a resource gone; it creates it again.
		if next := r.find(s.Resource, false); s.Refresh && next != nil && next.Op == OpCreate {
			s.Op = OpDelete
		}
		s.Predicted = r.Preview
		if s.Refresh && s.Op == OpSame && len(s.Changes) > 0 {
			s.Op = OpUpdate
		}
		s.Changes = dropCoarse(s.Changes)
		r.Failed = r.Failed || s.Failed
		r.Steps = append(r.Steps, s.Step)
	}
	return r.Run
}

// dropCoarse drops a table's top-level change where a diff of the same step went deeper.
func dropCoarse(changes []Change) []Change {
	deeper := map[changeKey]bool{}
	for _, c := range changes {
		if top := topLevel(c.Path); top != c.Path {
			deeper[changeKey{top, c.Output}] = true
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return deeper[changeKey{c.Path, c.Output}] })
}

// repeats reports whether a run is a second print of one of the last two, as in an error that
// quotes the output that was already streamed.
func repeats(earlier []Run, r Run) bool {
	return slices.ContainsFunc(earlier[max(0, len(earlier)-2):], func(e Run) bool { return reflect.DeepEqual(e, r) })
}
