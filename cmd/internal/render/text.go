// Package render shows the results of queries: as plain text that fits a terminal, as Markdown,
// and as JSON. All text passes through [Clean], or its twin for JSON, on its way out.
package render

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/stackhist/hist/internal/redact"
)

// Clean makes text from a state safe to show on one line: it masks likely credentials, unless
// reveal is set, and spells out what a terminal would act on.
func Clean(text string, reveal bool) string {
	if !reveal {
		text = redact.Text(text)
	}
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isActive) {
		return text
	}
	var out strings.Builder
	for _, c := range text {
		switch {
		case c == '\n':
			out.WriteString(`\n`)
		case c == '\t':
			out.WriteString(`\t`)
		case c == '\r':
			out.WriteString(`\r`)
		case isActive(c) && c < utf8.RuneSelf:
			fmt.Fprintf(&out, `\x%02x`, c)
		case isActive(c):
			fmt.Fprintf(&out, `\u%04x`, c)
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
}

// runnerCommands are what the runners of GitHub and Azure act on anywhere in a line of a job's log.
var runnerCommands = strings.NewReplacer("##[", `##\[`, "##vso[", `##vso\[`)

// ForLog keeps a finished line from being taken for a command by a CI runner, which also acts on a leading "::".
func ForLog(line string) string {
	if text := strings.TrimLeftFunc(line, unicode.IsSpace); strings.HasPrefix(text, "::") {
		line = line[:len(line)-len(text)] + `\` + text
	}
	return runnerCommands.Replace(line)
}

// isActive reports whether a character moves the cursor, starts an escape code or reorders text.
func isActive(c rune) bool {
	if c < utf8.RuneSelf {
		return c < ' ' || c == 0x7f
	}
	return unicode.In(c, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func width(text string) int {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return uniseg.StringWidth(text)
		}
	}
	return len(text)
}

// cut shortens text to limit columns, the last of which is then "…".
func cut(text string, limit int) string {
	if width(text) <= limit {
		return text
	}
	used, end := 0, 0
	for clusters := uniseg.NewGraphemes(text); clusters.Next() && used+clusters.Width() < limit; {
		used += clusters.Width()
		_, end = clusters.Positions()
	}
	return strings.TrimRight(text[:end], " ") + "…"
}

// wrap breaks text at spaces. A word that is too long, such as a URN, stays whole for pasting.
func wrap(text string, limit int) []string {
	var lines []string
	start, used := 0, 0
	for at := 0; at < len(text); {
		word, _, _ := strings.Cut(text[at:], " ")
		if used > 0 && word != "" && used+width(word) > limit {
			lines, start, used = append(lines, strings.TrimRight(text[start:at], " ")), at, 0
		}
		used, at = used+width(word)+1, at+len(word)+1
	}
	return append(lines, text[start:])
}

func pad(text string, columns int) string {
	return text + strings.Repeat(" ", max(columns-width(text), 0))
}
