package checkpoint

import (
	"bytes"

	"github.com/zeebo/xxh3"
)

// Outline guesses where the resources of a checkpoint lie, and hashes each. That is the only pass
// over most of its bytes, and needs no Scanner, so the outlines of several checkpoints can be drawn
// at once. A wrong guess costs time and nothing else. The zero value is ready to use.
type Outline struct {
	pieces []piece
	// sizes are those of the pieces of earlier checkpoints, by key. Most stay the same.
	sizes map[uint64]int
}

// piece is probably a resource.
type piece struct {
	span
	key uint64 // as a template's
	sum xxh3.Uint128
}

// Draw makes the outline that of data.
func (o *Outline) Draw(data []byte) {
	if o.sizes == nil || len(o.sizes) > 2*len(o.pieces) {
		o.sizes = map[uint64]int{}
	}
	o.pieces = o.pieces[:0]
	// The first and the last resource have a comma on only one side, and are left to the parser.
	_, from := findJoint(data, 0)
	for from >= 0 {
		key := xxh3.Hash(leadingURN(parser{data: data, pos: from}))
		to := min(from+o.sizes[key], len(data))
		// Hashing first brings the bytes up to the joint into the cache, in order.
		sum, next := xxh3.Hash128(data[from:to]), jointAt(data, to)
		if next < 0 {
			if to, next = findJoint(data, from); next < 0 {
				return
			}
			sum, o.sizes[key] = xxh3.Hash128(data[from:to]), to-from
		}
		o.pieces = append(o.pieces, piece{span: span{from, to}, key: key, sum: sum})
		from = next
	}
}

const urnKey = `"urn":`

// jointAt returns where a resource starts if a comma and that start follow a position, or else -1.
func jointAt(data []byte, at int) int {
	p := parser{data: data, pos: at}
	if p.peek() != ',' {
		return -1
	}
	p.pos++
	p.peek()
	start := p.pos
	if !p.accept("{") || p.peek() != '"' || !p.accept(urnKey) {
		return -1
	}
	return start
}

// findJoint returns where the next resource after a position starts, or -1, and where the one before that ends.
func findJoint(data []byte, from int) (end, start int) {
	const space = " \n\r\t"
	for at := from; ; {
		// Quotes are too common to search for quickly, so the key is found without its first.
		found := bytes.Index(data[at:], []byte(urnKey[1:]))
		if found < 0 {
			return 0, -1
		}
		before, quoted := bytes.CutSuffix(data[from:at+found], []byte(`"`))
		at += found + len(urnKey) - 1
		before, opens := bytes.CutSuffix(bytes.TrimRight(before, space), []byte("{"))
		start = from + len(before)
		before, follows := bytes.CutSuffix(bytes.TrimRight(before, space), []byte(","))
		if quoted && opens && follows {
			return from + len(bytes.TrimRight(before, space)), start
		}
	}
}
