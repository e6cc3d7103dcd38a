package source

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/stackhist/hist/internal/errs"
)

// ReadFile appends a local file to buf, which grows at most once. Its errors are those of Entry.State.
func ReadFile(path string, buf *bytes.Buffer) error {
	// Looking first keeps a named pipe from blocking the open.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return FileError(path, err)
	case !info.Mode().IsRegular():
		return &DamageError{Name: path, Cause: errors.New("not a regular file")}
	case info.Size() > MaxBytes:
		return &DamageError{Name: path, Cause: ErrTooLarge}
	}
	file, err := os.Open(path)
	if err != nil {
		return FileError(path, err)
	}
	defer file.Close()
	buf.Grow(int(info.Size()) + bytes.MinRead)
	return FileError(path, CopyLimited(buf, file))
}

// FileError sorts a failure to read a local file into gone, forbidden and damaged. It keeps nil.
func FileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w", path, ErrGone)
	case errors.Is(err, fs.ErrPermission):
		return errs.Errorf("cannot read %s: %w", path, err).Hint("run hist as a user who may read the state files")
	}
	return &DamageError{Name: path, Cause: err}
}
