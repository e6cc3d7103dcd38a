package cloud

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
)

// refreshed returns the drift that one refresh step found: real changes to outputs that an input
// governs. It must be judged here, since the values are not kept.
func refreshed(step step) (state.RefreshEvent, bool) {
	found := state.RefreshEvent{URN: step.URN, Gone: step.New == nil}
	if step.Old == nil || step.Old.External || step.Old.Delete {
		return found, false
	}
	if found.Gone {
		return found, true
	}
	before, after := properties(step.Old.Outputs), properties(step.New.Outputs)
	if len(before) == 0 || len(after) == 0 {
		return found, false // the event came without its properties
	}
	oldInputs, newInputs := properties(step.Old.Inputs), properties(step.New.Inputs)
	for _, change := range diff.Properties(diff.Outputs, before, after) {
		if change.Real() && (governs(oldInputs, change.OldPath) || governs(oldInputs, change.Path) || governs(newInputs, change.Path)) {
			found.Paths = append(found.Paths, change.Path.String())
		}
	}
	slices.Sort(found.Paths)
	found.Paths = slices.Compact(found.Paths)
	return found, len(found.Paths) > 0
}

// governs reports whether there is an input at an output's path.
func governs(inputs map[string]any, path state.Path) bool {
	return len(path) > 0 && !state.IsAbsent(path.Get(inputs))
}

func properties(text []byte) map[string]any {
	object, _ := state.Decode(text, nil).(map[string]any)
	return object
}
