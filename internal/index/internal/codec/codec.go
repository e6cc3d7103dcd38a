// Package codec writes and reads the fields of the index's records, and its keys.
package codec

import (
	"encoding/binary"
	"errors"
)

// Encoder appends the fields of a record.
type Encoder []byte

func (e *Encoder) Uint(n uint64) { *e = binary.AppendUvarint(*e, n) }

func (e *Encoder) Int(n int) { e.Int64(int64(n)) }

func (e *Encoder) Int64(n int64) { *e = binary.AppendVarint(*e, n) }

func (e *Encoder) Hash(n uint64) { *e = binary.BigEndian.AppendUint64(*e, n) }

func (e *Encoder) String(s string) {
	e.Uint(uint64(len(s)))
	*e = append(*e, s...)
}

// Numbers writes a list, each number as its distance from the one before.
func (e *Encoder) Numbers(numbers []int) {
	e.Uint(uint64(len(numbers)))
	last := 0
	for _, n := range numbers {
		e.Int(n - last)
		last = n
	}
}

// Flags packs booleans into one number, the first as its lowest bit.
func (e *Encoder) Flags(flags ...bool) {
	var bits uint64
	for i, set := range flags {
		if set {
			bits |= 1 << i
		}
	}
	e.Uint(bits)
}

// Decoder reads the fields of a record. Strings share one copy of it. After the first
// malformed field every read gives zero, and Done reports it.
type Decoder struct {
	rest string
	bad  bool
}

var ErrMalformed = errors.New("malformed record")

func NewDecoder(record []byte) Decoder { return Decoder{rest: string(record)} }

func (d *Decoder) Fail() { d.rest, d.bad = "", true }

func (d *Decoder) Done() error {
	if d.bad || d.rest != "" {
		return ErrMalformed
	}
	return nil
}

// More reports whether anything is left to read.
func (d *Decoder) More() bool { return d.rest != "" }

// Rest reads all that is left.
func (d *Decoder) Rest() string { return d.Take(uint64(len(d.rest))) }

func (d *Decoder) Take(n uint64) string {
	if n > uint64(len(d.rest)) {
		d.Fail()
		return ""
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *Decoder) Uint() uint64 {
	n, size := binary.Uvarint([]byte(d.rest[:min(len(d.rest), binary.MaxVarintLen64)]))
	if size <= 0 {
		d.Fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *Decoder) Int64() int64 {
	n := d.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

func (d *Decoder) Int() int { return int(d.Int64()) }

func (d *Decoder) Hash() uint64 {
	if raw := d.Take(8); raw != "" {
		return binary.BigEndian.Uint64([]byte(raw))
	}
	return 0
}

func (d *Decoder) String() string { return d.Take(d.Uint()) }

// Count reads the length of a list, which cannot exceed the bytes that are left.
func (d *Decoder) Count() int {
	n := d.Uint()
	if n > uint64(len(d.rest)) {
		d.Fail()
		return 0
	}
	return int(n)
}

func (d *Decoder) Numbers() []int {
	numbers, last := make([]int, d.Count()), 0
	for i := range numbers {
		last += d.Int()
		numbers[i] = last
	}
	return numbers
}

func (d *Decoder) Flags(flags ...*bool) {
	bits := d.Uint()
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

// NumberKey makes a key of numbers that sorts as they do.
func NumberKey(numbers ...int) []byte {
	key := make([]byte, 0, 4*len(numbers))
	for _, n := range numbers {
		key = binary.BigEndian.AppendUint32(key, uint32(n))
	}
	return key
}

// KeyNumber returns a number of a key that ends in NumberKey's; back counts from the end.
func KeyNumber(key []byte, back int) int {
	at := len(key) - 4*(back+1)
	if at < 0 {
		return 0
	}
	return int(binary.BigEndian.Uint32(key[at:]))
}

func SerialKey(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }
