package index

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
)

// Rows and parts are numbered from 1 as they are written, and stored in packs of neighbours. They
// resemble each other, so a pack compresses several times better than its items would alone. Larger packs
// save little more, and each lookup expands a whole one.
const (
	packBytes       = 16 << 10
	cachedPackBytes = 8 << 20
)

// packWriter collects the items of the next pack.
type packWriter struct {
	bucket  bucket
	last    *uint64 // the number of the newest item
	payload encoder
	// sealer, if set, compresses the packs while the next are filled.
	sealer *sealer
}

func (p *packWriter) add(w *batch, item ...[]byte) uint64 {
	size := 0
	for _, piece := range item {
		size += len(piece)
	}
	p.payload.uint(uint64(size))
	for _, piece := range item {
		p.payload = append(p.payload, piece...)
	}
	if *p.last++; len(p.payload) >= packBytes {
		p.flush(w)
	}
	return *p.last
}

func (p *packWriter) flush(w *batch) {
	switch {
	case len(p.payload) == 0:
	case p.sealer != nil:
		p.sealer.put(w, p.bucket, serialKey(*p.last), bytes.Clone(p.payload))
	default:
		w.put(p.bucket, serialKey(*p.last), p.payload)
	}
	p.payload = p.payload[:0]
}

type pack struct {
	first uint64
	items [][]byte
	bytes int
	used  int // when it was last read from
}

func decodePack(key, payload []byte) (pack, error) {
	p := pack{bytes: len(payload)}
	for len(payload) > 0 {
		size, n := binary.Uvarint(payload)
		if n <= 0 || size > uint64(len(payload)-n) {
			return p, errMalformed
		}
		p.items, payload = append(p.items, payload[n:][:size]), payload[n:][size:]
	}
	if len(key) != 8 || len(p.items) == 0 || binary.BigEndian.Uint64(key) < uint64(len(p.items)) {
		return p, errMalformed
	}
	p.first = binary.BigEndian.Uint64(key) - uint64(len(p.items)) + 1
	return p, nil
}

// packReader finds items, and keeps the packs that it read last.
type packReader struct {
	store  *store
	bucket bucket
	cached []pack // in order
	bytes  int
	reads  int
}

// item returns bytes that the caller must copy to keep.
func (p *packReader) item(number uint64) []byte {
	at, found := slices.BinarySearchFunc(p.cached, number, func(c pack, number uint64) int {
		switch {
		case number < c.first:
			return 1
		case number-c.first >= uint64(len(c.items)):
			return -1
		}
		return 0
	})
	if p.reads++; found {
		p.cached[at].used = p.reads
		return p.cached[at].items[number-p.cached[at].first]
	}
	for key, payload := range p.store.from(p.bucket, serialKey(number)) {
		loaded, err := decodePack(key, payload)
		p.store.must(p.bucket, key, err)
		if number < loaded.first || number-loaded.first >= uint64(len(loaded.items)) {
			break
		}
		loaded.used = p.reads
		p.cached = slices.Insert(p.cached, at, loaded)
		for p.bytes += loaded.bytes; p.bytes > cachedPackBytes; {
			p.dropOldest()
		}
		return loaded.items[number-loaded.first]
	}
	p.store.damaged("item %d of %s is missing", number, p.bucket.name())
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

// forget must be called when the transaction ends.
func (p *packReader) forget() { p.cached, p.bytes = nil, 0 }

// all yields every item with its number, of which last is the highest.
func (p *packReader) all(last uint64) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		next := uint64(1)
		for key, payload := range p.store.scan(p.bucket, nil) {
			loaded, err := decodePack(key, payload)
			p.store.must(p.bucket, key, err)
			if loaded.first != next {
				p.store.damaged("item %d of %s is missing", next, p.bucket.name())
			}
			for _, item := range loaded.items {
				if !yield(next, item) {
					return
				}
				next++
			}
		}
		if next != last+1 {
			p.store.damaged("it holds %d of its %d %s", next-1, last, p.bucket.name())
		}
	}
}
