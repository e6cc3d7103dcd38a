package safe

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/words"
)

// memberWidth is enough for a rule or a statement as a whole, and descriptionWidth for a rule's description.
const (
	memberWidth      = 240
	descriptionWidth = 72
)

const Arrow = " → "

// Gist returns "old → new" in about width characters. Long values are cut around the first place
// where they differ, and a member that came into a list or went from it is shown whole.
func (c Change) Gist(width int) string {
	isMember := strings.HasSuffix(c.Path, "]") && !strings.HasSuffix(c.Path, `"]`) || strings.HasPrefix(c.Path, "line ")
	switch {
	case c.Old.IsZero() && (isMember || c.New.Object() != nil):
		return "added " + member(c.Path, c.New)
	case c.New.IsZero() && (isMember || c.Old.Object() != nil):
		return "removed " + member(c.Path, c.Old)
	}
	return contrast(c.Path, c.Old, c.New, width)
}

// Gist is as for a [Change].
func (i Inner) Gist(width int) string {
	return Change{Path: i.Place, Old: i.Old, New: i.New}.Gist(width)
}

func contrast(path string, before, after Value, width int) string {
	before, after = Focus(before, after)
	a, b := before.String(), after.String()
	sizeA, sizeB := utf8.RuneCountInString(a), utf8.RuneCountInString(b)
	room := width - utf8.RuneCountInString(Arrow)
	if sizeA+sizeB <= room {
		return a + Arrow + b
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
	return words.Shorten(a, max(half, room-sizeB)) + Arrow + words.Shorten(b, max(half, room-sizeA))
}

// contrastLists names the members that a list gained and lost, or returns "".
func contrastLists(path string, before, after Value) string {
	was, wasList := before.Members()
	is, isList := after.Members()
	if !wasList && !before.IsZero() || !isList && !after.IsZero() {
		return ""
	}
	return Exchange(path, onlyIn(is, was), onlyIn(was, is))
}

func onlyIn(these, those []Value) []Value {
	others := map[string]bool{}
	for _, v := range those {
		others[v.String()] = true
	}
	return lists.Where(these, func(v Value) bool { return !others[v.String()] })
}

// Exchange names the members that came into a list and went from it.
func Exchange(path string, came, went []Value) string {
	name := func(members []Value) string {
		return words.List(lists.Map(members, func(v Value) string { return member(path, v) }), 3)
	}
	return words.Join(", ", words.After("gained ", name(came)), words.After("lost ", name(went)))
}

// member shows a member of a list without its defaults, and a firewall's rule as people say it.
func member(path string, v Value) string {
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
	if access.IsOutbound(path) {
		direction = " to "
	}
	text := traffic + direction + words.List(rule.Peers, 4)
	if description, _ := v.Object()["description"].(string); description != "" {
		text += fmt.Sprintf(" (%q)", words.Shorten(description, descriptionWidth))
	}
	return text
}
