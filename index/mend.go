package index

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"math/bits"
)

// maxMended bounds the records that are mended. Worse damage passes for one flipped bit about once
// in 2^31 for each bit of the record, so the risk grows with the size.
const maxMended = 1 << 20

// mendRecord undoes one flipped bit in a key or sealed value, in a copy of the two.
//
// A CRC is linear: the difference between the stored and the computed one depends only on how far
// from the end the bit lies, and is another for each distance.
func mendRecord(b bucket, key, value []byte) (mendedKey, mendedValue []byte, ok bool) {
	end := len(value) - crc32.Size
	if end < 1 || len(value) > maxMended {
		return nil, nil, false
	}
	computed := checksum(b, key, value[:end])
	difference := computed ^ binary.BigEndian.Uint32(value[end:])
	if bits.OnesCount32(difference) == 1 { // the bit is in the checksum itself
		return key, binary.BigEndian.AppendUint32(bytes.Clone(value[:end]), computed), true
	}
	effect := uint32(1)
	for bit := 8*(len(key)+end) - 1; bit >= 0; bit-- {
		if effect = effect>>1 ^ (effect&1)*crc32.Castagnoli; effect == difference {
			record := append(bytes.Clone(key), value...)
			record[bit/8] ^= 1 << (bit % 8)
			return record[:len(key)], record[len(key):], true
		}
	}
	return nil, nil, false
}

// eachFlip yields data with each of its bits flipped in turn, in one buffer.
func eachFlip(data []byte) iter.Seq[[]byte] {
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
