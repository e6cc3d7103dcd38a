package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/errs"
)

// writeWhole writes a file that only its owner can read, whole or not at all. Unless overwrite is
// set, a file that exists gives fs.ErrExist.
func writeWhole(path string, data []byte, overwrite bool) error {
	temporary, err := os.CreateTemp(filepath.Dir(path), ".hist-*.tmp")
	if err != nil {
		return withoutPath(err)
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.Write(data)
	if err == nil {
		err = temporary.Sync()
	}
	if err = errors.Join(withoutPath(err), withoutPath(temporary.Close())); err != nil {
		return err
	}
	if !overwrite {
		// A link fails if the name is taken, where a rename would replace the file.
		if err := os.Link(temporary.Name(), path); err == nil || errors.Is(err, fs.ErrExist) {
			return err
		}
		if _, err := os.Lstat(path); err == nil { // a file system without links
			return fs.ErrExist
		}
	}
	return os.Rename(temporary.Name(), path)
}

// withoutPath drops the name of the temporary file, which means nothing to the user.
func withoutPath(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

// savePage replaces a file, or the one that a link leads to. It replaces no folder, device or pipe.
func savePage(path string, page []byte) error {
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return errors.New("it is not a regular file")
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return withoutPath(err)
		}
	}
	return writeWhole(path, page, true)
}

// checkOutsideBackend refuses an output file that is in a self-managed backend, or a link into one.
func checkOutsideBackend(path string) error {
	absolute, _ := filepath.Abs(path) // without a working folder, the write fails and says so
	if target, err := filepath.EvalSymlinks(absolute); err == nil {
		absolute = target
	} else if folder, err := filepath.EvalSymlinks(filepath.Dir(absolute)); err == nil {
		absolute = filepath.Join(folder, filepath.Base(absolute))
	}
	if slices.Contains(strings.Split(filepath.ToSlash(absolute), "/"), ".pulumi") {
		return errs.Errorf("-o: %s is inside .pulumi, and hist never writes to a backend", path).Hint("write it elsewhere")
	}
	return nil
}
