package redact

import (
	"net/url"
	"slices"
	"strings"
)

// secretParameters are query parameters that hold a credential although Sensitive would not say so.
var secretParameters = []string{"sig", "signature", "x-amz-signature", "x-goog-signature", "key", "code", "pwd", "auth"}

// URL masks the password and the secret query values of a URL. It works on the text, since the
// usual reason for a URL not to parse is a password with an unescaped character.
func URL(s string) string {
	scheme, rest, found := strings.Cut(s, "://")
	if !found {
		return Text(maskQuery(maskUser(s)))
	}
	if !strings.EqualFold(scheme, "file") {
		rest = maskUser(rest)
	}
	return Text(scheme + "://" + maskQuery(rest))
}

func maskUser(s string) string {
	// An "@" in the query is no part of the user, provided that a sound host comes before it.
	head := s
	if query := strings.IndexByte(s, '?'); query >= 0 && strings.Contains(s[query:], "=") {
		if u, err := url.Parse("//" + s[:query]); err == nil && (u.Path != "" || u.User != nil || u.Port() == "") &&
			!strings.HasSuffix(u.Host, ":") {
			head = s[:query]
		}
	}
	at, colon := strings.LastIndexByte(head, '@'), strings.IndexByte(head, ':')
	if at < 0 || colon < 0 || colon > at {
		return s
	}
	return s[:colon+1] + Mask + s[at:]
}

func maskQuery(s string) string {
	base, query, found := strings.Cut(s, "?")
	if !found {
		return s
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		written, value, _ := strings.Cut(pair, "=")
		name, err := url.QueryUnescape(written)
		if err != nil {
			name = written
		}
		if value != "" && (Sensitive(name) || slices.Contains(secretParameters, strings.ToLower(name))) {
			pairs[i] = written + "=" + Mask
		}
	}
	return base + "?" + strings.Join(pairs, "&")
}
