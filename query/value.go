package query

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// Value is a property value that is safe to show: a secret is the text "[secret]", and a likely
// credential is masked. The zero Value stands for a property that is not there.
type Value struct {
	plain   any
	present bool
}

// standIn is text that takes the place of a value.
type standIn string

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

// Contrast returns "old → new" in about width characters. Long values are cut around the first
// place where they differ, and of long lists it names what came and went.
func Contrast(before, after Value, width int) string {
	a, b := before.String(), after.String()
	sizeA, sizeB := utf8.RuneCountInString(a), utf8.RuneCountInString(b)
	if width -= len(" → ") - 2; sizeA+sizeB <= width {
		return a + " → " + b
	}
	if text := contrastLists(before, after); text != "" {
		return words.Shorten(text, width+len(" → "))
	}
	half := max(width/2, 12)
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	if start := shared - half/3; shared > half*2/3 {
		for start > 0 && !utf8.RuneStart(a[start]) {
			start--
		}
		a, b = "…"+a[start:], "…"+b[start:]
	}
	return words.Shorten(a, max(half, width-sizeB)) + " → " + words.Shorten(b, max(half, width-sizeA))
}

// contrastLists names the members that a list gained and lost, or returns "".
func contrastLists(before, after Value) string {
	was, wasList := before.plain.([]any)
	is, isList := after.plain.([]any)
	if !wasList || !isList {
		return ""
	}
	only := func(verb string, these, those []any) string {
		text := func(member any) string { return Value{member, true}.String() }
		others := map[string]bool{}
		for _, member := range those {
			others[text(member)] = true
		}
		members := lists.Where(lists.Map(these, text), func(member string) bool { return !others[member] })
		return when(len(members) > 0, verb+" "+words.List(members, 3))
	}
	return words.Join(", ", only("gained", is, was), only("lost", was, is))
}

// show makes a Value of what a record holds at a path.
func (h *History) show(r *record, side diff.Side, path state.Path, value any) Value {
	return h.masked(value, r.holdsCredential(side, path))
}

func (h *History) masked(value any, credential bool) Value {
	if state.IsAbsent(value) {
		return Value{}
	}
	return Value{plain: h.plain(value, credential), present: true}
}

func (h *History) plain(value any, credential bool) any {
	switch value := value.(type) {
	case state.Secret:
		return standIn("[secret]")
	case state.Special:
		return standIn("[" + value.Kind + " " + h.text(words.ShortID(value.Identity)) + "]")
	case []any:
		return lists.Map(value, func(member any) any { return h.plain(member, credential) })
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, member := range value {
			if !state.IsBookkeeping(key, false) {
				object[h.text(key)] = h.plain(member, isCredential(value, key, credential))
			}
		}
		return object
	case bool, nil:
		return value
	}
	if credential && !h.options.Reveal && value != "" {
		return standIn(redact.Mask)
	}
	if text, ok := value.(string); ok {
		return h.text(text)
	}
	return value
}

// text masks the credentials in free text.
func (h *History) text(text string) string {
	if h.options.Reveal {
		return text
	}
	return redact.Text(text)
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
	return inherited && key != "name" && !slices.ContainsFunc([]string{"Name", "Id", "Arn", "Type"}, func(ending string) bool {
		return strings.HasSuffix(key, ending)
	})
}

func (r *record) holdsCredential(side diff.Side, path state.Path) bool {
	if side == diff.Options || len(path) == 0 {
		return false
	}
	if r.Type == "kubernetes:core/v1:Secret" && (path[0] == "data" || path[0] == "stringData") {
		return true
	}
	// What is a secret on the other side is one here too.
	property, _ := path[0].(string)
	var here, there any = r.sideWith(side, property), r.sideWith(diff.Outputs-side, property)
	if strings.EqualFold(property, "value") { // its siblings decide
		here = r.side(side)
	}
	credential := false
	for _, step := range path {
		if key, ok := step.(string); ok {
			object, _ := here.(map[string]any)
			credential = isCredential(object, key, credential)
		}
		if here, there = state.Step(here, step), state.Step(there, step); isSecret(there) {
			return true
		}
	}
	return credential
}

func isSecret(value any) bool {
	_, secret := value.(state.Secret)
	return secret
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

func (h *History) change(before, after *record, c diff.Change) Change {
	hide := isSecret(c.Old) || isSecret(c.New) || before.holdsCredential(c.Side, c.OldPath) || after.holdsCredential(c.Side, c.Path)
	return Change{
		Side: c.Side.String(), Path: c.Path.String(), Old: h.masked(c.Old, hide), New: h.masked(c.New, hide),
		Cosmetic: c.Cosmetic.Names(), Unknown: c.Unknown,
	}
}

func (h *History) changes(before, after *record, found []diff.Change) []Change {
	inputs := map[string]diff.Change{}
	return lists.Map(found, func(c diff.Change) Change {
		shown := h.change(before, after, c)
		if c.Side == diff.Inputs {
			inputs[shown.Path] = c
		} else if input, ok := inputs[shown.Path]; ok && c.Side == diff.Outputs {
			shown.EchoesInput = diff.Digest(input.New) == diff.Digest(c.New)
		}
		return shown
	})
}

// betweenSecrets reports whether a change is one that the stack's key would let hist see through.
func betweenSecrets(c diff.Change) bool { return isSecret(c.Old) && isSecret(c.New) }

// evidenceWidth is how much of a value, or of a pair of values, goes into a sentence.
const evidenceWidth = 72

// phrase puts a change into a sentence.
func (c Change) phrase() string {
	switch {
	case c.Unknown:
		return c.Path + " (a secret, which may have changed)"
	case c.Old.IsZero():
		return c.Path + " added as " + brief(c.New)
	case c.New.IsZero():
		return c.Path + " removed, was " + brief(c.Old)
	case c.Old.String() == c.New.String():
		return c.Path + " changed " + c.New.String()
	}
	return c.Path + " " + Contrast(c.Old, c.New, evidenceWidth)
}

func brief(v Value) string { return words.Shorten(v.String(), evidenceWidth*2/3) }
