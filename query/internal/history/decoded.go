package history

import (
	"bytes"

	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

// decoder decodes a text that it has lately seen to the very same value. Most properties of a record
// are those of the record before, and most inputs are also outputs, so this saves both time and memory.
// It is why nothing may write into a record's values.
type decoder struct {
	values map[string]any
	bytes  int
}

const (
	decoderRoom = 2 << 20
	// sharedDepth reaches what holds still beside something that does not, as a Kubernetes object's
	// managedFields do beside its resourceVersion.
	sharedDepth = 2
	// A text below shortestShared is decoded sooner than found.
	shortestShared = 16
)

// members decodes those of an object. The map is never nil.
func (d *decoder) members(object []byte, secrets []state.Secret, depth int) map[string]any {
	pairs := rawjson.AppendMembers(make([]rawjson.Pair, 0, 32), object)
	members := make(map[string]any, len(pairs))
	for _, pair := range pairs {
		members[string(pair.Key)] = d.value(pair.Value, secrets, depth+1)
	}
	return members
}

// property decodes a top-level property.
func (d *decoder) property(text []byte, secrets []state.Secret) any { return d.value(text, secrets, 1) }

// value is state.Decode, which a nil decoder calls at once.
func (d *decoder) value(text []byte, secrets []state.Secret, depth int) any {
	if d == nil || len(text) < shortestShared || depth > sharedDepth {
		return state.Decode(text, secrets)
	}
	if value, known := d.values[string(text)]; known {
		return value
	}
	var value any
	if text[0] == '{' {
		value = state.Unwrap(d.members(text, secrets, depth))
	} else {
		value = state.Decode(text, secrets)
	}
	if len(text) < decoderRoom && bytes.IndexByte(text, state.SecretHole) < 0 { // each record fills a hole in its own way
		if d.bytes += len(text); d.values == nil || d.bytes > decoderRoom {
			d.values, d.bytes = map[string]any{}, len(text)
		}
		d.values[string(text)] = value
	}
	return value
}
