package index

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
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
	[]byte("secrets"), []byte("classes"),
	[]byte("versions"), []byte("identities"), []byte("urns"), []byte("events"), []byte("changed"),
	[]byte("users"), []byte("faults"), []byte("unfinished"),
}

func (b bucket) name() []byte { return bucketNames[b] }

func (b bucket) derived() bool { return b >= versionsBucket }

// DamageError means that an index file cannot be trusted.
type DamageError struct {
	Path  string
	Cause error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("index file %s is damaged: %v\n"+
		"run `hist check` to see what is affected; keep the file, since it may be the only copy of a history", e.Path, e.Cause)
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

// store is one open bbolt file, with a read transaction on what is committed.
type store struct {
	path    string
	db      *bolt.DB
	tx      *bolt.Tx
	buckets [bucketCount]*bolt.Bucket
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

// maxWait bounds the wait for another hist process.
const maxWait = 5 * time.Minute

// whileBusy repeats try until it is no longer busy, and calls waiting once if that takes a while.
func whileBusy(ctx context.Context, what string, waiting func(), try func() (busy bool, err error)) error {
	start := time.Now()
	for {
		if busy, err := try(); !busy {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if time.Since(start) > maxWait {
			return fmt.Errorf("%s is still in use by another hist after %v\ntry again when that one has ended", what, maxWait)
		}
		if waiting != nil {
			waiting()
			waiting = nil
		}
	}
}

// lockPoll is how long one attempt at a lock lasts.
const lockPoll = 250 * time.Millisecond

func openStore(ctx context.Context, path string, readOnly bool, waiting func()) (*store, error) {
	s := &store{path: path}
	options := &bolt.Options{ReadOnly: readOnly, Timeout: lockPoll, NoStatistics: true, OpenFile: openExisting}
	err := whileBusy(ctx, "index file "+path, waiting, func() (busy bool, err error) {
		defer catchDamage(&err)
		s.guarded(func() { s.db, err = bolt.Open(path, 0o600, options) })
		var system *fs.PathError
		switch {
		case err == nil, errors.Is(err, bolterrors.ErrTimeout):
			return err != nil, nil
		case errors.As(err, &system):
			return false, fmt.Errorf("cannot open the index: %w", err)
		}
		return false, &DamageError{Path: path, Cause: fmt.Errorf("it is not a whole hist index (%w)", err)}
	})
	if err != nil {
		return nil, err
	}
	s.db.AllocSize = 256 << 10
	if err := s.begin(); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// openExisting keeps bbolt from making a new database of a file that is gone or was emptied.
func openExisting(path string, flag int, mode os.FileMode) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		return nil, errors.New("the file is empty")
	}
	return os.OpenFile(path, flag&^os.O_CREATE, mode)
}

func (s *store) begin() (err error) {
	defer catchDamage(&err)
	s.guarded(func() {
		if s.tx, err = s.db.Begin(false); err != nil {
			return
		}
		if info, err := os.Stat(s.path); err == nil && info.Size() < s.tx.Size() {
			s.damaged("it is truncated to %d of %d bytes", info.Size(), s.tx.Size())
		}
		s.buckets = [bucketCount]*bolt.Bucket{}
	})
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
	if s.buckets[b] == nil {
		if s.buckets[b] = s.tx.Bucket(b.name()); s.buckets[b] == nil {
			s.damaged("it has no %q bucket, and may not be a hist index", b.name())
		}
	}
	return s.buckets[b]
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
	s.guarded(func() {
		if value := s.bucket(b).Get(key); value != nil {
			payload = s.unseal(b, key, value)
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
	return func(yield func([]byte, []byte) bool) {
		var cursor *bolt.Cursor
		for {
			var key, payload []byte
			s.guarded(func() {
				var value []byte
				if cursor == nil {
					cursor = s.bucket(b).Cursor()
					key, value = cursor.Seek(start)
				} else {
					key, value = cursor.Next()
				}
				if key != nil {
					payload = s.unseal(b, key, value)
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
		target.FillPercent = 0.95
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
	s.guarded(func() { err = s.db.Update(w.apply) })
	if err != nil {
		return fmt.Errorf("cannot write index file %s: %w\nwhat was committed is kept; free some space and run the command again", s.path, err)
	}
	*w = batch{}
	return s.begin()
}
