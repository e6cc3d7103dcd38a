package derived

import (
	"bytes"
	"testing"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index/internal/codec/codectest"
	"github.com/stackhist/hist/internal/state"
)

func FuzzRecords(f *testing.F) {
	f.Add((&Version{Key: "1", Kind: "update", Code: 1 << 63, Targeted: true, Tally: Tally{Renamed: 2}}).encode())
	f.Add((&Identity{URNs: []Since[state.URN]{{"a", 0}, {"b", 4}}, IDs: []Since[string]{{"id", 1}}, Gone: Never}).encode())
	f.Add((&Event{Before: 1, After: 2, Changes: []Change{{Path: "a", Old: 1, New: 2}, {Side: diff.Outputs, Cosmetic: diff.Order}}}).encode())
	f.Add(bytes.Repeat([]byte{0xff}, 300))
	f.Fuzz(func(t *testing.T, record []byte) {
		codectest.RoundTrip(t, record, DecodeVersion, func(v Version) []byte { return v.encode() })
		codectest.RoundTrip(t, record, decodeIdentity, (*Identity).encode)
		codectest.RoundTrip(t, record, decodeEvent, func(e Event) []byte { return e.encode() })
	})
}
