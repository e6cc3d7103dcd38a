package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// fetch reads a URL under a retrier.
func fetch(ctx context.Context, r *Retrier, url string) *Failure {
	transport := NewTransport()
	client := &http.Client{Transport: Watch(transport.RoundTrip)}
	defer transport.CloseIdleConnections()
	return r.Do(ctx, func(ctx context.Context) error {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
		_, err = io.Copy(io.Discard, response.Body)
		return err
	})
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func cutShort(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "5")
	_, _ = io.WriteString(w, "fi")
	_ = http.NewResponseController(w).Flush()
}

func TestTriesOfEachKindOfFailure(t *testing.T) {
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		silence time.Duration
		tries   int32
		sdk     bool
	}{
		"refusal":                              {status(403), 0, 1, false},
		"server error":                         {status(503), 0, 4, false},
		"rate limit":                           {status(429), 0, 8, false},
		"cut body":                             {cutShort, 0, 4, false},
		"server error that an SDK has retried": {status(503), 0, 1, true},
		"cut body under an SDK":                {cutShort, 0, 4, true},
		"no answer":                            {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, 50 * time.Millisecond, 2, false},
		"stalled body":                         {func(w http.ResponseWriter, r *http.Request) { cutShort(w, r); <-r.Context().Done() }, 50 * time.Millisecond, 2, false},
	} {
		var tries atomic.Int32
		url := serve(t, func(w http.ResponseWriter, r *http.Request) { tries.Add(1); test.handler(w, r) })
		got := fetch(t.Context(), &Retrier{Silence: test.silence, FirstPause: time.Microsecond, SDKRetries: test.sdk}, url)
		if got == nil || tries.Load() != test.tries || got.Silence != test.silence {
			t.Errorf("%s: got %+v after %d tries, want %d", name, got, tries.Load(), test.tries)
		}
	}
	plain := strings.Replace(serve(t, status(200)), "http:", "https:", 1)
	if got := fetch(t.Context(), new(Retrier), plain); got == nil || got.MayPass() {
		t.Errorf("https to a plain server: got %+v, want a lasting failure", got)
	}
}

func TestTimeBeforeARequestIsNoSilence(t *testing.T) {
	const silence = 10 * time.Millisecond
	failure := (&Retrier{Silence: silence}).Do(t.Context(), func(ctx context.Context) error {
		time.Sleep(5 * silence)
		return ctx.Err()
	})
	if failure != nil {
		t.Errorf("got %+v", failure)
	}
}

func TestSlowAnswerIsNoStall(t *testing.T) {
	const silence = 400 * time.Millisecond
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for range 30 {
			_, _ = io.WriteString(w, "x")
			_ = http.NewResponseController(w).Flush()
			time.Sleep(silence / 20)
		}
	})
	if got := fetch(t.Context(), &Retrier{Silence: silence}, url); got != nil {
		t.Errorf("got %+v", got)
	}
}

func TestRetryAfterHoldsBackEveryRequest(t *testing.T) {
	now := time.Date(2025, 10, 9, 8, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{"7": 7 * time.Second, "Thu, 09 Oct 2025 08:00:09 GMT": 9 * time.Second, "soon": 0} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("%s: got %s, want %s", header, got, want)
		}
	}

	var requests atomic.Int32
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "50")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	first, cancel := context.WithCancel(t.Context())
	r := &Retrier{Warn: func(string) { cancel() }}
	if got := fetch(first, r, url); !errors.Is(got.Err, context.Canceled) {
		t.Errorf("got %+v", got)
	}
	second, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if got := fetch(second, r, url); !errors.Is(got.Err, context.DeadlineExceeded) || requests.Load() != 1 {
		t.Errorf("got %+v after %d requests", got, requests.Load())
	}
}
