package redact

import (
	"regexp"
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
		`(?:refs/|feature/|releases?[-/]).*|[\d.]+x\.[a-z]+)(?:$|[,;)]|\.$)`)
	// account is an id with the form of an Oracle login. A host below a domain may be a database, so
	// an email address there counts only after a word that no Oracle user can be called.
	account = pattern(`^(?:` +
		`[^/]+/[\w.+-]+@(?i:[\w-]+|[\w.-]+\.gserviceaccount)(?:\.(?i:com?|org|net|edu|gov|io|ai|app|eu|uk|de|fr|nl|ch|se|ca|au|jp|in|br))+|` +
		`\w+[.-][^/]*/[\w.+-]+@[\w.-]+\.[a-z]+|` +
		`(?:host|HTTP|krbtgt)/[\w.-]+@[A-Z][A-Z\d.-]*|\w+/[\w-]+\.[\w.-]+@[A-Z\d-]+(?:\.[A-Z]+)+` + // Kerberos principals
		`)(?:\.?$|[^\w.:-]|:\D)`)
	// server has a port or a path, which the domain of an email address has not.
	server = pattern(`^(?://)?[\w.-]+(?::\d+|/\w)`)
	// encodedJSON is an object in base64, as Kubernetes has the logins to registries.
	encodedJSON = pattern(`\be[yw][\w+/-]{22,}=*`)
)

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

// maskEncodedLogins masks a JSON object in base64 that has a credential in it.
func maskEncodedLogins(s string) string {
	if !strings.Contains(s, "eyJ") && !strings.Contains(s, "eyA") && !strings.Contains(s, "ewo") && !strings.Contains(s, "ew0") {
		return s
	}
	return encodedJSON().ReplaceAllStringFunc(s, func(encoded string) string {
		if text := fromBase64(encoded); strings.Contains(text, `"auths"`) || Text(text) != text {
			return Mask
		}
		return encoded
	})
}
