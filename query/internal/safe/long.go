package safe

import (
	"strings"

	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/words"
)

const (
	// longText is the size from which a string is masked only when it is needed whole. Most answers
	// show a line of it, and masking megabytes takes seconds.
	longText = 128 << 10
	// margin is masked on both sides of an excerpt. No credential, with its name, is as long.
	margin = 16 << 10
)

// lazyText is a long string that has not been masked yet.
type lazyText struct {
	raw    string
	mask   Mask
	masked func() string
}

func (t *lazyText) MarshalJSON() ([]byte, error) {
	return []byte(document.Close(t.masked(), document.JSON)), nil
}

// MarshalYAML is for one that lies inside a document which is written anew.
func (t *lazyText) MarshalYAML() (any, error) { return t.masked(), nil }

// excerpt cuts a long string down to what lies around an offset. A document is masked as a whole.
func (v Value) excerpt(offset int) Value {
	long, isLong := v.plain.(*lazyText)
	if !isLong || document.MayOpen(long.raw) {
		return v
	}
	part := long.raw[max(offset-margin, 0):min(offset+margin, len(long.raw))]
	return Value{long.mask.Text(strings.ToValidUTF8(part, "")), true}
}

// Focus cuts two long strings down to what lies around their first difference.
func Focus(a, b Value) (Value, Value) {
	first, firstIsLong := a.plain.(*lazyText)
	second, secondIsLong := b.plain.(*lazyText)
	offset := 0
	if firstIsLong && secondIsLong {
		offset = words.SharedPrefix(first.raw, second.raw)
	}
	return a.excerpt(offset), b.excerpt(offset)
}
