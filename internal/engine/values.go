package engine

import (
	"encoding/json"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
)

// sides are the properties of a resource: as plain JSON values or, once decoded, as package state has them.
type sides struct {
	Inputs  map[string]any `json:"inputs"`
	Outputs map[string]any `json:"outputs"`
}

// marker takes the place of each secret. It decodes as one that equals no other and differs from none.
var marker = map[string]any{sig.Key: sig.Secret, state.RedactedKey: true}

// sides of no state are empty.
func (s *State) sides() sides {
	var found sides
	if s != nil {
		// What is not an object has no properties.
		_, _ = json.Unmarshal(s.Inputs, &found.Inputs), json.Unmarshal(s.Outputs, &found.Outputs)
	}
	if found.Inputs == nil {
		found.Inputs = map[string]any{}
	}
	if found.Outputs == nil {
		found.Outputs = map[string]any{}
	}
	return found
}

func (s sides) decoded() sides {
	decode := func(properties map[string]any) map[string]any {
		object, _ := state.Decode(encode(withMarkers(properties)), nil).(map[string]any)
		return object
	}
	return sides{decode(s.Inputs), decode(s.Outputs)}
}

// isSecret is for decoded sides.
func (s sides) isSecret(path state.Path) bool {
	return state.IsSecret(path.Get(s.Inputs)) || state.IsSecret(path.Get(s.Outputs))
}

// isMarked reports whether a value is a secret, or a text from which the engine has taken one.
func isMarked(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(value, redact.Secret)
	case state.Secret:
		return true
	case map[string]any:
		return value[sig.Key] == sig.Secret
	}
	return false
}

// withMarkers returns a copy of a value with the marker for each secret.
func withMarkers(value any) any {
	if isMarked(value) {
		return marker
	}
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = withMarkers(element)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, member := range value {
			object[key] = withMarkers(member)
		}
		return object
	}
	return value
}

func encode(value any) json.RawMessage { return json.RawMessage(document.Close(value, document.JSON)) }
