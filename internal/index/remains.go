package index

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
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
	finds [bucketCount]map[string][]find
	// lostHeader is set if a commit may have been made after the one that the ages go by.
	lostHeader bool
	// allPages is set if no page of the last commit is known to be missing.
	allPages bool
}

func findRemains(ctx context.Context, data []byte) (*remains, error) {
	pageSize := pageSizeOf(data)
	use := surveyPages(data, pageSize)
	r := &remains{lostHeader: use.lostHeader, allPages: use.tree != nil}
	for b := range bucketCount {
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
		age := use.ageOf(id)
		// Old pages are often partly written over, which is no flipped bit.
		mend := age != old || use.lostHeader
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

func (r *remains) keys(b bucket) []string { return slices.Sorted(maps.Keys(r.finds[b])) }

// copies yields the payload and age of each copy of a record.
func (r *remains) copies(b bucket, key string) iter.Seq2[[]byte, age] {
	return func(yield func([]byte, age) bool) {
		for _, f := range r.finds[b][key] {
			if payload, err := unseal(b, []byte(key), f.value); err == nil && !yield(payload, f.age) {
				return
			}
		}
	}
}

// best returns the youngest copy of a record, unless another of its age says otherwise.
func (r *remains) best(b bucket, key string) (payload []byte, youngest age, ok bool) {
	copies := r.finds[b][key]
	if len(copies) == 0 {
		return nil, old, false
	}
	chosen := slices.MinFunc(copies, func(a, b find) int { return cmp.Compare(a.age, b.age) })
	if slices.ContainsFunc(copies, func(f find) bool { return f.age == chosen.age && !bytes.Equal(f.value, chosen.value) }) {
		return nil, old, false
	}
	payload, err := unseal(b, []byte(key), chosen.value)
	return payload, chosen.age, err == nil
}

// pageUse holds what a file says of which pages are in use. Each list is nil if it is unreadable.
type pageUse struct {
	// A commit says it twice: by its trees, and by its list of free pages.
	tree, unfree []bool
	// unfreeBefore is of the commit before.
	unfreeBefore []bool
	lostHeader   bool
}

func surveyPages(data []byte, pageSize int) pageUse {
	file := bytes.NewReader(data)
	headers := readHeaders(file, pageSize, mendHeader)
	use := pageUse{lostHeader: len(headers) < 2}
	if len(headers) > 0 {
		if m := newPageMap(file, pageSize, headers[0]); m.findBuckets() == nil && m.verifyBuckets() == nil {
			use.tree = m.taken
		}
		use.unfree = unfreePages(newPageMap(file, pageSize, headers[0]))
	}
	if len(headers) > 1 {
		use.unfreeBefore = unfreePages(newPageMap(file, pageSize, headers[1]))
	}
	return use
}

func unfreePages(m *pageMap) []bool {
	if m.takeFree() != nil {
		return nil
	}
	unfree := make([]bool, len(m.taken))
	for id, free := range m.taken {
		unfree[id] = !free
	}
	return unfree
}

func (u pageUse) ageOf(id int) age {
	in := func(pages []bool) bool { return id < len(pages) && pages[id] }
	disputed := u.tree != nil && u.unfree != nil && in(u.tree) != in(u.unfree)
	switch {
	case disputed:
		return recent
	case in(u.tree) || in(u.unfree):
		return current
	case in(u.unfreeBefore):
		return recent
	}
	return old
}
