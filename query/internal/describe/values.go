package describe

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/safe"
)

// evidenceWidth is how much of a pair of values goes into a sentence, and memberWidth how much of a
// member that came or went: enough for a rule or a statement as a whole.
const (
	evidenceWidth = 72
	memberWidth   = 240
)

// shortNames lists resources for a sentence.
func shortNames(urns []state.URN, limit int) string {
	return words.List(lists.Map(urns, state.URN.Short), limit)
}

// brief cuts one value for a sentence.
func brief(v safe.Value) string { return v.Short(evidenceWidth * 2 / 3) }

// phrase puts a change into a sentence.
func phrase(c safe.Change) string {
	switch {
	case c.Unknown:
		return c.Path + " (a secret, which may have changed)"
	case len(c.Inside) > 0:
		return c.Path + " at " + places(c.Inside)
	case c.Old.IsZero() && c.New.Object() == nil:
		return c.Path + " added as " + brief(c.New)
	case c.New.IsZero() && c.Old.Object() == nil:
		return c.Path + " removed, was " + brief(c.Old)
	case c.Old.Equal(c.New):
		return c.Path + " changed " + brief(c.New)
	}
	return c.Path + " " + Gist(c.Path, c.Old, c.New, evidenceWidth)
}

// placesInSentence is how many changes within one string a sentence has room for.
const placesInSentence = 2

func places(inside []safe.Inner) string {
	text := strings.Join(lists.Map(lists.Head(inside, placesInSentence), place), "; ")
	if more := len(inside) - placesInSentence; more > 0 {
		text += "; and " + words.Count(more, "more place")
	}
	return text
}

func place(inner safe.Inner) string {
	return inner.Place + ": " + Gist(inner.Place, inner.Old, inner.New, evidenceWidth)
}

// configChanges lists how a version's config differs from the one before.
func (w *Writer) configChanges(ordinal int) string {
	return words.List(lists.Map(w.Mask.Config(w.ConfigChanges(ordinal)), phrase), 3)
}

const arrow = " → "

// Gist is Contrast for the values at a path. A member that came or went is shown whole.
func Gist(path string, before, after safe.Value, width int) string {
	isMember := strings.HasSuffix(path, "]") && !strings.HasSuffix(path, `"]`) || strings.HasPrefix(path, "line ")
	switch {
	case before.IsZero() && (isMember || after.Object() != nil):
		return "added " + member(path, after)
	case after.IsZero() && (isMember || before.Object() != nil):
		return "removed " + member(path, before)
	}
	return contrast(path, before, after, width)
}

// Contrast returns "old → new" in about width characters. Long values are cut around the first
// place where they differ, and of long lists it names what came and went.
func Contrast(before, after safe.Value, width int) string { return contrast("", before, after, width) }

func contrast(path string, before, after safe.Value, width int) string {
	before, after = safe.Focus(before, after)
	a, b := before.String(), after.String()
	sizeA, sizeB := utf8.RuneCountInString(a), utf8.RuneCountInString(b)
	room := width - utf8.RuneCountInString(arrow)
	if sizeA+sizeB <= room {
		return a + arrow + b
	}
	if text := contrastLists(path, before, after); text != "" {
		return text
	}
	half := max(room/2, 12)
	if shared := words.SharedPrefix(a, b); shared > half*2/3 {
		start := shared - half/3
		for start > 0 && !utf8.RuneStart(a[start]) {
			start--
		}
		a, b = "…"+a[start:], "…"+b[start:]
	}
	return words.Shorten(a, max(half, room-sizeB)) + arrow + words.Shorten(b, max(half, room-sizeA))
}

// contrastLists names the members that a list gained and lost, or returns "".
func contrastLists(path string, before, after safe.Value) string {
	was, wasList := before.Members()
	is, isList := after.Members()
	if !wasList && !before.IsZero() || !isList && !after.IsZero() {
		return ""
	}
	return exchange(path, onlyIn(is, was), onlyIn(was, is))
}

func onlyIn(these, those []safe.Value) []safe.Value {
	others := map[string]bool{}
	for _, v := range those {
		others[v.String()] = true
	}
	return lists.Where(these, func(v safe.Value) bool { return !others[v.String()] })
}

// exchange names the members that came into a list and went from it.
func exchange(path string, came, went []safe.Value) string {
	name := func(members []safe.Value) string {
		return words.List(lists.Map(members, func(v safe.Value) string { return member(path, v) }), 3)
	}
	return words.Join(", ", words.After("gained ", name(came)), words.After("lost ", name(went)))
}

// member shows a member of a list without its defaults, and a firewall's rule as people say it.
func member(path string, v safe.Value) string {
	rule, isRule := providers.RuleOf(v.Object())
	if !isRule {
		return v.WithoutDefaults().Short(memberWidth)
	}
	traffic := fmt.Sprintf("%s/%d-%d", rule.Protocol, rule.From, rule.To)
	switch {
	case rule.Protocol == "-1":
		traffic = "all traffic"
	case rule.From == rule.To:
		traffic = fmt.Sprintf("%s/%d", rule.Protocol, rule.From)
	}
	direction := " from "
	if providers.IsOutbound(path) {
		direction = " to "
	}
	text := traffic + direction + words.List(rule.Peers, 4)
	if description, _ := v.Object()["description"].(string); description != "" {
		text += fmt.Sprintf(" (%q)", words.Shorten(description, evidenceWidth))
	}
	return text
}
