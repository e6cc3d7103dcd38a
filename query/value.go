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
	// Cosmetic says in which ways the value was only respelled; it is empty for a real change.
	Cosmetic []string `json:"cosmetic,omitempty"`
	// Unknown is set for a secret that has new ciphertext, which may or may not be a change.
	Unknown bool `json:"unknown,omitempty"`
	// EchoesInput is set for an output that changed just as the input of the same path did.
	EchoesInput bool `json:"echoes_input,omitempty"`
}

func changeOf(c safe.Change) Change {
	return Change{
		Side: c.Side, Path: c.Path, Old: Value{c.Old}, New: Value{c.New},
		Cosmetic: c.Cosmetic, Unknown: c.Unknown, EchoesInput: c.EchoesInput,
	}
}

func (h *History) change(c timeline.Change) Change { return changeOf(h.mask.Change(c)) }

func (h *History) changes(c timeline.Comparison) []Change {
	return lists.Map(h.mask.Changes(c), changeOf)
}

func (h *History) config(changes []timeline.Change) []Change {
	return lists.Map(h.mask.Config(changes), changeOf)
}
