package diff

import (
	"slices"

	"github.com/stackhist/hist/internal/state"
)

// Likeness is how close two values are where a program asks for one in the place of the other. What
// is spelling in a cloud's answer, such as "500" for 500 or {} for nothing, may be meant there.
type Likeness int

// The likenesses, the closest first.
const (
	// Identical values differ at most in how JSON is laid out, or in null for nothing.
	Identical Likeness = iota
	// Rearranged values differ in the order of a list, or in how YAML is written.
	Rearranged
	Different
)

// LikenessOf compares two values that a program asks for.
func LikenessOf(a, b any) Likeness {
	isNothing := func(value any) bool { return value == nil || state.IsAbsent(value) }
	return likenessOf(slices.DeleteFunc(Values(a, b), func(c Change) bool { return isNothing(c.Old) && isNothing(c.New) }))
}

func likenessOf(changes []Change) Likeness {
	likeness := Identical
	for _, c := range changes {
		switch inside, _ := Inside(c.Old, c.New); c.Cosmetic {
		case JSONFormat:
			likeness = max(likeness, likenessOf(inside))
		case YAMLFormat:
			likeness = max(likeness, likenessOf(inside), Rearranged)
		case Order:
			likeness = max(likeness, Rearranged)
		default:
			return Different
		}
	}
	return likeness
}
