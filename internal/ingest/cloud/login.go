package cloud

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/remote"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/ingest/workspace"
	"github.com/stackhist/hist/internal/state"
)

// Connect opens a backend with the login that Pulumi has for it. The helper may be nil.
func Connect(ctx context.Context, url string, helper *workspace.Helper, warn func(string)) (*Source, error) {
	location, err := Location(url)
	if err != nil {
		return nil, err
	}
	account, err := workspace.Login(url)
	if err == nil && account.Token.Value == "" && location != url {
		account, err = workspace.Login(location)
	}
	if helper.SignsRequests() {
		return Open(ctx, Options{URL: url, Helper: helper, Insecure: account.Insecure, Warn: warn})
	}
	if err != nil {
		return nil, err
	}
	if !account.Expires.IsZero() && account.Expires.Before(time.Now()) {
		return nil, errs.Errorf("the login to %s expired on %s", location, account.Expires.UTC().Format("2006-01-02 at 15:04 MST")).
			Hint("run `pulumi whoami` to renew it, or `pulumi login`")
	}
	return Open(ctx, Options{URL: url, Token: account.Token.Value, Insecure: account.Insecure, Warn: warn})
}

// signing adds the credentials to the requests that go to the backend itself. net/http would pass
// them on to a subdomain or another port.
func (s *Source) signing(send remote.Sender) remote.Sender {
	return func(request *http.Request) (*http.Response, error) {
		helper := s.options.Helper
		switch {
		case !s.isOwn(request.URL):
			return send(request)
		case helper == nil:
			return send(s.signed(request, &workspace.Grant{AccessToken: s.options.Token}))
		}
		grant, err := helper.Grant(request.Context(), nil)
		if err != nil {
			return nil, err
		}
		response, err := send(s.signed(request, grant))
		if err != nil || response.StatusCode != http.StatusUnauthorized {
			return response, err
		}
		_ = response.Body.Close()
		if grant, err = helper.Grant(request.Context(), grant); err != nil {
			return nil, err
		}
		return send(s.signed(request, grant))
	}
}

func (s *Source) signed(unsigned *http.Request, grant *workspace.Grant) *http.Request {
	request := unsigned.Clone(unsigned.Context())
	if unsigned.GetBody != nil {
		request.Body, _ = unsigned.GetBody() // it is in memory
	}
	if grant.AccessToken != "" {
		request.Header.Set("Authorization", "token "+grant.AccessToken)
		s.noteSecret(grant.AccessToken)
	}
	for name, values := range grant.Headers {
		for _, value := range values {
			request.Header.Add(name, value)
			s.noteSecret(value)
		}
	}
	return request
}

// noteSecret passes over a value that is so short that masking it would garble a text.
func (s *Source) noteSecret(value string) {
	const shortest = 6
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(value) >= shortest && !slices.Contains(s.secrets, value) {
		s.secrets = append(s.secrets, value)
	}
}

func (s *Source) sentSecrets() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.secrets)
}

// CurrentLogin returns the backend that the user is logged in to, which holds the key of exports
// from there. It is opened only when a state names such a key.
func CurrentLogin(ctx context.Context, warn func(string)) source.KeyService {
	return login{sync.OnceValue(func() *Source {
		url, err := workspace.Find(".").Backend()
		if err != nil || !Handles(url.Value) {
			return nil
		}
		helper, _ := workspace.AskHelper(ctx, url.Value)
		service, _ := Connect(ctx, url.Value, helper, warn) // the key ring says how to log in
		return service
	})}
}

type login struct{ open func() *Source }

func (l login) Serves(url string) bool { return l.open() != nil && l.open().Serves(url) }

func (l login) Decrypt(ctx context.Context, stack state.StackName, ciphertexts []string) ([][]byte, error) {
	return l.open().Decrypt(ctx, stack, ciphertexts)
}
