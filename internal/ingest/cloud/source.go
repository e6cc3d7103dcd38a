// Package cloud reads histories from Pulumi Cloud, hosted or self-hosted, through its REST API.
package cloud

import (
	"context"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/remote"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/ingest/workspace"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
)

// parallelism bounds the requests in flight, over all stacks of one Source.
const parallelism = 16

// Options say which backend to read, and as whom.
type Options struct {
	URL   string
	Token string
	// Helper, if it signs requests, does so in the place of Token.
	Helper *workspace.Helper
	// Insecure skips the check of the server's certificate, as after `pulumi login --insecure`.
	Insecure bool
	// Warn, if set, receives each distinct warning once. Calls do not overlap.
	Warn func(string)
}

// Source is a Pulumi Cloud backend.
type Source struct {
	options   Options
	base      *url.URL
	transport *http.Transport
	client    *http.Client
	retrier   remote.Retrier
	inFlight  chan struct{}
	// lacksBatches is set once the server has shown that it decrypts only one value at a time.
	lacksBatches atomic.Bool

	mu     sync.Mutex
	warned map[string]bool
	// secrets are the credentials that were sent, which an answer may echo.
	secrets []string
}

var _ interface {
	source.Source
	source.Resolver
	source.Resumer
	source.Exporter
	source.KeyService
	source.EventKeeper
	source.Previewer
} = (*Source)(nil)

// Open checks the options. It sends no request.
func Open(_ context.Context, options Options) (*Source, error) {
	base, err := parseURL(options.URL)
	if err != nil {
		return nil, err
	}
	options.Token = strings.TrimSpace(options.Token)
	if options.Token == "" && !options.Helper.SignsRequests() {
		return nil, errs.Errorf("no access token for %s", base).Hint("run `pulumi login %s`, or set PULUMI_ACCESS_TOKEN", base)
	}
	if strings.ContainsFunc(options.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errs.Errorf("the access token for %s has a character that no token has", base).
			Hint("check PULUMI_ACCESS_TOKEN")
	}
	s := &Source{
		options:   options,
		base:      base,
		transport: remote.NewTransport(),
		inFlight:  make(chan struct{}, parallelism),
		warned:    map[string]bool{},
	}
	s.client, s.retrier.Warn = s.newClient(), s.warn
	return s, nil
}

// Handles reports whether text has the scheme of a Pulumi Cloud URL.
func Handles(text string) bool {
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
}

// Location returns what the source of a URL would call itself.
func Location(text string) (string, error) {
	base, err := parseURL(text)
	if err != nil {
		return "", err
	}
	return base.String(), nil
}

func parseURL(text string) (*url.URL, error) {
	base, err := url.Parse(text)
	if err != nil || base.Hostname() == "" || base.Scheme != "https" && base.Scheme != "http" {
		return nil, errs.Errorf("backend %q is not a Pulumi Cloud address", redact.URL(text)).
			Hint("it should look like https://api.pulumi.com")
	}
	return canonical(base), nil
}

// canonical returns the one spelling of a backend's URL, without credentials.
func canonical(u *url.URL) *url.URL {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	host := strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
	if host == "app.pulumi.com" {
		host = "api.pulumi.com"
	}
	return &url.URL{Scheme: u.Scheme, Host: host, Path: strings.TrimRight(u.Path, "/")}
}

// Location returns the API's URL.
func (s *Source) Location() string { return s.base.String() }

// Abilities lacks ListsAll, since a listing leaves out what the index holds.
func (*Source) Abilities() source.Abilities {
	return source.Abilities{RecordsRuns: true, RecordsEdits: true}
}

// Serves reports whether text is a spelling of this backend's URL.
func (s *Source) Serves(text string) bool {
	u, err := url.Parse(text)
	return err == nil && canonical(u).String() == s.Location()
}

// Parallelism returns how many fetches are worth running at once.
func (s *Source) Parallelism() int { return parallelism }

// Close drops idle connections.
func (s *Source) Close() error {
	s.transport.CloseIdleConnections()
	return nil
}

// Stacks lists every stack that the token can read.
func (s *Source) Stacks(ctx context.Context) ([]state.StackName, error) {
	var names []state.StackName
	seen := map[string]bool{}
	for token := ""; !seen[token]; {
		seen[token] = true
		var page struct {
			Stacks            []struct{ OrgName, ProjectName, StackName string }
			ContinuationToken string
		}
		if err := s.get(ctx, continued("/api/user/stacks", token), &page); err != nil {
			return nil, err
		}
		for _, stack := range page.Stacks {
			names = append(names, state.StackName{Org: stack.OrgName, Project: stack.ProjectName, Stack: stack.StackName})
		}
		if token = page.ContinuationToken; token == "" {
			slices.SortFunc(names, func(a, b state.StackName) int { return strings.Compare(a.String(), b.String()) })
			return slices.Compact(names), nil
		}
	}
	return nil, errs.Errorf("%s repeats a page of its list of stacks", s.Location()).Hint("name one stack with --stack")
}

func continued(path, token string) string {
	if token == "" {
		return path
	}
	return path + "?continuationToken=" + url.QueryEscape(token)
}

func stackPath(stack state.StackName) string {
	return "/api/stacks" + escapeName(stack)
}

func escapeName(stack state.StackName) string {
	return "/" + url.PathEscape(stack.Org) + "/" + url.PathEscape(stack.Project) + "/" + url.PathEscape(stack.Stack)
}

// consoleURL finds the web console by the Pulumi CLI's rules. It is empty when they do not apply.
func (s *Source) consoleURL() string {
	host := os.Getenv("PULUMI_CONSOLE_DOMAIN")
	switch domain, conventional := strings.CutPrefix(s.base.Host, "api."); {
	case host != "":
	case conventional:
		host = "app." + domain
	case s.base.Host == "localhost:8080":
		host = "localhost:3000"
	default:
		return ""
	}
	return s.base.Scheme + "://" + host
}

func (s *Source) warn(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.options.Warn != nil && !s.warned[message] {
		s.warned[message] = true
		s.options.Warn(message)
	}
}
