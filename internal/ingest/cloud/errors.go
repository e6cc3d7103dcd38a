package cloud

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/remote"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/redact"
)

// statusError is an answer other than 200.
type statusError struct {
	backend   string
	status    int
	fromAPI   bool // the body was the API's own error, and not a proxy's page
	needsSSO  bool
	message   string
	requestID string
}

func (s *Source) readRefusal(response *http.Response, body io.Reader) *statusError {
	var answer struct {
		Code    int
		Message string
		Errors  []struct{ ErrorType string }
	}
	refusal := &statusError{
		backend:   s.Location(),
		status:    response.StatusCode,
		fromAPI:   json.NewDecoder(body).Decode(&answer) == nil && answer.Code != 0,
		requestID: s.quote(response.Header.Get("X-Pulumi-Request-ID")),
	}
	refusal.message = s.quote(answer.Message)
	for _, detail := range answer.Errors {
		refusal.needsSSO = refusal.needsSSO || strings.HasPrefix(detail.ErrorType, "saml_")
	}
	return refusal
}

func (e *statusError) Error() string {
	message, _ := e.explain()
	return message
}

func (e *statusError) explain() (message, remedy string) {
	detail := fmt.Sprintf("HTTP %d", e.status)
	if e.message != "" {
		detail += ": " + e.message
	}
	if e.requestID != "" && e.status >= 500 {
		detail += "; request " + e.requestID
	}
	cause, remedy := "refused the request", "check the backend's URL and the stack's name"
	switch {
	case e.needsSSO:
		cause, remedy = "wants a new single sign-on", "sign in to the organisation in the Pulumi console, then try again"
	case e.status == http.StatusUnauthorized:
		cause = "did not accept the access token"
		remedy = "run `pulumi whoami` to renew an expired login, or `pulumi login`; PULUMI_ACCESS_TOKEN overrides both"
	case e.status == http.StatusTooManyRequests:
		cause, remedy = "keeps limiting the rate of requests", "try again in a few minutes; what was fetched is kept"
	case e.status >= 500:
		cause, remedy = "keeps failing", "try again later; what was fetched is kept"
	case !e.fromAPI:
		cause, remedy = "did not answer as Pulumi Cloud does", addressRemedy
	case e.status == http.StatusForbidden:
		cause, remedy = "denied access", "use a token with read permission on the stack"
	}
	return fmt.Sprintf("%s %s (%s)", e.backend, cause, detail), remedy
}

const addressRemedy = "check that the URL is the API's and not the console's, and that no proxy or sign-in page is in the way"

func (s *Source) notTheAPI(what string) error {
	return errs.Errorf("%s answered with %s", s.Location(), what).Hint("%s", addressRemedy)
}

func hasStatus(err error, statuses ...int) bool {
	refusal, ok := errors.AsType[*statusError](err)
	return ok && slices.Contains(statuses, refusal.status)
}

// explain adds the backend and a remedy to a network error.
func (s *Source) explain(failure *remote.Failure) error {
	err := failure.Err
	if refusal, ok := errors.AsType[*statusError](err); ok {
		_, remedy := refusal.explain()
		return errs.Errorf("%w", refusal).Hint("%s", remedy)
	}
	if errors.Is(err, source.ErrTooLarge) {
		return err
	}
	if failure.Silence > 0 {
		return errs.Errorf("cannot read from %s: %w for %s", s.Location(), remote.ErrStalled, failure.Silence).
			Hint("try again later; what was fetched is kept")
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // its URL may be a redirect's, with a signature in it
	}
	remedy := "check the URL, the network and HTTPS_PROXY; what was fetched is kept"
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		remedy = "add the server's certificate authority to the system's, or run `pulumi login --insecure`"
	}
	return errs.Errorf("cannot read from %s: %s", s.Location(), s.quote(err.Error())).Hint("%s", remedy)
}

// quote makes a server's words fit for a message: one short line, without credentials or control codes.
func (s *Source) quote(text string) string {
	const longestQuote = 300
	for _, secret := range s.sentSecrets() {
		text = strings.ReplaceAll(text, secret, redact.Mask)
	}
	text = strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return ' '
		}
		return r
	}, redact.Text(text))
	if len(text) > longestQuote {
		text = text[:longestQuote] + "..."
	}
	return strings.Join(strings.Fields(text), " ")
}
