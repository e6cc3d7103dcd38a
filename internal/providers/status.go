package providers

import (
	"slices"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// What a cloud reports beside its settings goes by much the same names everywhere. These rules are
// only for outputs that the program does not set.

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

// machineNames are what a cloud assigns as machines come and go.
var machineNames = []string{
	"instances", "nodes", "endpoints", "attachments", "version", "versionid", "revisionid", "revisions", "qualifiedarn", "qualifiedinvokearn",
	"publicip", "publicdns", "privateip", "privatedns", "ipaddress", "ipaddresses", "macaddress", "natip",
	"networkinterfaceids", "dnsentries", "instancegroupurls", "managedinstancegroupurls", "targetsize", "sourcecodesize",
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
	if name == "codesha" || name == "sourcecodehash" { // these change only when someone uploads code
		return false
	}
	return slices.ContainsFunc(parts, func(word string) bool { return slices.Contains(statusWords, word) }) ||
		slices.Contains(statusEndings, parts[len(parts)-1]) || strings.HasPrefix(name, "numberof") || slices.Contains(machineNames, name)
}

// IsStatus reports whether a change of an output is one of a status, a counter or a time.
func IsStatus(c diff.Change) bool {
	if isSwitch(c.Old) && isSwitch(c.New) { // a rule's state or a versioning's status is a setting
		return false
	}
	return IsStatusName(c.Path.String()) || !InUsersMap(c.Path) && (isTime(c.Old) || isTime(c.New))
}

// MayBeSwitch reports whether a path has a status's name that is also given to settings.
func MayBeSwitch(path string) bool {
	return strings.HasSuffix(strings.ToLower(path), "state") || strings.HasSuffix(strings.ToLower(path), "status")
}

func isSwitch(value any) bool {
	text, _ := value.(string)
	return slices.Contains([]string{"enabled", "disabled", "suspended"}, strings.ToLower(text))
}

func isTime(value any) bool {
	text, _ := value.(string)
	const shortest = "2006-01-02T15:04:05"
	if len(text) < len(shortest) || len(text) > 2*len(shortest) {
		return false
	}
	_, err := time.Parse(shortest, strings.Replace(text[:len(shortest)], " ", "T", 1))
	return err == nil
}
