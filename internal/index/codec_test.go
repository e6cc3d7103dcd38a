package index

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
)

// roundTrip requires that whatever decodes is encoded to something that decodes the same.
func roundTrip[T any](t *testing.T, record []byte, decode func(key, record []byte) (T, error), encode func(T) []byte) {
	key := numberKey(3, 4)
	value, err := decode(key, record)
	if err != nil {
		return
	}
	if again, err := decode(key, encode(value)); err != nil || !reflect.DeepEqual(again, value) {
		t.Fatalf("%+v became %+v: %v", value, again, err)
	}
}

func FuzzRecords(f *testing.F) {
	f.Add((&Entry{Label: "6+1", Gap: Damaged, Flaw: "cut", ReadAt: 1 << 40, Backup: true, update: 1, frame: 300}).encode())
	f.Add((&Version{Key: "1", Kind: "update", Code: 1 << 63, Targeted: true, Tally: Tally{Renamed: 2}}).encode())
	f.Add((&Identity{URNs: []Since[state.URN]{{"a", 0}, {"b", 4}}, IDs: []Since[string]{{"id", 1}}, Gone: Never}).encode())
	f.Add((&Event{Before: 1, After: 2, Changes: []Change{{Path: "a", Old: 1, New: 2}, {Side: diff.Outputs, Cosmetic: diff.Order}}}).encode())
	f.Add([]byte(row{body: 1, links: 2, stamps: "{}", ciphertexts: []string{"c"}}.encode(nil)))
	f.Add(encodeNumbers([]uint64{7, 3, 1 << 63}))
	f.Add([]byte("\x01a\x00\x02bc"))
	f.Add(bytes.Repeat([]byte{0xff}, 300))
	f.Fuzz(func(t *testing.T, record []byte) {
		roundTrip(t, record, decodeEntry, func(e Entry) []byte { return e.encode() })
		roundTrip(t, record, decodeVersion, func(v Version) []byte { return v.encode() })
		roundTrip(t, record, decodeIdentity, (*Identity).encode)
		roundTrip(t, record, decodeEvent, func(e Event) []byte { return e.encode() })
		roundTrip(t, record, func(_, item []byte) (row, error) { return decodeRow(item) }, func(w row) []byte { return w.encode(nil) })
		roundTrip(t, record, func(_, list []byte) ([]uint64, error) { return decodeNumbers[uint64](list) }, encodeNumbers[uint64])
		contentOfPack := func(key, payload []byte) (pack, error) {
			p, err := decodePack(key, payload)
			p.bytes = 0 // its weight in the cache, which a padded length adds to
			return p, err
		}
		roundTrip(t, record, contentOfPack, func(p pack) []byte {
			var payload encoder
			for _, item := range p.items {
				payload.string(string(item))
			}
			return payload
		})
		if n, ok := parseNode(record, len(record), nil); ok && n.end > len(record) {
			t.Fatalf("a page of %d bytes ends at %d", len(record), n.end)
		}

		key := []byte("key")
		sealed := seal(rowsBucket, key, record)
		if payload, err := unseal(rowsBucket, key, sealed); err != nil || !bytes.Equal(payload, record) {
			t.Fatalf("unsealed %q: %v", payload, err)
		}
		if intact(partsBucket, key, sealed) || intact(rowsBucket, []byte("kez"), sealed) {
			t.Fatal("a record is good in another place")
		}
	})
}

func TestASmallEditLeavesMostChunks(t *testing.T) {
	content := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	edited := slices.Concat(content[:1000], []byte("edit"), content[1000:])
	before, after := slices.Collect(chunks(content)), slices.Collect(chunks(edited))
	if !bytes.Equal(slices.Concat(after...), edited) {
		t.Fatal("the chunks do not make up the content")
	}
	fresh := slices.DeleteFunc(after, func(chunk []byte) bool {
		return slices.ContainsFunc(before, func(old []byte) bool { return bytes.Equal(old, chunk) })
	})
	if len(fresh) > 2 {
		t.Errorf("%d of %d chunks are new", len(fresh), len(before))
	}
}
