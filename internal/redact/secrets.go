package redact

import (
	"encoding/base64"
	"encoding/hex"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Secret stands where a known secret was. Pulumi's engine writes the same.
const Secret = "[secret]"

// shortestInWord is the length from which a secret is also looked for within a longer word.
const shortestInWord = 4

// Secrets finds known secrets in a text, however a program has encoded them. The zero value is ready.
type Secrets struct {
	// forms are looked for anywhere, and are listed by their first bytes. words count only as whole words.
	forms map[string][]form
	words map[string]bool
	added map[string]bool
}

// form is a secret in one encoding, in lower case.
type form struct {
	text string
	// encoded is set for base64, whose first and last characters depend on the text around the secret.
	encoded bool
}

// Add takes a secret.
func (s *Secrets) Add(secret string) {
	if s.added == nil {
		s.forms, s.words, s.added = map[string][]form{}, map[string]bool{}, map[string]bool{}
	}
	if secret = strings.TrimSpace(secret); secret == "" || s.added[secret] {
		return
	}
	s.added[secret] = true
	add := func(text string, encoded bool) {
		if text = lower(text); len(text) >= shortestInWord {
			s.forms[text[:shortestInWord]] = append(s.forms[text[:shortestInWord]], form{text, encoded})
		} else {
			s.words[text] = true
		}
	}
	add(secret, false)
	if strings.Contains(secret, " ") {
		add(strings.ReplaceAll(secret, " ", "+"), false)
	}
	if len(secret) < shortestInWord {
		s.words[lower(base64.RawStdEncoding.EncodeToString([]byte(secret)))] = true
		return
	}
	add(hex.EncodeToString([]byte(secret)), false)
	// In base64, as of "user:password", a secret can begin at each of three places in a group.
	for shift := range 3 {
		text := base64.RawStdEncoding.EncodeToString(append(make([]byte, shift), secret...))
		text = text[(shift*8+5)/6 : (shift+len(secret))*8/6]
		add(text, true)
		if forURLs := strings.NewReplacer("+", "-", "/", "_").Replace(text); forURLs != text {
			add(forURLs, true)
		}
	}
}

// AddWithParts takes a secret, and each word in it that is neither public nor common. An error may
// quote just the password of a connection string, or one line of a key.
func (s *Secrets) AddWithParts(secret string, public *Public) {
	s.Add(secret)
	for _, part := range alphanumeric().FindAllString(secret, -1) {
		if len(part) >= shortestInWord && !public.hasPiece(part) && !isKnownWord(part) {
			s.words[lower(part)] = true
		}
	}
}

// AddKey takes a key of a secret object. Most are no more than the names of its fields.
func (s *Secrets) AddKey(key string, public *Public) {
	if !public.has(key) && slices.ContainsFunc(humps(key), func(word string) bool { return !isKnownWord(word) }) {
		s.Add(key)
	}
}

// lower keeps each byte in its place.
func lower(text string) string {
	lowered := []byte(text)
	for i, c := range lowered {
		if isUpper(c) {
			lowered[i] = c | 0x20
		}
	}
	return string(lowered)
}

// Mask puts [Secret] in the place of each secret.
func (s *Secrets) Mask(text string) string {
	if s == nil || len(s.added) == 0 {
		return text
	}
	var hidden []bool
	layers := mostDecodings
	if len(text) > longText {
		layers = 1
	}
	for _, v := range (view{text: text}).decodings(layers) {
		s.find(v.text, func(start, end int) {
			if hidden == nil {
				hidden = make([]bool, len(text))
			}
			for i := v.origin(start); i < v.origin(end); i++ {
				hidden[i] = true
			}
		})
	}
	if hidden == nil {
		return text
	}
	for _, at := range placeholder().FindAllStringIndex(text, -1) { // a secret may be the word "secret"
		if slices.Contains(hidden[at[0]:at[1]], true) {
			copy(hidden[at[0]:at[1]], slices.Repeat([]bool{true}, at[1]-at[0]))
		}
	}
	var out strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			out.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(Secret)
		}
	}
	return out.String()
}

func (s *Secrets) find(text string, found func(start, end int)) {
	text = lower(text)
	for i := 0; i+shortestInWord <= len(text); i++ {
		for _, f := range s.forms[text[i:i+shortestInWord]] {
			if !strings.HasPrefix(text[i:], f.text) {
				continue
			}
			start, end := i, i+len(f.text)
			if f.encoded {
				start, end = len(strings.TrimRight(text[:start], base64Letters)), len(text)-len(strings.TrimLeft(text[end:], base64Letters))
			}
			found(start, end)
		}
	}
	if len(s.words) == 0 {
		return
	}
	for _, words := range [][][]int{alphanumeric().FindAllStringIndex(text, -1), unquoted().FindAllStringIndex(text, -1)} {
		for _, at := range words {
			if s.words[text[at[0]:at[1]]] {
				found(at[0], at[1])
			}
		}
	}
}

const base64Letters = "abcdefghijklmnopqrstuvwxyz0123456789+/-_"

var (
	placeholder = pattern(`\[(?:masked|secret)\]`)
	unquoted    = pattern(`[^\s"'=]+`)
)

// view is a text with some layers of escapes taken off.
type view struct {
	text string
	// origins has, for each byte and for the end, where it was before any were. It is nil for the original.
	origins []int
}

func (v view) origin(at int) int {
	if v.origins == nil {
		return at
	}
	return v.origins[at]
}

const (
	// mostDecodings allows for a URL in JSON in a quoted string.
	mostDecodings = 3
	// longText is the size from which so many would take too long.
	longText = 64 << 10
)

// escapes are the ways in which programs write characters that would mean something else.
var escapes = []struct {
	pattern func() *regexp.Regexp
	decode  func(escape string) string
}{
	{pattern(`(?:\\u[[:xdigit:]]{4})+|\\x[[:xdigit:]]{2}|\\U[[:xdigit:]]{8}|\\.`), unescape},
	{pattern(`%[[:xdigit:]]{2}`), func(escape string) string { return unescape(`\x` + escape[1:]) }},
	{pattern(`\+`), func(string) string { return " " }},
	{pattern(`&#?\w+;`), html.UnescapeString},
	{pattern(`''|""|'\\''`), func(escape string) string { return escape[:1] }}, // SQL, YAML, CSV and shells
}

// unescape decodes an escape that begins with a backslash.
func unescape(escape string) string {
	if strings.HasPrefix(escape, `\u`) && len(escape) > 2 {
		var units []uint16
		for digits := range strings.SplitSeq(escape[2:], `\u`) {
			unit, _ := strconv.ParseUint(digits, 16, 16) // the pattern has checked them
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	}
	if text, err := strconv.Unquote(`"` + escape + `"`); err == nil {
		return text
	}
	return escape[1:]
}

// decodings returns the view, and all that come of taking up to some layers off it.
func (v view) decodings(layers int) []view {
	all := []view{v}
	for _, kind := range escapes {
		if layers == 0 {
			break
		}
		var text strings.Builder
		var origins []int
		copied := 0
		keep := func(until int) {
			for ; copied < until; copied++ {
				text.WriteByte(v.text[copied])
				origins = append(origins, v.origin(copied))
			}
		}
		for _, at := range kind.pattern().FindAllStringIndex(v.text, -1) {
			keep(at[0])
			decoded := kind.decode(v.text[at[0]:at[1]])
			text.WriteString(decoded)
			origins, copied = append(origins, slices.Repeat([]int{v.origin(at[0])}, len(decoded))...), at[1]
		}
		if copied > 0 {
			keep(len(v.text))
			all = append(all, view{text.String(), append(origins, v.origin(len(v.text)))}.decodings(layers-1)...)
		}
	}
	return all
}
