// Package errs makes errors that tell the user what to try.
//
// The hint is kept apart from the message, so that callers can wrap the error as usual and the hint
// still comes last when [Text] prints it.
package errs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Cause is what went wrong. [Cause.Hint] turns it into an error.
type Cause struct{ err error }

// Errorf says what went wrong, as [fmt.Errorf] does.
func Errorf(format string, args ...any) Cause { return Cause{fmt.Errorf(format, args...)} }

// Hint returns an error with the cause and with what the user can try.
func (c Cause) Hint(format string, args ...any) error {
	return &hinted{c.err, fmt.Sprintf(format, args...)}
}

type hinted struct {
	err  error
	hint string
}

func (h *hinted) Error() string { return h.err.Error() }
func (h *hinted) Unwrap() error { return h.err }

// Text returns an error's message, and below it the hints of all the errors that it wraps.
func Text(err error) string {
	return strings.Join(appendHints([]string{err.Error()}, err), "\n")
}

func appendHints(lines []string, err error) []string {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			lines = appendHints(lines, each)
		}
	} else if inner := errors.Unwrap(err); inner != nil {
		lines = appendHints(lines, inner)
	}
	if h, ok := err.(*hinted); ok && h.hint != "" && !slices.Contains(lines, h.hint) { //nolint:errorlint // each link of the chain is visited
		lines = append(lines, h.hint)
	}
	return lines
}
