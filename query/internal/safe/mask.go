package safe

import (
	"reflect"
	"sync"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/history"
)

// Mask makes values safe. Reveal lifts it from credentials that nobody marked as secret.
type Mask struct{ Reveal bool }

// Text masks the credentials in free text.
func (m Mask) Text(text string) string {
	if m.Reveal {
		return text
	}
	return redact.Text(text)
}

// Value makes a value safe. credential says that its place marks it as one.
func (m Mask) Value(value any, credential bool) Value {
	if state.IsAbsent(value) {
		return Value{}
	}
	return Value{plain: m.plain(value, credential), present: true}
}

// At makes a value safe that a record holds at a path.
func (m Mask) At(r *history.Record, side diff.Side, path state.Path, value any) Value {
	return m.Value(value, HoldsCredential(r, side, path))
}

// Property returns what a record holds at a path.
func (m Mask) Property(r *history.Record, side diff.Side, path state.Path) Value {
	return m.At(r, side, path, path.Get(r.Side(side)))
}

func (m Mask) plain(value any, credential bool) any {
	switch value := value.(type) {
	case state.Secret:
		return standIn("[secret]")
	case state.Special:
		return m.special(value)
	case []any:
		list := make([]any, len(value))
		for i, member := range value {
			list[i] = m.plain(member, redact.Element(value, i, credential))
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, member := range value {
			if !state.IsBookkeeping(key, false) {
				object[m.Text(key)] = m.plain(member, isCredential(value, key, credential))
			}
		}
		return object
	case bool, nil:
		return value
	}
	text, isText := value.(string)
	switch {
	case m.Reveal:
		return value
	case credential && value != "":
		return standIn(redact.Mask)
	case len(text) > longText:
		return &lazyText{text, m, sync.OnceValue(func() string { return m.string(text) })}
	case isText:
		return m.string(text)
	}
	return value
}

func (m Mask) special(value state.Special) standIn {
	switch value.Kind {
	case state.UnknownKind:
		return "[unknown]"
	case state.HiddenKind:
		return "[not shown]"
	case document.Unchanged:
		return "[unchanged]"
	}
	return standIn("[" + value.Kind + " " + m.Text(words.ShortID(value.Identity)) + "]")
}

// string masks a string. One that holds a document with a credential in it is written anew.
func (m Mask) string(text string) string {
	tree, format := document.Open(text)
	if format == document.Text {
		return m.Text(text)
	}
	masked := m.plain(tree, false)
	if reflect.DeepEqual(masked, tree) {
		return m.Text(text) // comments are no part of the tree
	}
	return document.Close(masked, format)
}
