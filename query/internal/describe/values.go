package describe

import (
	"unicode/utf8"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/safe"
)

// evidenceWidth is how much of a pair of values goes into a sentence.
const evidenceWidth = 72

// shortNames lists resources for a sentence.
func shortNames(urns []state.URN, limit int) string {
	return words.List(lists.Map(urns, state.URN.Short), limit)
}

// brief cuts one value for a sentence.
func brief(v safe.Value) string { return words.Shorten(v.String(), evidenceWidth*2/3) }

// phrase puts a change into a sentence.
func phrase(c safe.Change) string {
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

// configChanges lists how a version's config differs from the one before.
func (w *Writer) configChanges(ordinal int) string {
	return words.List(lists.Map(w.Mask.Config(w.ConfigChanges(ordinal)), phrase), 3)
}

const arrow = " → "

// Contrast returns "old → new" in about width characters. Long values are cut around the first
// place where they differ, and of long lists it names what came and went.
func Contrast(before, after safe.Value, width int) string {
	a, b := before.String(), after.String()
	sizeA, sizeB := utf8.RuneCountInString(a), utf8.RuneCountInString(b)
	room := width - utf8.RuneCountInString(arrow)
	if sizeA+sizeB <= room {
		return a + arrow + b
	}
	if text := contrastLists(before, after); text != "" {
		return words.Shorten(text, room+len(arrow))
	}
	half := max(room/2, 12)
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	if shared > half*2/3 {
		start := shared - half/3
		for start > 0 && !utf8.RuneStart(a[start]) {
			start--
		}
		a, b = "…"+a[start:], "…"+b[start:]
	}
	return words.Shorten(a, max(half, room-sizeB)) + arrow + words.Shorten(b, max(half, room-sizeA))
}

// contrastLists names the members that a list gained and lost, or returns "".
func contrastLists(before, after safe.Value) string {
	was, wasList := before.Members()
	is, isList := after.Members()
	if !wasList || !isList {
		return ""
	}
	return words.Join(", ", words.After("gained ", onlyIn(is, was)), words.After("lost ", onlyIn(was, is)))
}

func onlyIn(these, those []safe.Value) string {
	others := map[string]bool{}
	for _, member := range those {
		others[member.String()] = true
	}
	return words.List(lists.Where(lists.Map(these, safe.Value.String), func(member string) bool { return !others[member] }), 3)
}
