package providers

import (
	"slices"

	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// releaseWords are in the names of inputs that say which code runs.
var releaseWords = []string{"ami", "build", "code", "commit", "digest", "hash", "image", "release", "revision", "sha", "tag", "version"}

// momentWords make such a name that of a time, as in BUILD_TIME.
var momentWords = []string{"at", "date", "time", "timestamp"}

// NamesRelease reports whether the last name of a path suggests that its value picks what is deployed.
func NamesRelease(path state.Path) bool {
	for _, step := range slices.Backward(path) {
		if name, isName := step.(string); isName {
			hasAny := func(list []string) bool {
				return slices.ContainsFunc(words.Split(name), func(word string) bool { return slices.Contains(list, word) })
			}
			return hasAny(releaseWords) && !hasAny(momentWords)
		}
	}
	return false
}
