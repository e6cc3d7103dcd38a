package store

import (
	"net/url"
	"strings"
)

// address names a remote store without its credentials.
type address struct {
	scheme, host string
	// prefix starts every key. It is empty or ends in a slash.
	prefix string
	// identity holds the settings that tell two stores of one name apart.
	identity url.Values
}

func newAddress(u *url.URL) address {
	prefix := strings.TrimLeft(u.Path, "/")
	if prefix != "" && !strings.HasSuffix(prefix, "/") {
		prefix += "/"
	}
	return address{scheme: u.Scheme, host: u.Host, prefix: prefix, identity: url.Values{}}
}

func (a address) Describe(key string) string { return a.scheme + "://" + a.host + "/" + a.prefix + key }

var readableQuery = strings.NewReplacer("%3A", ":", "%2F", "/")

func (a address) Location() string {
	location := strings.TrimSuffix(a.Describe(""), "/")
	if len(a.identity) > 0 {
		location += "?" + readableQuery.Replace(a.identity.Encode())
	}
	return location
}

// canonicalEndpoint spells a server's URL one way, and drops any credential in it.
func canonicalEndpoint(endpoint string) string {
	u, err := url.Parse(endpoint)
	if err != nil || u.Host == "" {
		return ""
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort) + strings.TrimRight(u.Path, "/")
}
