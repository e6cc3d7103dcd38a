package diff

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/state"
)

// Labels say in which ways a cosmetic change respells a value.
type Labels uint8

// The kinds of cosmetic change.
const (
	Order       Labels = 1 << iota // the same list members in another order
	JSONFormat                     // JSON inside a string, serialised another way
	Empty                          // absent against null or empty
	LineEndings                    // CRLF against LF, or a final newline
	Case                           // letter case
	Type                           // "1" against 1, "true" against true
	YAMLFormat                     // YAML inside a string, written another way
	Zero                           // inside such a string, absent against false or 0
)

var labelNames = []string{"order", "json-format", "empty", "line-endings", "case", "type", "yaml-format", "zero"}

// Names returns the labels as words. The result is never nil.
func (l Labels) Names() []string {
	names := []string{}
	for bit, name := range labelNames {
		if l&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// respelling returns how two unequal values say the same thing, or 0 if they do not.
func respelling(before, after any) Labels {
	a, oldIsPlain := plainText(before)
	b, newIsPlain := plainText(after)
	if !oldIsPlain || !newIsPlain {
		return 0
	}
	_, wasString := before.(string)
	_, isString := after.(string)
	var labels Labels
	if wasString != isString {
		labels = Type
	}
	if a == b {
		return labels
	}
	switch unixA, unixB := unixLines(a), unixLines(b); {
	case unixA == unixB:
		return labels | LineEndings
	case !strings.EqualFold(unixA, unixB) || keepsCase(unixA):
		return documentRespelling(a, b)
	case strings.EqualFold(a, b):
		return labels | Case
	}
	return labels | Case | LineEndings
}

// keepsCase reports whether a text is a document or a script. A cloud changes the case only of names.
func keepsCase(text string) bool { return document.StartsAsJSON(text) || strings.Contains(text, "\n") }

func plainText(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case json.Number:
		return string(value), true
	case bool:
		return strconv.FormatBool(value), true
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), true
	}
	return "", false
}

func unixLines(text string) string {
	return strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}

// strictness says which differences a digest disregards.
type strictness uint8

const (
	exact strictness = iota
	// loose disregards every cosmetic difference.
	loose
	// asDocument does so as Trees does: letter case counts, and a list of one is its member.
	asDocument
)

// Digest identifies a value, so that a return to an earlier one can be seen without the values.
// Of a secret it takes only the class or size, so nothing about its content can be tested.
func Digest(value any) uint64 { return digest(value, exact) }

func digest(value any, level strictness) uint64 {
	if level != exact && state.IsEmpty(value) {
		return 0
	}
	switch value := value.(type) {
	case map[string]any:
		sum := uint64('{')
		for key, member := range value {
			if state.IsBookkeeping(key, false) {
				continue
			}
			if d := digest(member, level); d != 0 {
				sum += xxh3.HashStringSeed(key, d)
			}
		}
		return mix(sum)
	case []any:
		if level == asDocument && len(value) == 1 && !state.IsEmpty(value[0]) {
			return digest(value[0], level)
		}
		sum := uint64('[')
		for _, element := range value {
			if sum += mix(digest(element, level) + 1); level == exact {
				sum = mix(sum)
			}
		}
		return mix(sum)
	case state.Secret:
		if level == exact && value.Class.Family != 0 {
			return mix(uint64(value.Class.Family)<<32 | uint64(value.Class.Number))
		}
		return mix(uint64(value.Size()) + math.MaxUint32)
	case state.Special:
		return xxh3.HashStringSeed(value.Identity, xxh3.HashString(value.Kind))
	case nil:
		return mix('n')
	}
	text, isPlain := plainText(value)
	if !isPlain {
		return 0 // absent
	}
	if level != exact {
		if document.StartsAsJSON(text) && json.Valid([]byte(text)) {
			return digestJSON([]byte(text))
		}
		if text = unixLines(text); level == loose && !keepsCase(text) {
			text = strings.ToLower(text)
		}
	}
	if _, isString := value.(string); !isString && level == exact {
		return xxh3.HashStringSeed(text, 1)
	}
	return xxh3.HashString(text)
}

// mix scatters the bits of a number, so that sums of digests do not cancel out.
func mix(n uint64) uint64 {
	n = (n ^ n>>30) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>27) * 0x94d049bb133111eb
	return n ^ n>>31
}
