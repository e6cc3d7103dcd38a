package index

import (
	"encoding/binary"
	"errors"
)

// encoder appends the fields of a record.
type encoder []byte

func (e *encoder) uint(n uint64) { *e = binary.AppendUvarint(*e, n) }

func (e *encoder) int(n int) { e.int64(int64(n)) }

func (e *encoder) int64(n int64) { *e = binary.AppendVarint(*e, n) }

func (e *encoder) hash(n uint64) { *e = binary.BigEndian.AppendUint64(*e, n) }

func (e *encoder) string(s string) {
	e.uint(uint64(len(s)))
	*e = append(*e, s...)
}

// flags packs booleans into one number, the first as its lowest bit.
func (e *encoder) flags(flags ...bool) {
	var bits uint64
	for i, set := range flags {
		if set {
			bits |= 1 << i
		}
	}
	e.uint(bits)
}

// decoder reads the fields of a record. Strings share one copy of it. After the first
// malformed field every read gives zero, and done reports it.
type decoder struct {
	rest string
	bad  bool
}

var errMalformed = errors.New("malformed record")

func newDecoder(record []byte) decoder { return decoder{rest: string(record)} }

func (d *decoder) fail() { d.rest, d.bad = "", true }

func (d *decoder) done() error {
	if d.bad || d.rest != "" {
		return errMalformed
	}
	return nil
}

func (d *decoder) take(n uint64) string {
	if n > uint64(len(d.rest)) {
		d.fail()
		return ""
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) uint() uint64 {
	n, size := binary.Uvarint([]byte(d.rest[:min(len(d.rest), binary.MaxVarintLen64)]))
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) int64() int64 {
	n := d.uint()
	return int64(n>>1) ^ -int64(n&1)
}

func (d *decoder) int() int { return int(d.int64()) }

func (d *decoder) hash() uint64 {
	if raw := d.take(8); raw != "" {
		return binary.BigEndian.Uint64([]byte(raw))
	}
	return 0
}

func (d *decoder) string() string { return d.take(d.uint()) }

// count reads the length of a list, which cannot exceed the bytes that are left.
func (d *decoder) count() int {
	n := d.uint()
	if n > uint64(len(d.rest)) {
		d.fail()
		return 0
	}
	return int(n)
}

func (d *decoder) flags(flags ...*bool) {
	bits := d.uint()
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

// numberKey makes a key of numbers that sorts as they do.
func numberKey(numbers ...int) []byte {
	key := make([]byte, 0, 4*len(numbers))
	for _, n := range numbers {
		key = binary.BigEndian.AppendUint32(key, uint32(n))
	}
	return key
}

// keyNumber returns a number of a key that ends in numberKey's; back counts from the end.
func keyNumber(key []byte, back int) int {
	at := len(key) - 4*(back+1)
	if at < 0 {
		return 0
	}
	return int(binary.BigEndian.Uint32(key[at:]))
}

func serialKey(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }
