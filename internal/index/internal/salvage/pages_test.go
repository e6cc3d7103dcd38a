package salvage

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

	"github.com/stackhist/hist/internal/index/internal/codec"
	"github.com/stackhist/hist/internal/index/internal/pages"
	"github.com/stackhist/hist/internal/index/internal/store"
)

// These tests hold what hist knows of bbolt's private format against what bbolt itself reports.
// If one fails after an upgrade of bbolt, then package pages and leaves.go must follow.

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

// commit writes sealed values by bucket and key. A nil value deletes.
func commit(t *testing.T, db *bolt.DB, values map[store.Bucket]map[string][]byte) {
	check(t, db.Update(func(tx *bolt.Tx) error {
		for b := range store.BucketCount {
			bucket, err := tx.CreateBucketIfNotExists([]byte(b.String()))
			check(t, err)
			for _, key := range slices.Sorted(maps.Keys(values[b])) {
				if value := values[b][key]; value != nil {
					check(t, bucket.Put([]byte(key), value))
				} else {
					check(t, bucket.Delete([]byte(key)))
				}
			}
		}
		return nil
	}))
}

// commitRandomly leaves small buckets, trees of several levels, pages that overflow, and free ones.
func commitRandomly(t *testing.T, db *bolt.DB, random *rand.Rand) {
	values := map[store.Bucket]map[string][]byte{}
	for b, count := range map[store.Bucket]int{store.Entries: 1, store.States: 300, store.Parts: 3} {
		values[b] = map[string][]byte{}
		for range count {
			key, payload := fmt.Appendf(nil, "%0200d", random.IntN(5*count)), make([]byte, random.IntN(100))
			if b == store.Parts {
				payload = make([]byte, random.IntN(40<<10))
				_, _ = rand.NewChaCha8([32]byte{}).Read(payload)
			}
			values[b][string(key)] = store.Seal(b, key, payload)
			if random.IntN(4) == 0 {
				values[b][string(key)] = nil
			}
		}
	}
	commit(t, db, values)
}

func wantPagesAsBoltSays(t *testing.T, tx *bolt.Tx, data []byte) {
	t.Helper()
	pageSize := tx.DB().Info().PageSize
	m, err := pages.Open(bytes.NewReader(data), int64(len(data)), pageSize)
	check(t, err)
	check(t, m.VerifyAll(nil))
	if m.Commit != uint64(tx.ID()) || m.Root != uint64(tx.Cursor().Bucket().Root()) || int64(m.Pages)*int64(pageSize) != tx.Size() {
		t.Fatalf("the header is read as %+v", m)
	}
	list, err := tx.Page(int(m.FreeList))
	check(t, err)
	for id, used := range pages.Survey(data, pageSize).Unfree {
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
				for b := range store.Versions {
					wantCurrentRecords(t, found, b, tx.Bucket([]byte(b.String())))
				}
				return nil
			}))
		}
	}
}

func wantCurrentRecords(t *testing.T, found *remains, b store.Bucket, source *bolt.Bucket) {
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
		t.Fatalf("found %d records of %s, which are not its %d", len(got), b, len(want))
	}
}

func TestALongListOfFreePages(t *testing.T) {
	const pageSize = 256
	db := openBolt(t, pageSize)
	const longFreeList = 0xffff
	commit(t, db, map[store.Bucket]map[string][]byte{store.Parts: {"a": make([]byte, (longFreeList+1)*pageSize)}})
	commit(t, db, map[store.Bucket]map[string][]byte{store.Parts: {"a": nil}})
	data, err := os.ReadFile(db.Path())
	check(t, err)
	check(t, db.View(func(tx *bolt.Tx) error {
		wantPagesAsBoltSays(t, tx, data)
		return nil
	}))
}

func TestOneBitOfARecordIsMendedAndTwoAreNot(t *testing.T) {
	key := codec.SerialKey(7)
	good := slices.Concat(key, store.Seal(store.Rows, key, []byte("a short record")))
	split := func(both []byte) record { return record{store.Rows, both[:len(key)], both[len(key):]} }
	for once := range pages.EachFlip(good) {
		if got, ok := split(once).mended(); !ok || !bytes.Equal(slices.Concat(got.key, got.value), good) {
			t.Fatalf("%x is mended to %v", once, got)
		}
		for twice := range pages.EachFlip(once) {
			if got, ok := split(twice).mended(); ok {
				t.Fatalf("%x is mended to %v", twice, got)
			}
		}
	}
}
