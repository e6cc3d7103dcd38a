package redact

import (
	"slices"
	"strings"
)

// shortestInProse is the length from which a word with a digit, after "password:" in a sentence, is taken for one.
const shortestInProse = 6

// maskPairs masks the value in name=value, name: value and "name": "value" where the name is sensitive.
func maskPairs(s string) string {
	var out strings.Builder
	copied := 0
	for i := 0; i < len(s); i++ {
		if s[i] != '=' && s[i] != ':' {
			continue
		}
		start, end := pairValue(s, i)
		if start == end {
			continue
		}
		out.WriteString(s[copied:start])
		out.WriteString(Mask)
		copied, i = end, end-1
	}
	return out.String() + s[copied:]
}

// pairValue returns the span to mask for the separator at s[at], or an empty one.
func pairValue(s string, at int) (start, end int) {
	before := strings.TrimRight(s[:at], " ")
	if s[at] == '=' { // name := value, and env["name"] = value
		before = strings.TrimRight(before, " :]")
	}
	unquoted := strings.TrimRight(before, `"'\`)
	quoted := len(unquoted) < len(before)
	rest := strings.TrimLeft(s[at+1:], " \t")
	if after, isArrow := strings.CutPrefix(s[at:], "=>"); isArrow && strings.IndexAny(strings.TrimLeft(after, ` \`), `"'`) == 0 {
		rest = strings.TrimLeft(after, " ")
	}
	start = len(s) - len(rest)
	spaced := start > at+1
	// A bare colon joins the parts of a URN, an ARN or a type. "a= b" is an empty value.
	if rest == "" || s[at] == ':' && !quoted && !spaced || s[at] == '=' && spaced && len(before) == at && s[at+1] != '>' {
		return 0, 0
	}
	nameStart := len(unquoted)
	for nameStart > 0 && isNameByte(unquoted[nameStart-1]) {
		nameStart--
	}
	name, lead := unquoted[nameStart:], unquoted[:nameStart]
	isPwd := s[at] == '=' && strings.EqualFold(name, "pwd")
	connects := (isPwd || s[at] == '=' && strings.EqualFold(name, "password")) && inConnectionString(s, at)
	if !Sensitive(name) && !connects && (!isPwd || !strings.HasSuffix(strings.TrimRight(lead, " "), ";")) {
		return 0, 0
	}

	if escapes := len(rest) - len(strings.TrimLeft(rest, `\`)); escapes < len(rest) && isQuote(rest[escapes]) {
		if start += escapes + 1; strings.HasPrefix(rest, `"""`) {
			start += 2
		}
		end = start + quotedLength(s[start:], rest[escapes], escapes)
	} else {
		end = start + bareLength(rest, s[at], lead, name, quoted)
		if word := s[start:end]; connects && strings.HasPrefix(s[end:], " ") && !isPlaceholder(word) && !strings.HasSuffix(word, "'") {
			end += len(restOfPassword().FindString(s[end:]))
		}
	}
	if first, _, _ := strings.Cut(s[start:end], " → "); isPlaceholder(s[start:end]) || NamesScheme(name, strings.Trim(first, "(),")) {
		return 0, 0
	}
	return start, end
}

var (
	// connectionKey is another pair of a connection string, with the semicolon that parts it from the password.
	connectionKey = pattern(`(?i)\b` + connectionKeys + ` ?=[^;\n]*;|; ?` + connectionKeys + ` ?=`)
	// restOfPassword is its later words, short of a command's next flag.
	restOfPassword = pattern(`^(?: +[^\s;"'\\-][^\s;"\\]*)*`)
)

const connectionKeys = `(?:server|data source|host|driver|dsn|database|uid|user id|username)`

func inConnectionString(s string, at int) bool {
	const reach = 200
	start := max(at-reach, 0)
	start += strings.LastIndexByte(s[start:at], '\n') + 1
	line, _, _ := strings.Cut(s[start:min(at+reach, len(s))], "\n")
	return strings.Contains(line, ";") && connectionKey().MatchString(line)
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// quotedLength finds the quote that closes a string. In JSON within JSON, quotes carry escapes.
func quotedLength(s string, quote byte, escapes int) int {
	run := 0
	for i := range len(s) {
		if s[i] == quote && run%(2*escapes+2) == escapes {
			return i - escapes
		}
		if run++; s[i] != '\\' {
			run = 0
		}
	}
	return len(s)
}

// bareLength returns the length of the unquoted value that starts rest, or 0 if it is prose or structure.
func bareLength(rest string, separator byte, lead, name string, quotedName bool) int {
	upTo := func(stops string) int {
		length := strings.IndexAny(rest, stops)
		if length < 0 {
			length = len(rest)
		}
		if escaped := strings.Index(rest[:length], `\n`); escaped >= 0 {
			return escaped
		}
		return len(strings.TrimRight(rest[:length], `\`))
	}
	switch {
	case separator == '=':
		if rest[0] == '=' || rest[0] == '>' {
			return 0
		}
		return untilNextPair(rest[:upTo(" \t\r\n\"")], rest)
	case !quotedName && isIndented(lead) && strings.ContainsRune("|>", rune(rest[0])):
		return blockLength(rest, len(lead)-strings.LastIndexByte(lead, '\n')-1)
	case quotedName || strings.ContainsRune("{[|>", rune(rest[0])):
		return 0
	case strings.HasSuffix(lead, ":") || strings.HasSuffix(lead, "/") || strings.HasSuffix(lead, "$"):
		return 0 // the end of a URN or a path, followed by a message about it
	case strings.EqualFold(name, "authorization"):
		return upTo("\r\n\"'")
	case isIndented(lead) && !strings.HasSuffix(lead, "\n"): // YAML, and no sentence
		line, _, _ := strings.Cut(rest[:upTo("\r\n")], " #")
		return len(line)
	}
	// A line of YAML has one word after the name. Within a sentence, that word must not be plain.
	length := upTo(" \t\r\n\"")
	indent := strings.TrimRight(lead, " \t-")
	startsLine := indent == "" || strings.HasSuffix(indent, "\n") || strings.HasSuffix(indent, `\n`)
	startsLine = startsLine || strings.HasSuffix(lead, `\`) && name[0] == 'n'
	endsLine := length == len(rest) || rest[length] != ' ' || strings.HasPrefix(rest[length:], " #")
	if startsLine && endsLine || length >= shortestInProse && strings.ContainsAny(rest[:length], "0123456789") {
		return length
	}
	return 0
}

// untilNextPair returns the length of the value that starts a word. A ";" or "&" ends it if another pair
// or nothing follows, and is otherwise a part of it. rest is the word and all after it.
func untilNextPair(word, rest string) int {
	for i := range len(word) {
		if word[i] != ';' && word[i] != '&' {
			continue
		}
		next := strings.IndexAny(rest[i+1:], ";&=\n")
		if i == len(word)-1 || next == 0 || next > 0 && rest[i+1+next] == '=' {
			return i
		}
	}
	return len(word)
}

// isIndented reports whether the text before a name ends in a line break and any spaces.
func isIndented(lead string) bool { return strings.HasSuffix(strings.TrimRight(lead, " "), "\n") }

// blockLength returns the length of the YAML block scalar that starts a text, under a key with an indent.
func blockLength(text string, indent int) int {
	length, at := 0, 0
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line)
		if at > 0 && content != "" && len(line)-len(strings.TrimLeft(line, " ")) <= indent {
			break
		}
		if content != "" {
			length = at + len(strings.TrimRight(line, "\r\n"))
		}
		at += len(line)
	}
	return length
}

// isPlaceholder reports whether a value only says that there is a credential, or where it is.
func isPlaceholder(value string) bool {
	return slices.Contains([]string{"true", "false", "null", "[secret]", Mask}, value) ||
		slices.ContainsFunc([]string{"${", "$(", "{{", "arn:", "urn:pulumi:"}, func(prefix string) bool {
			return strings.HasPrefix(value, prefix)
		})
}
