package redact

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
)

var (
	// logins are connection strings with no scheme: Oracle's scott/tiger@orcl, and app:secret@db:5432. Each
	// captures the user, the character after it, the password and the host.
	logins = []func() *regexp.Regexp{
		pattern(`(?:^|[\s"'=]|:thin:|:oci8?:)([A-Za-z][\w$#.-]*)(/)("[^"\s]+"|[^\s"'/][^\s"']*)@([\w(/[][^\s"']*)`),
		pattern(`(?:^|[\s"'=])([A-Za-z][\w.-]*)(:)([^\s"'/:]+)@(\w[^\s"']*)`),
	}
	// revision is what follows the @ of a package, an action, an image or a picture: actions/checkout@v4, img/logo@2x.png.
	revision = pattern(`^(?:v?\d+(?:\.[\dx]+){0,2}(?:[-+][\w.]+)?|sha\d+:\w+|[0-9a-f]{7,40}|main|master|latest|next|stable|HEAD|` +
		`(?:refs/|feature/|releases?[-/]).*|[\d.]+x\.[a-z]+)(?:$|[,;)…]|\.$)`)
	// account is an id with the form of an Oracle login. It is an email address at a company's domain; one at any domain,
	// after a word that no Oracle user can be called; or a Kerberos principal. Any other host may be a database.
	account = pattern(`^[^/]+/[\w.+-]+@(?i:(?:[\w-]+|[\w.-]+\.gserviceaccount)(?:\.(?:` + topDomains + `))+)(?:\.?$|[^\w.:-]|:\D)|` +
		`^(?:\w+[.-][^/]*/[\w.+-]+@[\w.-]+\.[a-z]+|` +
		`(?:host|HTTP|krbtgt)/[\w.-]+@[A-Z][A-Z\d.-]*|\w+/[\w-]+\.[\w.-]+@[A-Z\d-]+(?:\.[A-Z]+)+)(?:\.?$|[,;)\]])`)
	// server has a port or a path, which the domain of an email address has not.
	server = pattern(`^(?://)?[\w.-]+(?::\d+|/\w)`)
	// encoded is base64 in either alphabet.
	encoded = pattern(`^[\w+/-]+=*`)
)

// topDomains are the usual ones of email addresses. Aliases of databases end in others: orcl.world, orcl.dev.
const topDomains = "com?|org|net|edu|gov|io|ai|app|tech|eu|us|uk|de|fr|es|it|nl|be|at|ch|se|no|dk|fi|pl|ca|au|nz|jp|in|br"

// maskLogins masks the passwords in connection strings that have no scheme.
func maskLogins(s string) string {
	if !strings.Contains(s, "@") {
		return s
	}
	isOracle := strings.Contains(s, "jdbc:oracle:") || strings.Contains(s, "sqlplus ")
	// No login has white space, and the patterns are slow on a long text.
	var out strings.Builder
	for s != "" {
		word := s
		if end := strings.IndexAny(s, " \t\n\f\r"); end >= 0 {
			word = s[:end+1]
		}
		if s = s[len(word):]; strings.Contains(word, "@") {
			for _, login := range logins {
				word = maskLogin(word, login(), isOracle)
			}
		}
		out.WriteString(word)
	}
	return out.String()
}

func maskLogin(s string, login *regexp.Regexp, isOracle bool) string {
	var out strings.Builder
	copied := 0
	for _, at := range login.FindAllStringSubmatchIndex(s, -1) {
		user, joint, password, host := s[at[2]:at[3]], s[at[4]], s[at[6]:at[7]], s[at[8]:at[9]]
		// Neither projects/p/serviceAccounts/ci@example.com nor user:alice@example.com has a password.
		isPath := strings.Contains(password, "/") || user == "serviceAccounts" || user == "users"
		isName := !server().MatchString(host) && (joint == ':' || isPath)
		isName = isName || revision().MatchString(host) || !isOracle && joint == '/' && account().MatchString(s[at[2]:at[9]])
		if !isName && !isPlaceholder(password) && !strings.HasPrefix(password, "$") {
			out.WriteString(s[copied:at[6]] + Mask)
			copied = at[7]
		}
	}
	return out.String() + s[copied:]
}

// maskEncoded masks base64 whose text has a credential in it, as user data and the logins to registries do.
func maskEncoded(s string) string {
	const shortest = 16
	var out strings.Builder
	copied := 0
	for i := 0; i+shortest <= len(s); i++ {
		if i > 0 && (isLetter(s[i-1]) || isDigit(s[i-1])) || !isLetter(s[i]) {
			continue
		}
		var head [shortest]byte
		n, err := base64.RawStdEncoding.Decode(head[:], []byte(s[i:i+shortest]))
		if err != nil || slices.ContainsFunc(head[:n], func(c byte) bool { return c < '\t' || c > '~' }) {
			continue
		}
		end := i + len(encoded().FindString(s[i:]))
		if text := fromBase64(s[i:end]); strings.Contains(text, `"auths"`) || Text(text) != text {
			out.WriteString(s[copied:i] + Mask)
			copied = end
		}
		i = end
	}
	return out.String() + s[copied:]
}
