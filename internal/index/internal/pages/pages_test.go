package pages

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	bolt "go.etcd.io/bbolt"
)

func TestEachBitOfAHeaderIsMended(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bolt.db")
	db, err := bolt.Open(path, 0o600, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	raw := data[PageHeader:][:headerSize]
	if version := Native.Uint32(raw[4:]); version != 2 {
		t.Fatalf("bbolt writes version %d of its format", version)
	}
	want, _ := parseHeader(raw)
	for flipped := range EachFlip(raw) {
		_, passes := parseHeader(flipped)
		if got, ok := mendHeader(flipped); passes || !ok || got != want {
			t.Fatalf("%x is read as %+v", flipped, got)
		}
	}
}

func FuzzNode(f *testing.F) {
	f.Add(bytes.Repeat([]byte{0xff}, 300))
	f.Fuzz(func(t *testing.T, page []byte) {
		if n, ok := parseNode(page, len(page), nil); ok && n.end > len(page) {
			t.Fatalf("a page of %d bytes ends at %d", len(page), n.end)
		}
	})
}
