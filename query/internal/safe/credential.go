package safe

import (
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/timeline"
)

// HoldsCredential reports whether a path into a record leads to a credential, going by the names
// along it.
func HoldsCredential(r *timeline.Record, side diff.Side, path state.Path) bool {
	if side == diff.Options || len(path) == 0 {
		return false
	}
	property, _ := path[0].(string)
	if providers.HoldsCredentials(r.Type, property) {
		return true
	}
	// What is a secret on the other side is one here too.
	var here, there any = r.SideWith(side, property), r.SideWith(diff.Outputs-side, property)
	if strings.EqualFold(property, "value") { // its siblings decide
		here = r.Side(side)
	}
	credential := false
	for _, step := range path {
		if key, ok := step.(string); ok {
			object, _ := here.(map[string]any)
			credential = isCredential(object, key, credential)
		}
		here, there = state.Step(here, step), state.Step(there, step)
		if state.IsSecret(there) {
			return true
		}
	}
	return credential
}

// isCredential decides about a member of an object, which may itself lie under a credential's name.
func isCredential(object map[string]any, key string, inherited bool) bool {
	if redact.Sensitive(key) {
		return true
	}
	if strings.EqualFold(key, "value") { // as in a list of environment variables
		for _, sibling := range []string{"name", "key", "Name", "Key"} {
			if name, _ := object[sibling].(string); name != "" && redact.Sensitive(name) {
				return true
			}
		}
	}
	return inherited && !onlyNames(key)
}

// onlyNames reports whether a key under a credential says which one it is, and not what it holds.
func onlyNames(key string) bool {
	for _, ending := range []string{"Name", "Id", "Arn", "Type"} {
		if strings.HasSuffix(key, ending) {
			return true
		}
	}
	return key == "name"
}
