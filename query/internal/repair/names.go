package repair

import (
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// namesURN reports whether a flag's value names a URN. Only whole names count, as an edit follows.
func namesURN(text string, urn state.URN) bool {
	return text == string(urn) || text == urn.Name() || text == history.TypedName(urn)
}

// nameAmong returns the shortest text that names one URN and none of the others.
func nameAmong(urn state.URN, others []state.URN) string {
	for _, text := range []string{urn.Name(), history.TypedName(urn)} {
		shared := slices.ContainsFunc(others, func(other state.URN) bool { return other != urn && namesURN(text, other) })
		if text != "" && text != EveryCopy && !shared {
			return text
		}
	}
	return string(urn)
}

// namesOf returns the shortest text that tells each URN from the others.
func namesOf(urns []state.URN) []string {
	return lists.Map(urns, func(urn state.URN) string { return nameAmong(urn, urns) })
}
