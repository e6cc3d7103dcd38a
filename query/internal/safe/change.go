package safe

import (
	"strconv"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// Change makes both values of a change safe.
func (m Mask) Change(c history.Change) Change { return m.change(c, m.hides(c)) }

// Printed is Change for what a text shows of a resource. Whether the "value" of a pair is a
// credential depends on the name beside it, which only the state may have, and not if it misfits.
func (m Mask) Printed(c history.Change, held *history.Record, misfit bool) Change {
	hide := m.hides(c) || m.HoldsCredential(held, diff.Inputs, c.OldPath) || m.HoldsCredential(held, diff.Outputs, c.OldPath)
	if last := len(c.Path) - 1; last > 0 {
		key, _ := c.Path[last].(string)
		pair, _ := c.Path[:last].Get(c.After.Side(c.Side)).(map[string]any)
		_, isText := c.New.(string)
		mayBePair := strings.EqualFold(key, "value") || isText && last > 1 && strings.HasSuffix(key, "Value")
		hide = hide || mayBePair && (misfit || len(pair) < 2)
	}
	shown := m.change(c, hide)
	if c.Cosmetic != 0 && !hide { // a program may mean what is only spelling in a cloud's answer
		shown.Inside = m.Inside(c.Old, c.New, func(inner diff.Change) bool { return inner.Cosmetic != diff.Order })
		if len(shown.Inside) == 0 && c.Cosmetic == diff.YAMLFormat { // such as a comment
			shown.Inside = m.lines(c.Old.(string), c.New.(string))
		}
	}
	return shown
}

func (m Mask) change(c history.Change, hide bool) Change {
	shown := Change{
		Side: c.Side.String(), Path: c.Path.String(), NamedPath: m.NamedPath(c),
		Old: m.valueAt(c.Before, c.Side, c.OldPath, c.Old, hide), New: m.valueAt(c.After, c.Side, c.Path, c.New, hide),
		Cosmetic: c.Cosmetic.Names(), Unknown: c.Unknown,
		Bookkeeping: c.Side == diff.Outputs && providers.IsBookkeeping(c.After.Type, c.Path.String()),
	}
	if c.ChangesSecrecy() && state.IsSecret(c.New) {
		shown.Secrecy = secrecyGained
	} else if c.ChangesSecrecy() && state.IsSecret(c.Old) {
		shown.Secrecy = secrecyLost
	}
	if c.Real() && (!hide || m.Reveal) && !isInitError(c.Side, c.Path) {
		shown.Inside = m.Inside(c.Old, c.New, diff.Change.Real)
	}
	if len(shown.Inside) > 0 {
		shown.Inner = shown.Inside[0].Place
	}
	return shown
}

func (m Mask) hides(c history.Change) bool {
	return state.IsSecret(c.Old) || state.IsSecret(c.New) ||
		m.HoldsCredential(c.Before, c.Side, c.OldPath) || m.HoldsCredential(c.After, c.Side, c.Path)
}

// ShowsAll reports whether nothing of a change is masked, so that a sentence may quote it.
func (m Mask) ShowsAll(c history.Change) bool {
	shown := m.change(c, m.hides(c))
	return !strings.Contains(shown.Old.String()+shown.New.String(), redact.Mask) && !state.IsSecret(c.Old) && !state.IsSecret(c.New)
}

// Part makes a member safe that came into a change's list or went from it.
func (m Mask) Part(c history.Change, member any) Value {
	return m.valueAt(c.After, c.Side, c.Path, member, m.hides(c) || isArgumentIn(c.Old, member) || isArgumentIn(c.New, member))
}

// isArgumentIn reports whether a list has a member after a flag that marks it as a credential.
func isArgumentIn(list, member any) bool {
	text, isText := member.(string)
	members, _ := list.([]any)
	for i := 0; isText && i < len(members); i++ {
		if members[i] == text && redact.Element(members, i, false) {
			return true
		}
	}
	return false
}

// Inside returns the differences within two strings that pass a test: by path if both hold a
// document, and otherwise by line.
func (m Mask) Inside(before, after any, keep func(diff.Change) bool) []Inner {
	a, wasText := before.(string)
	b, isText := after.(string)
	if !wasText || !isText {
		return nil
	}
	was, is, format := document.OpenPair(orNoDocument(a, b), orNoDocument(b, a))
	if format == document.Text {
		return m.lines(a, b)
	}
	var inside []Inner
	for _, c := range diff.Trees(was, is) {
		if !keep(c) {
			continue
		}
		place := m.Text(c.Path.String())
		hide := leadsToCredential(was, c.OldPath) || leadsToCredential(is, c.Path)
		if deeper := m.Inside(c.Old, c.New, keep); !hide && len(deeper) > 0 {
			for _, inner := range deeper {
				inner.Place = place + ", " + inner.Place
				inside = append(inside, inner)
			}
			continue
		}
		inside = append(inside, Inner{place, m.Value(c.Old, hide && !namesScheme(c.OldPath, c.Old)), m.Value(c.New, hide && !namesScheme(c.Path, c.New))})
	}
	return inside
}

// orNoDocument takes an empty text for an empty object if the other is one, as with a bucket's first policy.
func orNoDocument(text, other string) string {
	if text == "" && strings.HasPrefix(other, "{") {
		return "{}"
	}
	return text
}

// lines compares masked texts, since one line of a private key does not look like one.
func (m Mask) lines(before, after string) []Inner {
	if !strings.Contains(before, "\n") && !strings.Contains(after, "\n") {
		return nil
	}
	line := func(value any) Value {
		if state.IsAbsent(value) {
			return Value{}
		}
		return Value{value, true}
	}
	lines := lists.Prefer(m.maskedLines(before, after), func(l diff.Line) bool { return !isBlank(l.Old) || !isBlank(l.New) })
	return lists.Map(lines, func(l diff.Line) Inner {
		return Inner{"line " + strconv.Itoa(l.Number), line(l.Old), line(l.New)}
	})
}

func isBlank(line any) bool {
	text, _ := line.(string)
	return strings.TrimSpace(text) == ""
}

// Changes is Change for all of a comparison. It also tells the outputs that only echo an input.
func (m Mask) Changes(compared history.Comparison) []Change {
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
func (m Mask) Config(changes []history.Change) []Change {
	return lists.Map(changes, func(c history.Change) Change {
		shown := m.Change(c)
		shown.Side, shown.Path, shown.NamedPath = "config", history.ConfigPath(c.Path), ""
		return shown
	})
}
