package checkpoint

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/stackhist/hist/internal/rawjson"
)

// Outline guesses where the resources of a checkpoint and their ciphertexts lie, and hashes each
// resource without its ciphertexts. That is the only pass over most of its bytes, and needs no Scanner,
// so the outlines of several checkpoints can be drawn at once. A wrong guess costs time and nothing
// else. The zero value is ready to use.
type Outline struct {
	pieces []piece
	// ciphertexts holds those of all pieces, one after another.
	ciphertexts []byte
	// shapes are those of the pieces of earlier checkpoints, by key. Most stay the same.
	shapes map[uint64]shape
	sums   []byte // a buffer
}

// shape is the size of a piece, and the places in it of the strings that may be ciphertexts, in quotes.
type shape struct {
	size  int
	holes []span
}

// piece is probably a resource.
type piece struct {
	span
	key uint64 // as a template's
	// sum covers the bytes around the holes, and the length of each hole.
	sum   xxh3.Uint128
	holes []span
	// ciphertexts is where the content of its holes starts in the outline's.
	ciphertexts int
}

// maxPieces bounds the memory that an outline adds to an extreme state. The parser reads the rest.
const maxPieces = 100_000

// Draw makes the outline that of data.
func (o *Outline) Draw(data []byte) {
	if o.shapes == nil || len(o.shapes) > 2*len(o.pieces) {
		o.shapes = map[uint64]shape{}
	}
	o.pieces, o.ciphertexts = o.pieces[:0], o.ciphertexts[:0]
	// The first and the last resource have a comma on only one side, and are left to the parser.
	_, from := findJoint(data, 0)
	for from >= 0 && len(o.pieces) < maxPieces {
		key := xxh3.Hash(leadingURN(parser{data: data, pos: from}))
		// Hashing first brings the bytes up to the joint into the cache, in order.
		guess, fits := o.hash(data, from, o.shapes[key])
		next := jointAt(data, min(guess.to, len(data)))
		if !fits || next < 0 {
			var to int
			if to, next = findJoint(data, from); next < 0 {
				return
			}
			o.ciphertexts, o.shapes[key] = o.ciphertexts[:guess.ciphertexts], shapeOf(data[from:to])
			guess, _ = o.hash(data, from, o.shapes[key])
		}
		guess.key = key
		o.pieces, from = append(o.pieces, guess), next
	}
}

// hash makes a piece of the bytes at a position, and reports whether they have the shape.
func (o *Outline) hash(data []byte, from int, s shape) (p piece, fits bool) {
	p = piece{span: span{from, from + s.size}, holes: s.holes, ciphertexts: len(o.ciphertexts)}
	if p.to > len(data) {
		return p, false
	}
	text, done := data[p.from:p.to], 0
	o.sums = o.sums[:0]
	for _, h := range s.holes {
		sum := xxh3.Hash128(text[done:h.from]).Bytes()
		if !isPlainString(text[h.from:h.to]) {
			return p, false
		}
		o.sums = binary.AppendUvarint(append(o.sums, sum[:]...), uint64(h.to))
		o.ciphertexts, done = append(o.ciphertexts, text[h.from+1:h.to-1]...), h.to
	}
	if p.sum = xxh3.Hash128(text[done:]); len(s.holes) > 0 {
		last := p.sum.Bytes()
		o.sums = append(o.sums, last[:]...)
		p.sum = xxh3.Hash128(o.sums)
	}
	return p, true
}

// isPlainString reports whether a token is a valid string whose content is just its bytes.
func isPlainString(token []byte) bool {
	last := len(token) - 1
	return last > 0 && token[0] == '"' && token[last] == '"' && rawjson.NextSpecial(token, 1) == last && utf8.Valid(token)
}

func shapeOf(text []byte) shape {
	const keyEnd = `xt":` // of "ciphertext", from its rarest letter on
	s, p := shape{size: len(text)}, parser{data: text}
	for {
		found := bytes.Index(text[p.pos:], []byte(keyEnd))
		if found < 0 {
			return s
		}
		p.pos += found + len(keyEnd)
		if !bytes.HasSuffix(text[:p.pos], []byte(`"ciphertext":`)) {
			continue
		}
		if token, err := p.string(); err == nil && isPlainString(token) {
			s.holes = append(s.holes, span{p.pos - len(token), p.pos})
		}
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
