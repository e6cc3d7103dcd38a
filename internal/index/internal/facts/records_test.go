package facts

import (
	"bytes"
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/index/internal/codec"
	"github.com/stackhist/hist/internal/index/internal/codec/codectest"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/testseed"
)

func FuzzRecords(f *testing.F) {
	f.Add((&Entry{Label: "6+1", Gap: Damaged, Flaw: "cut", ReadAt: 1 << 40, Backup: true, UpdatePart: 1, FramePart: 300}).Encode())
	f.Add([]byte(row{body: 1, links: 2, stamps: "{}", trace: 3}.encode(nil)))
	f.Add(encodeState([]uint64{7, reference(3, 1<<31), 1 << 31}))
	f.Add(setOfTexts("v1:AAAAAAAAAAAAAAAA:QQ==", "QUJD"))
	f.Add([]byte("\x01a\x00\x02bc"))
	f.Add(bytes.Repeat([]byte{0xff}, 300))
	f.Fuzz(func(t *testing.T, record []byte) {
		codectest.RoundTrip(t, record, DecodeEntry, func(e Entry) []byte { return e.Encode() })
		codectest.RoundTrip(t, record, DecodeState, encodeState)
		withoutSecrets := func(_, item []byte) (row, error) {
			w, err := decodeRow(item)
			w.secrets = nil // only earlier formats wrote them
			return w, err
		}
		codectest.RoundTrip(t, record, withoutSecrets, func(w row) []byte { return w.encode(nil) })
		codectest.RoundTrip(t, record, func(_, item []byte) ([]state.Secret, error) { return decodeSet(item) }, func(set []state.Secret) []byte {
			item, _ := encodeSet(nil, nil, set)
			return item
		})
		itemsOf := func(key, payload []byte) (items [][]byte, err error) {
			p, err := DecodePack(key, payload)
			for _, item := range p.Items() {
				items = append(items, item)
			}
			return items, err
		}
		codectest.RoundTrip(t, record, itemsOf, func(items [][]byte) []byte {
			var payload codec.Encoder
			for _, item := range items {
				payload.String(string(item))
			}
			return payload
		})
	})
}

func secretsOf(texts []string) []state.Secret {
	return lists.Map(texts, func(text string) state.Secret { return state.Secret{Ciphertext: text} })
}

func setOfTexts(texts ...string) []byte {
	item, _ := encodeSet(nil, nil, secretsOf(texts))
	return item
}

func TestAnyCiphertextComesBack(t *testing.T) {
	text := rapid.OneOf(
		rapid.StringMatching(`(v1:[A-Za-z0-9+/]{16}:)?[A-Za-z0-9+/]{0,40}={0,4}`),
		rapid.StringMatching(`(v1:)?[AQ/:=\n\r]{0,24}`),
		rapid.String(),
	)
	testseed.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(text, 1, 4).Draw(t, "texts")
		if got, err := decodeSet(setOfTexts(texts...)); err != nil || !slices.Equal(got, secretsOf(texts)) {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

func TestCiphertextTakesLittleMoreThanItsBytes(t *testing.T) {
	nonce, sealed := base64.StdEncoding.EncodeToString(make([]byte, 12)), base64.StdEncoding.EncodeToString(make([]byte, 40))
	for text, want := range map[string]int{"v1:" + nonce + ":" + sealed: 52, sealed: 40} {
		if got := len(setOfTexts(text)); got > want+6 {
			t.Errorf("%s takes %d bytes", text, got)
		}
	}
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
