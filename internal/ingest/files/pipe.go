package files

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/input"
)

// stdin is the path that stands for standard input.
const stdin = "-"

// pipeName replaces a pipe's own name, whose number is no version.
const pipeName = "piped.json"

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return path == stdin || err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

// drain keeps what a pipe holds, since it can be read only once.
func drain(path string) (*file, error) {
	f, pipe := &file{path: path}, os.Stdin
	var err error
	if path == stdin {
		f.path = "standard input"
	} else if pipe, err = os.Open(path); err == nil {
		defer pipe.Close()
	}
	var data []byte
	if err == nil {
		data, err = input.ReadAll(pipe)
	}
	if errors.Is(err, input.ErrTooLarge) {
		err = errs.Errorf("%w", err).
			Hint("name a file, which may have up to %d GiB, or compress it with gzip", source.MaxBytes>>30)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", f.path, err)
	}
	f.piped = bytes.NewBuffer(data)
	return f, nil
}

func (f *file) text() ([]byte, error) {
	if f.piped != nil {
		return decodeText(f.path, f.piped.Bytes())
	}
	return readText(f.path)
}
