package salvage

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/index/internal/pages"
	"github.com/stackhist/hist/internal/index/internal/store"
)

// age says how sure it is that a copy of a record is the one that counts. bbolt never writes a page
// in place, so a file also holds what records were before: a second chance, and a trap.
type age uint8

const (
	// current is in a page of the last commit.
	current age = iota
	// recent is in a page of the last commit or the one before. The two agree on the entries unless
	// hist was killed between them, since a change to an entry is followed by a commit of the tables.
	recent
	// old is in any other page. The record may have been changed or removed since.
	old
)

type find struct {
	value []byte // sealed
	age   age
}

// remains are the copies of records that a damaged file holds.
type remains struct {
	finds [store.BucketCount]map[string][]find
	// lostHeader is set if a commit may have been made after the one that the ages go by.
	lostHeader bool
	// allPages is set if no page of the last commit is known to be missing.
	allPages bool
}

func findRemains(ctx context.Context, data []byte) (*remains, error) {
	pageSize := pageSizeOf(data)
	use := pages.Survey(data, pageSize)
	r := &remains{lostHeader: use.LostHeader, allPages: use.Tree != nil}
	for b := range store.BucketCount {
		r.finds[b] = map[string][]find{}
	}
	for id := 2; id*pageSize < len(data); id++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		page, ok := pageLeaf(data, id, pageSize)
		if !ok {
			continue
		}
		age := ageOf(use, id)
		// Old pages are often partly written over, which is no flipped bit.
		mend := age != old || use.LostHeader
		for _, l := range page.withSmallBuckets(pageSize) {
			for _, found := range l.records(mend) {
				copies := r.finds[found.bucket]
				copies[string(found.key)] = append(copies[string(found.key)], find{found.value, age})
			}
		}
	}
	return r, nil
}

// forgetAges is for a file whose last commit has no header. Its pages are all there, among the others.
func (r *remains) forgetAges() {
	r.allPages = true
	for _, finds := range r.finds {
		for _, copies := range finds {
			for i := range copies {
				copies[i].age = recent
			}
		}
	}
}

func (r *remains) keys(b store.Bucket) []string { return slices.Sorted(maps.Keys(r.finds[b])) }

// copies yields the payload and age of each copy of a record.
func (r *remains) copies(b store.Bucket, key string) iter.Seq2[[]byte, age] {
	return func(yield func([]byte, age) bool) {
		for _, f := range r.finds[b][key] {
			if payload, err := store.Unseal(b, []byte(key), f.value); err == nil && !yield(payload, f.age) {
				return
			}
		}
	}
}

// best returns the youngest copy of a record, unless another of its age says otherwise.
func (r *remains) best(b store.Bucket, key string) (payload []byte, youngest age, ok bool) {
	copies := r.finds[b][key]
	if len(copies) == 0 {
		return nil, old, false
	}
	chosen := slices.MinFunc(copies, func(a, b find) int { return cmp.Compare(a.age, b.age) })
	if slices.ContainsFunc(copies, func(f find) bool { return f.age == chosen.age && !bytes.Equal(f.value, chosen.value) }) {
		return nil, old, false
	}
	payload, err := store.Unseal(b, []byte(key), chosen.value)
	return payload, chosen.age, err == nil
}

func ageOf(u pages.Use, id int) age {
	in := func(set []bool) bool { return id < len(set) && set[id] }
	disputed := u.Tree != nil && u.Unfree != nil && in(u.Tree) != in(u.Unfree)
	switch {
	case disputed:
		return recent
	case in(u.Tree) || in(u.Unfree):
		return current
	case in(u.UnfreeBefore):
		return recent
	}
	return old
}
