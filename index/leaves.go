package index

import (
	"bytes"
	"iter"
	"math/bits"
)

// A damaged file is read leaf by leaf, without following a pointer. That works because a record's
// checksum covers its bucket's name and its key: it says by itself what it is.

type record struct {
	bucket     bucket
	key, value []byte // sealed
}

// leaf is a page of records, or the part of a root page that holds a small bucket.
type leaf struct {
	// bytes run from its start to the end of the file, since its own size may be damaged.
	bytes []byte
	size  int
	// slots counts the elements of its table.
	slots int
}

// leafAt recognises the leaf with an id, even if one bit of what marks it is flipped.
func leafAt(data []byte, id uint64, pageSize int) (l leaf, ok bool) {
	if len(data) < pageHeader+elementSize {
		return l, false
	}
	wrong := bits.OnesCount64(native.Uint64(data)^id) + bits.OnesCount16(native.Uint16(data[8:])^leafFlag)
	if wrong > 1 {
		return l, false
	}
	// The first key follows the table, so its position repeats the count.
	count, position := uint64(native.Uint16(data[10:])), uint64(native.Uint32(data[pageHeader+4:]))
	if id == 0 && wrong+bits.OnesCount64(count*elementSize^position) > 1 { // this may be any run of zeros
		return l, false
	}
	size := min(uint64(len(data)), (uint64(native.Uint32(data[12:]))+1)*uint64(pageSize))
	room := (min(len(data), pageSize) - pageHeader) / elementSize
	l = leaf{bytes: data, size: int(size), slots: int(min(max(count, position/elementSize), uint64(room)))}
	return l, l.slots > 0
}

// element returns the flags, position, key size and value size in a slot.
func (l leaf) element(slot int) []byte { return l.bytes[pageHeader+slot*elementSize:][:elementSize] }

// locate returns the key and value that an element in a slot points to, if they end within limit.
func (l leaf) locate(slot int, element []byte, limit int) (key, value []byte, ok bool) {
	start := uint64(pageHeader+slot*elementSize) + uint64(native.Uint32(element[4:]))
	middle := start + uint64(native.Uint32(element[8:]))
	end := middle + uint64(native.Uint32(element[12:]))
	if start == middle || end > uint64(limit) {
		return nil, nil, false
	}
	return l.bytes[start:middle], l.bytes[middle:end], true
}

// owner returns the bucket of the first record that is intact.
func (l leaf) owner() (bucket, bool) {
	for slot := range l.slots {
		key, value, ok := l.locate(slot, l.element(slot), len(l.bytes))
		for b := range bucketCount {
			if ok && intact(b, key, value) {
				return b, true
			}
		}
	}
	return 0, false
}

// read returns the record in a slot, if it is one of a bucket. With mend, one bit of the record or
// of its element may be flipped.
func (l leaf) read(slot int, b bucket, mend bool) (record, bool) {
	element := l.element(slot)
	key, value, located := l.locate(slot, element, len(l.bytes))
	if located && intact(b, key, value) {
		return record{b, key, value}, true
	}
	if !mend || native.Uint32(element)&bucketFlag != 0 {
		return record{}, false
	}
	for flipped := range eachFlip(element) {
		if key, value, ok := l.locate(slot, flipped, l.size); ok && intact(b, key, value) {
			return record{b, key, value}, true
		}
	}
	key, value, ok := mendRecord(b, key, value)
	return record{b, key, value}, ok
}

// records yields those of the buckets that a salvage uses.
func (l leaf) records(mend bool) iter.Seq[record] {
	return func(yield func(record) bool) {
		owner, known := l.owner()
		for b := range bucketCount {
			if known && b != owner || b.derived() && b != versionsBucket {
				continue
			}
			for slot := range l.slots {
				if found, ok := l.read(slot, b, mend); ok && !yield(found) {
					return
				}
			}
		}
	}
}

// withSmallBuckets returns a leaf and those inside it. No checksum covers the table of a root page,
// so they are looked for at every offset.
func (l leaf) withSmallBuckets(pageSize int) []leaf {
	leaves := []leaf{l}
	if _, holdsRecords := l.owner(); holdsRecords {
		return leaves
	}
	end := l.size
	if n, ok := parseNode(l.bytes, len(l.bytes), nil); ok && len(n.elements) > 0 {
		const longestName = 64
		end = min(n.elements[len(n.elements)-1].key+longestName+bucketHeader, len(l.bytes))
	}
	for at := pageHeader + elementSize; at < end; at++ {
		if inner, ok := leafAt(l.bytes[at:], 0, pageSize); ok {
			leaves = append(leaves, inner)
		}
	}
	return leaves
}

// isMisplaced reports whether a page is a copy of another, as a write to the wrong place leaves it.
func isMisplaced(data []byte, id uint64, pageSize int) bool {
	page := func(id uint64) []byte { return data[id*uint64(pageSize):][:pageSize] }
	pages := uint64(len(data) / pageSize)
	if id >= pages {
		return false
	}
	claimed := native.Uint64(page(id))
	return claimed != id && claimed < pages && bytes.Equal(page(id), page(claimed))
}

// pageSizeOf goes by the ids of the pages, since the headers may be gone.
func pageSizeOf(data []byte) int {
	best, most := 4<<10, 0
	for size := best; size <= 64<<10; size *= 2 {
		fitting := 0
		for id := 1; id*size+pageHeader <= len(data); id++ {
			if native.Uint64(data[id*size:]) == uint64(id) {
				fitting++
			}
		}
		if fitting > most {
			best, most = size, fitting
		}
	}
	return best
}
