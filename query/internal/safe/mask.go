package safe

import (
	"cmp"
	"reflect"
	"sync"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/engine"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/history"
)

// Mask makes values safe. The zero value masks secrets and likely credentials.
type Mask struct {
	// Reveal lifts it from credentials that nobody marked as secret.
	Reveal bool
	// Facts say which properties are secret. Without them, the built-in ones do.
	Facts *facts.Table

	// hadSecrets reports whether the stack ever had one, which its errors may then quote.
	hadSecrets func() bool
	// lastOf returns a resource's last record. What is a secret there may have the same value in earlier ones.
	lastOf func(*history.Record) *history.Record
	// shown are the secrets that a preview has printed.
	shown *redact.Secrets
	// known are the stack's names and ids. It is set only for a comment.
	known *redact.Public
	// redacted holds the long texts that were masked last. One change shows a text several times.
	redacted map[string]string
}

// Text masks the credentials in free text.
func (m Mask) Text(text string) string {
	if text = m.shown.Mask(text); m.Reveal {
		return text
	}
	if text = m.redact(text); m.known != nil {
		return redact.Random(text, m.known)
	}
	return text
}

func (m Mask) redact(text string) string {
	const shortest, longest, mostKept = 64, 64 << 10, 128
	if m.redacted == nil || len(text) < shortest || len(text) > longest {
		return redact.Text(text)
	}
	masked, known := m.redacted[text]
	if !known {
		if len(m.redacted) == mostKept {
			clear(m.redacted)
		}
		masked = redact.Text(text)
		m.redacted[text] = masked
	}
	return masked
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
	return m.valueAt(r, side, path, value, m.HoldsCredential(r, side, path))
}

// valueAt is Value for one at a path into a record, of which the facts and the last key tell more.
func (m Mask) valueAt(r *history.Record, side diff.Side, path state.Path, value any, credential bool) Value {
	switch {
	case isInitError(side, path):
		value = m.initErrors(r, value)
	case side == diff.Options || m.Reveal:
	case len(path) > 0 && providers.HoldsCredentials(r.Type, path.Property()):
		value = allMasked(value)
	default:
		value = withoutSecrets(value, m.property(r, path), m.lastValue(r, side, path))
	}
	return m.Value(value, credential && !namesScheme(path, value))
}

func isInitError(side diff.Side, path state.Path) bool {
	return side == diff.Options && len(path) > 0 && path[0] == "initErrors"
}

// initErrors masks one of the errors that Pulumi keeps in a resource's record, or a list of them.
func (m Mask) initErrors(r *history.Record, value any) any {
	if list, isList := value.([]any); isList {
		return lists.Map(list, func(member any) any { return m.initErrors(r, member) })
	}
	text, isText := value.(string)
	if !isText {
		return value
	}
	own := []*state.Snapshot{{Resources: []*state.Resource{r.Resource}}}
	return engine.MaskStored(r.URN, []string{text}, state.Surroundings{States: own, Incomplete: m.hadSecrets == nil || m.hadSecrets()})[0]
}

func (m Mask) property(r *history.Record, path state.Path) *facts.Property {
	return cmp.Or(m.Facts, facts.Builtin()).Type(r.Type).Property(path)
}

// withoutSecrets masks what a provider's schema calls secret, and what has since become one. The state may
// have it in the clear, as after an import or from an old provider. That a schema is silent proves nothing:
// many leave passwords unmarked.
func withoutSecrets(value any, at *facts.Property, last any) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, member := range value {
			list[i] = withoutSecrets(member, at.Child(0), stepOrSecret(last, i))
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, member := range value {
			object[key] = withoutSecrets(member, at.Child(key), stepOrSecret(last, key))
		}
		return object
	case string, float64:
		if value != "" && (at.Has(facts.Secret) || state.IsSecret(last)) {
			return standIn(redact.Mask)
		}
	}
	return value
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
			if providers.IsSecretsData(value, key) && !m.Reveal {
				member = allMasked(member)
			}
			if !state.IsBookkeeping(key, false) {
				object[m.Text(key)] = m.plain(member, redact.Member(value, key, credential))
			}
		}
		return object
	case bool, nil, standIn:
		return value
	}
	text, isText := value.(string)
	switch {
	case m.Reveal && isText:
		return m.Text(text)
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
	return standIn("[" + value.Kind + " " + redact.Text(words.ShortID(value.Identity)) + "]")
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
