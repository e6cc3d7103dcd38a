package redact

import (
	"regexp"
	"strings"
)

// labelled is a form in which a name and a value stand together. Its pattern captures both, in that order.
type labelled struct {
	hint    string
	pattern func() *regexp.Regexp
}

func newLabelled(hint, form string) labelled { return labelled{hint, pattern(form)} }

var labelledForms = []labelled{
	newLabelled("</", `<([\w:.-]+)(?:\s[^<>]*)?>(?:<!\[CDATA\[)?([^<\]\s][^<\]]*)(?:\]\]>)?</`),
	newLabelled("value=", `(?i)\b(?:key|name)=\\?["']([^"'\\]+)\\?["']\s+value=\\?["']([^"'\\]+)`),
	newLabelled("</name>", `<name>([^<]+)</name>\s*<value>([^<]+)</value>`),
	newLabelled("--", `(?:^|\s)(--[a-zA-Z][\w.-]*) +["']([^"'\\\n]+)["']`),
	newLabelled("--", `(?:^|[\s"'])(--[a-zA-Z][\w.-]*) +["']?([^\s"'\\<\[-][^\s"'\\]*)`),
	newLabelled("alue", `(?i)(?:name|key)\\*"?: *\\*"?([\w./-]+)\\*"?(?:,|\s|\\n)+\\*"?\w*value\\*"?: *\\*"?([^\s"\\][^"\\\n]*)`),
	newLabelled("alue=", `(?i)(?:name|key)=([\w./-]+), ?\w*value=["']?([^\s"'\\]+)`),
	newLabelled("('", `\('([\w.-]+)', *'([^'\n]+)`),
	newLabelled(`("`, `\("([\w.-]+)", *"([^"\n]+)`),
	newLabelled(":-", `\$\{(\w+):-([^$}][^}]*)\}`),
	newLabelled(":-", `([\w.-]+)["']? *[=:] *["']?\$\{\w+:-([^$}][^}]*)\}`),
	newLabelled("ENV ", `\bENV +(\w+) +["']?([^\s"'$\\][^\n"'\\]*)`),
	newLabelled(" set ", `\b(?:config|configure) set (\w[\w./:-]*) +["']?([^\s"'$\\<-][^\s"'\\]*)`),
}

// mask masks each value whose name is that of a credential.
func (l labelled) mask(s string) string {
	if !strings.Contains(s, l.hint) {
		return s
	}
	var out strings.Builder
	copied := 0
	for _, at := range l.pattern().FindAllStringSubmatchIndex(s, -1) {
		name, value := s[at[2]:at[3]], s[at[4]:at[5]]
		if Sensitive(name) && !isPlaceholder(value) {
			out.WriteString(s[copied:at[4]] + Mask)
			copied = at[5]
		}
	}
	return out.String() + s[copied:]
}

// maskSettings masks the value in the lines of a config file that are a name and a value: "requirepass abc".
func maskSettings(s string) string {
	// On their own, two words are more often a type and a name, or a property and what became of it.
	if !strings.Contains(s, "\n") && !strings.HasPrefix(s, "requirepass ") {
		return s
	}
	var out strings.Builder
	for line := range strings.Lines(s) {
		text := strings.TrimSpace(line)
		if gap := strings.IndexAny(text, " \t"); gap > 0 {
			name, value := text[:gap], strings.Trim(text[gap:], " \t\"';")
			isWord := value != "" && !strings.ContainsAny(value, " \t") && !strings.ContainsAny(value[:1], "=:${(<|/\\") && !isPlaceholder(value)
			isProse := !strings.Contains(name, "_") && name != "requirepass" && name != "masterauth" &&
				(isUpper(name[0]) || !strings.ContainsAny(value, "0123456789"))
			isUpstream := strings.HasSuffix(name, "_pass") && strings.Contains(text, ";") // nginx's proxy_pass
			if isWord && !isProse && !isUpstream && !strings.ContainsAny(name, `=:/"'`) && Sensitive(name) {
				at := strings.LastIndex(line, value)
				line = line[:at] + Mask + line[at+len(value):]
			}
		}
		out.WriteString(line)
	}
	return out.String()
}
