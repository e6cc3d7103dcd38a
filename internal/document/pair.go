package document

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

// largeJSON is the size from which the equal parts of two documents are not decoded.
const largeJSON = 64 << 10

// longestLabel is the size up to which equal members are decoded all the same. A kind or a name says
// what its siblings hold.
const longestLabel = 128

// Unchanged is the Kind of the state.Special that stands for such a part.
const Unchanged = "unchanged"

// OpenPair opens two strings in order to compare them. It returns the format Text unless both hold
// a tree, and YAML if either is that.
func OpenPair(a, b string) (before, after any, format Format) {
	if len(a) > largeJSON && len(b) > largeJSON {
		if first, second := compactJSON(a), compactJSON(b); first != nil && second != nil {
			before, after = decodeDiffering(first, second)
			return before, after, JSON
		}
	}
	before, first := Open(a)
	if first == Text {
		return nil, nil, Text
	}
	after, second := Open(b)
	if second == Text {
		return nil, nil, Text
	}
	return before, after, max(first, second)
}

// decodeDiffering decodes two values, but for the members that both have to the letter.
func decodeDiffering(a, b []byte) (before, after any) {
	switch {
	case len(a) < largeJSON || len(b) < largeJSON || a[0] != b[0]:
	case bytes.Equal(a, b):
		return standIn(a), standIn(a)
	case a[0] == '[':
		was, is := slices.Collect(rawjson.Elements(a)), slices.Collect(rawjson.Elements(b))
		return decodeExcept(was, is), decodeExcept(is, was)
	case a[0] == '{':
		return decodeObjects(membersOf(a), membersOf(b))
	}
	return decode(a), decode(b)
}

func standIn(text []byte) state.Special {
	return state.Special{Kind: Unchanged, Identity: strconv.FormatUint(xxh3.Hash(text), 16)}
}

func membersOf(object []byte) map[string][]byte {
	members := map[string][]byte{}
	for key, value := range rawjson.Members(object) {
		members[string(key)] = value
	}
	return members
}

func decodeObjects(was, is map[string][]byte) (before, after map[string]any) {
	before, after = map[string]any{}, map[string]any{}
	for key, text := range was {
		switch {
		case is[key] == nil:
			before[key] = decode(text)
		case len(text) <= longestLabel || !bytes.Equal(text, is[key]):
			before[key], after[key] = decodeDiffering(text, is[key])
		}
	}
	for key, text := range is {
		if was[key] == nil {
			after[key] = decode(text)
		}
	}
	return before, after
}

// decodeExcept decodes a list's elements, but for the objects and lists that another list has too.
func decodeExcept(elements, others [][]byte) []any {
	shared := make(map[uint64]bool, len(others))
	for _, other := range others {
		shared[xxh3.Hash(other)] = true
	}
	list := make([]any, len(elements))
	for i, element := range elements {
		if isContainer := element[0] == '{' || element[0] == '['; isContainer && shared[xxh3.Hash(element)] {
			list[i] = standIn(element)
		} else {
			list[i] = decode(element)
		}
	}
	return list
}
