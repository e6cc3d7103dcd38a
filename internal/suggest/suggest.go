// Package suggest finds the names that a user may have meant.
package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns up to limit of the candidates, the most like text first.
func Nearest(text string, candidates []string, limit int) []string {
	const longest = 200 // the comparison is quadratic
	fold := func(s string) string { return strings.ToLower(s[:min(len(s), longest)]) }
	text = fold(text)
	distances := make(map[string]int, len(candidates))
	for _, candidate := range candidates {
		folded := fold(candidate)
		distance := levenshtein.ComputeDistance(text, folded)
		if last := strings.LastIndexAny(folded, "/ "); last >= 0 {
			distance = min(distance, levenshtein.ComputeDistance(text, folded[last+1:]))
		}
		distances[candidate] = distance
	}
	nearest := slices.SortedFunc(slices.Values(candidates), func(a, b string) int {
		return cmp.Or(distances[a]-distances[b], strings.Compare(a, b))
	})
	nearest = slices.Compact(nearest)
	return nearest[:min(len(nearest), limit)]
}

// Hint returns the line of an error that lists the few candidates most like text.
func Hint(text string, candidates []string) string {
	if len(candidates) == 0 {
		return "there is none to choose from"
	}
	return "the nearest: " + strings.Join(Nearest(text, candidates, 5), ", ")
}
