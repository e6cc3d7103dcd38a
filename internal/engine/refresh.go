package engine

import (
	"bytes"
	"reflect"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
)

// refreshed returns what one refresh step found, if that is a change to a managed resource.
func refreshed(s *Step, secrets *secrets) (state.RefreshEvent, bool) {
	found := state.RefreshEvent{URN: string(s.URN), Gone: s.New == nil}
	if s.Old == nil || s.Old.External || s.URN.IsProvider() || !found.Gone && bytes.Equal(s.Old.Outputs, s.New.Outputs) {
		return found, false
	}
	oldSides, newSides := s.Old.sides(), s.New.sides()
	before, after := oldSides.decoded(), newSides.decoded()
	// An event may come without its properties.
	if !found.Gone && (len(after.Outputs) == 0 || reflect.DeepEqual(before.Outputs, after.Outputs)) {
		return found, false
	}
	safeBefore, safeAfter := secrets.hide(s.URN, oldSides, newSides), secrets.hide(s.URN, newSides, oldSides)
	if found.Before = encode(safeBefore); found.Gone {
		return found, true
	}
	found.After = encode(safeAfter)

	safeBefore, safeAfter = safeBefore.decoded(), safeAfter.decoded()
	for _, c := range diff.Properties(diff.Outputs, before.Outputs, after.Outputs) {
		if !c.Real() {
			continue
		}
		path := upToSecret(c.Path, safeBefore, safeAfter)
		if governs(before.Inputs, c.OldPath) || governs(before.Inputs, c.Path) || governs(after.Inputs, c.Path) {
			found.Paths = append(found.Paths, path)
		}
		if at := state.PathOf(path); safeBefore.isSecret(at) || safeAfter.isSecret(at) {
			found.Masked = append(found.Masked, path)
		}
	}
	found.Paths, found.Masked = sortedSet(found.Paths), sortedSet(found.Masked)
	return found, true
}

// governs reports whether there is an input at an output's path.
func governs(inputs map[string]any, path state.Path) bool {
	return len(path) > 0 && !state.IsAbsent(path.Get(inputs))
}
