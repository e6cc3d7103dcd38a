package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/input"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

// DecodeHistory decodes a self-managed backend's *.history.json file, compressed or not.
// A field of an odd type is converted or left out; Original still has it.
func DecodeHistory(name string, data []byte) (*state.Update, error) {
	update, err := decodeHistory(data)
	if err != nil {
		return nil, &DamageError{Name: name, Cause: err}
	}
	return update, nil
}

func decodeHistory(data []byte) (*state.Update, error) {
	data, err := Unpack(data, new(bytes.Buffer))
	if err != nil {
		return nil, err
	}
	data = bytes.TrimSpace(data)
	if len(data) == 0 {
		return nil, errors.New("the file is empty")
	}
	if err := input.Recognise(data); err != nil { // first, since SOPS leaves valid JSON
		return nil, err
	}
	if rawjson.Depth(data) > checkpoint.MaxDepth {
		return nil, checkpoint.ErrTooDeep
	}
	var original bytes.Buffer
	if json.Compact(&original, data) != nil {
		// The decoder's own message would quote the file.
		return nil, errors.New("not valid JSON, or cut short")
	}
	record := members(original.Bytes())
	if record["kind"] == nil && record["startTime"] == nil {
		return nil, errors.New("not a Pulumi history record: it has no kind and no startTime")
	}
	update := &state.Update{
		Kind:        text(record["kind"]),
		Result:      text(record["result"]),
		Start:       seconds(record["startTime"]),
		End:         seconds(record["endTime"]),
		Message:     text(record["message"]),
		Environment: convert(members(record["environment"]), text),
		Config:      members(record["config"]),
		Counts:      convert(members(record["resourceChanges"]), func(v json.RawMessage) int { return int(number(v)) }),
		Original:    original.Bytes(),
	}
	if update.Kind == "" {
		update.Kind = state.KindUnknown
	}
	return update, nil
}

// members returns nil for anything but an object.
func members(value json.RawMessage) map[string]json.RawMessage {
	var object map[string]json.RawMessage
	if json.Unmarshal(value, &object) != nil {
		return nil
	}
	return object
}

func convert[T any](object map[string]json.RawMessage, to func(json.RawMessage) T) map[string]T {
	if object == nil {
		return nil
	}
	converted := make(map[string]T, len(object))
	for key, value := range object {
		converted[key] = to(value)
	}
	return converted
}

// text returns a string's content, nothing for null, and any other value as it is written.
func text(value json.RawMessage) string {
	var s string
	if json.Unmarshal(value, &s) != nil {
		return string(value)
	}
	return s
}

func number(value json.RawMessage) int64 {
	n, err := strconv.ParseFloat(text(value), 64)
	if err != nil || !(n > -1<<53 && n < 1<<53) {
		return 0
	}
	return int64(n)
}

func seconds(value json.RawMessage) int64 {
	if t, err := time.Parse(time.RFC3339, text(value)); err == nil {
		return t.Unix()
	}
	return number(value)
}
