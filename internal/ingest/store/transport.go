package store

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/ingest/remote"
)

// longestSDKPause, if set, shortens the pauses between an SDK's tries. It is for tests.
var longestSDKPause time.Duration

// guard watches a client's requests, and keeps an SDK from taking a proxy's page for an empty listing.
func guard(client remote.Sender) remote.Sender {
	send := remote.Watch(client)
	return func(request *http.Request) (*http.Response, error) {
		response, err := send(request)
		if err == nil && response.StatusCode < http.StatusInternalServerError && isWebPage(response.Header) {
			_ = response.Body.Close()
			return nil, webPageError{}
		}
		return response, err
	}
}

// plainClient follows redirects as Go does, which is without the credentials to another domain.
func plainClient() remote.Sender {
	return guard((&http.Client{Transport: remote.NewTransport()}).Do)
}

// webPageError has the methods by which the SDKs of AWS and Azure know not to try again.
type webPageError struct{}

func (webPageError) Error() string        { return "the answer is a web page" }
func (webPageError) RetryableError() bool { return false }
func (webPageError) NonRetriable()        {}

// isWebPage tells a proxy's page from a stored object that happens to be one.
func isWebPage(header http.Header) bool {
	storeHeaders := []string{"X-Amz-Request-Id", "X-Ms-Request-Id", "X-Guploader-Uploadid", "X-Goog-Generation"}
	fromStore := slices.ContainsFunc(storeHeaders, func(name string) bool { return header.Get(name) != "" })
	return !fromStore && strings.HasPrefix(header.Get("Content-Type"), "text/html")
}
