package store

import (
	"bytes"
	"testing"
)

func FuzzSeal(f *testing.F) {
	f.Add([]byte("short"))
	f.Add(bytes.Repeat([]byte{0xff}, 300))
	f.Fuzz(func(t *testing.T, record []byte) {
		key := []byte("key")
		sealed := Seal(Rows, key, record)
		if payload, err := Unseal(Rows, key, sealed); err != nil || !bytes.Equal(payload, record) {
			t.Fatalf("unsealed %q: %v", payload, err)
		}
		if Intact(Parts, key, sealed) || Intact(Rows, []byte("kez"), sealed) {
			t.Fatal("a record is good in another place")
		}
	})
}
