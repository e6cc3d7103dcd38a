package files

import (
	"errors"
	"io/fs"
	"os"

	"github.com/stackhist/hist/internal/errs"
)

// ReadOne returns the JSON of the state in one file or pipe.
func ReadOne(path string) ([]byte, error) {
	f := &file{path: path}
	if path != stdin {
		switch info, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist):
			return nil, errs.Errorf("%s: no such file", path).Hint("%s", howToExport)
		case err == nil && info.IsDir():
			return nil, errs.Errorf("%s is a folder", path).Hint("name one file in it")
		}
	}
	if isPipe(path) {
		var err error
		if f, err = drain(path); err != nil {
			return nil, err
		}
	}
	text, err := f.text()
	if err != nil {
		return nil, err
	}
	_, where, err := findState(text)
	if err != nil {
		return nil, errs.Errorf("cannot use %s: %w", f.path, err).Hint("%s", howToExport)
	}
	return text[where.start:where.end], nil
}
