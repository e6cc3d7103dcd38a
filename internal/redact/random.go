package redact

import (
	"slices"
	"strings"
)

var (
	// spaceless is a text within which a random one may lie.
	spaceless = pattern(`[^\s"'` + "`" + `]{12,}`)
	// wellKnownID is random, and is told from a credential by its frame: an id of EC2, a digest, the tag of an
	// image, the suffix that Pulumi gives a name, or a mask.
	wellKnownID = pattern(`\b[a-z]{1,12}-(?:[0-9a-f]{17}|[0-9a-f]{7,10})\b|\bsha\d{3}:[0-9a-f]+|/[\w.-]+:(?:[\w.]+-)?[0-9a-f]{7,40}\b|\[(?:masked|secret)\]`)
)

// A text looks random where the steps from one character to the next are often those that names and words lack.
const (
	oddStep, usualStep = 3, -1
	// leastOddness is the sum over a stretch that makes it random, and shortestRandom its length.
	leastOddness   = 10
	shortestRandom = 12
)

// Random masks what looks generated, as a key or a password does, unless it is public.
func Random(text string, public *Public) string {
	return spaceless().ReplaceAllStringFunc(text, func(token string) string {
		if public.has(token) {
			return token
		}
		// Words and ids divide the token, and each stretch between them is judged by itself.
		anchors := wellKnownID().FindAllStringIndex(token, -1)
		for _, at := range alphanumeric().FindAllStringIndex(token, -1) {
			if piece := token[at[0]:at[1]]; len(piece) >= shortestInWord && (public.hasPiece(piece) || isWordLike(piece)) {
				anchors = append(anchors, at)
			}
		}
		slices.SortFunc(anchors, func(a, b []int) int { return a[0] - b[0] })
		var out strings.Builder
		copied := 0
		for _, at := range append(anchors, []int{len(token), len(token)}) {
			if at[0] > copied {
				out.WriteString(maskIfRandom(token[copied:at[0]]))
				copied = at[0]
			}
			if at[1] > copied {
				out.WriteString(token[copied:at[1]])
				copied = at[1]
			}
		}
		return out.String()
	})
}

// separators join the parts of names, paths and URLs.
const separators = "-_./:,;="

func maskIfRandom(stretch string) string {
	inner := strings.Trim(stretch, separators)
	if len(inner) < shortestRandom {
		return stretch
	}
	sum := 0
	for i := 1; i < len(inner); i++ {
		step := usualStep
		if isOddStep(inner, i) {
			step = oddStep
		}
		if sum = max(sum+step, 0); sum >= leastOddness {
			return strings.Replace(stretch, inner, Mask, 1)
		}
	}
	return stretch
}

// isWordLike reports whether a run of letters and digits is made of words that errors have, or is
// short and ends in a long one, as 2xlarge does.
func isWordLike(piece string) bool {
	const longWord = 5
	for start := 0; len(piece) < shortestRandom && start+longWord <= len(piece); start++ {
		if isKnownWord(piece[start:]) {
			return true
		}
	}
	return plainWord().MatchString(piece) && !slices.ContainsFunc(humps(piece), func(word string) bool { return len(word) < 3 || !isKnownWord(word) })
}

// isOddStep reports whether a character is unusual after the one before it.
func isOddStep(text string, i int) bool {
	before, c := text[i-1], text[i]
	switch {
	case c >= 0x80 || before >= 0x80 || strings.IndexByte(separators, c) >= 0 || strings.IndexByte(separators, before) >= 0:
		return false
	case isDigit(before) && isDigit(c):
		return false
	case !isLetter(before) || !isLetter(c):
		return true
	case isLower(before) && isUpper(c): // usual only at the start of a word
		return i+2 >= len(text) || !isLower(text[i+1]) || !isLower(text[i+2])
	}
	return !english().letterPairs[(before|0x20)-'a'][(c|0x20)-'a']
}
