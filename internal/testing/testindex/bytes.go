// Package testindex lets tests look at a whole index: every byte in it, or every answer from it.
package testindex

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"
)

var zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}

// Bytes returns the name and content of every file in an index folder, followed by all that is
// compressed in them. It does not go by the index's own structure, so it also sees free pages.
func Bytes(tb testing.TB, dir string) []byte {
	tb.Helper()
	files, err := os.ReadDir(dir)
	if err != nil {
		tb.Fatal(err)
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	if err != nil {
		tb.Fatal(err)
	}
	defer decoder.Close()
	var all bytes.Buffer
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err != nil {
			tb.Fatal(err)
		}
		all.WriteString(file.Name())
		all.Write(data)
		for at := bytes.Index(data, zstdMagic); at >= 0; at = bytes.Index(data, zstdMagic) {
			if decoder.Reset(bytes.NewReader(data[at:])) == nil {
				_, _ = io.Copy(&all, decoder) // ends with an error at whatever follows the frame
			}
			data = data[at+len(zstdMagic):]
		}
	}
	return all.Bytes()
}
