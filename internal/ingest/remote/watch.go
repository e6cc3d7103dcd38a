package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// idleConnections is enough for several stacks that are read at once.
const idleConnections = 64

// NewTransport returns a tuned transport that uses the environment's proxy.
func NewTransport() *http.Transport {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute}
	Tune(transport)
	return transport
}

// Tune makes a transport give up early on a host that is not there, and keep its connections.
func Tune(transport *http.Transport) {
	transport.DialContext = (&net.Dialer{Timeout: ConnectLimit}).DialContext
	transport.TLSHandshakeTimeout = 2 * ConnectLimit
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = idleConnections, idleConnections
}

// Sender sends a request. It serves as a transport, and as the HTTP client of an SDK.
type Sender func(*http.Request) (*http.Response, error)

func (s Sender) Do(request *http.Request) (*http.Response, error)        { return s(request) }
func (s Sender) RoundTrip(request *http.Request) (*http.Response, error) { return s(request) }

// Watch returns a sender that reports to the [Retrier] whose context a request has.
func Watch(send Sender) Sender {
	return func(request *http.Request) (*http.Response, error) {
		w, isWatched := request.Context().Value(watchKey{}).(*watch)
		if !isWatched {
			return send(request)
		}
		watchdog := time.AfterFunc(w.silence, w.stall)
		response, err := send(request)
		watchdog.Stop()

		w.mu.Lock()
		defer w.mu.Unlock()
		w.seen = Failure{Host: request.URL.Host, NetErr: err}
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			w.seen.NetErr = withURL.Err
		}
		if err == nil {
			w.seen.Status, w.seen.Header = response.StatusCode, response.Header
			response.Body = watchedBody{response.Body, w, watchdog}
		}
		return response, err
	}
}

// watch follows one try.
type watch struct {
	silence time.Duration
	stall   func()

	mu   sync.Mutex
	seen Failure
}

type watchKey struct{}

// ErrStalled is the error of a try that was given up for the server's silence.
var ErrStalled = errors.New("the server stopped answering")

// watched runs an operation once, and cancels it when the server is silent for too long. Only the
// waits for the server count, and not those for credentials or between an SDK's own tries.
func watched(ctx context.Context, silence time.Duration, operation func(context.Context) error) Failure {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	w := &watch{silence: silence, stall: func() { cancel(ErrStalled) }}
	err := operation(context.WithValue(ctx, watchKey{}, w))

	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen.Err = err
	if err != nil && errors.Is(context.Cause(ctx), ErrStalled) {
		w.seen.Err, w.seen.Silence = ErrStalled, silence
	}
	return w.seen
}

type watchedBody struct {
	io.ReadCloser
	*watch
	watchdog *time.Timer
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.watchdog.Reset(b.silence)
	n, err := b.ReadCloser.Read(p)
	b.watchdog.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.seen.NetErr = err
	}
	return n, err
}
