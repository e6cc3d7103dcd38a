package query

import (
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
)

// when returns text if a condition holds, and otherwise "".
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// either returns one wording if a condition holds, and otherwise the other.
func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// shortNames lists resources for a sentence.
func shortNames(urns []URN, limit int) string { return words.List(lists.Map(urns, URN.Short), limit) }
