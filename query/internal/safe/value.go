// Package safe makes property values fit to show: a secret becomes the text "[secret]", and a likely
// credential is masked, also inside a string that holds JSON or YAML.
package safe

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// Value is a property value that is safe to show. The zero Value stands for a property that is not there.
type Value struct {
	plain   any
	present bool
}

// standIn is text that takes the place of a value.
type standIn string

// NotShown is a value that a text does not give.
var NotShown = Value{standIn("[not shown]"), true}

// IsZero reports whether the property is not there.
func (v Value) IsZero() bool { return !v.present }

// MarshalJSON returns the value as plain JSON, and null if it is not there.
func (v Value) MarshalJSON() ([]byte, error) {
	return []byte(document.Close(v.plain, document.JSON)), nil
}

// String returns the value on one line.
func (v Value) String() string {
	if text, ok := v.plain.(standIn); ok {
		return string(text)
	}
	if !v.present {
		return "(none)"
	}
	return document.Close(v.plain, document.JSON)
}

// Short is String, cut to a number of characters.
func (v Value) Short(limit int) string { return words.Shorten(v.excerpt(0).String(), limit) }

// Equal reports whether two values read the same.
func (v Value) Equal(other Value) bool {
	a, b := Focus(v, other)
	return a.String() == b.String()
}

// Is reports whether the value is just the one that it was made from, with nothing hidden.
func (v Value) Is(original any) bool { return diff.Digest(v.plain) == diff.Digest(original) }

// Members returns the members of a list, and whether the value is one.
func (v Value) Members() ([]Value, bool) {
	list, isList := v.plain.([]any)
	return lists.Map(list, func(member any) Value { return Value{member, true} }), isList
}

// Object returns the members of an object, or nil.
func (v Value) Object() map[string]any {
	object, _ := v.plain.(map[string]any)
	return object
}

// WithoutDefaults leaves out the members of objects that are empty or false.
func (v Value) WithoutDefaults() Value { return Value{withoutDefaults(v.plain), v.present} }

func withoutDefaults(value any) any {
	object, isObject := value.(map[string]any)
	if !isObject {
		return value
	}
	kept := map[string]any{}
	for key, member := range object {
		if member != false && !state.IsEmpty(member) {
			kept[key] = withoutDefaults(member)
		}
	}
	return kept
}

// Change is one difference between two records of a resource, or between two configs.
type Change struct {
	// Side is "inputs", "outputs", "options" (such as provider or protect) or "config".
	Side string `json:"side"`
	Path string `json:"path"`
	// NamedPath is Path with the members of lists under their names, if any has one.
	NamedPath string `json:"named_path,omitempty"`
	Old       Value  `json:"old,omitzero"`
	New       Value  `json:"new,omitzero"`
	// Inside is what really differs within two strings of JSON, YAML or several lines. Inner is the
	// first of those places.
	Inner  string  `json:"inner,omitempty"`
	Inside []Inner `json:"inside,omitempty"`
	// Cosmetic says in which ways the value was only respelled; it is empty for a real change.
	Cosmetic []string `json:"cosmetic,omitempty"`
	// Unknown is set for a secret that has new ciphertext, which may or may not be a change.
	Unknown bool `json:"unknown,omitempty"`
	// Secrecy is "gained" or "lost" if only one of the values is a secret.
	Secrecy string `json:"secrecy,omitempty"`
	// EchoesInput is set for an output that changed just as the input of the same path did.
	EchoesInput bool `json:"echoes_input,omitempty"`
	// Bookkeeping is set for an output that the provider or the server keeps for itself.
	Bookkeeping bool `json:"bookkeeping,omitempty"`
}

// Place is the path as it is shown to people.
func (c Change) Place() string { return cmp.Or(c.NamedPath, c.Path) }

// Doubt words a change that is Unknown.
func (c Change) Doubt() string {
	switch c.Secrecy {
	case secrecyGained:
		return "became a secret, and may have changed"
	case secrecyLost:
		return "no longer a secret, and may have changed"
	}
	return "a secret, which may have changed"
}

const secrecyGained, secrecyLost = "gained", "lost"

// Inner is a difference within a string.
type Inner struct {
	// Place is a path into the document that the string holds, or a line.
	Place string `json:"inner"`
	Old   Value  `json:"old,omitzero"`
	New   Value  `json:"new,omitzero"`
}

// Find returns the places within a string whose text passes a test: leaves of its document, or lines.
func (v Value) Find(fits func(string) bool) []Inner {
	whole, _ := v.plain.(string)
	if long, isLong := v.plain.(*lazyText); isLong {
		whole = long.masked()
	}
	var found []Inner
	if tree, format := document.Open(whole); format != document.Text {
		state.Leaves(tree, nil, func(path state.Path, leaf any) {
			if part := (Value{leaf, true}); fits(path.String()) || fits(plainText(leaf)) {
				found = append(found, Inner{Place: path.String(), New: part})
			}
		})
	} else if strings.Contains(whole, "\n") {
		for i, line := range strings.Split(whole, "\n") {
			if fits(line) {
				found = append(found, Inner{Place: "line " + strconv.Itoa(i+1), New: Value{line, true}})
			}
		}
	}
	return found
}

func plainText(leaf any) string {
	if text, isText := leaf.(string); isText {
		return text
	}
	return document.Close(leaf, document.JSON)
}
