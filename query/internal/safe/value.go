// Package safe makes property values fit to show: a secret becomes the text "[secret]", and a likely
// credential is masked.
package safe

import (
	"bytes"
	"encoding/json"

	"github.com/stackhist/hist/internal/lists"
)

// Value is a property value that is safe to show. The zero Value stands for a property that is not there.
type Value struct {
	plain   any
	present bool
}

// standIn is text that takes the place of a value.
type standIn string

// Values that a text does not give.
var (
	Unknown  = Value{standIn("[unknown]"), true}
	NotShown = Value{standIn("[not shown]"), true}
)

// IsZero reports whether the property is not there.
func (v Value) IsZero() bool { return !v.present }

// MarshalJSON returns the value as plain JSON, and null if it is not there.
func (v Value) MarshalJSON() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v.plain)
	return bytes.TrimSpace(text.Bytes()), err
}

// String returns the value on one line.
func (v Value) String() string {
	if text, ok := v.plain.(standIn); ok {
		return string(text)
	}
	if !v.present {
		return "(none)"
	}
	text, _ := v.MarshalJSON() // it was decoded from JSON
	return string(text)
}

// Members returns the members of a list, and whether the value is one.
func (v Value) Members() ([]Value, bool) {
	list, isList := v.plain.([]any)
	return lists.Map(list, func(member any) Value { return Value{member, true} }), isList
}

// Change is one difference between two records of a resource, or between two configs.
type Change struct {
	Side, Path  string
	Old, New    Value
	Cosmetic    []string
	Unknown     bool
	EchoesInput bool
}
