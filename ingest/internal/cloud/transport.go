package cloud

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/stackhist/hist/ingest/internal/source"
)

const (
	maxFailures    = 4 // tries of one request that may end in a network or server error
	maxRateLimits  = 8 // and that may end in 429
	maxRedirects   = 5
	maxWait        = time.Minute
	connectTimeout = 5 * time.Second
	maxErrorBytes  = 64 << 10
)

var (
	errStalled   = errors.New("the server stopped answering")
	errTooLarge  = fmt.Errorf("larger than the limit of %d MiB", source.MaxBytes>>20)
	errRedirects = errors.New("it redirects in a loop, or from https to http")
)

func newHTTPClient(base *url.URL, insecure bool) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSClientConfig:     &tls.Config{InsecureSkipVerify: insecure},
			TLSHandshakeTimeout: 2 * connectTimeout,
			MaxIdleConnsPerHost: parallelism,
			IdleConnTimeout:     time.Minute,
		},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects || base.Scheme == "https" && next.URL.Scheme != "https" {
				return errRedirects
			}
			// net/http would pass the token on to a subdomain or another port.
			if target := canonical(next.URL); target.Scheme != base.Scheme || target.Host != base.Host {
				if next.Method != http.MethodGet {
					return http.ErrUseLastResponse
				}
				next.Header.Del("Authorization")
			}
			return nil
		},
	}
}

func (s *Source) get(ctx context.Context, path string, result any) error {
	return s.call(ctx, path, nil, result)
}

// call sends a GET, or a POST if there is a payload, and decodes the answer.
func (s *Source) call(ctx context.Context, path string, payload []byte, result any) error {
	var buf bytes.Buffer
	if err := s.fetch(ctx, path, payload, &buf); err != nil {
		return err
	}
	if json.Unmarshal(buf.Bytes(), result) != nil {
		return s.notTheAPI("JSON of an unexpected shape")
	}
	return nil
}

// fetch appends a JSON object to buf, retrying what may be a passing failure. On an error buf is as it was.
func (s *Source) fetch(ctx context.Context, path string, payload []byte, buf *bytes.Buffer) error {
	select {
	case s.inFlight <- struct{}{}:
		defer func() { <-s.inFlight }()
	case <-ctx.Done():
		return ctx.Err()
	}
	start := buf.Len()
	var failures, rateLimits int
	var wait time.Duration
	for {
		if err := s.sleep(ctx, wait); err != nil {
			return err
		}
		err := s.try(ctx, path, payload, buf)
		if err == nil {
			if err = s.checkObject(buf.Bytes()[start:]); err != nil {
				buf.Truncate(start)
			}
			return err
		}
		buf.Truncate(start)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if hasStatus(err, http.StatusTooManyRequests) {
			rateLimits++
		} else {
			failures++
		}
		if !isPassing(err) || failures == maxFailures || rateLimits == maxRateLimits {
			return s.explain(err)
		}
		wait = min(s.options.Backoff<<(failures+rateLimits-1), maxWait/2)
		wait += rand.N(wait/4 + 1)
		if refusal, ok := errors.AsType[*statusError](err); ok && refusal.retryAfter > 0 {
			s.pause(min(refusal.retryAfter, maxWait))
		}
	}
}

func (s *Source) try(ctx context.Context, path string, payload []byte, buf *bytes.Buffer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(s.options.Timeout, func() { cancel(errStalled) })
	defer watchdog.Stop()

	method := http.MethodGet
	if payload != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, s.Location()+path, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "token "+s.options.Token)
	request.Header.Set("Accept", "application/vnd.pulumi+8")
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "hist")
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	for _, warning := range response.Header.Values("X-Pulumi-Warning") {
		s.warn("the backend warns: " + s.quote(warning))
	}

	body := progressReader{response.Body, func() { watchdog.Reset(s.options.Timeout) }}
	if response.StatusCode != http.StatusOK {
		return s.readRefusal(response, io.LimitReader(body, maxErrorBytes))
	}
	if response.ContentLength > source.MaxBytes {
		return errTooLarge
	}
	n, err := buf.ReadFrom(io.LimitReader(body, source.MaxBytes+1))
	if n > source.MaxBytes {
		return errTooLarge
	}
	return err
}

// checkObject keeps a proxy's sign-in page from being taken for one damaged version after another.
func (s *Source) checkObject(body []byte) error {
	switch body = bytes.TrimSpace(body); {
	case len(body) == 0:
		return s.notTheAPI("nothing")
	case body[0] == '<':
		return s.notTheAPI("a web page")
	case body[0] != '{':
		return s.notTheAPI("something other than JSON")
	}
	return nil
}

type progressReader struct {
	io.Reader
	progress func()
}

func (r progressReader) Read(p []byte) (int, error) {
	r.progress()
	return r.Reader.Read(p)
}

// pause holds back every request, since a rate limit applies to them all.
func (s *Source) pause(wait time.Duration) {
	if wait > 2*time.Second {
		s.warn("the backend asks for fewer requests; waiting as told")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if until := time.Now().Add(wait); until.After(s.pausedUntil) {
		s.pausedUntil = until
	}
}

func (s *Source) sleep(ctx context.Context, wait time.Duration) error {
	s.mu.Lock()
	wait = max(wait, time.Until(s.pausedUntil))
	s.mu.Unlock()
	if wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// parseRetryAfter reads seconds or a date. It returns 0 or less if there is nothing to wait for.
func parseRetryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseInt(strings.TrimSpace(header), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return date.Sub(now)
	}
	return 0
}
