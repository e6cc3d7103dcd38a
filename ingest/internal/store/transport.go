package store

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stackhist/hist/ingest/internal/source"
)

const connectLimit = 5 * time.Second

var (
	errStalled = errors.New("stalled")
	errWebPage = errors.New("the answer is a web page")
)

// outcome is what one attempt met on the wire, which reads the same for every SDK.
type outcome struct {
	err error
	// host is empty if no request was made, as when there are no credentials to sign one with.
	host    string
	netErr  error
	status  int
	header  http.Header
	webPage bool
	stalled bool
}

// mayPass reports whether the failure may be gone at the next attempt.
func (o outcome) mayPass() bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](o.netErr)
	dns, isDNS := errors.AsType[*net.DNSError](o.netErr)
	switch {
	case o.host == "", untrusted, isDNS && dns.IsNotFound, errors.Is(o.err, source.ErrTooLarge):
		return false
	case o.status == http.StatusTooManyRequests, o.status == http.StatusRequestTimeout:
		return true
	}
	return o.stalled || o.netErr != nil || o.status >= http.StatusInternalServerError
}

// watch follows one attempt. It reaches the transport through the request's context.
type watch struct {
	mu       sync.Mutex
	seen     outcome
	watchdog *time.Timer
}

type watchKey struct{}

// attempt runs do, and cancels it when no byte has come for stallLimit.
func attempt(ctx context.Context, do func(context.Context) error) outcome {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	w := &watch{watchdog: time.AfterFunc(stallLimit, func() { cancel(errStalled) })}
	defer w.watchdog.Stop()
	err := do(context.WithValue(ctx, watchKey{}, w))

	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen.err, w.seen.stalled = err, errors.Is(context.Cause(ctx), errStalled)
	return w.seen
}

func (w *watch) note(change func(*outcome)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.seen)
}

// newHTTPClient takes over base, which may carry an SDK's proxy and certificate settings.
func newHTTPClient(base *http.Transport) *http.Client {
	base.DialContext = (&net.Dialer{Timeout: connectLimit}).DialContext
	// Several stacks may be read at once.
	base.MaxIdleConns, base.MaxIdleConnsPerHost = 4*bucketParallelism, 4*bucketParallelism
	return &http.Client{
		Transport: watchedTransport{base},
		// A redirect would carry the credentials to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func defaultTransport() *http.Transport {
	return &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute}
}

type watchedTransport struct{ base http.RoundTripper }

func (t watchedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.base.RoundTrip(request)
	w, watched := request.Context().Value(watchKey{}).(*watch)
	if !watched {
		return response, err
	}
	seen := outcome{host: request.URL.Host, netErr: err}
	if err == nil {
		seen.status, seen.header, seen.webPage = response.StatusCode, response.Header, isWebPage(response)
		response.Body = watchedBody{response.Body, w}
	}
	w.note(func(o *outcome) { *o = seen })
	if seen.webPage {
		// An SDK would take the page for an empty listing.
		_ = response.Body.Close()
		return nil, errWebPage
	}
	return response, err
}

// isWebPage tells a proxy's page from a stored object that happens to be one.
func isWebPage(response *http.Response) bool {
	header := response.Header
	storeHeaders := []string{"X-Amz-Request-Id", "X-Ms-Request-Id", "X-Guploader-Uploadid", "X-Goog-Generation"}
	fromStore := slices.ContainsFunc(storeHeaders, func(name string) bool { return header.Get(name) != "" })
	return !fromStore && strings.HasPrefix(header.Get("Content-Type"), "text/html")
}

type watchedBody struct {
	io.ReadCloser
	watch *watch
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.watch.watchdog.Reset(stallLimit)
	if err != nil && !errors.Is(err, io.EOF) {
		b.watch.note(func(o *outcome) { o.netErr = err })
	}
	return n, err
}
