package providers

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/state"
)

// Providers that are bridged from Terraform: AWS, Google Cloud, Azure and most others.

// FilledIn reports whether a provider says that it filled in an input, which the program left out.
func FilledIn(inputs map[string]any, path state.Path) bool {
	last := len(path) - 1
	defaults, _ := path[:last].Child("__defaults").Get(inputs).([]any)
	return slices.Contains(defaults, path[last])
}

// IsMergedCopy reports whether a property is named as one that holds another and more, as tagsAll
// holds tags, and effectiveLabels labels.
func IsMergedCopy(merged, own string) bool {
	return len(own) < len(merged) && strings.Contains(strings.ToLower(merged), strings.ToLower(own))
}

// IsDigest reports whether a value looks like the hash that a provider keeps in the place of a long input.
func IsDigest(value any) bool {
	text, _ := value.(string)
	return slices.Contains([]int{32, 40, 64}, len(text)) && strings.Trim(text, "0123456789abcdef") == ""
}
