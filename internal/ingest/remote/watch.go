package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

// idleConnections is enough for several stacks that are read at once.
const idleConnections = 64

// NewTransport returns a transport that uses the environment's proxy.
func NewTransport() *http.Transport {
	return &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute}
}

// Watch takes over base, which may carry an SDK's proxy and certificate settings. The result
// reports to the [Retrier] whose context a request has.
func Watch(base *http.Transport) http.RoundTripper {
	base.DialContext = (&net.Dialer{Timeout: ConnectLimit}).DialContext
	base.TLSHandshakeTimeout = 2 * ConnectLimit
	base.MaxIdleConns, base.MaxIdleConnsPerHost = idleConnections, idleConnections
	return watchedTransport{base}
}

// watch follows one try.
type watch struct {
	silence  time.Duration
	watchdog *time.Timer

	mu   sync.Mutex
	seen Failure
}

type watchKey struct{}

var errStalled = errors.New("the server stopped answering")

// watched runs an operation once, and cancels it when no byte has come for the time of silence.
func watched(ctx context.Context, silence time.Duration, operation func(context.Context) error) Failure {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	w := &watch{silence: silence, watchdog: time.AfterFunc(silence, func() { cancel(errStalled) })}
	defer w.watchdog.Stop()
	err := operation(context.WithValue(ctx, watchKey{}, w))

	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen.Err = err
	if errors.Is(context.Cause(ctx), errStalled) {
		w.seen.Silence = silence
	}
	return w.seen
}

type watchedTransport struct{ *http.Transport }

func (t watchedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.Transport.RoundTrip(request)
	w, isWatched := request.Context().Value(watchKey{}).(*watch)
	if !isWatched {
		return response, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen = Failure{Host: request.URL.Host, NetErr: err}
	if err == nil {
		w.watchdog.Reset(w.silence)
		w.seen.Status, w.seen.Header = response.StatusCode, response.Header
		response.Body = watchedBody{response.Body, w}
	}
	return response, err
}

type watchedBody struct {
	io.ReadCloser
	*watch
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.watchdog.Reset(b.silence)
	if err != nil && !errors.Is(err, io.EOF) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.seen.NetErr = err
	}
	return n, err
}
