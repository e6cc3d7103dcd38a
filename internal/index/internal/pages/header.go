package pages

import (
	"bytes"
	"errors"
	"hash/fnv"
	"io"
	"iter"
)

// A header is what one of a file's first two pages says of a commit. bbolt writes them in turn,
// and falls back to the older without a word if the newer is damaged.
type header struct {
	Root, FreeList uint64 // pages
	Pages          uint64
	Commit         uint64
}

// headerSize covers magic, version, page size, flags (4 each), root (16), free list, pages, commit, checksum.
const headerSize = 64

// maxPages is a terabyte or more. It bounds the memory that a header can ask for.
const maxPages = 1 << 28

var errLostHeader = errors.New("one of its two headers is unreadable")

func parseHeader(raw []byte) (h header, ok bool) {
	sum := fnv.New64a()
	sum.Write(raw[:56])
	h = header{Root: Native.Uint64(raw[16:]), FreeList: Native.Uint64(raw[32:]), Pages: Native.Uint64(raw[40:]), Commit: Native.Uint64(raw[48:])}
	return h, sum.Sum64() == Native.Uint64(raw[56:]) && h.Pages <= maxPages
}

// mendHeader is parseHeader for bytes in which one bit may be flipped.
func mendHeader(raw []byte) (header, bool) {
	if h, ok := parseHeader(raw); ok {
		return h, true
	}
	for flipped := range EachFlip(raw) {
		if h, ok := parseHeader(flipped); ok {
			return h, true
		}
	}
	return header{}, false
}

// readHeaders returns those that parse, the newest first. Unless there are two, a commit may be hidden.
func readHeaders(file io.ReaderAt, pageSize int, parse func([]byte) (header, bool)) []header {
	var headers []header
	raw := make([]byte, headerSize)
	for page := range 2 {
		if _, err := file.ReadAt(raw, int64(page*pageSize+PageHeader)); err != nil {
			continue
		}
		if h, ok := parse(raw); ok {
			headers = append(headers, h)
		}
	}
	if len(headers) < 2 {
		return headers
	}
	if headers[0].Commit < headers[1].Commit {
		headers[0], headers[1] = headers[1], headers[0]
	}
	if headers[0].Commit != headers[1].Commit+1 { // one has been written over with a copy
		return headers[:1]
	}
	return headers
}

// EachFlip yields data with each of its bits flipped in turn, in one buffer.
func EachFlip(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		flipped := bytes.Clone(data)
		for bit := range 8 * len(data) {
			flipped[bit/8] ^= 1 << (bit % 8)
			if !yield(flipped) {
				return
			}
			flipped[bit/8] = data[bit/8]
		}
	}
}
