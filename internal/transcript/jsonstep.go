package transcript

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// readStep reads a step as it starts or, if finished is set, as it ends.
func (p *parser) readStep(r *run, js jsonStep, finished bool) *step {
	now, known := engineStatus(js.Op)
	if !known || !js.valid() {
		p.unreadStep(js.Op+" "+js.URN, js.Op+" "+js.URN)
		return nil
	}
	before, after := cmp.Or(js.Old, js.OldState), cmp.Or(js.New, js.NewState)
	earlier := r.refresh[js.URN]
	// The end of a refresh may be named for what it found: same, update or delete.
	now.refresh = now.refresh || finished && earlier != nil && earlier.open > 0
	removes := now.op == state.OpDelete || now.op == state.OpReplace || now.op == state.OpDeleteReplaced
	now.retained = removes && !now.refresh && before != nil && before.RetainOnDelete
	old := cmp.Or(before, &jsonState{})
	s := p.record(r, resourceOf(js.URN), old.ID, now)
	s.begun = !finished && (after == nil || after.Custom)
	if js.Op == string(state.OpReplace) && before != nil && s.Order == state.UnknownOrder {
		if s.Order = state.CreatesFirst; old.PendingReplacement {
			s.Order = state.DeletesFirst
		}
	}
	if after != nil && !s.Refresh {
		s.Provider = state.ProviderRef(after.Provider)
	}

	switch {
	case s.Refresh && (finished || js.Op != "refresh"):
		if earlier != nil {
			earlier.open--
			r.countsRefresh = r.countsRefresh || js.Op != "refresh"
		}
		if before != nil && after == nil {
			s.Op = state.OpDelete
		}
		s.showRefresh(js.marks(), before, after)
	case s.Refresh && earlier != nil:
		earlier.open++
	case s.Refresh:
		r.refresh[js.URN] = &refreshed{before: before, step: s, open: 1}
	default:
		// A preview does not show what its refresh read, but the next step starts from it.
		if earlier != nil && earlier.open > 0 {
			earlier.open = 0
			if before != nil {
				earlier.step.showRefresh(nil, earlier.before, before)
			}
		}
		s.showStep(js, now, before, after, finished)
	}
	return s
}

func (s *step) showStep(js jsonStep, now status, before, after *jsonState, finished bool) {
	if (now.op == state.OpUpdate || now.op == state.OpReplace || now.op == state.OpImport) && (!finished || len(s.Changes) == 0) {
		s.compareInputs(js, before, after)
	}
	if now.op == state.OpReplace {
		s.ReplaceKeys = lists.Distinct(slices.Concat(s.ReplaceKeys, js.replaceKeys()))
	}
	if before == nil && after == nil {
		return
	}
	if now.op == state.OpSame && before != nil && after != nil && before.Protect != after.Protect {
		s.option(OptionProtect)
	}
	creates, deletes := before == nil, after == nil
	old, next := cmp.Or(before, &jsonState{}), cmp.Or(after, &jsonState{})
	marks := js.marks()
	inputs := wholePicture(states{old.Inputs, next.Inputs, old.Outputs, marks}, creates, deletes)
	if now.op == state.OpUpdate && len(marks) == 0 && string(old.Inputs) == string(next.Inputs) {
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

func (s *step) showRefresh(marks []mark, before, after *jsonState) {
	if before == nil {
		return
	}
	s.compareRefresh(before, after)
	next := cmp.Or(after, &jsonState{})
	ofInputs, ofOutputs := slices.Clone(marks), marks
	for i, m := range marks {
		ofInputs[i].elsewhere, ofOutputs[i].elsewhere = !m.ofInputs, m.ofInputs
	}
	s.Inputs = wholePicture(states{before: before.Inputs, after: next.Inputs, marks: ofInputs}, false, after == nil)
	s.Outputs = wholePicture(states{before: before.Outputs, after: next.Outputs, marks: ofOutputs}, false, after == nil)
}

// marks returns the paths that the provider named or, failing those, the properties.
func (js jsonStep) marks() []mark {
	var marks []mark
	for _, path := range slices.Sorted(maps.Keys(js.DetailedDiff)) {
		kind, _ := js.DetailedDiff[path].kind()
		marks = append(marks, mark{path: path, kind: kind, ofInputs: js.DetailedDiff[path].InputDiff})
	}
	if len(marks) == 0 {
		for _, key := range slices.Concat(js.Diffs, js.DiffReasons) {
			marks = append(marks, mark{path: childPath("", key)})
		}
	}
	return marks
}

func (d jsonDiff) kind() (kind ChangeKind, replaces bool) {
	name, replaces := strings.CutSuffix(cmp.Or(d.Kind, d.DiffKind), "-replace")
	return cmp.Or(changeOfKind[name], Updated), replaces
}

// replaceKeys returns the paths that force a replacement, and the keys that none of them lies in.
func (js jsonStep) replaceKeys() []string {
	var keys []string
	detailed := map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(js.DetailedDiff)) {
		if _, replaces := js.DetailedDiff[path].kind(); replaces {
			keys, detailed[state.Property(path)] = append(keys, path), true
		}
	}
	return append(keys, lists.Where(slices.Concat(js.Keys, js.ReplaceReasons), func(key string) bool { return !detailed[key] })...)
}
