package index

import (
	"errors"
	"hash/fnv"
	"io"
)

// A header is what one of a file's first two pages says of a commit. bbolt writes them in turn,
// and falls back to the older without a word if the newer is damaged.
type header struct {
	root, freeList uint64 // pages
	pages          uint64
	commit         uint64
}

// headerSize covers magic, version, page size, flags (4 each), root (16), free list, pages, commit, checksum.
const headerSize = 64

// maxPages is a terabyte or more. It bounds the memory that a header can ask for.
const maxPages = 1 << 28

var errLostHeader = errors.New("one of its two headers is unreadable")

func parseHeader(raw []byte) (h header, ok bool) {
	sum := fnv.New64a()
	sum.Write(raw[:56])
	h = header{root: native.Uint64(raw[16:]), freeList: native.Uint64(raw[32:]), pages: native.Uint64(raw[40:]), commit: native.Uint64(raw[48:])}
	return h, sum.Sum64() == native.Uint64(raw[56:]) && h.pages <= maxPages
}

// mendHeader is parseHeader for bytes in which one bit may be flipped.
func mendHeader(raw []byte) (header, bool) {
	if h, ok := parseHeader(raw); ok {
		return h, true
	}
	for flipped := range eachFlip(raw) {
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
		if _, err := file.ReadAt(raw, int64(page*pageSize+pageHeader)); err != nil {
			continue
		}
		if h, ok := parse(raw); ok {
			headers = append(headers, h)
		}
	}
	if len(headers) < 2 {
		return headers
	}
	if headers[0].commit < headers[1].commit {
		headers[0], headers[1] = headers[1], headers[0]
	}
	if headers[0].commit != headers[1].commit+1 { // one has been written over with a copy
		return headers[:1]
	}
	return headers
}
