package redact

import (
	"regexp"
	"strings"
	"sync"
)

// labelled is a form in which a name and a value stand together. Its pattern captures both, in that order.
type labelled struct {
	hint    string
	pattern func() *regexp.Regexp
}

func newLabelled(hint, pattern string) labelled {
	return labelled{hint, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
}

var labelledForms = []labelled{
	newLabelled("</", `<([\w:.-]+)(?:\s[^<>]*)?>(?:<!\[CDATA\[)?([^<\]\s][^<\]]*)(?:\]\]>)?</`),
	newLabelled("value=", `(?i)\b(?:key|name)=\\?["']([^"'\\]+)\\?["']\s+value=\\?["']([^"'\\]+)`),
	newLabelled("</name>", `<name>([^<]+)</name>\s*<value>([^<]+)</value>`),
	newLabelled("--", `(?:^|\s)(--[a-zA-Z][\w.-]*) +["']([^"'\\\n]+)["']`),
	newLabelled("--", `(?:^|[\s"'])(--[a-zA-Z][\w.-]*) +["']?([^\s"'\\<\[-][^\s"'\\]*)`),
	newLabelled("alue", `(?i)(?:name|key)\\*"?: *\\*"?([\w./-]+)\\*"?(?:,|\s|\\n)+\\*"?\w*value\\*"?: *\\*"?([^\s"\\][^"\\\n]*)`),
	newLabelled("alue=", `(?i)(?:name|key)=([\w./-]+), ?\w*value=["']?([^\s"'\\]+)`),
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
	if copied == 0 {
		return s
	}
	return out.String() + s[copied:]
}
