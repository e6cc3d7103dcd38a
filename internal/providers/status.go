package providers

import (
	"slices"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// What a cloud reports beside its settings goes by much the same names everywhere. These guesses are
// for outputs on which there are no facts, and never dismiss a change: they only call it unexplained.

// statusWords mark a name wherever they stand in it.
var statusWords = []string{
	"status", "statuses", "approximate", "last", "latest", "current", "actual", "observed", "effective", "available", "used", "usage",
	"remaining", "etag", "fingerprint", "checksum", "conditions", "stats", "statistics", "pending", "running", "uptime",
	"utilization", "desired",
}

// statusEndings mark a name that ends in them.
var statusEndings = []string{
	"state", "count", "counts", "at", "time", "timestamp", "date", "modified", "updated", "seen", "revision", "generation", "serial",
	"hash", "sha", "digest", "reason", "message", "bytes", "expiry", "expiration", "healthy", "load",
}

// IsStatusName reports whether a printed path leads through a name of a status, a counter or a time.
// Below tags and the like, names are the user's own and say nothing.
func IsStatusName(path string) bool {
	for _, step := range state.PathOf(path) {
		key, isKey := step.(string)
		if slices.Contains(usersMaps, key) {
			return false
		}
		if isKey && isStatusKey(key) {
			return true
		}
	}
	return false
}

func isStatusKey(key string) bool {
	parts := words.Split(key)
	if len(parts) == 0 {
		return false
	}
	name := strings.Join(parts, "")
	return slices.ContainsFunc(parts, func(word string) bool { return slices.Contains(statusWords, word) }) ||
		slices.Contains(statusEndings, parts[len(parts)-1]) || strings.HasPrefix(name, "numberof") || name == "version"
}

// IsStatus reports whether a change of an output is one of a status, a counter or a time.
func IsStatus(c diff.Change) bool {
	if isSwitch(c.Old) && isSwitch(c.New) { // a rule's state or a versioning's status is a setting
		return false
	}
	return IsStatusName(c.Path.String()) || !InUsersMap(c.Path) && (!TimeOf(c.Old).IsZero() || !TimeOf(c.New).IsZero())
}

func isSwitch(value any) bool {
	text, _ := value.(string)
	return slices.Contains([]string{"enabled", "disabled", "suspended"}, strings.ToLower(text))
}

// TimeOf returns the time that a value spells, or the zero time. Without a zone, it is taken for UTC.
func TimeOf(value any) time.Time {
	text, _ := value.(string)
	const shortest = "2006-01-02T15:04:05"
	if len(text) < len(shortest) || len(text) > 2*len(shortest) {
		return time.Time{}
	}
	if zoned, err := time.Parse(time.RFC3339, text); err == nil {
		return zoned
	}
	plain, _ := time.Parse(shortest, strings.Replace(text[:len(shortest)], " ", "T", 1))
	return plain
}
