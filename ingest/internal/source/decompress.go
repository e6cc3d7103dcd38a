package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// ErrTooLarge is the cause of the damage when a state exceeds MaxBytes.
var ErrTooLarge = errors.New("larger than the limit of 1 GiB")

var (
	gzipMagic = []byte{0x1f, 0x8b}
	zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}

	gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

// Decompress returns data itself if it is plain, and otherwise its content, written to scratch.
// Like Pulumi it goes by magic bytes, since a file's suffix can be wrong.
func Decompress(data []byte, scratch *bytes.Buffer) ([]byte, error) {
	scratch.Reset()
	switch {
	case bytes.HasPrefix(data, gzipMagic):
		reader := gzipReaders.Get().(*gzip.Reader)
		defer gzipReaders.Put(reader)
		err := reader.Reset(bytes.NewReader(data))
		if err == nil {
			err = CopyLimited(scratch, reader)
		}
		return scratch.Bytes(), streamError("gzip", err)
	case bytes.HasPrefix(data, zstdMagic):
		reader, err := zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err == nil {
			defer reader.Close()
			err = CopyLimited(scratch, reader)
		}
		return scratch.Bytes(), streamError("zstd", err)
	}
	return data, nil
}

// CopyLimited appends what r holds to buf, and returns ErrTooLarge beyond MaxBytes.
func CopyLimited(buf *bytes.Buffer, r io.Reader) error {
	n, err := buf.ReadFrom(io.LimitReader(r, MaxBytes+1))
	if n > MaxBytes {
		return ErrTooLarge
	}
	return err
}

func streamError(format string, err error) error {
	if err == nil || errors.Is(err, ErrTooLarge) {
		return err
	}
	return fmt.Errorf("bad %s stream: %w", format, err)
}
