package index

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"runtime/debug"
	"slices"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/stackhist/hist/internal/errs"
)

type bucket uint8

const (
	metaBucket bucket = iota
	entriesBucket
	statesBucket
	rowsBucket
	partsBucket
	hashesBucket
	secretsBucket
	classesBucket
	runsBucket

	versionsBucket // the first derived one
	identitiesBucket
	urnsBucket
	eventsBucket
	changedBucket
	usersBucket
	faultsBucket
	unfinishedBucket

	bucketCount
)

var bucketNames = [bucketCount][]byte{
	[]byte("meta"), []byte("entries"), []byte("states"), []byte("rows"), []byte("parts"), []byte("hashes"),
	[]byte("secrets"), []byte("classes"), []byte("runs"),
	[]byte("versions"), []byte("identities"), []byte("urns"), []byte("events"), []byte("changed"),
	[]byte("users"), []byte("faults"), []byte("unfinished"),
}

func (b bucket) name() []byte { return bucketNames[b] }

func (b bucket) derived() bool { return b >= versionsBucket }

// factBuckets hold the history itself. A rebuild copies them, and makes all others anew.
func factBuckets() []bucket {
	var facts []bucket
	for b := range versionsBucket {
		if b != metaBucket && b != hashesBucket {
			facts = append(facts, b)
		}
	}
	return facts
}

// sparse is true of the buckets in which the absence of a record is an answer. In the others a
// count or a reference tells that one is lost.
func (b bucket) sparse() bool {
	return b == secretsBucket || b == classesBucket || b == urnsBucket || b == usersBucket
}

// fill is how full a split leaves a page. Where later keys go between the earlier ones, a page
// that was left full would split again with each commit.
func (b bucket) fill() float64 {
	if b == eventsBucket || b == hashesBucket || b == identitiesBucket {
		return 0.7
	}
	return 0.95
}

// DamageError means that an index file cannot be trusted.
type DamageError struct {
	Path  string
	Cause error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("index file %s is damaged: %v\n"+
		"run `hist check --all-stacks` to see what can be saved; keep the file, since it may be the only copy of a history", e.Path, e.Cause)
}

func (e *DamageError) Unwrap() error { return e.Cause }

// Reads sit deep inside the analyses, which can do nothing about damage. So a read that meets
// damage panics with a *DamageError, and catchDamage makes it an error again at the package's edge.
func catchDamage(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *DamageError:
		*err = cause
	default:
		panic(cause)
	}
}

// damageIn returns the damage that ends a read, or nil.
func damageIn(read func()) (err error) {
	defer catchDamage(&err)
	read()
	return nil
}

// store is one open bbolt file, with a read transaction on what is committed.
type store struct {
	path string
	file *os.File // db's own
	// pages verifies each bucket on its first use. A writer has none: it has verified them all.
	pages   *pageMap
	flaws   [bucketCount]error
	db      *bolt.DB
	tx      *bolt.Tx
	buckets [bucketCount]*bolt.Bucket
	// salvaged stands in for the file in a store that is only read, and never closed.
	salvaged *salvagedRecords
}

func (s *store) damaged(format string, args ...any) {
	panic(&DamageError{Path: s.path, Cause: fmt.Errorf(format, args...)})
}

// guarded runs code that follows bbolt's page pointers, which in a damaged file can lead anywhere.
func (s *store) guarded(read func()) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *DamageError:
			panic(cause)
		default:
			s.damaged("bad page: %v", cause)
		}
	}()
	read()
}

func (s *store) begin() (err error) {
	s.buckets = [bucketCount]*bolt.Bucket{}
	s.tx, err = s.db.Begin(false)
	return err
}

func (s *store) end() {
	if s.tx != nil {
		_ = s.tx.Rollback() // fails only if it has ended
		s.tx = nil
	}
}

func (s *store) close() error {
	s.end()
	return s.db.Close()
}

// bucket must be called under guarded.
func (s *store) bucket(b bucket) *bolt.Bucket {
	if s.buckets[b] != nil {
		return s.buckets[b]
	}
	if s.pages != nil && s.flaws[b] == nil {
		s.flaws[b] = s.pages.verifyBucket(string(b.name()), b.sparse())
	}
	if s.flaws[b] != nil {
		s.damaged("%w", s.flaws[b])
	}
	s.buckets[b] = s.tx.Bucket(b.name())
	if s.buckets[b] == nil {
		s.damaged("%w", missingBucket(string(b.name())))
	}
	return s.buckets[b]
}

// verifyAround checks the records on both sides of a key, so that one whose own key is damaged is
// not taken for absent. It must be called under guarded.
func (s *store) verifyAround(b bucket, key []byte) {
	if !b.sparse() {
		return
	}
	verify := func(key, value []byte) {
		if key != nil && !intact(b, key, value) {
			s.must(b, key, errChecksum)
		}
	}
	cursor := s.bucket(b).Cursor()
	verify(cursor.Seek(key))
	verify(cursor.Prev())
}

func (s *store) unseal(b bucket, key, value []byte) []byte {
	payload, err := unseal(b, key, value)
	s.must(b, key, err)
	return payload
}

// must turns the failure to read a record into damage.
func (s *store) must(b bucket, key []byte, err error) {
	if err != nil {
		s.damaged("%s record %x: %w", b.name(), key[:min(len(key), 32)], err)
	}
}

// get returns the payload under key, or nil.
func (s *store) get(b bucket, key []byte) (payload []byte) {
	if s.salvaged != nil {
		return s.salvaged.get(b, key)
	}
	s.guarded(func() {
		if value := s.bucket(b).Get(key); value != nil {
			payload = s.unseal(b, key, value)
		} else {
			s.verifyAround(b, key)
		}
	})
	return payload
}

// require returns the payload under a key that must be there.
func (s *store) require(b bucket, key []byte) []byte {
	payload := s.get(b, key)
	if payload == nil {
		s.must(b, key, errors.New("missing"))
	}
	return payload
}

// from yields keys and payloads in order, from the first key at or after start.
func (s *store) from(b bucket, start []byte) iter.Seq2[[]byte, []byte] {
	if s.salvaged != nil {
		return s.salvaged.from(b, start)
	}
	return func(yield func([]byte, []byte) bool) {
		var cursor *bolt.Cursor
		var last []byte
		for {
			var key, payload []byte
			s.guarded(func() {
				var value []byte
				if cursor == nil {
					s.verifyAround(b, start)
					cursor = s.bucket(b).Cursor()
					key, value = cursor.Seek(start)
				} else {
					key, value = cursor.Next()
				}
				if key != nil {
					payload = s.unseal(b, key, value)
					if bytes.Compare(key, last) <= 0 {
						s.must(b, key, errors.New("out of order"))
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

// scan yields the keys with a prefix, and their payloads.
func (s *store) scan(b bucket, prefix []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func([]byte, []byte) bool) {
		for key, payload := range s.from(b, prefix) {
			if !bytes.HasPrefix(key, prefix) || !yield(key, payload) {
				return
			}
		}
	}
}

// batch is what the next commit writes. bbolt splits pages only at commit, so unsorted writes
// straight into a long transaction would take quadratic time.
type batch struct {
	records     [bucketCount]map[string][]byte // sealed; nil deletes
	bytes       int
	dropDerived bool
}

func (w *batch) set(b bucket, key, value []byte) {
	if w.records[b] == nil {
		w.records[b] = map[string][]byte{}
	}
	w.records[b][string(key)] = value
	w.bytes += len(key) + len(value) + 64
}

func (w *batch) put(b bucket, key, payload []byte) { w.set(b, key, seal(b, key, payload)) }

func (w *batch) delete(b bucket, key []byte) { w.set(b, key, nil) }

func (w *batch) apply(tx *bolt.Tx) error {
	for b := range bucketCount {
		if w.dropDerived && b.derived() {
			if err := tx.DeleteBucket(b.name()); err != nil && !errors.Is(err, bolterrors.ErrBucketNotFound) {
				return err
			}
		}
		target, err := tx.CreateBucketIfNotExists(b.name())
		if err != nil {
			return err
		}
		target.FillPercent = b.fill()
		for _, key := range slices.Sorted(maps.Keys(w.records[b])) {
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

// commit writes a batch in one transaction, and moves the read transaction past it.
func (s *store) commit(w *batch) (err error) {
	s.end()
	if err = beforeWrite(); err == nil {
		s.guarded(func() { err = s.db.Update(w.apply) })
	}
	if err != nil {
		return errs.Errorf("cannot write index file %s: %w", s.path, err).
			Hint("what was committed is kept; free some space and run the command again")
	}
	*w = batch{}
	if err := s.begin(); err != nil {
		return err
	}
	s.releaseMap()
	return nil
}
