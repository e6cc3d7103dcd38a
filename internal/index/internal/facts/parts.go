package facts

import (
	"bytes"
	"iter"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/stackhist/hist/internal/index/internal/codec"
	"github.com/stackhist/hist/internal/index/internal/store"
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
		var numbers codec.Encoder
		for chunk := range chunks(content) {
			numbers.Uint(w.putPart(chunk))
		}
		tag[0], content = chunkedPart, numbers
	}
	number := w.parts.Add(w.batch, tag, content)
	putHash(w.batch, hash, number)
	return number
}

func putHash(w *store.Batch, hash [16]byte, part uint64) {
	var record codec.Encoder
	record.Uint(part)
	w.Put(store.Hashes, hash[:], record)
}

func (w *Writer) findPart(hash []byte) (uint64, bool) {
	record := w.batch.Get(store.Hashes, hash)
	if record == nil {
		record = w.r.store.Get(store.Hashes, hash)
	}
	if record == nil {
		return 0, false
	}
	number, err := DecodeHash(hash, record)
	w.r.store.Must(store.Hashes, hash, err)
	return number, true
}

// DecodeHash returns the part in a record of the hashes.
func DecodeHash(_, record []byte) (uint64, error) {
	d := codec.NewDecoder(record)
	number := d.Uint()
	return number, d.Done()
}

// Hashes returns what the bucket of that name must hold.
func (r *Reader) Hashes() *store.Batch {
	hashes := new(store.Batch)
	for number, content := range r.AllParts() {
		putHash(hashes, xxh3.Hash128(content).Bytes(), number)
	}
	return hashes
}

// WholePart returns the item that stores a short content.
func WholePart(content []byte) []byte { return append([]byte{wholePart}, content...) }

// LostPart returns the item that stands for a lost part, whose hash may be nil.
func LostPart(hash []byte) []byte { return append([]byte{lostPart}, hash...) }

// IsSoundPart reports whether an item is a part, and has a hash unless that is nil.
func IsSoundPart(item, hash []byte) bool {
	if !hasTag(item, wholePart) {
		return hasTag(item, chunkedPart) || hasTag(item, lostPart)
	}
	sum := xxh3.Hash128(item[1:]).Bytes()
	return hash == nil || bytes.Equal(hash, sum[:])
}

func hasTag(item []byte, tag byte) bool { return len(item) > 0 && item[0] == tag }

// partItem returns a part as it is stored. For a lost one, that is the same content stored again since.
func (r *Reader) partItem(number uint64) []byte {
	item := r.parts.item(number)
	if !hasTag(item, lostPart) {
		return item
	}
	return r.parts.item(store.One(r.store, store.Hashes, item[1:], DecodeHash))
}

// Part returns a copy of a part's content.
func (r *Reader) Part(number uint64) []byte {
	item := r.partItem(number)
	if hasTag(item, wholePart) {
		return bytes.Clone(item[1:])
	}
	return r.joinChunks(number, item)
}

// AllParts yields the content of every part that is not lost, which the caller must copy to keep.
func (r *Reader) AllParts() iter.Seq2[uint64, []byte] {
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
	d := codec.NewDecoder(item)
	if d.Uint() != chunkedPart {
		d.Fail()
	}
	var numbers []uint64
	for d.More() {
		numbers = append(numbers, d.Uint())
	}
	r.store.Must(store.Parts, codec.SerialKey(number), d.Done())
	return numbers
}

func (r *Reader) joinChunks(number uint64, item []byte) []byte {
	var pieces [][]byte
	for _, chunkNumber := range r.chunksOf(number, item) {
		chunk := r.partItem(chunkNumber)
		if !hasTag(chunk, wholePart) {
			r.store.Must(store.Parts, codec.SerialKey(number), codec.ErrMalformed)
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
