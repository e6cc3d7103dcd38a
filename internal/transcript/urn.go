package transcript

import (
	"iter"
	"strings"
)

// The functions here find where a URN ends within prose. A name may hold spaces and
// punctuation, and a line may have been wrapped anywhere. Each takes a piece: text that follows
// "urn:pulumi:".

// maxWraps is the most line breaks that one URN may have suffered.
const maxWraps = 6

// urnEnds yields each offset at which the URN that starts piece could end.
func urnEnds(piece string) iter.Seq[int] {
	return func(yield func(int) bool) {
		separators, colons, wraps, words := 0, 0, 0, 0
		shortenedAt := firstOmission(piece[:min(len(piece), maxURNLength)])
		for i := range min(len(piece), maxURNLength) {
			c := piece[i]
			complete := separators >= 3 || i > shortenedAt
			if complete && strings.IndexByte(" \n'\",:", c) >= 0 && !yield(i) {
				return
			}
			switch c {
			case '\n':
				wraps++
			case ':':
				if colons++; colons == 2 {
					separators, colons = separators+1, 0
				}
			case ' ':
				words++
				fallthrough
			default:
				colons = 0
			}
			if wraps > maxWraps || words > maxNameWords || strings.HasPrefix(piece[i:], "\n\n") {
				return
			}
		}
	}
}

// firstOmission returns where a part of the first word is left out, or else the end of the text.
func firstOmission(text string) int {
	word, first := text, len(text)
	if end := strings.IndexAny(text, " \n"); end >= 0 {
		word = text[:end]
	}
	for _, omission := range omissions {
		if at := strings.Index(word, omission); at >= 0 {
			first = min(first, at)
		}
	}
	return first
}

// trimURN drops the punctuation after a URN, but not the dots that stand for its end.
func trimURN(urn string) string {
	urn = strings.TrimRight(urn, " ,':;")
	if !strings.Contains(urn, "(") {
		urn = strings.TrimRight(urn, ")")
	}
	if strings.HasSuffix(urn, gap) {
		return urn
	}
	return strings.TrimRight(urn, " .,'")
}

func joinURN(piece string) string {
	return urnPrefix + strings.TrimSpace(strings.ReplaceAll(piece, "\n", ""))
}

// lastURN reads a URN that ends its message. It takes the rest of the line, and further lines
// while the URN is incomplete or the line is as wide as the wrapped one above.
func lastURN(before, piece string) string {
	above, start := lastTwoLines(before[max(0, len(before)-maxURNLength):])
	piece = piece[:min(len(piece), maxURNLength)]
	urn, rest, _ := strings.Cut(piece, "\n")
	width := len(start) + len(urnPrefix) + len(urn)
	for range maxWraps {
		next, more, _ := strings.Cut(rest, "\n")
		oneWord := !strings.Contains(next, " ") && !strings.HasSuffix(next, ":")
		// A space that fell on the break was trimmed from the line above.
		full := above > 0 && (width == above || width == above+1)
		if next == "" || resourceOf(urn).Name != "" && (!full || !oneWord) {
			break
		}
		urn, rest, above, width = urn+next, more, width, len(next)
	}
	if end := strings.IndexAny(urn, "\"`\\"); end >= 0 {
		urn = urn[:end]
	}
	urn, _, _ = strings.Cut(urn, "; ")
	if urn = trimURN(urn); resourceOf(urn).Name == "" {
		return urnPrefix + urn + gap // the message was cut short
	}
	return urnPrefix + urn
}

// lastTwoLines returns the width of the last whole line of text, or 0 if its start is not in
// the text, and the unfinished line after it.
func lastTwoLines(text string) (width int, last string) {
	end := strings.LastIndexByte(text, '\n')
	if end < 0 {
		return 0, text
	}
	if start := strings.LastIndexByte(text[:end], '\n'); start >= 0 {
		width = end - start - 1
	}
	return width, text[end+1:]
}

var partOfUUID = lazy(`::[0-9a-f]{8}(?:-[0-9a-f]*)*$`)

var referenceWithUUID = lazy(`^[^ ]+?::[^ ]+?::[^ ]+?::.+?::[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// providerReference reads "<URN>::<id>". The id is nearly always a UUID, which shows its own end.
func providerReference(before, piece string) string {
	paragraph, _, _ := strings.Cut(piece[:min(len(piece), maxURNLength)], "\n\n")
	if reference := referenceWithUUID().FindString(strings.ReplaceAll(paragraph, "\n", "")); reference != "" {
		return urnPrefix + reference
	}
	reference := lastURN(before, piece)
	// A reference that ends within a UUID was cut short.
	if partOfUUID().MatchString(reference) {
		return reference + gap
	}
	return reference
}
