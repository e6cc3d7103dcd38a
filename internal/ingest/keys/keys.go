// Package keys decrypts the secrets of a checkpoint with the key that the checkpoint names.
//
// It keeps keys in memory only, and no plaintext at all.
package keys

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/state"
)

// Options say where keys may come from, besides the environment.
type Options struct {
	// Passphrases are tried before those of the environment.
	Passphrases []string
	// Service is the Pulumi Cloud backend that the user is logged in to, if any.
	Service source.KeyService
	// Stack is the stack's current name in Service, if the history comes from there.
	Stack state.StackName
}

// Ring holds the keys of one stack's history. It is safe for concurrent use.
type Ring struct {
	options Options

	mu   sync.Mutex // held while a key is fetched, so that each is fetched once
	keys map[providerState]key
}

// KeyError means that a key is missing, wrong or out of reach, so that nothing under it can be read.
type KeyError struct {
	// Key says which key it is, with no credential.
	Key   string
	Cause error
}

func (e *KeyError) Error() string { return "cannot decrypt with " + e.Key + ": " + e.Cause.Error() }

func (e *KeyError) Unwrap() error { return e.Cause }

// providerState has the fields of every type of secrets provider.
type providerState struct {
	Salt                  string
	URL                   string
	EncryptedKey          string
	Owner, Project, Stack string
}

// key is the outcome of fetching one. A failure is kept too: it would only be slow a second time.
type key struct {
	aead cipher.AEAD
	err  error
}

// New returns a ring. It reads nothing until a key is needed.
func New(options Options) *Ring {
	return &Ring{options: options, keys: map[providerState]key{}}
}

// Decrypt returns the plaintext of each ciphertext, under a checkpoint's secrets_providers object.
// A ciphertext that does not decrypt gives nil. The error is a *KeyError or the context's.
//
// The plaintext of a state's secret is JSON, and any secret within it is already decrypted.
func (r *Ring) Decrypt(ctx context.Context, provider json.RawMessage, ciphertexts []string) ([][]byte, error) {
	if len(ciphertexts) == 0 {
		return nil, nil
	}
	var named struct {
		Type  string
		State providerState
	}
	if json.Unmarshal(provider, &named) != nil || named.Type == "" {
		return nil, &KeyError{"the state's key", errs.Errorf("secrets_providers is missing or malformed").Hint(withoutDecrypt)}
	}

	var fetch func(context.Context, providerState) (cipher.AEAD, error)
	switch named.Type {
	case "service":
		return r.decryptInService(ctx, named.State, ciphertexts)
	case "passphrase":
		fetch = r.passphraseKey
	case "cloud":
		fetch = kmsKey
	default:
		return nil, &KeyError{fmt.Sprintf("secrets provider %.40q", named.Type), errs.Errorf("unknown type").Hint(withoutDecrypt)}
	}

	r.mu.Lock()
	k, known := r.keys[named.State]
	if !known && ctx.Err() == nil {
		k.aead, k.err = fetch(ctx, named.State)
		if ctx.Err() == nil {
			r.keys[named.State] = k
		}
	}
	r.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if k.err != nil {
		return nil, k.err
	}
	plaintexts := make([][]byte, len(ciphertexts))
	for i, ciphertext := range ciphertexts {
		plaintexts[i] = open(k.aead, ciphertext)
	}
	return plaintexts, nil
}

const (
	keyBytes       = 32
	withoutDecrypt = "ingest without --decrypt"
)

func newAEAD(key []byte) (cipher.AEAD, error) {
	if len(key) != keyBytes {
		return nil, fmt.Errorf("the key has %d bytes, not %d", len(key), keyBytes)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCM(block)
}

// open decrypts "v1:<nonce>:<sealed>", or returns nil. An empty plaintext is not nil.
func open(aead cipher.AEAD, ciphertext string) []byte {
	parts := strings.Split(ciphertext, ":")
	if len(parts) != 3 || parts[0] != "v1" {
		return nil
	}
	nonce, err := base64.StdEncoding.DecodeString(parts[1])
	if err != nil || len(nonce) != aead.NonceSize() {
		return nil
	}
	sealed, err := base64.StdEncoding.DecodeString(parts[2])
	if err != nil {
		return nil
	}
	plaintext, err := aead.Open([]byte{}, nonce, sealed, nil)
	if err != nil {
		return nil
	}
	return plaintext
}
