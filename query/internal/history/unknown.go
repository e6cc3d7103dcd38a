package history

import (
	"errors"
	"fmt"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/suggest"
)

// UnknownError says that a text names nothing in a stack. Noun is what it should have named.
type UnknownError struct{ Stack, Noun, Text string }

func (e *UnknownError) Error() string { return fmt.Sprintf("%s has no %s %q", e.Stack, e.Noun, e.Text) }

// IsUnknown reports whether an error is an UnknownError.
func IsUnknown(err error) bool {
	_, is := errors.AsType[*UnknownError](err)
	return is
}

// IsNoMatch reports whether an error is a NoMatchError.
func IsNoMatch(err error) bool {
	_, is := errors.AsType[*NoMatchError](err)
	return is
}

// NearestResource suggests what a name that fits nothing may have meant.
func (h *History) NearestResource(text string) string {
	return suggest.Hint(URN(text).Name(), lists.Map(h.Reader.Identities(), h.Argument))
}
