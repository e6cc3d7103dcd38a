package diff

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/rawjson"
)

// JSON inside a string can run to megabytes, as in an API's definition or a dashboard. So it is
// first digested as it is read, and decoded only if that does not prove it the same.

// sameJSON is the quick test of whether two strings hold the same JSON. It knows no defaults.
func sameJSON(a, b string) bool {
	if !document.StartsAsJSON(a) || !document.StartsAsJSON(b) {
		return false
	}
	first, second := []byte(a), []byte(b)
	return digestJSON(first) == digestJSON(second) && json.Valid(first) && json.Valid(second)
}

// digestJSON disregards white space, escapes, the order of members and elements, and brackets
// around one value: a cloud's policy engine returns ["x"] as "x". Numbers count as text, since
// they may be too long for a float. The digest of invalid JSON means nothing.
func digestJSON(text []byte) uint64 {
	var (
		digests []uint64 // of the keys and values in the containers that are open
		starts  []int    // where each of those begins in digests
		members [][2]uint64
	)
	for i := 0; i < len(text); {
		end := i + 1
		switch c := text[i]; c {
		case ' ', '\t', '\r', '\n', ',', ':':
		case '{', '[':
			starts = append(starts, len(digests))
		case '}', ']':
			if len(starts) == 0 {
				return 0
			}
			start := starts[len(starts)-1]
			var d uint64
			if c == ']' {
				d = digestElements(digests[start:])
			} else {
				members = members[:0]
				for at := len(digests) - 2; at >= start; at -= 2 {
					members = append(members, [2]uint64(digests[at:]))
				}
				d = digestMembers(members)
			}
			digests, starts = append(digests[:start], d), starts[:len(starts)-1]
		case '"':
			end = rawjson.StringEnd(text, i)
			digests = append(digests, xxh3.Hash(rawjson.Unquote(text[i:end])))
		default:
			for end < len(text) && text[end] > ' ' && text[end] != ',' && text[end] != ']' && text[end] != '}' {
				end++
			}
			digests = append(digests, xxh3.HashSeed(text[i:end], 1))
		}
		i = end
	}
	return digestElements(digests)
}

func digestElements(elements []uint64) uint64 {
	if len(elements) == 1 {
		return elements[0]
	}
	sum := uint64('[')
	for _, d := range elements {
		sum += mix(d + 1)
	}
	return mix(sum)
}

// digestMembers takes the digests of keys and values, last first: of equal keys the last counts.
func digestMembers(members [][2]uint64) uint64 {
	slices.SortStableFunc(members, func(a, b [2]uint64) int { return cmp.Compare(a[0], b[0]) })
	sum := uint64('{')
	for i, m := range members {
		if i == 0 || m[0] != members[i-1][0] {
			sum += mix(m[0] + mix(m[1]))
		}
	}
	return mix(sum)
}
