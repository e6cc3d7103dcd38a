package facts

import (
	"errors"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/state"
)

// mostChoices bounds what the braces of one pattern may stand for.
const mostChoices = 1000

// expand returns the texts that a pattern with braces stands for: a{b,c} is ab and ac.
func expand(pattern string) ([]string, error) {
	texts := []string{""}
	for {
		before, rest, opens := strings.Cut(pattern, "{")
		inside, after, closes := strings.Cut(rest, "}")
		if opens != closes || strings.Contains(before, "}") || strings.Contains(inside, "{") {
			return nil, errors.New("its braces do not pair up, or are nested")
		}
		choices := strings.Split(inside, ",")
		if len(texts)*len(choices) > mostChoices {
			return nil, errors.New("its braces stand for more than 1000 choices")
		}
		longer := make([]string, 0, len(texts)*len(choices))
		for _, text := range texts {
			for _, choice := range choices {
				longer = append(longer, text+before+choice)
			}
		}
		if texts, pattern = longer, after; !opens {
			return texts, nil
		}
	}
}

// Glob reports whether a text fits a pattern in which * stands for any characters.
func Glob(pattern, text string) bool {
	first, pattern, wild := strings.Cut(pattern, "*")
	text, fits := strings.CutPrefix(text, first)
	if !fits || !wild {
		return fits && text == ""
	}
	for {
		part, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(text, part)
		}
		if _, text, fits = strings.Cut(text, part); !fits {
			return false
		}
		pattern = rest
	}
}

// TypePattern matches types by any of their names, whatever the letter case.
type TypePattern []string

// ParseTypePattern reads a token or a Terraform name, with * and braces.
func ParseTypePattern(text string) (TypePattern, error) {
	if text == "" || strings.ContainsAny(text, " \t\n[]?") {
		return nil, errors.New("it is empty, or has a space, a bracket or a question mark")
	}
	if !strings.ContainsAny(text, ":_*") {
		return nil, errors.New("it does not name a provider")
	}
	return expand(strings.ToLower(text))
}

// Matches reports whether the pattern fits one of a type's names.
func (p TypePattern) Matches(t *Type) bool { return p.matchesAny(t.names) }

func (p TypePattern) matchesAny(names []string) bool {
	for _, pattern := range p {
		for _, name := range names {
			if Glob(pattern, name) {
				return true
			}
		}
	}
	return false
}

// anyDepth is the step of a path pattern that stands for any number of keys, none of them a user's own.
const anyDepth = "**"

// PathPattern matches paths by their keys. Positions in lists play no part.
type PathPattern [][]string

// ParsePathPattern reads a property path with *, ** and braces.
func ParsePathPattern(text string) (PathPattern, error) {
	texts, err := expand(strings.ToLower(text))
	if err != nil {
		return nil, err
	}
	pattern := make(PathPattern, len(texts))
	for i, text := range texts {
		if pattern[i], err = keysOf(strings.ReplaceAll(text, "[*]", "")); err != nil {
			return nil, err
		}
	}
	return pattern, nil
}

func keysOf(text string) ([]string, error) {
	keys := strings.Split(text, ".")
	if strings.ContainsAny(text, "[]") {
		path, err := state.ParsePath(text)
		if err != nil {
			return nil, err
		}
		keys = nil
		for _, step := range path {
			key, isKey := step.(string)
			if !isKey {
				return nil, errors.New("it names a position in a list, where only [*] can stand")
			}
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 || slices.Contains(keys, "") || keys[len(keys)-1] == anyDepth {
		return nil, errors.New("it has an empty key, or ends in **")
	}
	return keys, nil
}

// Covers reports whether a path is one that the pattern names, or lies below such a one.
func (p PathPattern) Covers(t *Type, path state.Path) bool {
	var pending []match
	for _, keys := range p {
		pending = append(pending, match{keys: keys})
	}
	at := t.root
	for _, step := range path {
		parent := at
		if at = at.Child(step); at.key == "" {
			continue
		}
		var whole []*Row
		if pending, whole = advance(pending, parent, at); len(whole) > 0 {
			return true
		}
	}
	return false
}

// match is a row whose path has fitted so far, with the keys that are still to come.
type match struct {
	row  *Row
	keys []string
}

// advance takes matches one key further, from a property to its child. It also returns the rows that end there.
func advance(matches []match, parent, child *Property) (pending []match, whole []*Row) {
	for _, m := range matches {
		keys := m.keys
		if keys[0] == anyDepth && parent.roles.has(Map) {
			continue
		}
		if keys[0] == anyDepth {
			pending, keys = append(pending, m), keys[1:]
		}
		switch {
		case !child.isCalled(keys[0]):
		case len(keys) == 1:
			whole = append(whole, m.row)
		case !slices.ContainsFunc(pending, match{m.row, keys[1:]}.equal):
			pending = append(pending, match{m.row, keys[1:]})
		}
	}
	return pending, whole
}

func (m match) equal(other match) bool { return m.row == other.row && slices.Equal(m.keys, other.keys) }

// samePlural reports whether two keys differ only as the bridge's name for a list does from Terraform's.
func samePlural(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	ending, found := strings.CutPrefix(b, a)
	return found && (ending == "s" || ending == "es") || strings.HasSuffix(b, "ies") && a == b[:len(b)-3]+"y"
}
