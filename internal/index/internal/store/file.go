package store

import (
	"bytes"
	"errors"
	"iter"
	"os"
	"runtime/debug"

	bolt "go.etcd.io/bbolt"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index/internal/disk"
	"github.com/stackhist/hist/internal/index/internal/pages"
)

// File is one open bbolt file, with a read transaction on what is committed.
type File struct {
	path string
	file *os.File // db's own
	// pages verifies each bucket on its first use. A writer has none: it has verified them all.
	pages   *pages.Map
	flaws   [BucketCount]error
	db      *bolt.DB
	tx      *bolt.Tx
	buckets [BucketCount]*bolt.Bucket
	// mapped is about how much of the file has become resident through reads of large records.
	mapped int
}

// Reader returns a Reader of what is committed.
func (f *File) Reader() Reader { return Reader{f, f.path} }

// guarded runs code that follows bbolt's page pointers, which in a damaged file can lead anywhere.
func (f *File) guarded(read func()) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *DamageError:
			panic(cause)
		default:
			f.Reader().Damaged("bad page: %v", cause)
		}
	}()
	read()
}

func (f *File) begin() (err error) {
	f.buckets = [BucketCount]*bolt.Bucket{}
	f.tx, err = f.db.Begin(false)
	return err
}

func (f *File) end() {
	if f.tx != nil {
		_ = f.tx.Rollback() // fails only if it has ended
		f.tx = nil
	}
}

func (f *File) Close() error {
	f.end()
	return f.db.Close()
}

// bucket must be called under guarded.
func (f *File) bucket(b Bucket) *bolt.Bucket {
	if f.buckets[b] != nil {
		return f.buckets[b]
	}
	if f.pages != nil && f.flaws[b] == nil {
		f.flaws[b] = f.pages.VerifyBucket(b.String(), b.sparse())
	}
	if f.flaws[b] != nil {
		f.Reader().Damaged("%w", f.flaws[b])
	}
	f.buckets[b] = f.tx.Bucket(bucketNames[b])
	if f.buckets[b] == nil {
		f.Reader().Damaged("%w", pages.MissingBucket(b.String()))
	}
	return f.buckets[b]
}

// verifyAround checks the records on both sides of a key, so that one whose own key is damaged is
// not taken for absent. It must be called under guarded.
func (f *File) verifyAround(b Bucket, key []byte) {
	if !b.sparse() {
		return
	}
	verify := func(key, value []byte) {
		if key != nil && !Intact(b, key, value) {
			f.Reader().Must(b, key, errChecksum)
		}
	}
	cursor := f.bucket(b).Cursor()
	verify(cursor.Seek(key))
	verify(cursor.Prev())
}

const (
	// The system maps the pages around one that is touched, too.
	largeRecord, mappedAround = 4 << 10, 64 << 10
	mostMapped                = 8 << 20
)

func (f *File) unseal(b Bucket, key, value []byte) []byte {
	if len(value) >= largeRecord {
		f.mapped += len(value) + mappedAround
	}
	if f.mapped > mostMapped {
		f.releaseMap()
		f.mapped = 0
	}
	payload, err := Unseal(b, key, value)
	f.Reader().Must(b, key, err)
	return payload
}

func (f *File) Get(b Bucket, key []byte) (payload []byte) {
	f.guarded(func() {
		if value := f.bucket(b).Get(key); value != nil {
			payload = f.unseal(b, key, value)
		} else {
			f.verifyAround(b, key)
		}
	})
	return payload
}

func (f *File) From(b Bucket, start []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func([]byte, []byte) bool) {
		var cursor *bolt.Cursor
		var last []byte
		for {
			var key, payload []byte
			f.guarded(func() {
				var value []byte
				if cursor == nil {
					f.verifyAround(b, start)
					cursor = f.bucket(b).Cursor()
					key, value = cursor.Seek(start)
				} else {
					key, value = cursor.Next()
				}
				if key != nil {
					payload = f.unseal(b, key, value)
					if bytes.Compare(key, last) <= 0 {
						f.Reader().Must(b, key, errors.New("out of order"))
					}
					last = key
				}
			})
			if key == nil || !yield(key, payload) {
				return
			}
		}
	}
}

// Commit writes a batch in one transaction, empties it, and moves the read transaction past it.
func (f *File) Commit(w *Batch) (err error) {
	f.end()
	if err = disk.BeforeWrite(); err == nil {
		f.guarded(func() { err = f.db.Update(w.apply) })
	}
	if err != nil {
		return errs.Errorf("cannot write index file %s: %w", f.path, err).
			Hint("what was committed is kept; free some space and run the command again")
	}
	*w = Batch{}
	if err := f.begin(); err != nil {
		return err
	}
	f.releaseMap()
	return nil
}

// Create makes a file that holds a batch. Until the caller renames it into place, the order of its
// writes does not matter.
func Create(path string, first *Batch) error {
	if err := disk.BeforeWrite(); err != nil {
		return err
	}
	db, err := bolt.Open(path, 0o600, &bolt.Options{NoSync: true, NoGrowSync: true})
	if err != nil {
		return err
	}
	return errors.Join(db.Update(first.apply), db.Sync(), db.Close())
}
