package safe

import (
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/document"
	"github.com/stackhist/hist/internal/state"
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

// window is a stretch of two texts. It begins after a number of lines in each.
type window struct {
	before, after      string
	oldLines, newLines int
}

// windows cuts two long texts down to the stretches in which they differ. Each keeps a margin of
// equal lines on both sides, so that it can be masked and compared by itself.
func (w window) windows() []window {
	if len(w.before) <= longText || len(w.after) <= longText {
		return []window{w}
	}
	w = w.trimmed()
	if len(w.before) <= longText {
		return []window{w}
	}
	// Lines from the middle that each text has only once divide them.
	from := lineStart(w.before, len(w.before)/2)
	to := lineEnd(w.before, from+margin)
	anchor := w.before[max(from-1, 0):to]
	at := strings.Index(w.after, anchor) + 1
	if from == 0 || to == len(w.before) || at == 0 || strings.Contains(w.after[at:], anchor) {
		return []window{w}
	}
	head := window{w.before[:to], w.after[:at+to-from], w.oldLines, w.newLines}
	return append(head.windows(), w.from(from, at).windows()...)
}

// trimmed drops the lines with which both texts begin and end, but for the margins.
func (w window) trimmed() window {
	start := lineStart(w.before, words.SharedPrefix(w.before, w.after)-margin)
	w = w.from(start, start)
	shared := 0
	for shared < min(len(w.before), len(w.after)) && w.before[len(w.before)-1-shared] == w.after[len(w.after)-1-shared] {
		shared++
	}
	// Where lines only came or went, the shared end may reach back into the shared start.
	shared = min(shared, min(len(w.before), len(w.after))-words.SharedPrefix(w.before, w.after))
	surplus := len(w.before) - lineEnd(w.before, len(w.before)-shared+margin)
	w.before, w.after = w.before[:len(w.before)-surplus], w.after[:len(w.after)-surplus]
	return w
}

// from drops what lies before an offset in each text.
func (w window) from(oldStart, newStart int) window {
	return window{
		w.before[oldStart:], w.after[newStart:],
		w.oldLines + strings.Count(w.before[:oldStart], "\n"), w.newLines + strings.Count(w.after[:newStart], "\n"),
	}
}

func lineStart(text string, offset int) int {
	return strings.LastIndexByte(text[:max(offset, 0)], '\n') + 1
}

// lineEnd returns the offset past the newline.
func lineEnd(text string, offset int) int {
	_, rest, _ := strings.Cut(text[min(offset, len(text)):], "\n")
	return len(text) - len(rest)
}

// maskedLines compares two texts by line, and masks no more of long ones than lies near a difference.
func (m Mask) maskedLines(before, after string) []diff.Line {
	mask, windows := m.Text, []window{{before: before, after: after}}
	if !document.MayOpen(before) && !document.MayOpen(after) {
		windows = windows[0].windows()
	} else if !m.Reveal {
		mask = m.string
	}
	var lines []diff.Line
	for _, w := range windows {
		for _, line := range diff.Lines(mask(w.before), mask(w.after)) {
			if state.IsAbsent(line.New) {
				line.Number += w.oldLines
			} else {
				line.Number += w.newLines
			}
			lines = append(lines, line)
		}
	}
	return lines
}
