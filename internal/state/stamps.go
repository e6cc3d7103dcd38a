package state

import (
	"strings"

	"github.com/stackhist/hist/internal/rawjson"
)

// Stamps is a JSON object of the members of a resource that move with every run or code edit:
// modified, sourcePosition and stackTrace.
//
// A stack trace often has more bytes than the rest of its resource, and is the same for many. So a long
// text is held in two pieces, of which the second can be shared.
type Stamps struct{ Start, Trace string }

// longStamps is the length from which stamps are held in two pieces.
const longStamps = 256

// NewStamps divides the text of an object.
func NewStamps(text string) Stamps {
	if len(text) < longStamps {
		return Stamps{Start: text}
	}
	at := max(strings.Index(text, `"sourcePosition"`), 0) // Pulumi writes "modified" before it
	return Stamps{text[:at], text[at:]}
}

// Text returns the whole object.
func (s Stamps) Text() []byte { return append([]byte(s.Start), s.Trace...) }

// Len returns the length of the text.
func (s Stamps) Len() int { return len(s.Start) + len(s.Trace) }

// Modified returns the time of the last change that the engine saw, or "" before Pulumi 3.60.
func (r *Resource) Modified() string {
	const key = "modified"
	if s := r.Stamps; strings.HasPrefix(s.Start, `{"`+key+`":"`) {
		return rawjson.String(rawjson.Member([]byte(s.Start), key))
	}
	return rawjson.String(rawjson.Member(r.Stamps.Text(), key))
}

// SourcePositions returns the place that registered the resource, and then its callers.
func (r *Resource) SourcePositions() []string {
	text := r.Stamps.Text()
	positions := []string{rawjson.String(rawjson.Member(text, "sourcePosition"))}
	for frame := range rawjson.Elements(rawjson.Member(text, "stackTrace")) {
		positions = append(positions, rawjson.String(rawjson.Member(frame, "sourcePosition")))
	}
	return positions
}
