package transcript

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/stackhist/hist/internal/state"
)

const (
	secretMask = "[secret]"
	arrow      = " => "
)

// masked is a value that is not printed in full. It holds what is printed.
type masked string

// cutArrow splits "old => new". An arrow may also stand within the old string.
func cutArrow(text string) (old, next string, found bool) {
	var quoted string
	if strings.HasPrefix(text, `"`) {
		quoted, _ = strconv.QuotedPrefix(text)
	}
	if isAsset(text) {
		return text, "", false
	}
	rest, next, found := strings.Cut(text[len(quoted):], arrow)
	return text[:len(quoted)+len(rest)], next, found
}

// readScalar returns the value of one printed scalar, which is masked if it is not understood.
func readScalar(text string) (value any, understood bool) {
	switch text {
	case "true", "false":
		return text == "true", true
	case "<null>":
		return nil, true
	case "{}":
		return map[string]any{}, true
	case "[]":
		return []any{}, true
	case "(json) {}", "(json) []", "(yaml) {}", "(yaml) []":
		return text[len("(json) "):], true
	case secretMask:
		return printedSecret, true
	case "[unknown]", "undefined":
		return unknown, true
	}
	switch {
	case strings.HasPrefix(text, `"`):
		if unquoted, err := strconv.Unquote(text); err == nil {
			return readString(unquoted), true
		}
	case strings.HasPrefix(text, "output<"), strings.HasPrefix(text, "computed<"):
		return unknown, true
	case isAsset(text):
		return readAsset(text, newSide), true
	case text != "" && isDigit(text[len(text)-1]):
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return number, true
		}
	}
	// Bytes that are no UTF-8 are printed in base64.
	return masked(text), hasMask(text) && !strings.Contains(text, " ") || strings.HasPrefix(text, `b"`)
}

func readString(text string) any {
	switch {
	case text == state.UnknownMarker:
		return unknown
	case hasMask(text), strings.HasSuffix(text, "..."), strings.HasSuffix(text, "…"):
		return masked(text)
	}
	for line := range strings.SplitSeq(text, "\n") {
		if isTruncated(line) {
			return masked(text)
		}
	}
	return text
}

// truncatedAt is the length from which Pulumi cuts a line, less room for a character cut in two.
const truncatedAt = 150 - 4

func isTruncated(line string) bool { return len(line) > truncatedAt && strings.HasSuffix(line, "...") }

func isAsset(text string) bool {
	return strings.HasPrefix(text, "asset(") || strings.HasPrefix(text, "archive(")
}

// readAsset reads one side of "archive(file:1a2b3c4->5d6e7f8) { path }".
func readAsset(text string, s side) any {
	kind, rest, _ := strings.Cut(text, "(")
	rest, _, _ = strings.Cut(rest, ")")
	hash, next, changes := strings.Cut(rest[strings.IndexByte(rest, ':')+1:], "->")
	if changes && s == newSide {
		hash = next
	}
	if hash == "" {
		return masked(text)
	}
	return state.Special{Kind: kind, Identity: hash}
}

func (c *completion) scalar(n *node, base any, in scope) (before, after any) {
	old, next, changes := cutArrow(n.text)
	if !changes {
		next = old
	}
	before, _ = readScalar(old)
	after, _ = readScalar(next)
	if isAsset(old) {
		before = readAsset(old, oldSide)
	}
	if changes && !isHeld(before, base) {
		before, after = unquoteRespelling(before, after)
	}
	if in.sign == '+' {
		return state.Absent, newSide.marked(after)
	}

	held := isHeld(before, base)
	if !held {
		c.misfits++
	}
	_, isAsset := before.(state.Special)
	_, isMasked := before.(masked)
	switch {
	case n.sign == 0 && in.sign == 0:
		return c.unmarked(before, base, held)
	case held && isAsset, isMasked && base == any(string(before.(masked))):
		return base, newSide.marked(after)
	case !changes && in.sign == 0 && !isAsset && !state.IsSecret(before):
		return oldSide.hidden(), newSide.hidden()
	}
	return oldSide.marked(before), newSide.marked(after)
}

// marked returns what stands for one side of a change.
func (s side) marked(value any) any {
	switch value.(type) {
	case masked:
		return s.hidden()
	case state.Secret:
		return s.secret()
	}
	return value
}

func (c *completion) unmarked(value, base any, held bool) (before, after any) {
	text, isMasked := value.(masked)
	if state.IsSecret(value) || isMasked && !held {
		c.doubts++
	}
	switch {
	case held:
		return base, base
	case isMasked:
		return string(text), string(text)
	}
	return value, value
}

// isHeld reports whether a printed value can be the one in the state.
func isHeld(value, base any) bool {
	switch value := value.(type) {
	case masked:
		if text, isText := base.(string); isText {
			return matchesShortened(string(value), text)
		}
		return !state.IsAbsent(base) && matchesShortened(string(value), "")
	case state.Secret:
		return state.IsSecret(base)
	case state.Special:
		held, isSpecial := base.(state.Special)
		return isSpecial && held.Kind == value.Kind && strings.HasPrefix(held.Identity, value.Identity)
	}
	return reflect.DeepEqual(value, base)
}

// unquoteRespelling undoes the second quoting that Pulumi gives two spellings of one document.
func unquoteRespelling(before, after any) (any, any) {
	quotedOld, _ := before.(string)
	quotedNew, _ := after.(string)
	if !strings.HasPrefix(quotedOld, `"`) {
		return before, after
	}
	old, _ := strconv.Unquote(quotedOld)
	next, _ := strconv.Unquote(quotedNew)
	if tree := openDocument(old); state.IsAbsent(tree) || !reflect.DeepEqual(tree, openDocument(next)) {
		return before, after
	}
	return old, next
}
