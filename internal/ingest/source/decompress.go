package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/stackhist/hist/internal/input"
)

// ErrTooLarge is the cause of the damage when a state exceeds MaxBytes.
var ErrTooLarge = errors.New("larger than the limit of 1 GiB")

var (
	gzipMagic = []byte{0x1f, 0x8b}
	zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}

	gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

// Unpack returns the text of a stored file, which may lie in data or in scratch. With an error, it
// returns what could be read.
func Unpack(data []byte, scratch *bytes.Buffer) ([]byte, error) {
	data, err := decompress(data, scratch)
	return input.Text(data), err
}

// decompress returns data itself if it is plain, and otherwise its content, written to scratch.
// Like Pulumi it goes by magic bytes, since a file's suffix can be wrong.
func decompress(data []byte, scratch *bytes.Buffer) ([]byte, error) {
	scratch.Reset()
	switch {
	case bytes.HasPrefix(data, gzipMagic):
		reader := gzipReaders.Get().(*gzip.Reader)
		defer gzipReaders.Put(reader)
		err := expand(data, reader, scratch)
		return scratch.Bytes(), streamError("gzip", err)
	case bytes.HasPrefix(data, zstdMagic):
		reader, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err == nil {
			defer reader.Close()
			err = expand(data, reader, scratch)
		}
		return scratch.Bytes(), streamError("zstd", err)
	}
	return data, nil
}

type decompressor interface {
	io.Reader
	Reset(io.Reader) error
}

// unmeasuredBytes is how much is expanded before the size of the whole is known. A few kilobytes
// can expand beyond the limit, and refusing them must not take that much memory.
const unmeasuredBytes = 48 << 20

func expand(data []byte, reader decompressor, buf *bytes.Buffer) error {
	if err := reader.Reset(bytes.NewReader(data)); err != nil {
		return err
	}
	start, err := buf.ReadFrom(io.LimitReader(reader, unmeasuredBytes))
	if err != nil || start < unmeasuredBytes {
		return err
	}
	rest, err := io.Copy(io.Discard, io.LimitReader(reader, MaxBytes+1-start))
	if start+rest > MaxBytes {
		return ErrTooLarge
	}
	if err == nil {
		err = reader.Reset(bytes.NewReader(data))
	}
	if err != nil {
		return err
	}
	buf.Reset()
	buf.Grow(int(start+rest) + bytes.MinRead)
	return CopyLimited(buf, reader)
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
