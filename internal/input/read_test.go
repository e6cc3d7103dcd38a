package input

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"
)

func TestReadAllKeepsEveryByte(t *testing.T) {
	for _, size := range []int{0, 1, 4<<10 - 1, 4 << 10, 4<<10 + 1, 12 << 10, 1<<20 + 7} {
		want := bytes.Repeat([]byte("abcdefg"), size)[:size]
		if got, err := ReadAll(iotest.HalfReader(bytes.NewReader(want))); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%d bytes gave %d, %v", size, len(got), err)
		}
	}
	cutShort := io.MultiReader(bytes.NewReader([]byte("a")), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := ReadAll(cutShort); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a stream that was cut short gave %v", err)
	}
}

func TestLargeFileIsRefusedUnread(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "large"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := file.Truncate(MaxBytes + 1); err != nil {
		t.Fatal(err)
	}
	_, err = ReadAll(file)
	if read, _ := file.Seek(0, io.SeekCurrent); !errors.Is(err, ErrTooLarge) || read != 0 {
		t.Errorf("got %v after %d bytes", err, read)
	}
}
