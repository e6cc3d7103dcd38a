package input

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// MaxBytes bounds what [ReadAll] takes. Endless input must reach it before memory runs out, even
// where a CI job has little.
const MaxBytes = 256 << 20

// ErrTooLarge is the error for more.
var ErrTooLarge = fmt.Errorf("it is larger than %d MiB", MaxBytes>>20)

// ReadAll is io.ReadAll within MaxBytes. A larger file is refused unread, and a larger stream
// takes no more memory than the limit.
func ReadAll(r io.Reader) ([]byte, error) {
	next := 4 << 10
	if size, known := FileSize(r); size > MaxBytes {
		return nil, ErrTooLarge
	} else if known {
		next += int(size)
	}
	// Pieces, since a buffer that grows by copying needs several times its size.
	const largestPiece = 4 << 20
	var pieces [][]byte
	for total := 0; ; next = min(2*next, largestPiece) {
		piece := bytes.NewBuffer(make([]byte, 0, next+bytes.MinRead))
		if _, err := piece.ReadFrom(io.LimitReader(r, int64(next))); err != nil {
			return nil, err
		}
		pieces, total = append(pieces, piece.Bytes()), total+piece.Len()
		if total > MaxBytes {
			return nil, ErrTooLarge
		}
		if piece.Len() < next {
			break
		}
	}
	if len(pieces) == 1 {
		return pieces[0], nil
	}
	return bytes.Join(pieces, nil), nil
}

// FileSize returns the size of r, if that is a regular file.
func FileSize(r io.Reader) (size int64, known bool) {
	file, isFile := r.(fs.File)
	if !isFile {
		return 0, false
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0, false
	}
	return info.Size(), true
}

// ReadFile is [ReadAll] for a path, which may be a pipe's.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadAll(file)
}
