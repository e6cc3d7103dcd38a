package store

import (
	"bytes"
	"errors"
	"fmt"
	"iter"

	"github.com/stackhist/hist/internal/errs"
)

// Records are what a [Reader] reads from: a [File], or a [Batch] that stands in for one.
type Records interface {
	// Get returns the payload under a key, or nil.
	Get(b Bucket, key []byte) []byte
	// From yields keys and payloads in order, from the first key at or after start.
	From(b Bucket, start []byte) iter.Seq2[[]byte, []byte]
}

// Reader reads the records of the file at Path.
//
// Reads sit deep inside the analyses, which can do nothing about damage. So a read that meets
// damage panics with a *DamageError, and [Catch] makes that an error again at the index's edge.
type Reader struct {
	Records
	Path string
}

// DamageError means that an index file cannot be trusted.
type DamageError struct {
	Path  string
	Cause error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("index file %s is damaged: %v", e.Path, e.Cause)
}

// Unwrap adds the hint, which is the same for all damage.
func (e *DamageError) Unwrap() error {
	return errs.Errorf("%w", e.Cause).
		Hint("run `hist check --all-stacks` to see what can be saved; keep the file, since it may be the only copy of a history")
}

// Catch is deferred, and sets err to the damage that ends a function.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *DamageError:
		*err = cause
	default:
		panic(cause)
	}
}

// DamageIn returns the damage that ends a read, or nil.
func DamageIn(read func()) (err error) {
	defer Catch(&err)
	read()
	return nil
}

// Damaged ends the read.
func (r Reader) Damaged(format string, args ...any) {
	panic(&DamageError{Path: r.Path, Cause: fmt.Errorf(format, args...)})
}

// Must turns the failure to read a record into damage.
func (r Reader) Must(b Bucket, key []byte, err error) {
	if err != nil {
		r.Damaged("%s record %x: %w", b, key[:min(len(key), 32)], err)
	}
}

// Require returns the payload under a key that must be there.
func (r Reader) Require(b Bucket, key []byte) []byte {
	payload := r.Get(b, key)
	if payload == nil {
		r.Must(b, key, errors.New("missing"))
	}
	return payload
}

// Scan yields the keys with a prefix, and their payloads.
func (r Reader) Scan(b Bucket, prefix []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func([]byte, []byte) bool) {
		for key, payload := range r.From(b, prefix) {
			if !bytes.HasPrefix(key, prefix) || !yield(key, payload) {
				return
			}
		}
	}
}

// All decodes every record of a bucket, which must have as many as count says.
func All[T any](r Reader, b Bucket, count int, decode func(key, record []byte) (T, error)) []T {
	list := make([]T, 0, count)
	for key, record := range r.From(b, nil) {
		value, err := decode(key, record)
		r.Must(b, key, err)
		list = append(list, value)
	}
	if len(list) != count {
		r.Damaged("it holds %d of its %d %s", len(list), count, b)
	}
	return list
}

// One decodes a record that must be there.
func One[T any](r Reader, b Bucket, key []byte, decode func(key, record []byte) (T, error)) T {
	value, err := decode(key, r.Require(b, key))
	r.Must(b, key, err)
	return value
}
