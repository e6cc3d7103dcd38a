package query

import (
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/safe"
	"github.com/stackhist/hist/query/internal/timeline"
)

// Value is a property value that is safe to show: a secret is the text "[secret]", and a likely
// credential is masked. The zero Value stands for a property that is not there.
type Value struct{ safe safe.Value }

// IsZero reports whether the property is not there.
func (v Value) IsZero() bool { return v.safe.IsZero() }

// MarshalJSON returns the value as plain JSON, and null if it is not there.
func (v Value) MarshalJSON() ([]byte, error) { return v.safe.MarshalJSON() }

// String returns the value on one line.
func (v Value) String() string { return v.safe.String() }

// Short is String, cut to a number of characters. For a long text it is far quicker.
func (v Value) Short(limit int) string { return v.safe.Short(limit) }

// Equal reports whether two values read the same.
func (v Value) Equal(other Value) bool { return v.safe.Equal(other.safe) }

// Gist is Contrast for the values at a path. A member that came or went is shown whole.
func Gist(path string, before, after Value, width int) string {
	return describe.Gist(path, before.safe, after.safe, width)
}

// Contrast returns "old → new" in about width characters. Long values are cut around the first
// place where they differ, and of long lists it names what came and went.
func Contrast(before, after Value, width int) string {
	return describe.Contrast(before.safe, after.safe, width)
}

// Change is one difference between two records of a resource, or between two configs.
type Change struct {
	// Side is "inputs", "outputs", "options" (such as provider or protect) or "config".
	Side string `json:"side"`
	Path string `json:"path"`
	Old  Value  `json:"old,omitzero"`
	New  Value  `json:"new,omitzero"`
	// Inside is what really differs within two strings of JSON, YAML or several lines. Inner is the
	// first of those places.
	Inner  string  `json:"inner,omitempty"`
	Inside []Inner `json:"inside,omitempty"`
	// Cosmetic says in which ways the value was only respelled; it is empty for a real change.
	Cosmetic []string `json:"cosmetic,omitempty"`
	// Unknown is set for a secret that has new ciphertext, which may or may not be a change.
	Unknown bool `json:"unknown,omitempty"`
	// EchoesInput is set for an output that changed just as the input of the same path did.
	EchoesInput bool `json:"echoes_input,omitempty"`
	// Bookkeeping is set for an output that the provider or the server keeps for itself.
	Bookkeeping bool `json:"bookkeeping,omitempty"`
}

// Inner is a difference within a string.
type Inner struct {
	// Place is a path into the document that the string holds, or a line.
	Place string `json:"inner"`
	Old   Value  `json:"old,omitzero"`
	New   Value  `json:"new,omitzero"`
}

func insideOf(inside []safe.Inner) []Inner {
	if len(inside) == 0 {
		return nil
	}
	return lists.Map(inside, func(inner safe.Inner) Inner { return Inner{inner.Place, Value{inner.Old}, Value{inner.New}} })
}

func changeOf(c safe.Change) Change {
	change := Change{
		Side: c.Side, Path: c.Path, Old: Value{c.Old}, New: Value{c.New}, Inside: insideOf(c.Inside),
		Cosmetic: c.Cosmetic, Unknown: c.Unknown, EchoesInput: c.EchoesInput, Bookkeeping: c.Bookkeeping,
	}
	if len(c.Inside) > 0 {
		change.Inner = c.Inside[0].Place
	}
	return change
}

func (h *History) change(c timeline.Change) Change { return changeOf(h.mask.Change(c)) }

func (h *History) changes(c timeline.Comparison) []Change {
	return lists.Map(h.mask.Changes(c), changeOf)
}

func (h *History) config(changes []timeline.Change) []Change {
	return lists.Map(h.mask.Config(changes), changeOf)
}
