package transcript

import (
	"strings"

	"github.com/stackhist/hist/internal/state"
)

// childPath appends a key or an index to a printed path.
func childPath[S string | int](path string, step S) string {
	printed := state.Path{step}.String()
	if path == "" || strings.HasPrefix(printed, "[") {
		return path + printed
	}
	return path + "." + printed
}

// topLevel returns the first step of a printed path.
func topLevel(path string) string { return childPath("", state.Property(path)) }

// isBookkeeping reports whether a key, at any depth, is a provider's note to itself.
func isBookkeeping(key string) bool { return state.IsBookkeeping(key, true) }
