package store

import (
	"strings"
	"testing"
	"time"

	"github.com/stackhist/hist/internal/errs"
)

func init() { longestSDKPause = time.Millisecond }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(errs.Text(err), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func open(t *testing.T, url string) Store {
	t.Helper()
	opened, err := Open(t.Context(), url)
	check(t, err)
	hurry(opened)
	t.Cleanup(func() { check(t, opened.Close()) })
	return opened
}

// firstUse returns the error of opening a store, or else of listing it.
func firstUse(t *testing.T, url string) error {
	opened, err := Open(t.Context(), url)
	if err != nil {
		return err
	}
	defer opened.Close()
	hurry(opened)
	_, err = opened.List(t.Context(), "a/", "")
	return err
}

// hurry shortens the pauses between tries.
func hurry(opened Store) {
	if b, ok := opened.(*bucket); ok {
		b.retrier.FirstPause = time.Millisecond
	}
}
