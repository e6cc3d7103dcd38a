// Package diff is hist's one comparison of property values and resources.
//
// It tells three things apart: a real change; a cosmetic one, which has the same meaning in
// another spelling and carries labels; and an unknown one, where a secret has new ciphertext.
// Provider bookkeeping is no change at all.
package diff

import (
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/state"
)

// Side says which part of a resource changed.
type Side uint8

// The sides of a resource. Options are all fields but inputs and outputs, such as id or parent.
const (
	Inputs Side = iota
	Outputs
	Options
)

func (s Side) String() string { return [...]string{"inputs", "outputs", "options"}[min(s, Options)] }

// Change is one difference. Objects are compared down to their leaves. A list is itself the place
// of a change when it is reordered, appears, vanishes, or gains or loses plain members.
type Change struct {
	Side Side
	// Path is where the value is now or, if it was removed, where it was.
	Path state.Path
	// OldPath differs from Path inside a list member that moved.
	OldPath  state.Path
	Old, New any // either may be state.Absent
	Cosmetic Labels
	Unknown  bool
}

// Real reports whether the meaning is known to have changed.
func (c Change) Real() bool { return c.Cosmetic == 0 && !c.Unknown }

// Added reports whether a value came where there was none, or only an empty one.
func (c Change) Added() bool { return appears(c.Old, c.New) }

// Removed reports whether a value went, or became empty.
func (c Change) Removed() bool { return appears(c.New, c.Old) }

// BetweenSecrets reports whether both values are secrets, which the stack's key would let hist compare.
func (c Change) BetweenSecrets() bool { return state.IsSecret(c.Old) && state.IsSecret(c.New) }

// ChangesSecrecy reports whether a value became a secret or stopped being one. No key can tell whether it also changed.
func (c Change) ChangesSecrecy() bool { return c.Unknown && !c.BetweenSecrets() }

func appears(before, after any) bool {
	return state.IsAbsent(before) || state.IsEmpty(before) && !state.IsEmpty(after)
}

// Properties compares two sets of inputs or outputs.
func Properties(side Side, before, after map[string]any) []Change {
	w := walker{side: side, ofProperties: true}
	w.objects(before, after)
	return w.changes
}

// Values compares two values below the top level. The paths lead from the values themselves.
func Values(before, after any) []Change {
	var w walker
	w.values(before, after)
	return w.changes
}

// Equivalent reports whether two values have no real difference.
func Equivalent(a, b any) bool { return !slices.ContainsFunc(Values(a, b), Change.Real) }

type walker struct {
	side Side
	// ofProperties is set where the walk starts at a resource's inputs or outputs, and inDocument
	// where it starts inside a string.
	ofProperties, inDocument bool
	oldPath, newPath         state.Path
	changes                  []Change
}

func (w *walker) report(before, after any, labels Labels, unknown bool) {
	c := Change{Side: w.side, OldPath: slices.Clone(w.oldPath), Old: before, New: after, Cosmetic: labels, Unknown: unknown}
	if c.Path = c.OldPath; !state.IsAbsent(after) && !slices.Equal(w.oldPath, w.newPath) {
		c.Path = slices.Clone(w.newPath)
	}
	w.changes = append(w.changes, c)
}

func (w *walker) descend(oldStep, newStep, before, after any) {
	w.oldPath, w.newPath = append(w.oldPath, oldStep), append(w.newPath, newStep)
	w.values(before, after)
	w.oldPath, w.newPath = w.oldPath[:len(w.oldPath)-1], w.newPath[:len(w.newPath)-1]
}

func (w *walker) values(before, after any) {
	oldObject, wasObject := before.(map[string]any)
	newObject, isObject := after.(map[string]any)
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	_, wasSecret := before.(state.Secret)
	_, isSecret := after.(state.Secret)
	switch {
	case wasObject && isObject && choosesOther(oldObject, newObject):
		w.report(before, after, 0, false)
	case wasObject && isObject:
		w.objects(oldObject, newObject)
	case wasList && isList:
		w.lists(oldList, newList)
	case wasSecret || isSecret:
		if verdict := compareSecrets(before, after); verdict != equal {
			w.report(before, after, 0, verdict == unknown)
		}
	case !wasObject && !wasList && before == after:
	case state.IsEmpty(before) && state.IsEmpty(after):
		w.report(before, after, Empty, false)
	case wasObject && state.IsEmpty(after), isObject && state.IsEmpty(before):
		w.objects(oldObject, newObject)
	case w.inDocument && wasList != isList && !state.IsEmpty(before) && !state.IsEmpty(after):
		w.listAgainstOne(before, after)
	default:
		labels := respelling(before, after)
		if w.inDocument && labels&Case != 0 {
			labels = 0
		}
		w.report(before, after, labels, false)
	}
}

func (w *walker) objects(before, after map[string]any) {
	keys := slices.AppendSeq(make([]string, 0, len(after)), maps.Keys(after))
	for key := range before {
		if _, kept := after[key]; !kept {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		was, is := state.Step(before, key), state.Step(after, key)
		switch {
		case !w.inDocument && state.IsBookkeeping(key, w.ofProperties && len(w.newPath) == 0):
		case selectsAll(key, was, is):
			w.reportAt(key, was, is, 0)
		case w.inDocument && before != nil && after != nil && isZeroDefault(key, was, is):
			w.reportAt(key, was, is, Zero)
		default:
			w.descend(key, key, was, is)
		}
	}
}

func (w *walker) lists(before, after []any) {
	if slices.EqualFunc(before, after, identical) {
		return
	}
	respelled := loose
	if w.inDocument {
		respelled = asDocument
	}
	pairs := match(before, after, respelled)
	plain := !slices.ContainsFunc(before, isContainer) && !slices.ContainsFunc(after, isContainer)
	if len(before) == 0 || len(after) == 0 || plain && !pairs.complete() {
		w.report(before, after, 0, false)
		return
	}
	if pairs.reordered() {
		w.report(before, after, Order, false)
	}
	for i, from := range pairs.origin {
		if from == unmatched {
			w.reportAt(i, state.Absent, after[i], 0)
		} else {
			w.descend(from, i, before[from], after[i])
		}
	}
	for i, kept := range pairs.kept {
		if !kept {
			w.reportAt(i, before[i], state.Absent, 0)
		}
	}
}

// reportAt reports a member of an object or list as one change, however much is in it.
func (w *walker) reportAt(step, before, after any, labels Labels) {
	inner := walker{side: w.side, oldPath: w.oldPath.Child(step), newPath: w.newPath.Child(step)}
	inner.report(before, after, labels, false)
	w.changes = append(w.changes, inner.changes...)
}

func isContainer(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

// identical is true of equal values that hold no others.
func identical(a, b any) bool { return !isContainer(a) && a == b && a != any(state.Secret{}) }

type verdict uint8

const (
	equal verdict = iota
	different
	unknown
)

// compareSecrets compares two values of which at least one is secret.
func compareSecrets(before, after any) verdict {
	a, wasSecret := before.(state.Secret)
	b, isSecret := after.(state.Secret)
	switch {
	case state.IsAbsent(before) || state.IsAbsent(after):
		return different
	case !wasSecret || !isSecret: // a value can gain or lose secrecy without changing
		return unknown
	case a.Ciphertext != "" && a.Ciphertext == b.Ciphertext:
		return equal
	case a.Class.Family != 0 && a.Class.Family == b.Class.Family:
		if a.Class == b.Class {
			return equal
		}
		return different
	case a.Size() != 0 && b.Size() != 0 && a.Size() != b.Size():
		return different
	}
	return unknown
}
