package errs

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
)

func TestHintsComeLast(t *testing.T) {
	missing := Errorf("opening %s: %w", "a.json", fs.ErrNotExist).Hint("check the %s", "path")
	err := fmt.Errorf("%w (version 3)", errors.Join(missing, missing))
	const want = "opening a.json: file does not exist\nopening a.json: file does not exist (version 3)\ncheck the path"
	if got := Text(err); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		t.Error("the cause is lost")
	}
}
