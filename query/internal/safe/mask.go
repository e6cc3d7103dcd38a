package safe

import (
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/timeline"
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
func (m Mask) At(r *timeline.Record, side diff.Side, path state.Path, value any) Value {
	return m.Value(value, HoldsCredential(r, side, path))
}

// Property returns what a record holds at a path.
func (m Mask) Property(r *timeline.Record, side diff.Side, path state.Path) Value {
	return m.At(r, side, path, path.Get(r.Side(side)))
}

func (m Mask) plain(value any, credential bool) any {
	switch value := value.(type) {
	case state.Secret:
		return standIn("[secret]")
	case state.Special:
		return standIn("[" + value.Kind + " " + m.Text(words.ShortID(value.Identity)) + "]")
	case []any:
		return lists.Map(value, func(member any) any { return m.plain(member, credential) })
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
	if credential && !m.Reveal && value != "" {
		return standIn(redact.Mask)
	}
	if text, ok := value.(string); ok {
		return m.Text(text)
	}
	return value
}

// Change makes both values of a change safe.
func (m Mask) Change(c timeline.Change) Change {
	hide := state.IsSecret(c.Old) || state.IsSecret(c.New) ||
		HoldsCredential(c.Before, c.Side, c.OldPath) || HoldsCredential(c.After, c.Side, c.Path)
	return Change{
		Side: c.Side.String(), Path: c.Path.String(), Old: m.Value(c.Old, hide), New: m.Value(c.New, hide),
		Cosmetic: c.Cosmetic.Names(), Unknown: c.Unknown,
	}
}

// Changes is Change for all of a comparison. It also tells the outputs that only echo an input.
func (m Mask) Changes(compared timeline.Comparison) []Change {
	inputs := map[string]diff.Change{}
	shown := make([]Change, len(compared.Changes))
	for i, c := range compared.Changes {
		shown[i] = m.Change(compared.With(c))
		if c.Side == diff.Inputs {
			inputs[shown[i].Path] = c
		} else if input, ok := inputs[shown[i].Path]; ok && c.Side == diff.Outputs {
			shown[i].EchoesInput = diff.Digest(input.New) == diff.Digest(c.New)
		}
	}
	return shown
}

// Config is Change for changes of the stack's config.
func (m Mask) Config(changes []timeline.Change) []Change {
	return lists.Map(changes, func(c timeline.Change) Change {
		shown := m.Change(c)
		shown.Side, shown.Path = "config", timeline.ConfigPath(c.Path)
		return shown
	})
}
