// Package words puts counts, lists and commands into the sentences that hist prints.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Count returns "1 resource" or "2 resources". A plural that is not the noun and "s" follows it.
func Count(n int, noun string, plural ...string) string {
	return strconv.Itoa(n) + " " + Choose(n, noun, append(plural, noun+"s")[0])
}

// Choose returns the form that goes with n, such as "uses" or "use".
func Choose(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// List returns "a, b and c", or "a, b and 5 more" if there are more than limit items.
func List[T ~string](items []T, limit int) string {
	var parts []string
	for i, item := range items {
		if i == limit && len(items) > limit+1 {
			parts = append(parts, fmt.Sprintf("%d more", len(items)-limit))
			break
		}
		parts = append(parts, string(item))
	}
	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
	return strings.Join(parts, "")
}

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// After puts a lead before a text, unless the text is empty.
func After(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}

// Shorten cuts text to limit characters, the last of which is then "…".
func Shorten(text string, limit int) string {
	count, cut := 0, 0
	for at := range text {
		if count++; count == limit {
			cut = at
		} else if count > limit {
			return text[:cut] + "…"
		}
	}
	return text
}

// FirstLine returns text up to its first line break.
func FirstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}

// Command joins arguments into a line that a POSIX shell splits into just those again.
func Command(arguments ...string) string {
	quoted := make([]string, len(arguments))
	for i, argument := range arguments {
		quoted[i] = quote(argument)
	}
	return strings.Join(quoted, " ")
}

func quote(argument string) string {
	special := func(c rune) bool {
		return c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("_-+@:,./", c)
	}
	switch {
	case argument != "" && !strings.ContainsFunc(argument, special):
		return argument
	// A CI runner acts on "##", so a log would show it escaped, and the command would no longer work.
	case !strings.Contains(argument, "##") && !strings.ContainsFunc(argument, func(c rune) bool { return !unicode.IsPrint(c) || c == unicode.ReplacementChar }):
		return "'" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
	}
	// Quotes are escaped by number, so that a shell without $'…' still sees one harmless word.
	var out strings.Builder
	for _, c := range []byte(argument) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' || c == '#' {
			fmt.Fprintf(&out, `\%03o`, c)
		} else {
			out.WriteByte(c)
		}
	}
	return "$'" + out.String() + "'"
}

// ShortID cuts an id that is a UUID or a hash to what tells it from others.
func ShortID(id string) string {
	if len(id) > 12 && strings.Trim(id, "0123456789abcdef-") == "" {
		return id[:8]
	}
	return id
}

// Time spells Unix seconds to the minute, or returns "" for 0.
func Time(seconds int64) string {
	if seconds == 0 {
		return ""
	}
	return time.Unix(seconds, 0).UTC().Format("2006-01-02 15:04 UTC")
}

// Split returns the lower-case words of a camelCase, snake_case or kebab-case name, without digits.
func Split(name string) []string {
	var parts []string
	start := 0
	for i := 0; i <= len(name); i++ {
		letter := i < len(name) && 'a' <= name[i]|0x20 && name[i]|0x20 <= 'z'
		if letter && (i == start || name[i] > 'Z' || name[i-1] < 'a') {
			continue
		}
		if i > start {
			parts = append(parts, strings.ToLower(name[start:i]))
		}
		start = i
		if !letter {
			start++
		}
	}
	return parts
}

// SharedPrefix returns how many bytes two texts start with alike.
func SharedPrefix(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// ShortCommit abbreviates a commit as git does.
func ShortCommit(commit string) string { return commit[:min(len(commit), 7)] }
