package facts

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/stackhist/hist/internal/index/internal/codec"
	"github.com/stackhist/hist/internal/index/internal/store"
)

// Rows, parts and sets of ciphertext are numbered from 1 as they are written, and stored in packs of
// neighbours. They resemble each other, so a pack compresses several times better than its items would
// alone. Larger packs save little more, and a lookup expands a whole one.
// Two that do not compress fill eight pages, with their keys and checksums.
const packBytes = 16<<10 - 64

// PackWriter collects the items of a bucket's next pack.
type PackWriter struct {
	Bucket  store.Bucket
	Last    *uint64 // the number of the newest item
	payload codec.Encoder
}

// Add returns the number of an item that is made of some pieces.
func (p *PackWriter) Add(w *store.Batch, item ...[]byte) uint64 {
	size := 0
	for _, piece := range item {
		size += len(piece)
	}
	if len(p.payload)+binary.MaxVarintLen32+size > packBytes {
		p.Flush(w)
	}
	p.payload.Uint(uint64(size))
	for _, piece := range item {
		p.payload = append(p.payload, piece...)
	}
	*p.Last++
	return *p.Last
}

// Flush ends the pack.
func (p *PackWriter) Flush(w *store.Batch) {
	if len(p.payload) > 0 {
		w.Put(p.Bucket, codec.SerialKey(*p.Last), p.payload)
	}
	p.payload = p.payload[:0]
}

// Pack holds the items from First to Last.
type Pack struct {
	First, Last uint64
	payload     []byte
	starts      []uint32 // of each item, at its length
	used        int      // when it was last read from
}

func DecodePack(key, payload []byte) (Pack, error) {
	p := Pack{payload: payload, starts: make([]uint32, 0, 64)}
	for at := 0; at < len(payload); {
		size, n := binary.Uvarint(payload[at:])
		if n <= 0 || size > uint64(len(payload)-at-n) {
			return p, codec.ErrMalformed
		}
		p.starts, at = append(p.starts, uint32(at)), at+n+int(size)
	}
	if len(key) != 8 || len(p.starts) == 0 || binary.BigEndian.Uint64(key) < uint64(len(p.starts)) {
		return p, codec.ErrMalformed
	}
	p.Last = binary.BigEndian.Uint64(key)
	p.First = p.Last - uint64(len(p.starts)) + 1
	return p, nil
}

func (p *Pack) item(number uint64) []byte {
	rest := p.payload[p.starts[number-p.First]:]
	size, n := binary.Uvarint(rest)
	return rest[n:][:size]
}

// Items yields each with its number.
func (p *Pack) Items() iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		for i := range uint64(len(p.starts)) {
			if !yield(p.First+i, p.item(p.First+i)) {
				return
			}
		}
	}
}

// packReader finds items, and keeps the packs that it read last.
type packReader struct {
	store  store.Reader
	bucket store.Bucket
	cached []*Pack // in order
	bytes  int
	room   int
	reads  int
}

// item returns bytes that the caller must copy to keep.
func (p *packReader) item(number uint64) []byte {
	at, _ := slices.BinarySearchFunc(p.cached, number, func(c *Pack, number uint64) int { return cmp.Compare(c.Last, number) })
	if p.reads++; at < len(p.cached) && p.cached[at].First <= number {
		p.cached[at].used = p.reads
		return p.cached[at].item(number)
	}
	for key, payload := range p.store.From(p.bucket, codec.SerialKey(number)) {
		loaded, err := DecodePack(key, payload)
		p.store.Must(p.bucket, key, err)
		if number < loaded.First || number > loaded.Last {
			break
		}
		loaded.used = p.reads
		p.cached = slices.Insert(p.cached, at, &loaded)
		for p.bytes += len(payload); p.bytes > p.room; {
			p.dropOldest()
		}
		return loaded.item(number)
	}
	p.store.Damaged("item %d of %s is missing", number, p.bucket)
	return nil
}

func (p *packReader) dropOldest() {
	oldest := 0
	for i := range p.cached {
		if p.cached[i].used < p.cached[oldest].used {
			oldest = i
		}
	}
	p.bytes -= len(p.cached[oldest].payload)
	p.cached = slices.Delete(p.cached, oldest, oldest+1)
}

// all yields every item with its number, of which last is the highest.
func (p *packReader) all(last uint64) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		next := uint64(1)
		for key, payload := range p.store.Scan(p.bucket, nil) {
			loaded, err := DecodePack(key, payload)
			p.store.Must(p.bucket, key, err)
			if loaded.First != next {
				p.store.Damaged("item %d of %s is missing", next, p.bucket)
			}
			for number, item := range loaded.Items() {
				if !yield(number, item) {
					return
				}
			}
			next = loaded.Last + 1
		}
		if next != last+1 {
			p.store.Damaged("it holds %d of its %d %s", next-1, last, p.bucket)
		}
	}
}
