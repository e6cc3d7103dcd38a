package providers

import (
	"maps"
	"slices"
	"strings"
)

// Code is the input that holds a dynamic provider's serialised code, with all that the code captures.
const Code = "__provider"

// IsDynamic reports whether inputs are those of a dynamic provider's resource.
func IsDynamic(inputs map[string]any) bool {
	_, has := inputs[Code]
	return has
}

// InputsNotReturned returns the inputs of a dynamic provider's resource that its outputs lack.
func InputsNotReturned(inputs, outputs map[string]any) []string {
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(inputs)) {
		if !strings.HasPrefix(key, "__") && inputs[key] != nil && outputs[key] == nil {
			keys = append(keys, key)
		}
	}
	return keys
}
