package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// ReadOne returns the JSON of the state in one file or pipe.
func ReadOne(path string) ([]byte, error) {
	f := &file{path: path}
	if path != stdin {
		switch info, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%s: no such file\n%s", path, howToExport)
		case err == nil && info.IsDir():
			return nil, fmt.Errorf("%s is a folder\nname one file in it", path)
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
		return nil, fmt.Errorf("cannot use %s: %w\n%s", f.path, err, howToExport)
	}
	return text[where.start:where.end], nil
}
