package index

import (
	"bytes"
	"iter"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"
)

// A part is a run of bytes that is stored once, however many versions hold it. Its first byte says
// whether the bytes follow, or the numbers of the parts that it is cut into. Of one that damage has
// cost, only the hash follows, if that is known.
const (
	wholePart   = 0
	chunkedPart = 1
	lostPart    = 2
)

// putPart stores content unless it is there already, and returns its number.
func (w *Writer) putPart(content []byte) uint64 {
	hash := xxh3.Hash128(content).Bytes()
	if number, known := w.findPart(hash[:]); known {
		return number
	}
	tag := []byte{wholePart}
	if len(content) > maxChunk {
		var numbers encoder
		for chunk := range chunks(content) {
			numbers.uint(w.putPart(chunk))
		}
		tag[0], content = chunkedPart, numbers
	}
	number := w.partPacks.add(&w.batch, tag, content)
	w.batch.putHash(hash, number)
	return number
}

func (w *batch) putHash(hash [16]byte, part uint64) {
	var record encoder
	record.uint(part)
	w.put(hashesBucket, hash[:], record)
}

func (w *Writer) findPart(hash []byte) (uint64, bool) {
	if pending := w.batch.records[hashesBucket][string(hash)]; pending != nil {
		return w.partIn(hash, w.store.unseal(hashesBucket, hash, pending)), true
	}
	if record := w.store.get(hashesBucket, hash); record != nil {
		return w.partIn(hash, record), true
	}
	return 0, false
}

// partIn decodes a record of the hashes bucket.
func (r *Reader) partIn(hash, record []byte) uint64 {
	d := newDecoder(record)
	number := d.uint()
	r.store.must(hashesBucket, hash, d.done())
	return number
}

func hasTag(item []byte, tag byte) bool { return len(item) > 0 && item[0] == tag }

// partItem returns a part as it is stored. For a lost one, that is the same content stored again since.
func (r *Reader) partItem(number uint64) []byte {
	item := r.parts.item(number)
	if !hasTag(item, lostPart) {
		return item
	}
	hash := item[1:]
	return r.parts.item(r.partIn(hash, r.store.require(hashesBucket, hash)))
}

// part returns a copy of a part's content.
func (r *Reader) part(number uint64) []byte {
	item := r.partItem(number)
	if hasTag(item, wholePart) {
		return bytes.Clone(item[1:])
	}
	return r.joinChunks(number, item)
}

// allParts yields the content of every part that is not lost, which the caller must copy to keep.
func (r *Reader) allParts() iter.Seq2[uint64, []byte] {
	isLost := func(chunk uint64) bool { return hasTag(r.parts.item(chunk), lostPart) }
	return func(yield func(uint64, []byte) bool) {
		for number, item := range r.parts.all(r.meta.Parts) {
			switch {
			case hasTag(item, wholePart):
				item = item[1:]
			case hasTag(item, lostPart) || slices.ContainsFunc(r.chunksOf(number, item), isLost):
				continue
			default:
				item = r.joinChunks(number, item)
			}
			if !yield(number, item) {
				return
			}
		}
	}
}

func (r *Reader) chunksOf(number uint64, item []byte) []uint64 {
	d := newDecoder(item)
	if d.uint() != chunkedPart {
		d.fail()
	}
	var numbers []uint64
	for d.rest != "" {
		numbers = append(numbers, d.uint())
	}
	r.store.must(partsBucket, serialKey(number), d.done())
	return numbers
}

func (r *Reader) joinChunks(number uint64, item []byte) []byte {
	var pieces [][]byte
	for _, chunkNumber := range r.chunksOf(number, item) {
		chunk := r.partItem(chunkNumber)
		if !hasTag(chunk, wholePart) {
			r.store.must(partsBucket, serialKey(number), errMalformed)
		}
		pieces = append(pieces, chunk[1:])
	}
	return bytes.Join(pieces, nil)
}

// Large parts are cut where their content says so, not at fixed offsets. A small edit to a very
// large value then leaves all other chunks as they were.
const (
	minChunk = 8 << 10
	maxChunk = 64 << 10
	// A cut falls where this many top bits of the rolling hash are zero.
	cutBits = 13
)

var gear = sync.OnceValue(func() *[256]uint64 {
	var table [256]uint64
	for i := range table {
		table[i] = xxh3.Hash([]byte{byte(i)})
	}
	return &table
})

func chunks(content []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		table := gear()
		for len(content) > 0 {
			end := min(len(content), maxChunk)
			var rolling uint64
			for i := minChunk; i < end; i++ {
				if rolling = rolling<<1 + table[content[i]]; rolling>>(64-cutBits) == 0 {
					end = i + 1
				}
			}
			if !yield(content[:end]) {
				return
			}
			content = content[end:]
		}
	}
}
