package salvage

import (
	"bytes"
	"math/bits"

	"github.com/stackhist/hist/internal/index/internal/pages"
	"github.com/stackhist/hist/internal/index/internal/store"
)

// A damaged file is read leaf by leaf, without following a pointer. That works because a record's
// checksum covers its bucket's name and its key: it says by itself what it is.

type record struct {
	bucket     store.Bucket
	key, value []byte // sealed
}

// leaf is a page of records, or the part of a root page that holds a small bucket.
type leaf struct {
	// bytes run from its start to that of the next page, since its own size may be damaged.
	bytes []byte
	// slots counts the elements of its table.
	slots int
}

// pageLeaf returns the leaf that starts in a page of a file.
func pageLeaf(file []byte, id, pageSize int) (leaf, bool) {
	l, ok := leafAt(file[id*pageSize:], uint64(id), pageSize)
	if !ok || isMisplaced(file, uint64(id), pageSize) {
		return leaf{}, false
	}
	// A wrong position must not lead into a neighbour, which may hold earlier copies at the same offsets.
	for next := id + 1; next*pageSize+pages.PageHeader <= len(file); next++ {
		page := file[next*pageSize:]
		flags := pages.Native.Uint16(page[8:])
		if pages.Native.Uint64(page) == uint64(next) && (flags == pages.LeafFlag || flags == pages.BranchFlag || flags == pages.FreeListFlag) {
			l.bytes = l.bytes[:(next-id)*pageSize]
			break
		}
	}
	return l, true
}

// leafAt recognises the leaf with an id, even if one bit of what marks it is flipped.
func leafAt(data []byte, id uint64, pageSize int) (l leaf, ok bool) {
	if len(data) < pages.PageHeader+pages.ElementSize {
		return l, false
	}
	wrong := bits.OnesCount64(pages.Native.Uint64(data)^id) + bits.OnesCount16(pages.Native.Uint16(data[8:])^pages.LeafFlag)
	if wrong > 1 {
		return l, false
	}
	// The first key follows the table, so its position repeats the count.
	count, position := uint64(pages.Native.Uint16(data[10:])), uint64(pages.Native.Uint32(data[pages.PageHeader+4:]))
	if id == 0 && wrong+bits.OnesCount64(count*pages.ElementSize^position) > 1 { // this may be any run of zeros
		return l, false
	}
	room := (min(len(data), pageSize) - pages.PageHeader) / pages.ElementSize
	l = leaf{bytes: data, slots: int(min(max(count, position/pages.ElementSize), uint64(room)))}
	return l, l.slots > 0
}

// span is where an element says that a record lies.
type span struct{ start, keySize, valueSize uint64 }

func (l leaf) span(slot int) span {
	at := pages.PageHeader + slot*pages.ElementSize
	field := func(offset int) uint64 { return uint64(pages.Native.Uint32(l.bytes[at+offset:])) }
	return span{uint64(at) + field(4), field(8), field(12)}
}

// endBefore is where the record in a slot should start: right after the one before, or the table.
func (l leaf) endBefore(slot int) uint64 {
	if slot == 0 {
		return pages.PageHeader + uint64(pages.Native.Uint16(l.bytes[10:]))*pages.ElementSize
	}
	before := l.span(slot - 1)
	return before.start + before.keySize + before.valueSize
}

func (l leaf) at(s span, b store.Bucket) record {
	if s.keySize == 0 || s.start+s.keySize+s.valueSize > uint64(len(l.bytes)) {
		return record{}
	}
	return record{b, l.bytes[s.start:][:s.keySize], l.bytes[s.start+s.keySize:][:s.valueSize]}
}

func (r record) intact() bool { return store.Intact(r.bucket, r.key, r.value) }

// owner returns the bucket of the first record that is intact.
func (l leaf) owner() (store.Bucket, bool) {
	for slot := range l.slots {
		for b := range store.BucketCount {
			if l.at(l.span(slot), b).intact() {
				return b, true
			}
		}
	}
	return 0, false
}

// records returns those of the buckets that a salvage uses. With mend, one bit of each may be flipped.
func (l leaf) records(mend bool) []record {
	var found []record
	owner, known := l.owner()
	for b := range store.BucketCount {
		if known && b != owner || b.Derived() && b != store.Versions {
			continue
		}
		for slot := range l.slots {
			// A wrong start may well be that of another record, so both places are read.
			stated := l.span(slot)
			if r := l.at(span{l.endBefore(slot), stated.keySize, stated.valueSize}, b); l.endBefore(slot) != stated.start && r.intact() {
				found = append(found, r)
			}
			if r, ok := l.read(slot, b, mend); ok {
				found = append(found, r)
			}
		}
	}
	return found
}

func (l leaf) read(slot int, b store.Bucket, mend bool) (record, bool) {
	stated := l.span(slot)
	r := l.at(stated, b)
	if r.intact() {
		return r, true
	}
	if holdsBucket := pages.Native.Uint32(l.bytes[pages.PageHeader+slot*pages.ElementSize:])&pages.BucketFlag != 0; !mend || holdsBucket {
		return record{}, false
	}
	if resized, ok := l.mendSize(stated, b); ok {
		return resized, true
	}
	return r.mended()
}

// mendSize finds a record whose key size or value size has a flipped bit. The checksum does not say
// where the key ends, so a wrong size of the one can make up for the other. The shortest key that
// a sealed value follows is the right one.
func (l leaf) mendSize(s span, b store.Bucket) (found record, ok bool) {
	for bit := range 32 {
		for _, resized := range []span{{s.start, s.keySize ^ 1<<bit, s.valueSize}, {s.start, s.keySize, s.valueSize ^ 1<<bit}} {
			r := l.at(resized, b)
			if _, err := store.Unseal(b, r.key, r.value); err == nil && (!ok || len(r.key) < len(found.key)) {
				found, ok = r, true
			}
		}
	}
	return found, ok
}

// withSmallBuckets returns a leaf and those inside it. No checksum covers the table of a root page,
// so they are looked for at every offset.
func (l leaf) withSmallBuckets(pageSize int) []leaf {
	leaves := []leaf{l}
	if _, holdsRecords := l.owner(); holdsRecords {
		return leaves
	}
	// What follows its end may be left of an earlier root. Either its table or its header says where that is.
	end := min(pageSize, len(l.bytes))
	if last, ok := pages.LastKey(l.bytes); ok {
		const longestName = 64
		end = min(last+longestName+pages.BucketHeader, len(l.bytes))
	} else if overflow := pages.Native.Uint32(l.bytes[12:]); uint64(overflow) < uint64(len(l.bytes)/pageSize) {
		end = (int(overflow) + 1) * pageSize
	}
	for at := pages.PageHeader + pages.ElementSize; at < end; at++ {
		if inner, ok := leafAt(l.bytes[at:], 0, pageSize); ok {
			leaves = append(leaves, inner)
		}
	}
	return leaves
}

// isMisplaced reports whether a page is a copy of another, as a write to the wrong place leaves it.
func isMisplaced(data []byte, id uint64, pageSize int) bool {
	page := func(id uint64) []byte { return data[id*uint64(pageSize):][:pageSize] }
	count := uint64(len(data) / pageSize)
	if id >= count {
		return false
	}
	claimed := pages.Native.Uint64(page(id))
	return claimed != id && claimed < count && bytes.Equal(page(id), page(claimed))
}

// pageSizeOf goes by the ids of the pages, since the headers may be gone.
func pageSizeOf(data []byte) int {
	best, most := 4<<10, 0
	for size := best; size <= 64<<10; size *= 2 {
		fitting := 0
		for id := 1; id*size+pages.PageHeader <= len(data); id++ {
			if pages.Native.Uint64(data[id*size:]) == uint64(id) {
				fitting++
			}
		}
		if fitting > most {
			best, most = size, fitting
		}
	}
	return best
}
