package salvage

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/stackhist/hist/internal/index/internal/store"
)

// maxMended bounds the records that are mended. Worse damage passes for one flipped bit about once
// in 2^31 for each bit of the record, so the risk grows with the size.
const maxMended = 1 << 20

// mended returns a copy of a record with one flipped bit of its key or value undone.
//
// A CRC is linear: the difference between the stored and the computed one depends only on how far
// from the end the bit lies, and is another for each distance.
func (r record) mended() (record, bool) {
	end := len(r.value) - crc32.Size
	if end < 1 || len(r.value) > maxMended {
		return record{}, false
	}
	computed := store.Checksum(r.bucket, r.key, r.value[:end])
	difference := computed ^ binary.BigEndian.Uint32(r.value[end:])
	if bits.OnesCount32(difference) == 1 { // the bit is in the checksum itself
		return record{r.bucket, r.key, binary.BigEndian.AppendUint32(bytes.Clone(r.value[:end]), computed)}, true
	}
	effect := uint32(1)
	for bit := 8*(len(r.key)+end) - 1; bit >= 0; bit-- {
		effect = effect>>1 ^ (effect&1)*crc32.Castagnoli
		if effect == difference {
			both := slices.Concat(r.key, r.value)
			both[bit/8] ^= 1 << (bit % 8)
			return record{r.bucket, both[:len(r.key)], both[len(r.key):]}, true
		}
	}
	return record{}, false
}
