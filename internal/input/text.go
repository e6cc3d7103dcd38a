// Package input takes what a user hands to hist: it reads within a limit, turns bytes into text,
// and tells what a file looks like that is not what was expected.
package input

import (
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns data as UTF-8, decoded as its byte order mark says. It may return data itself.
func Text(data []byte) []byte {
	if len(data) == 0 || data[0] < utf8.RuneSelf {
		return data // the call below would only copy it, and an ingest passes gigabytes
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces what it cannot decode
	return text
}
