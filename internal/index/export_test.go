package index

import (
	"errors"
	"testing"
)

// Only a loss of power shows whether a write was waited for, and the waits are most of these tests' time.
func init() { noSync = true }

// WaitForTheDisk makes this process write as hist does.
func WaitForTheDisk() { noSync = false }

// CommitEveryVersion makes writers commit as often as they can. The test must not be parallel.
func CommitEveryVersion(t *testing.T) {
	interval := commitInterval
	commitInterval = 0
	t.Cleanup(func() { commitInterval = interval })
}

// BeforeWrites has hook called before each write, which fails with its error. The test must not be parallel.
func BeforeWrites(hook func() error) (restore func()) {
	usual := beforeWrite
	beforeWrite = hook
	return func() { beforeWrite = usual }
}

// Tamper commits a well-sealed record, or deletes one if payload is nil.
func (w *Writer) Tamper(bucketName string, key, payload []byte) error {
	for b := range bucketCount {
		if string(b.name()) != bucketName {
			continue
		}
		if payload == nil {
			w.batch.delete(b, key)
		} else {
			w.batch.put(b, key, payload)
		}
	}
	return w.do(w.commit)
}

// ShiftFormats commits the file as if another release of hist had written it.
func (w *Writer) ShiftFormats(facts, derived int) error {
	w.meta.FactFormat += facts
	w.meta.DerivedFormat += derived
	return w.do(w.commit)
}

// Derived returns how many versions the derived tables cover.
func (w *Writer) Derived() int { return w.meta.Derived }

// HeldOpen makes an error count as Windows's refusal to replace an open file. The test must not be parallel.
func HeldOpen(t *testing.T, refusal error) {
	usual := heldOpen
	heldOpen = func(err error) bool { return errors.Is(err, refusal) || usual(err) }
	t.Cleanup(func() { heldOpen = usual })
}

// FactBuckets names the buckets that a rebuild copies.
func FactBuckets() (names []string) {
	for _, b := range factBuckets() {
		names = append(names, string(b.name()))
	}
	return names
}

const FactFormat = factFormat
