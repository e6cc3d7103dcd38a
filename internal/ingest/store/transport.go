package store

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/ingest/remote"
)

var errWebPage = errors.New("the answer is a web page")

func newHTTPClient(base *http.Transport) *http.Client {
	return &http.Client{
		Transport: withoutWebPages{remote.Watch(base)},
		// A redirect would carry the credentials to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// withoutWebPages keeps an SDK from taking a proxy's page for an empty listing.
type withoutWebPages struct{ base http.RoundTripper }

func (t withoutWebPages) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.base.RoundTrip(request)
	if err == nil && isWebPage(response.Header) {
		_ = response.Body.Close()
		return nil, errWebPage
	}
	return response, err
}

// isWebPage tells a proxy's page from a stored object that happens to be one.
func isWebPage(header http.Header) bool {
	storeHeaders := []string{"X-Amz-Request-Id", "X-Ms-Request-Id", "X-Guploader-Uploadid", "X-Goog-Generation"}
	fromStore := slices.ContainsFunc(storeHeaders, func(name string) bool { return header.Get(name) != "" })
	return !fromStore && strings.HasPrefix(header.Get("Content-Type"), "text/html")
}
