package report

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// The limits that keep a page small. The page says where they cut, and which command shows the rest.
const (
	longestValue  = 400
	sharedContext = 60
	mostChanges   = 100
	// longestCompared is the longest value in which the page marks what differs. To do so it needs
	// all of the value masked, which takes seconds for megabytes.
	longestCompared = 4000
	gistWidth       = 160
)

// change is one difference, at a path or at a place within the string there. assets/data.js declares the same type.
type change struct {
	Name  string `json:"name"`
	Place string `json:"place,omitempty"`
	// Gist says it in a line, where Old and New are too long to show it well.
	Gist string `json:"gist,omitempty"`
	// Old and New are nil where there is no value to show.
	Old    *excerpt `json:"old,omitempty"`
	New    *excerpt `json:"new,omitempty"`
	Remark string   `json:"remark,omitempty"`
	// Lines are those of a policy's statement.
	Lines []layout.Line `json:"lines,omitempty"`
}

// excerpt is one of two values: what both start with, what differs, and what both end with.
type excerpt [3]string

// changes returns the first that tell something, with one for each place that differs within a string.
func (t text) changes(all []query.Change, limit int) (shown []change, omitted int) {
	for _, c := range layout.Telling(all) {
		if len(shown) == limit {
			omitted += max(len(c.Inside), 1)
			continue
		}
		name := t.clean(layout.Name(c))
		parts, cut := t.parts(name, c, limit-len(shown))
		if len(c.Inside) == 0 && (len(parts) == 0 || !c.IsPolicy()) {
			shown = append(shown, t.change(c))
		}
		room := limit - len(shown)
		shown, omitted = append(shown, lists.Head(parts, room)...), omitted+cut+max(len(parts)-room, 0)
	}
	return shown, omitted
}

// parts returns the first statements of a policy, or other places within a string, that differ.
func (t text) parts(name string, c query.Change, limit int) (shown []change, omitted int) {
	statements := c.Statements()
	if len(statements) > 0 {
		c.Inside = c.BesideStatements()
	}
	shown = t.statements(name, lists.Head(statements, limit))
	shown = append(shown, t.places(name, lists.Head(c.Inside, limit-len(shown)))...)
	return shown, len(statements) + len(c.Inside) - len(shown)
}

func (t text) statements(name string, statements []query.Statement) []change {
	return lists.Map(statements, func(s query.Statement) change {
		lines := lists.Map(layout.StatementLines(s, false), func(l layout.Line) layout.Line { return layout.Line{Sign: l.Sign, Text: t.clean(l.Text)} })
		return change{Name: name, Place: t.clean(s.Name + " " + s.Sentence), Lines: lines}
	})
}

func (t text) places(name string, inside []query.Inner) []change {
	return lists.Map(inside, func(inner query.Inner) change {
		shown, isLine := t.line(inner)
		if !isLine {
			shown = t.difference(inner.Place, inner.Old, inner.New)
		}
		shown.Name, shown.Place = name, t.clean(inner.Place)
		return shown
	})
}

var linePlace = regexp.MustCompile(`(^|, )line \d+$`)

// line shows a line of a text as it stands there, with no quotes or escapes, unless it is too long to compare.
func (t text) line(inner query.Inner) (shown change, ok bool) {
	var was, is string
	read := func(v query.Value, into *string) bool {
		return v.IsZero() || json.Unmarshal([]byte(v.Short(longestCompared)), into) == nil
	}
	if !linePlace.MatchString(inner.Place) || !read(inner.Old, &was) || !read(inner.New, &is) {
		return change{}, false
	}
	was, is = t.whole(was), t.whole(is)
	shown.Old, shown.New = contrast(was, is)
	if inner.Old.IsZero() {
		shown.Old = nil
	}
	if inner.New.IsZero() {
		shown.New = nil
	}
	return shown, was != is
}

func (t text) change(c query.Change) change {
	if c.Unknown {
		return change{Name: t.clean(layout.Name(c)), Remark: c.Doubt()}
	}
	shown := t.difference(c.Path, c.Old, c.New)
	shown.Name, shown.Remark = t.clean(layout.Name(c)), words.Join("; ", shown.Remark, layout.FormatOnly(c.Cosmetic))
	return shown
}

// difference returns a change that has no name yet.
func (t text) difference(path string, before, after query.Value) change {
	gist := func() string { return t.whole(query.Change{Path: path, Old: before, New: after}.Gist(gistWidth)) }
	switch {
	case before.IsZero():
		return change{New: t.alone(after, gist(), "added ")}
	case after.IsZero():
		return change{Old: t.alone(before, gist(), "removed ")}
	}
	was, is := before.Short(longestCompared), after.Short(longestCompared)
	isCut := strings.HasSuffix(was, "…") || strings.HasSuffix(is, "…")
	was, is = t.whole(was), t.whole(is)
	switch {
	case isCut && !before.Equal(after):
		return change{Gist: gist()}
	case was == is:
		return change{Remark: words.Shorten(is, sharedContext) + " changed"}
	}
	var shown change
	shown.Old, shown.New = contrast(was, is)
	if strings.HasPrefix(is, "[") {
		shown.Gist = exchanged(gist())
	}
	return shown
}

// alone shows a value that came or went. One that the gist calls a member is shown as the gist has it.
func (t text) alone(v query.Value, gist, verb string) *excerpt {
	if member, isMember := strings.CutPrefix(gist, verb); isMember {
		return &excerpt{1: member}
	}
	return &excerpt{1: t.value(v)}
}

// exchanged returns a gist if it names what a list gained or lost, which its two values may hide.
func exchanged(gist string) string {
	if strings.HasPrefix(gist, "gained ") || strings.HasPrefix(gist, "lost ") {
		return gist
	}
	return ""
}

func (t text) value(v query.Value) string {
	return words.Shorten(t.whole(v.Short(longestCompared)), longestValue)
}

// contrast cuts two texts around the words in which they differ.
func contrast(before, after string) (was, is *excerpt) {
	a, b := []rune(before), []rune(after)
	inWord := func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }
	start, end := 0, 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for back := 0; start > 0 && inWord(a[start-1]) && back < sharedContext; back++ {
		start--
	}
	for end < min(len(a), len(b))-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	for on := 0; end > 0 && inWord(a[len(a)-end]) && on < sharedContext; on++ {
		end--
	}
	head, tail := string(a[:start]), string(a[len(a)-end:])
	if max(len(a), len(b)) > longestValue/2 {
		if tail = words.Shorten(tail, sharedContext); start > sharedContext {
			head = "…" + string(a[start-sharedContext:start])
		}
	}
	cut := func(whole []rune) *excerpt {
		return &excerpt{head, words.Shorten(string(whole[start:len(whole)-end]), longestValue), tail}
	}
	return cut(a), cut(b)
}
