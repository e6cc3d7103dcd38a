package store

import (
	"errors"
	"iter"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// Batch holds records in memory: those of the next commit, or those of a file that is not written.
// bbolt splits pages only at commit, so unsorted writes straight into a long transaction would take
// quadratic time. The zero value is ready to use.
type Batch struct {
	records [BucketCount]map[string][]byte // sealed; nil deletes
	// sorted holds the keys of a bucket that has not changed since they were last asked for.
	sorted      [BucketCount][]string
	bytes       int
	dropDerived bool
}

func (w *Batch) set(b Bucket, key, value []byte) {
	if w.records[b] == nil {
		w.records[b] = map[string][]byte{}
	}
	w.records[b][string(key)], w.sorted[b] = value, nil
	w.bytes += len(key) + len(value) + 64
}

func (w *Batch) Put(b Bucket, key, payload []byte) { w.set(b, key, Seal(b, key, payload)) }

func (w *Batch) Delete(b Bucket, key []byte) { w.set(b, key, nil) }

// Clear forgets what was put into a bucket.
func (w *Batch) Clear(b Bucket) { w.records[b], w.sorted[b] = nil, nil }

// DropDerived makes the commit start with empty derived tables.
func (w *Batch) DropDerived() {
	for b := Versions; b < BucketCount; b++ {
		w.Clear(b)
	}
	w.dropDerived = true
}

// Len counts the keys that were put into a bucket or deleted from it.
func (w *Batch) Len(b Bucket) int { return len(w.records[b]) }

// Bytes returns about how much memory the records take.
func (w *Batch) Bytes() int { return w.bytes }

func (w *Batch) Get(b Bucket, key []byte) []byte {
	payload, _ := Unseal(b, key, w.records[b][string(key)]) // nil if there is none
	return payload
}

func (w *Batch) keys(b Bucket) []string {
	if w.sorted[b] == nil {
		w.sorted[b] = slices.Sorted(maps.Keys(w.records[b]))
	}
	return w.sorted[b]
}

func (w *Batch) From(b Bucket, start []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func([]byte, []byte) bool) {
		keys := w.keys(b)
		first, _ := slices.BinarySearch(keys, string(start))
		for _, key := range keys[first:] {
			if payload := w.Get(b, []byte(key)); payload != nil && !yield([]byte(key), payload) {
				return
			}
		}
	}
}

func (w *Batch) apply(tx *bolt.Tx) error {
	for b := range BucketCount {
		if w.dropDerived && b.Derived() {
			if err := tx.DeleteBucket(bucketNames[b]); err != nil && !errors.Is(err, bolterrors.ErrBucketNotFound) {
				return err
			}
		}
		target, err := tx.CreateBucketIfNotExists(bucketNames[b])
		if err != nil {
			return err
		}
		target.FillPercent = b.fill()
		for _, key := range w.keys(b) {
			if value := w.records[b][key]; value != nil {
				err = target.Put([]byte(key), value)
			} else {
				err = target.Delete([]byte(key))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
