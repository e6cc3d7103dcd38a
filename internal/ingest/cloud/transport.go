package cloud

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/stackhist/hist/internal/ingest/remote"
	"github.com/stackhist/hist/internal/ingest/source"
)

const (
	maxRedirects  = 5
	maxErrorBytes = 64 << 10
	// exportSilence is long since the server may have to put a state together from a journal first.
	exportSilence = 5 * time.Minute
)

var exportPath = regexp.MustCompile(`^/api/stacks(/[^/]+){3}/export(/\d+)?$`)

var errRedirects = errors.New("it redirects in a loop, or from https to http")

func (s *Source) newClient() *http.Client {
	s.transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: s.options.Insecure}
	// One HTTP/2 connection would carry all the large downloads, and fail them together.
	s.transport.ForceAttemptHTTP2 = false
	return &http.Client{
		Transport: s.signing(remote.Watch(s.transport.RoundTrip)),
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects || s.base.Scheme == "https" && next.URL.Scheme != "https" {
				return errRedirects
			}
			if !s.isOwn(next.URL) && next.Method != http.MethodGet {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

func (s *Source) isOwn(target *url.URL) bool {
	target = canonical(target)
	return target.Scheme == s.base.Scheme && target.Host == s.base.Host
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
	silence := remote.SilenceLimit
	if exportPath.MatchString(path) {
		silence = exportSilence
	}
	failure := s.retrier.DoWithin(ctx, silence, func(ctx context.Context) error {
		buf.Truncate(start)
		return s.try(ctx, path, payload, buf)
	})
	var err error
	if failure != nil {
		err = cmp.Or(ctx.Err(), s.explain(failure))
	} else {
		err = s.checkObject(buf.Bytes()[start:])
	}
	if err != nil {
		buf.Truncate(start)
	}
	return err
}

func (s *Source) try(ctx context.Context, path string, payload []byte, buf *bytes.Buffer) error {
	method := http.MethodGet
	if payload != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, s.Location()+path, bytes.NewReader(payload))
	if err != nil {
		return err
	}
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

	if response.StatusCode != http.StatusOK {
		return s.readRefusal(response, io.LimitReader(response.Body, maxErrorBytes))
	}
	if response.ContentLength > source.MaxBytes {
		return source.ErrTooLarge
	}
	return source.CopyLimited(buf, response.Body)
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
