package index

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"
)

// These tests hold what hist knows of bbolt's private format against what bbolt itself reports.
// If one fails after an upgrade of bbolt, then header.go, pages.go and leaves.go must follow.

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openBolt(t *testing.T, pageSize int) *bolt.DB {
	db, err := bolt.Open(filepath.Join(t.TempDir(), "bolt.db"), 0o600, &bolt.Options{PageSize: pageSize, NoSync: true, NoGrowSync: true})
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// commitRandomly leaves small buckets, trees of several levels, pages that overflow, and free ones.
func commitRandomly(t *testing.T, db *bolt.DB, random *rand.Rand) {
	var w batch
	for b, count := range map[bucket]int{entriesBucket: 1, statesBucket: 300, partsBucket: 3} {
		for range count {
			key, payload := fmt.Appendf(nil, "%0200d", random.IntN(5*count)), make([]byte, random.IntN(100))
			if b == partsBucket {
				payload = make([]byte, random.IntN(40<<10))
				_, _ = rand.NewChaCha8([32]byte{}).Read(payload)
			}
			w.put(b, key, payload)
			if random.IntN(4) == 0 {
				w.delete(b, key)
			}
		}
	}
	check(t, db.Update(w.apply))
}

func wantPagesAsBoltSays(t *testing.T, tx *bolt.Tx, data []byte) {
	t.Helper()
	pageSize := tx.DB().Info().PageSize
	m, err := mapPages(bytes.NewReader(data), int64(len(data)), pageSize)
	check(t, err)
	check(t, m.verifyAll(nil))
	if m.commit != uint64(tx.ID()) || m.root != uint64(tx.Cursor().Bucket().Root()) || int64(m.pages)*int64(pageSize) != tx.Size() {
		t.Fatalf("the header is read as %+v", m.header)
	}
	list, err := tx.Page(int(m.freeList))
	check(t, err)
	for id, used := range surveyPages(data, pageSize).unfree {
		info, err := tx.Page(id)
		check(t, err)
		bookkeeping := id < 2 || list.ID <= id && id <= list.ID+list.OverflowCount
		if !bookkeeping && used == (info.Type == "free") {
			t.Fatalf("page %d is %+v", id, info)
		}
	}
}

func TestPagesAreReadAsBoltReadsThem(t *testing.T) {
	for _, pageSize := range []int{4 << 10, 16 << 10} {
		db, random := openBolt(t, pageSize), rand.New(rand.NewPCG(1, 1))
		for range 5 {
			commitRandomly(t, db, random)
			data, err := os.ReadFile(db.Path())
			check(t, err)
			found, err := findRemains(t.Context(), data)
			check(t, err)
			check(t, db.View(func(tx *bolt.Tx) error {
				wantPagesAsBoltSays(t, tx, data)
				for _, b := range factBuckets() {
					wantCurrentRecords(t, found, b, tx.Bucket(b.name()))
				}
				return nil
			}))
		}
	}
}

func wantCurrentRecords(t *testing.T, found *remains, b bucket, source *bolt.Bucket) {
	t.Helper()
	got, want := map[string]string{}, map[string]string{}
	for key, copies := range found.finds[b] {
		for _, f := range copies {
			if f.age == current {
				got[key] += string(f.value)
			}
		}
	}
	check(t, source.ForEach(func(key, value []byte) error {
		want[string(key)] = string(value)
		return nil
	}))
	if !maps.Equal(got, want) {
		t.Fatalf("found %d records of %s, which are not its %d", len(got), b.name(), len(want))
	}
}

func TestALongListOfFreePages(t *testing.T) {
	const pageSize = 256
	db := openBolt(t, pageSize)
	var fill, empty batch
	fill.set(partsBucket, metaKey, make([]byte, (longFreeList+1)*pageSize))
	empty.delete(partsBucket, metaKey)
	check(t, db.Update(fill.apply))
	check(t, db.Update(empty.apply))
	data, err := os.ReadFile(db.Path())
	check(t, err)
	check(t, db.View(func(tx *bolt.Tx) error {
		wantPagesAsBoltSays(t, tx, data)
		return nil
	}))
}

func TestEachBitOfAHeaderIsMended(t *testing.T) {
	db := openBolt(t, 4096)
	commitRandomly(t, db, rand.New(rand.NewPCG(1, 1)))
	data, err := os.ReadFile(db.Path())
	check(t, err)
	raw := data[pageHeader:][:headerSize]
	if version := native.Uint32(raw[4:]); version != 2 {
		t.Fatalf("bbolt writes version %d of its format", version)
	}
	want, _ := parseHeader(raw)
	for flipped := range eachFlip(raw) {
		_, passes := parseHeader(flipped)
		if got, ok := mendHeader(flipped); passes || !ok || got != want {
			t.Fatalf("%x is read as %+v", flipped, got)
		}
	}
}

func TestOneBitOfARecordIsMendedAndTwoAreNot(t *testing.T) {
	key := serialKey(7)
	good := slices.Concat(key, seal(rowsBucket, key, []byte("a short record")))
	split := func(both []byte) record { return record{rowsBucket, both[:len(key)], both[len(key):]} }
	for once := range eachFlip(good) {
		if got, ok := split(once).mended(); !ok || !bytes.Equal(slices.Concat(got.key, got.value), good) {
			t.Fatalf("%x is mended to %v", once, got)
		}
		for twice := range eachFlip(once) {
			if got, ok := split(twice).mended(); ok {
				t.Fatalf("%x is mended to %v", twice, got)
			}
		}
	}
}
