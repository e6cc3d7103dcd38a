// Package providers is the one home for what hist knows of Pulumi's providers. Each family has a
// file. A resource of no known family gets the general rules, which go by names and values alone.
package providers

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
)

// seldomReplaces are names of properties that nearly every provider updates in place.
var seldomReplaces = []string{"tags", "tagsAll", "labels", "annotations", "description"}

// IsMetadata reports whether a path leads into tags, labels or the like.
func IsMetadata(path state.Path) bool {
	for _, step := range path {
		if key, isKey := step.(string); isKey && slices.Contains(seldomReplaces, key) {
			return true
		}
	}
	return false
}

// usersMaps are the properties whose keys are the user's own.
var usersMaps = []string{"tags", "tagsAll", "labels", "effectiveLabels", "annotations", "variables", "env", "environment", "appSettings", "data"}

// InUsersMap reports whether a path leads into tags, labels, environment variables or the like.
func InUsersMap(path state.Path) bool {
	for _, step := range path {
		if key, isKey := step.(string); isKey && slices.Contains(usersMaps, key) {
			return true
		}
	}
	return false
}

// IsPluginDetail reports whether a provider's input only says which plugin to run.
func IsPluginDetail(path string) bool { return path == "version" || path == "pluginDownloadURL" }

// CompareVersions orders two versions of a plugin, the older first.
func CompareVersions(a, b string) int {
	return cmp.Or(semver.Compare("v"+strings.TrimPrefix(a, "v"), "v"+strings.TrimPrefix(b, "v")), strings.Compare(a, b))
}

// Credentials returns the inputs of a provider in which the state keeps a way to get in.
func Credentials(inputs map[string]any) []string {
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(inputs)) {
		isCredential := state.IsSecret(inputs[key]) || redact.Sensitive(key) || key == "kubeconfig" || key == "accessKey"
		if _, isSwitch := inputs[key].(bool); isCredential && !isSwitch && !state.IsEmpty(inputs[key]) && inputs[key] != "true" && inputs[key] != "false" {
			keys = append(keys, key)
		}
	}
	return keys
}
