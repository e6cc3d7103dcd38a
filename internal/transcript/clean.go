package transcript

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/input"
)

// MaxBytes bounds a text, also once it is unpacked.
const MaxBytes = input.MaxBytes

// ErrTooLarge is the error for a longer one.
var ErrTooLarge = errs.Errorf("%w", input.ErrTooLarge).Hint("give only the part with the error or the plan")

// Read reads a text for [Parse], and refuses a larger one in little memory.
func Read(r io.Reader) ([]byte, error) {
	data, err := input.ReadAll(r)
	if errors.Is(err, input.ErrTooLarge) {
		return nil, ErrTooLarge
	}
	return data, err
}

// lazy compiles a pattern on first use, so that commands which read no transcript start faster.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func decode(data []byte) ([]byte, error) {
	if bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		var err error
		if data, err = gunzip(data); errors.Is(err, ErrTooLarge) {
			return nil, err
		} else if err != nil {
			return nil, errs.Errorf("cannot unpack gzip data: %w", err).
				Hint("unpack what is left of it with gzip -dc and pipe that in")
		}
	}
	if len(data) > MaxBytes {
		return nil, ErrTooLarge
	}
	return input.Text(data), nil
}

func gunzip(data []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return Read(reader)
}

// clean undoes what terminals, CI systems and chats did to the text. Each redraw after a
// carriage return becomes a line of its own. Indentation stays.
func clean(text []byte) string {
	var out strings.Builder
	out.Grow(len(text) + 1)
	learnt := ""
	unwrap := func(line string) string {
		line = stripPrefixes(line)
		if rest, ok := strings.CutPrefix(line, strings.TrimRight(learnt, " ")); ok && learnt != "" {
			return strings.TrimPrefix(rest, " ")
		}
		return line
	}
	for raw := range bytes.Lines(text) {
		whole := stripCodes(strings.ToValidUTF8(strings.TrimSuffix(string(raw), "\n"), "\uFFFD"), escapeLength)
		if line := unwrap(whole); isDeep(line) {
			out.WriteString(strings.TrimRight(line, " \t\r"))
			out.WriteByte('\n')
			continue
		}
		start := out.Len()
		for line := range strings.SplitSeq(whole, "\r") {
			line = unwrap(plain(line))
			// Whatever stands before a header is probably put before every line.
			if h, ok := parseHeader(line); ok && strings.TrimSpace(h.prefix) != "" {
				learnt = h.prefix
			}
			if line = strings.TrimRight(stripFences(line), " \t"); line != "" {
				out.WriteString(line)
				out.WriteByte('\n')
			}
		}
		if out.Len() == start {
			out.WriteByte('\n')
		}
	}
	return out.String()
}

// isDeep reports whether a line is indented as those of a value with several lines are. Only the parser
// knows if it is one, so clean leaves it as it is.
func isDeep(line string) bool { return strings.HasPrefix(line, "      ") }

// plain removes colour, control characters and typography from one line. Whatever damaged a line did so
// outside its strings too, so one that has those only within quotes is left alone: "[30m" may be a duration.
func plain(line string) string {
	quoted := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && (c < ' ' || c > '~' || colourLength(line[i:]) > 0):
			return stripAll(line)
		}
	}
	if quoted { // the quote opened no string
		return stripAll(line)
	}
	return line
}

func stripAll(line string) string {
	line = stripCodes(line, colourLength)
	// Where straight quotes survived, curly ones are part of a value.
	curly := !strings.Contains(line, `"`)
	return strings.Map(func(r rune) rune {
		switch {
		case ' ' <= r && r < 0x7f, r == '\t':
			return r
		case unicode.IsControl(r), unicode.Is(unicode.Cf, r):
			return -1
		case unicode.Is(unicode.Zs, r):
			return ' '
		case curly && (r == '“' || r == '”'):
			return '"'
		case curly && (r == '‘' || r == '’'):
			return '\''
		}
		return r
	}, line)
}

// escapeSpellings are the ways in which the escape character reaches a log or a paste.
var escapeSpellings = []string{"\x1b", "␛", "\uFFFD", "^["}

// stripCodes removes the codes whose length a function gives.
func stripCodes(line string, length func(string) int) string {
	if !strings.ContainsAny(line, "\x1b[<") {
		return line
	}
	out := make([]byte, 0, len(line))
	for line != "" {
		if n := length(line); n > 0 {
			line = line[n:]
		} else {
			out, line = append(out, line[0]), line[1:]
		}
	}
	return string(out)
}

// escapeLength measures an ANSI sequence that has its escape character.
func escapeLength(s string) int {
	if s[0] != '\x1b' {
		return 0
	}
	return colourLength(s)
}

// colourLength measures an ANSI sequence, even one that lost its escape character, or one of Pulumi's own
// tags, such as <{%reset%}>.
func colourLength(s string) int {
	switch s[0] {
	case '<':
		if strings.HasPrefix(s, "<{%") {
			if end := strings.Index(s[:min(len(s), 32)], "%}>"); end > 0 {
				return end + len("%}>")
			}
		}
	case '[':
		// "[5m]" is a duration in a metrics query.
		rest := strings.TrimLeft(s[1:], "0123456789;")
		if len(rest) < len(s)-1 && strings.HasPrefix(rest, "m") && !strings.HasPrefix(rest, "m]") {
			return len(s) - len(rest) + 1
		}
	case '\x1b', "␛"[0], "\uFFFD"[0], '^':
		for _, escape := range escapeSpellings {
			if rest, ok := strings.CutPrefix(s, escape); ok {
				if n := sequenceLength(rest); n > 0 {
					return len(escape) + n
				}
			}
		}
	}
	return 0
}

// sequenceLength measures what follows an escape character.
func sequenceLength(s string) int {
	switch {
	case strings.HasPrefix(s, "[8mha:"), strings.HasPrefix(s, "]"): // a hidden Jenkins note; a link or title
		if end := strings.IndexAny(s, "\x1b\a"); end >= 0 {
			return end
		}
		return len(s)
	case strings.HasPrefix(s, "["):
		if rest := strings.TrimLeft(s[1:], "0123456789;?"); rest != "" && isLetter(rest[0]) {
			return len(s) - len(rest) + 1
		}
	case strings.HasPrefix(s, "(B"):
		return 2
	case strings.HasPrefix(s, `\`):
		return 1
	}
	return 0
}

const (
	clockPattern = `\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?`
	stampPattern = `(?:\d{4}[-/]\d\d[-/]\d\d[T ])?` + clockPattern

	maxPrefixes     = 8
	maxPrefixLength = 256
)

var (
	// GitLab puts a stream number after the time.
	timePrefix = lazy(`^` + stampPattern + `(?: [0-9a-f]{2}[OE][ +]?| |$)`)
	// `gh run view --log` puts the job and the step before the time.
	jobPrefix     = lazy(`^[^\t]+\t[^\t]+\t\d{4}-`)
	tagPrefix     = lazy(`^\[[^\]="]+\](?: |$)`)
	commandPrefix = lazy(`^(?:##\[\w+\]|::(?:error|warning|notice|debug|group)(?: [^:]*)?::)`)
	composePrefix = lazy(`^[\w.-]+ +\|(?: |$)`)
)

func stripPrefixes(line string) string {
	for range maxPrefixes {
		n := prefixLength(line[:min(len(line), maxPrefixLength)])
		if n == 0 {
			break
		}
		line = line[n:]
	}
	return line
}

func prefixLength(s string) int {
	if s == "" || s[0] == ' ' {
		return 0
	}
	for _, quote := range []string{"> ", ">", "&gt; ", "&gt;"} {
		if strings.HasPrefix(s, quote) {
			return len(quote)
		}
	}
	n := 0
	switch {
	case isDigit(s[0]):
		n = len(timePrefix().FindString(s))
	case s[0] == '[' && !strings.HasPrefix(s, "[provider"):
		n = len(tagPrefix().FindString(s))
	case s[0] == '#', s[0] == ':':
		n = len(commandPrefix().FindString(s))
	}
	if n == 0 && strings.Contains(s, " |") {
		n = len(composePrefix().FindString(s))
	}
	if n == 0 && strings.Contains(s, "\t") {
		n = strings.LastIndexByte(jobPrefix().FindString(s), '\t') + 1
	}
	return n
}

// stripFences removes Markdown's code marks, which chats let stand on the text's own lines, and
// the sides of a box.
func stripFences(line string) string {
	if inner, ok := strings.CutPrefix(line, "│ "); ok && strings.HasSuffix(inner, "│") {
		return strings.TrimSuffix(inner, "│")
	}
	if len(line) > 2 && line[0] == '`' && line[len(line)-1] == '`' {
		return strings.Trim(line, "`")
	}
	return strings.TrimSuffix(strings.TrimPrefix(line, "```"), "```")
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}
