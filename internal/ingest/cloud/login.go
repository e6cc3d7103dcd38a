package cloud

import (
	"context"
	"sync"
	"time"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/ingest/workspace"
	"github.com/stackhist/hist/internal/state"
)

// Connect opens a backend with the login that Pulumi has for it.
func Connect(ctx context.Context, url string, warn func(string)) (*Source, error) {
	location, err := Location(url)
	if err != nil {
		return nil, err
	}
	account, err := workspace.Login(url)
	if err == nil && account.Token.Value == "" && location != url {
		account, err = workspace.Login(location)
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

// CurrentLogin returns the backend that the user is logged in to, which holds the key of exports
// from there. It is opened only when a state names such a key.
func CurrentLogin(ctx context.Context, warn func(string)) source.KeyService {
	return login{sync.OnceValue(func() *Source {
		url, err := workspace.Find(".").Backend()
		if err != nil || !Handles(url.Value) {
			return nil
		}
		service, _ := Connect(ctx, url.Value, warn) // the key ring says how to log in
		return service
	})}
}

type login struct{ open func() *Source }

func (l login) Serves(url string) bool { return l.open() != nil && l.open().Serves(url) }

func (l login) Decrypt(ctx context.Context, stack state.StackName, ciphertexts []string) ([][]byte, error) {
	return l.open().Decrypt(ctx, stack, ciphertexts)
}
