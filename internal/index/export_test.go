package index

import (
	"errors"
	"testing"

	"github.com/stackhist/hist/internal/index/internal/disk"
	"github.com/stackhist/hist/internal/index/internal/facts"
	"github.com/stackhist/hist/internal/index/internal/store"
)

// Only a loss of power shows whether a write was waited for, and the waits are most of these tests' time.
func init() { disk.NoSync = true }

// WaitForTheDisk makes this process write as hist does.
func WaitForTheDisk() { disk.NoSync = false }

// CommitEveryVersion makes writers commit as often as they can. The test must not be parallel.
func CommitEveryVersion(t *testing.T) {
	interval := commitInterval
	commitInterval = 0
	t.Cleanup(func() { commitInterval = interval })
}

// BeforeWrites has hook called before each write, which fails with its error. The test must not be parallel.
func BeforeWrites(hook func() error) (restore func()) {
	usual := disk.BeforeWrite
	disk.BeforeWrite = hook
	return func() { disk.BeforeWrite = usual }
}

// Tamper commits a well-sealed record, or deletes one if payload is nil.
func (w *Writer) Tamper(bucketName string, key, payload []byte) error {
	for b := range store.BucketCount {
		if b.String() != bucketName {
			continue
		}
		if payload == nil {
			w.batch.Delete(b, key)
		} else {
			w.batch.Put(b, key, payload)
		}
	}
	return w.Do(w.Commit)
}

// ShiftFormats commits the file as if another release of hist had written it.
func (w *Writer) ShiftFormats(facts, derived int) error {
	w.r.meta.FactFormat += facts
	w.r.meta.DerivedFormat += derived
	return w.Do(w.Commit)
}

// Derived returns how many versions the derived tables cover.
func (w *Writer) Derived() int { return w.r.meta.Derived }

// Meta returns the file's counts and formats.
func (r *Reader) Meta() facts.Meta { return *r.meta }

// HeldOpen makes an error count as Windows's refusal to replace an open file. The test must not be parallel.
func HeldOpen(t *testing.T, refusal error) {
	usual := disk.HeldOpen
	disk.HeldOpen = func(err error) bool { return errors.Is(err, refusal) || usual(err) }
	t.Cleanup(func() { disk.HeldOpen = usual })
}

// FactBuckets names the buckets that a rebuild copies.
func FactBuckets() (names []string) {
	for b := range store.BucketCount {
		if !b.Derived() && b != store.Meta && b != store.Hashes {
			names = append(names, b.String())
		}
	}
	return names
}

const FactFormat = facts.Format
