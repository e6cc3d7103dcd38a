package store

import (
	"maps"
	"net/url"
	"strings"
)

// address names a remote store without its credentials.
type address struct {
	scheme, host string
	// prefix starts every key. One from ?prefix= need not end in a slash.
	prefix string
	// identity holds the settings that tell two stores of one name apart.
	identity url.Values
}

// prefixParameter goes before every key, and so before the URL's path. Pulumi adds no slash to it.
const prefixParameter = "prefix"

func newAddress(u *url.URL) address {
	prefix := u.Query().Get(prefixParameter) + pathPrefix(u.Path)
	return address{scheme: u.Scheme, host: u.Host, prefix: prefix, identity: url.Values{}}
}

func pathPrefix(path string) string {
	prefix := strings.TrimLeft(path, "/")
	if prefix != "" && !strings.HasSuffix(prefix, "/") {
		prefix += "/"
	}
	return prefix
}

func (a address) Describe(key string) string { return a.scheme + "://" + a.host + "/" + a.prefix + key }

var readableQuery = strings.NewReplacer("%3A", ":", "%2F", "/")

func (a address) Location() string {
	location, query := strings.TrimSuffix(a.Describe(""), "/"), maps.Clone(a.identity)
	if pathPrefix(a.prefix) != a.prefix { // no path can spell it
		location = a.scheme + "://" + a.host
		query.Set(prefixParameter, a.prefix)
	}
	if len(query) > 0 {
		location += "?" + readableQuery.Replace(query.Encode())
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
