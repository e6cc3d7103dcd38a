package facts

import (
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

// Pack holds the items from a number on.
type Pack struct {
	First uint64
	Items [][]byte
	bytes int
	used  int // when it was last read from
}

func DecodePack(key, payload []byte) (Pack, error) {
	p := Pack{bytes: len(payload)}
	for len(payload) > 0 {
		size, n := binary.Uvarint(payload)
		if n <= 0 || size > uint64(len(payload)-n) {
			return p, codec.ErrMalformed
		}
		p.Items, payload = append(p.Items, payload[n:][:size]), payload[n:][size:]
	}
	if len(key) != 8 || len(p.Items) == 0 || binary.BigEndian.Uint64(key) < uint64(len(p.Items)) {
		return p, codec.ErrMalformed
	}
	p.First = binary.BigEndian.Uint64(key) - uint64(len(p.Items)) + 1
	return p, nil
}

// packReader finds items, and keeps the packs that it read last.
type packReader struct {
	store  store.Reader
	bucket store.Bucket
	cached []Pack // in order
	bytes  int
	room   int
	reads  int
}

// item returns bytes that the caller must copy to keep.
func (p *packReader) item(number uint64) []byte {
	at, found := slices.BinarySearchFunc(p.cached, number, func(c Pack, number uint64) int {
		switch {
		case number < c.First:
			return 1
		case number-c.First >= uint64(len(c.Items)):
			return -1
		}
		return 0
	})
	if p.reads++; found {
		p.cached[at].used = p.reads
		return p.cached[at].Items[number-p.cached[at].First]
	}
	for key, payload := range p.store.From(p.bucket, codec.SerialKey(number)) {
		loaded, err := DecodePack(key, payload)
		p.store.Must(p.bucket, key, err)
		if number < loaded.First || number-loaded.First >= uint64(len(loaded.Items)) {
			break
		}
		loaded.used = p.reads
		p.cached = slices.Insert(p.cached, at, loaded)
		for p.bytes += loaded.bytes; p.bytes > p.room; {
			p.dropOldest()
		}
		return loaded.Items[number-loaded.First]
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
	p.bytes -= p.cached[oldest].bytes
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
			for _, item := range loaded.Items {
				if !yield(next, item) {
					return
				}
				next++
			}
		}
		if next != last+1 {
			p.store.Damaged("it holds %d of its %d %s", next-1, last, p.bucket)
		}
	}
}
