package store

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/stackhist/hist/internal/index/internal/codec"
)

// bbolt has no checksums on data, so each value is sealed: a byte that says how the payload is
// stored, the payload, and a CRC of the bucket's name, the key and both.
const (
	storedPlain = 0
	storedZstd  = 1

	// compressFrom is the size at which compressing a payload starts to pay.
	compressFrom = 256
)

var (
	castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithAllLitEntropyCompression(true), zstd.WithWindowSize(1<<20)) // the options are valid
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(1<<30)) // the options are valid
		return decoder
	})
)

func Checksum(b Bucket, key, content []byte) uint32 {
	table := castagnoli()
	return crc32.Update(crc32.Update(crc32.Checksum(bucketNames[b], table), table, key), table, content)
}

func Seal(b Bucket, key, payload []byte) []byte {
	var value []byte
	if len(payload) >= compressFrom && b != Ciphertexts {
		value = compressor().EncodeAll(payload, append(make([]byte, 0, len(payload)/4), storedZstd))
	}
	if value == nil || len(value) > len(payload) {
		value = append(append(make([]byte, 0, 1+len(payload)+crc32.Size), storedPlain), payload...)
	}
	return binary.BigEndian.AppendUint32(value, Checksum(b, key, value))
}

var errChecksum = errors.New("checksum mismatch")

func Intact(b Bucket, key, value []byte) bool {
	end := len(value) - crc32.Size
	return end >= 1 && binary.BigEndian.Uint32(value[end:]) == Checksum(b, key, value[:end])
}

// Unseal returns the payload of a value. It may alias value, which dies with its transaction.
func Unseal(b Bucket, key, value []byte) ([]byte, error) {
	if !Intact(b, key, value) {
		return nil, errChecksum
	}
	end := len(value) - crc32.Size
	switch value[0] {
	case storedPlain:
		return value[1:end:end], nil
	case storedZstd:
		return decompressor().DecodeAll(value[1:end], []byte{})
	}
	return nil, codec.ErrMalformed
}
