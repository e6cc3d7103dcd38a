package diff

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/state"
)

// Inside returns what differs within two strings that hold JSON or YAML. The paths lead into the
// documents. The format is document.Text, and there are no changes, unless both values are such strings.
func Inside(before, after any) ([]Change, document.Format) {
	a, _ := before.(string)
	b, _ := after.(string)
	was, is, format := document.OpenPair(a, b)
	if format == document.Text {
		return nil, format
	}
	return Trees(was, is), format
}

// Trees compares two opened documents. Letter case counts in them, since what reads them is no
// provider. A value alone and a list of it are the same, and so are a zero default and none.
func Trees(before, after any) []Change {
	w := walker{inDocument: true}
	w.values(before, after)
	return w.changes
}

// documentRespelling returns the label of two strings that hold the same document, or 0.
func documentRespelling(a, b string) Labels {
	if sameJSON(a, b) {
		return JSONFormat
	}
	changes, format := Inside(a, b)
	switch {
	case format == document.Text || slices.ContainsFunc(changes, Change.Real):
		return 0
	case format == document.YAML:
		return YAMLFormat
	}
	return JSONFormat
}

// listAgainstOne compares a list with a value that stands alone, as a policy engine returns ["x"].
func (w *walker) listAgainstOne(before, after any) {
	asList := func(value any) []any {
		if list, isList := value.([]any); isList {
			return list
		}
		return []any{value}
	}
	was, is := asList(before), asList(after)
	if len(was) == 1 && len(is) == 1 && !slices.ContainsFunc(Trees(was[0], is[0]), Change.Real) {
		w.report(before, after, Type, false)
		return
	}
	w.lists(was, is)
}

// onByDefault are settings for which false or 0 is seldom the default.
var onByDefault = []string{
	"enable", "essential", "replicas", "verify", "secure", "active", "allow", "require", "automount",
	"tls", "ssl", "auth", "encrypt", "protect", "create", "runas",
}

// isZeroDefault reports whether a member of an object only gained or lost the value false or 0.
// Names with punctuation or in capitals are users' own, or a policy's conditions, and have no defaults.
func isZeroDefault(key string, before, after any) bool {
	isZero := func(value any) bool { return value == false || value == 0.0 }
	if isContainer(before) || isContainer(after) || strings.ContainsAny(key, ":./") || key == strings.ToUpper(key) {
		return false
	}
	cameOrWent := isZero(before) && state.IsEmpty(after) || state.IsEmpty(before) && isZero(after)
	return cameOrWent && !slices.ContainsFunc(onByDefault, func(word string) bool { return strings.Contains(strings.ToLower(key), word) })
}
