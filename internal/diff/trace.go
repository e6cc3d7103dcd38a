package diff

import "github.com/stackhist/hist/internal/state"

// Origin says where a leaf was one version earlier, and how it has changed since.
type Origin struct {
	// Path is the leaf's earlier path: another one if it is in a list member that moved, and
	// none if that member is new.
	Path state.Path
	// Changed is set for a real change, which includes a leaf that was not there.
	Changed  bool
	Cosmetic Labels
	Unknown  bool
}

// Tracer follows leaves back from one set of properties to an earlier one, pairing list members
// as Properties does.
type Tracer struct {
	before, after map[string]any
	// byPosition takes a list member's index for its identity.
	byPosition bool
	lists      map[string]tracedList
}

type tracedList struct {
	origin    []int
	reordered bool
}

// NewTracer returns a Tracer. With byPosition, a leaf is compared with whatever had its path.
func NewTracer(before, after map[string]any, byPosition bool) *Tracer {
	return &Tracer{before: before, after: after, byPosition: byPosition, lists: map[string]tracedList{}}
}

// Trace returns the origin of the leaf at path in the later properties.
func (t *Tracer) Trace(path state.Path) Origin {
	var origin Origin
	var before, after any = t.before, t.after
	for depth, step := range path {
		oldStep := step
		oldList, wasList := before.([]any)
		newList, isList := after.([]any)
		if index, ok := step.(int); ok && wasList && isList && index < len(newList) {
			list := t.list(path[:depth], oldList, newList)
			if list.reordered && list.origin[index] != index && list.origin[index] != unmatched {
				origin.Cosmetic |= Order
			}
			if !t.byPosition && list.origin[index] == unmatched {
				return Origin{Changed: true}
			}
			if !t.byPosition {
				oldStep = list.origin[index]
			}
		}
		if _, hidden := before.(state.Secret); hidden {
			return Origin{Path: origin.Path, Unknown: true}
		}
		origin.Path = append(origin.Path, oldStep)
		before, after = state.Step(before, oldStep), state.Step(after, step)
	}

	changes := Values(before, after)
	if t.byPosition && len(changes) == 0 {
		origin.Cosmetic = 0
	}
	for _, c := range changes {
		origin.Changed = origin.Changed || c.Real()
		origin.Unknown = origin.Unknown || c.Unknown
		origin.Cosmetic |= c.Cosmetic
	}
	return origin
}

// Counterpart returns what the earlier properties have in the place of a path into the later ones,
// or state.Absent. If a secret hides the place, it returns that.
func (t *Tracer) Counterpart(path state.Path) any {
	var before, after any = t.before, t.after
	for depth, step := range path {
		if state.IsSecret(before) {
			break
		}
		oldStep := step
		oldList, wasList := before.([]any)
		newList, isList := after.([]any)
		if index, ok := step.(int); ok && wasList && isList && index < len(newList) {
			oldStep = t.list(path[:depth], oldList, newList).origin[index]
		}
		before, after = state.Step(before, oldStep), state.Step(after, step)
	}
	return before
}

func (t *Tracer) list(path state.Path, before, after []any) tracedList {
	key := path.String()
	list, known := t.lists[key]
	if !known {
		pairs := match(before, after, loose)
		list = tracedList{pairs.origin, pairs.reordered()}
		t.lists[key] = list
	}
	return list
}
