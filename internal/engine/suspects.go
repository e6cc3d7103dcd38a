package engine

import (
	"strings"
	"unicode"

	"github.com/stackhist/hist/internal/redact"
)

// The engine takes the secrets of the config out of its messages, but not those that a program or a
// provider made, and its events never show what those are. So where an error may quote one, the
// words that could be it are masked: those that no plain value of the run has.

var (
	// A word ends at white space, and at the punctuation that sentences and JSON put around values.
	word   = pattern("[^\\s\"'`,;()\\[\\]{}<>=]+")
	quoted = pattern("\"([^\"\\n]+)\"|(?:^|\\W)'([^'\\n]+)'|`([^`\\n]+)`")
	// ordinary is a word of prose, a small number, or a code such as InvalidGroup.NotFound, s3:PutObject or NOT_FOUND.
	ordinary = pattern(`^(?:\pL+\d?|[A-Z_]+|\d{1,5}|\d{1,3}(?:\.\d{1,3}){1,3}(?:[:/]\d{1,5})?|[A-Z]\pL+(?:\.[A-Z]\pL+)+|[a-z]+\d{0,2}:[A-Z]\pL+|[^\pL\d]+|[au]rn:.*)$`)
	// mixed is a run of letters and digits.
	mixed = pattern(`[A-Za-z0-9]{6,}`)
)

const longestPublicText = 4 << 10

func wordsOf(text string) []string {
	words := word().FindAllString(text, -1)
	for i, w := range words {
		words[i] = bare(w)
	}
	return words
}

func bare(word string) string { return strings.TrimRight(word, ".:!?") }

func (s *secrets) addPublic(text string) {
	if len(s.digest.messages.errors)+len(s.digest.messages.stderr) == 0 || len(text) > longestPublicText {
		return
	}
	s.public[text] = true
	for _, w := range wordsOf(strings.ReplaceAll(text, "::", " ")) {
		s.public[w] = true
	}
}

// suspect finds the words of an error that may be a secret. Those of a resource that has secrets
// must prove harmless. Others are suspect if they look made up, and the run has secrets or the text
// is whatever a program printed.
func (s *secrets) suspect(e diagnostic, printed bool) {
	strict := e.isOfResource() && s.holders[e.URN]
	if !strict && !printed && len(s.holders) == 0 {
		return
	}
	text := s.mask(e.Message)
	if strict {
		for _, match := range quoted().FindAllStringSubmatch(text, -1) {
			if inside := match[1] + match[2] + match[3]; !s.public[inside] && !isMarked(inside) && inside != redact.Mask {
				s.learn(inside, shortestSecret)
			}
		}
	}
	for _, w := range wordsOf(text) {
		isName := strings.HasPrefix(w, "arn:") || strings.HasPrefix(w, "urn:")
		if w != "" && !s.public[w] && !isName && (looksMadeUp(w) || strict && !ordinary().MatchString(w)) {
			s.suspects[w] = true
		}
	}
}

// maskSuspects masks the words that any error of the run made suspect, since one error quotes another.
func (s *secrets) maskSuspects(text string) string {
	return word().ReplaceAllStringFunc(text, func(w string) string {
		if s.suspects[bare(w)] {
			return redact.Mask + w[len(bare(w)):]
		}
		return w
	})
}

// looksMadeUp reports whether a word has a run of letters with digits, or of letters in no order of case.
func looksMadeUp(word string) bool {
	const longRun = 16
	for _, run := range mixed().FindAllString(word, -1) {
		digits, capitals := 0, 0
		for _, c := range run {
			if unicode.IsDigit(c) {
				digits++
			} else if unicode.IsUpper(c) {
				capitals++
			}
		}
		if digits > 0 && digits < len(run) || len(run) >= longRun && capitals > len(run)/3 && capitals < len(run) {
			return true
		}
	}
	return false
}
