package transcript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/engine"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// refreshed is a resource as it was before its refresh.
type refreshed struct {
	before *engine.State
	step   *step
	open   int // refreshes that have begun and not ended; old copies share the URN
}

// readStep reads a step as it starts or, if finished is set, as it ends.
func (p *parser) readStep(r *run, e engine.Step, finished bool) *step {
	now, known := engineStatus(e.Op)
	if !known || !isStep(e) {
		p.unreadStep(e.Op + " " + string(e.URN))
		return nil
	}
	if e.Op == "import-replacement" { // its old state is what it has read, and not what it replaces
		e.Old, e.New = nil, nil
	}
	compact(e.Old)
	compact(e.New)
	earlier := r.refresh[e.URN]
	// The end of a refresh may be named for what it found: same, update or delete.
	now.refresh = now.refresh || finished && earlier != nil && earlier.open > 0
	old := cmp.Or(e.Old, &engine.State{})
	now.retained = now.op.Destroys() && !now.refresh && old.RetainOnDelete
	id := old.ID
	if now.op == state.OpRead && e.New != nil {
		id = e.New.ID
	}
	s := p.record(r, resourceOf(string(e.URN)), id, now)
	s.begun = !finished && (e.New == nil || e.New.Custom)
	switch {
	case s.Order != state.UnknownOrder:
	case e.Op == "create-replacement", e.Op == "replace" && old.PendingReplacement: // the old copy is gone already
		s.Order = state.DeletesFirst
	case e.Op == "replace" && r.Form == JSON && e.Old != nil:
		s.Order = state.CreatesFirst
	}
	if e.New != nil && !s.Refresh {
		s.Provider = e.New.Provider
	}

	switch {
	case s.Refresh && (finished || e.Op != "refresh"):
		if earlier != nil {
			earlier.open--
			r.countsRefresh = r.countsRefresh || e.Op != "refresh"
		}
		if e.Old != nil && e.New == nil {
			s.Op = state.OpDelete
		}
		s.showRefresh(marksOf(e), e.Old, e.New)
	case s.Refresh && earlier != nil:
		earlier.open++
	case s.Refresh:
		r.refresh[e.URN] = &refreshed{before: e.Old, step: s, open: 1}
	default:
		// A preview does not show what its refresh read, but the next step starts from it.
		if earlier != nil && earlier.open > 0 {
			earlier.open = 0
			if e.Old != nil {
				earlier.step.showRefresh(nil, earlier.before, e.Old)
			}
		}
		s.noteOptions(e, now.op)
		s.showStep(e, now, finished)
	}
	return s
}

// compact drops the indentation of a state's values, which is most of a preview.
func compact(s *engine.State) {
	if s == nil {
		return
	}
	for _, text := range []*json.RawMessage{&s.Inputs, &s.Outputs, &s.ReplacementTrigger} {
		var out bytes.Buffer
		if json.Compact(&out, *text) == nil {
			*text = bytes.Clone(out.Bytes())
		}
	}
}

func (s *step) noteOptions(e engine.Step, op state.Op) {
	if e.Old == nil || e.New == nil {
		return
	}
	writes := op == state.OpUpdate || op == state.OpReplace || op == state.OpImport
	if writes && (e.Old.Provider != e.New.Provider || slices.Contains(e.Keys, string(OptionProvider))) {
		s.option(OptionProvider)
	}
	if was, is := e.Old.ReplacementTrigger, e.New.ReplacementTrigger; writes && len(was) > 0 && len(is) > 0 && !bytes.Equal(was, is) {
		s.option(OptionTrigger)
	}
	if (writes || op == state.OpSame) && e.Old.Protect != e.New.Protect {
		s.option(OptionProtect)
	}
}

func (s *step) showStep(e engine.Step, now status, finished bool) {
	marks := marksOf(e)
	s.name(lists.Map(marks, func(m mark) Change { return Change{m.path, cmp.Or(m.kind, Updated)} }))
	if now.op == state.OpReplace {
		s.ReplaceKeys = lists.Distinct(slices.Concat(s.ReplaceKeys, e.ForcingPaths()))
	}
	if e.Old == nil && e.New == nil {
		return
	}
	creates, deletes := e.Old == nil, e.New == nil
	old, next := cmp.Or(e.Old, &engine.State{}), cmp.Or(e.New, &engine.State{})
	inputs := wholePicture(states{old.Inputs, next.Inputs, old.Outputs, marks}, creates, deletes)
	if now.op == state.OpUpdate && len(marks) == 0 && bytes.Equal(old.Inputs, next.Inputs) {
		inputs.MayHideChanges = true
	}
	s.show(inputs, false, now)

	// Before a step has ended, its new outputs are none, or a copy of the old ones.
	planned := (finished || now.op == state.OpReplace) && hasProperties(next.Outputs)
	if planned || deletes && hasProperties(old.Outputs) || finished && s.Type == state.RootType {
		outputs := states{before: old.Outputs, after: next.Outputs, marks: lists.Map(marks, mark.orElsewhere)}
		s.show(wholePicture(outputs, creates, deletes), true, now)
	}
}

func hasProperties(object []byte) bool { return slices.Contains(object, ':') }

func (m mark) orElsewhere() mark {
	m.elsewhere = true
	return m
}

func (s *step) showRefresh(marks []mark, before, after *engine.State) {
	if before == nil {
		return
	}
	if after != nil {
		s.name(lists.Distinct(slices.Concat(changesOf(diff.Inputs, before.Inputs, after.Inputs), changesOf(diff.Outputs, before.Outputs, after.Outputs))))
	}
	next := cmp.Or(after, &engine.State{})
	ofInputs, ofOutputs := slices.Clone(marks), marks
	for i, m := range marks {
		ofInputs[i].elsewhere, ofOutputs[i].elsewhere = !m.ofInputs, m.ofInputs
	}
	s.Inputs = wholePicture(states{before: before.Inputs, after: next.Inputs, marks: ofInputs}, false, after == nil)
	s.Outputs = wholePicture(states{before: before.Outputs, after: next.Outputs, marks: ofOutputs}, false, after == nil)
}

func changesOf(side diff.Side, before, after []byte) []Change {
	if bytes.Equal(before, after) {
		return nil
	}
	changes := diff.Properties(side, decodeProperties(before), decodeProperties(after))
	return lists.Map(changes, func(c diff.Change) Change { return Change{c.Path.String(), Updated} })
}

// marksOf returns the paths that the provider named or, failing those, the properties.
func marksOf(e engine.Step) []mark {
	if len(e.DetailedDiff) == 0 {
		return lists.Map(e.Diffs, func(key string) mark { return mark{path: state.Path{key}.String()} })
	}
	return lists.Map(slices.Sorted(maps.Keys(e.DetailedDiff)), func(path string) mark {
		kind, _ := e.DetailedDiff[path].Change()
		return mark{path: path, kind: ChangeKind(kind), ofInputs: e.DetailedDiff[path].InputDiff}
	})
}
