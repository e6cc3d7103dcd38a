package ingest

import (
	"bytes"
	"context"
	"errors"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest/cloud"
	"github.com/stackhist/hist/internal/ingest/keys"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/words"
)

// compareSecrets records which secrets are equal. Lacking the stack's present key is an error;
// lacking an earlier one is only a warning, since it may be lost for good.
func (r *run) compareSecrets(ctx context.Context) error {
	ring := r.keyRing(ctx)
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
		return errs.Errorf("%w", presentErr).Hint("the history itself was indexed, with its secrets unread")
	case locked > 0:
		r.warn("the secrets of %s stay unread, since they have an earlier key: %s", words.Count(locked, "version"), errs.Text(earlierErr))
	}
	if unread > 0 {
		r.warn("the stack's key does not open %s; whether those changed stays unknown", words.Count(unread, "secret"))
	}
	return nil
}

// keyRing fetches each key once for the whole ingest.
func (r *run) keyRing(ctx context.Context) *keys.Ring {
	if r.ring == nil {
		r.ring = keys.New(r.keyOptions(ctx, r.name))
	}
	return r.ring
}

// keyOptions names the service that may hold a stack's key: the source, or else Pulumi's login.
func (b *Backend) keyOptions(ctx context.Context, name StackName) keys.Options {
	if service, ok := b.source.(source.KeyService); ok {
		return keys.Options{Service: service, Stack: name}
	}
	return keys.Options{Service: cloud.CurrentLogin(ctx, b.warn)}
}
