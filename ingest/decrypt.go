package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/ingest/internal/cloud"
	"github.com/stackhist/hist/ingest/internal/keys"
	"github.com/stackhist/hist/ingest/internal/workspace"
)

// compareSecrets records which secrets are equal. Lacking the stack's present key is an error;
// lacking an earlier one is only a warning, since it may be lost for good.
func (r *run) compareSecrets(ctx context.Context) error {
	options := keys.Options{Service: r.cloud, Stack: r.name}
	if r.cloud == nil {
		options = keys.Options{Service: r.currentLogin(ctx)}
	}
	ring := keys.New(options)
	var present []byte
	last, err := r.lastState(r.writer.Entries())
	if err != nil {
		return err
	} else if last != nil {
		present = last.SecretsProvider()
	}

	var presentErr, earlierErr error
	unread := 0
	done, locked, err := r.writer.Classify(ctx, func(ctx context.Context, provider []byte, ciphertexts []string) ([][]byte, error) {
		plaintexts, err := ring.Decrypt(ctx, provider, ciphertexts)
		if _, noKey := errors.AsType[*keys.KeyError](err); noKey {
			if bytes.Equal(provider, present) {
				presentErr = err
			} else {
				earlierErr = err
			}
			return nil, index.ErrNoKey
		}
		for _, plaintext := range plaintexts {
			if plaintext == nil {
				unread++
			}
		}
		return plaintexts, err
	})
	if r.writer.Decrypted() { // else there was no secret
		r.result.Decrypted = done
	}
	switch {
	case err != nil:
		return err
	case presentErr != nil:
		return fmt.Errorf("%w\nthe history itself was indexed, with its secrets unread", presentErr)
	case locked > 0:
		r.warn("the secrets of %s stay unread, since they have an earlier key: %v", count(locked, "version"), earlierErr)
	}
	if unread > 0 {
		r.warn("the stack's key does not open %s; whether those changed stays unknown", count(unread, "secret"))
	}
	return nil
}

// login is the Pulumi Cloud backend that the user is logged in to. It holds the key of exports
// from there, and is opened only if a state names such a key.
type login struct{ open func() *cloud.Source }

func (r *run) currentLogin(ctx context.Context) login {
	return login{sync.OnceValue(func() *cloud.Source {
		url, err := workspace.Find(".").Backend()
		if err != nil || !cloud.Handles(url.Value) {
			return nil
		}
		service, _ := openCloud(ctx, url.Value, r.Backend.warn) // the ring says how to log in
		return service
	})}
}

func (l login) Serves(url string) bool { return l.open() != nil && l.open().Serves(url) }

func (l login) Decrypt(ctx context.Context, stack StackName, ciphertexts []string) ([][]byte, error) {
	return l.open().Decrypt(ctx, stack, ciphertexts)
}
