package cloud

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/testing/cloudmock"
)

func answer(status int, body string) cloudmock.Fault {
	return cloudmock.Fault{Handler: func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Pulumi-Request-ID", "r-17")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}}
}

func TestFailuresNameCauseAndRemedy(t *testing.T) {
	for want, c := range map[string]struct {
		fault    cloudmock.Fault
		requests int
	}{
		"pulumi whoami":   {answer(401, `{"code":401,"message":"bad\n\u001b[2J `+cloudmock.Token+`"}`), 1},
		"single sign-on":  {answer(401, `{"code":401,"errors":[{"errorType":"saml_reauth_required"}]}`), 1},
		"read permission": {cloudmock.Fault{Status: 403}, 1},
		"request r-17":    {answer(502, "<html>"), 4},
		"few minutes":     {cloudmock.Fault{Status: 429}, 8},
		"a web page":      {answer(200, "<!doctype html>"), 1},
		"no proxy":        {answer(404, "<html>"), 1},
		"shape":           {answer(200, `{"id":[]}`), 1},
		"in a loop": {cloudmock.Fault{Handler: func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/?t="+cloudmock.Token, http.StatusFound)
		}}, maxRedirects + 1},
	} {
		f := newFixture(t, 1)
		f.mock.Fail(c.fault)
		_, err := f.List(t.Context(), prod)
		if text := errs.Text(err); !strings.Contains(text, want) || strings.Count(text, "\n") != 1 ||
			strings.Contains(text, cloudmock.Token) || strings.Contains(text, "\x1b") || errors.Is(err, source.ErrNoStack) {
			t.Errorf("want %q, got %q", want, text)
		}
		wantEqual(t, len(f.mock.Requests("")), c.requests)
	}
}

func stall(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, `{"version":`)
	w.(http.Flusher).Flush()
	<-r.Context().Done()
}

func TestPassingFailuresAreRetried(t *testing.T) {
	f := newFixture(t, 1)
	entry := f.list().Entries[0]
	f.retrier.Silence = 300 * time.Millisecond
	f.mock.Fail(cloudmock.Fault{Times: 1, Status: 503})
	f.mock.Fail(cloudmock.Fault{Times: 1, Handler: stall})
	f.mock.Fail(cloudmock.Fault{Times: 1, Handler: func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "1000")
		w.Header().Set("X-Pulumi-Warning", "maintenance tonight")
		fmt.Fprint(w, `{"cut":`)
	}})
	var buf bytes.Buffer
	wantEqual(t, entry.State(t.Context(), &buf), nil)
	wantEqual(t, buf.String(), export)
	wantEqual(t, f.warnings, []string{"the backend warns: maintenance tonight"})

	f.retrier.Silence = 20 * time.Millisecond
	f.mock.Fail(cloudmock.Fault{Handler: stall})
	if err := entry.State(t.Context(), &buf); !strings.Contains(fmt.Sprint(err), "stopped answering") || buf.String() != export {
		t.Errorf("a stalled body gave %v and left %q", err, &buf)
	}
}

func TestAnExportThatNeverStartsIsSkipped(t *testing.T) {
	f := newFixture(t, 2)
	entries := f.list().Entries
	f.mock.Fail(cloudmock.Fault{Match: "export/1", Handler: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }})
	f.retrier.Silence = 300 * time.Millisecond
	if err := entries[0].State(t.Context(), new(bytes.Buffer)); !errors.Is(err, source.ErrGone) || len(f.warnings) != 1 {
		t.Errorf("got %v, with the warnings %q", err, f.warnings)
	}
}

func TestRetryAfter(t *testing.T) {
	f := newFixture(t, 1)
	ctx, cancel := context.WithCancel(t.Context())
	f.options.Warn = func(string) { time.AfterFunc(20*time.Millisecond, cancel) }
	f.mock.Fail(cloudmock.Fault{Times: 1, Status: 429, RetryAfter: "50"})
	_, err := f.List(ctx, prod)
	wantEqual(t, err, context.Canceled)
	ctx, cancel = context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = f.Stacks(ctx)
	wantEqual(t, err, context.DeadlineExceeded)
	wantEqual(t, len(f.mock.Requests("")), 1)
}

func TestTokenStaysWithTheBackend(t *testing.T) {
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || r.Method != http.MethodGet {
			t.Errorf("another port received %s with %v", r.Method, r.Header)
		}
		fmt.Fprint(w, export)
	}))
	defer storage.Close()
	f := newFixture(t, 1)
	entry := f.list().Entries[0]
	for _, target := range []string{storage.URL, "/api/stacks/acme/shop/prod/export"} {
		f.mock.Fail(cloudmock.Fault{Times: 1, Handler: http.RedirectHandler(target, http.StatusFound).ServeHTTP})
		wantEqual(t, entry.State(t.Context(), new(bytes.Buffer)), nil)
	}
	f.mock.Fail(cloudmock.Fault{Handler: http.RedirectHandler(storage.URL, http.StatusTemporaryRedirect).ServeHTTP})
	if _, err := f.Decrypt(t.Context(), prod, []string{"QUJD"}); err == nil {
		t.Error("ciphertexts followed a redirect")
	}
}

func TestCertificateIsChecked(t *testing.T) {
	server := httptest.NewUnstartedServer(cloudmock.New())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	options := Options{URL: server.URL, Token: cloudmock.Token}
	if _, err := must(Open(t.Context(), options)).User(t.Context()); err == nil || !strings.Contains(errs.Text(err), "--insecure") {
		t.Errorf("an unknown authority gave %v", err)
	}
	options.Insecure = true
	wantEqual(t, must(must(Open(t.Context(), options)).User(t.Context())), cloudmock.User)
}
