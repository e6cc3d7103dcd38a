package keys

import (
	"context"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/input"
)

// Pulumi derives a key in this many rounds, and stores checkText encrypted with it beside the salt.
const (
	pbkdf2Rounds = 1_000_000
	checkText    = "pulumi"
)

func (r *Ring) passphraseKey(ctx context.Context, provider providerState) (cipher.AEAD, error) {
	fail := func(cause error) (cipher.AEAD, error) { return nil, &KeyError{"a passphrase", cause} }
	encodedSalt, check, _ := strings.Cut(strings.TrimPrefix(provider.Salt, "v1:"), ":")
	salt, err := base64.StdEncoding.DecodeString(encodedSalt)
	if err != nil || !strings.HasPrefix(check, "v1:") {
		return fail(errs.Errorf("the salt in secrets_providers is malformed").Hint(withoutDecrypt))
	}

	passphrases, unreadable := r.passphrases()
	for _, passphrase := range passphrases {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		key, err := pbkdf2.Key(sha256.New, passphrase, salt, pbkdf2Rounds, keyBytes)
		if err != nil {
			return fail(err)
		}
		if aead, err := newAEAD(key); err == nil && string(open(aead, check)) == checkText {
			return aead, nil
		}
	}
	switch {
	case unreadable != nil:
		return fail(unreadable)
	case len(passphrases) == 0:
		return fail(errs.Errorf("none is set").Hint("set PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE"))
	}
	return fail(errs.Errorf("wrong passphrase").
		Hint("check PULUMI_CONFIG_PASSPHRASE; if the passphrase was ever changed, " +
			"put the earlier ones in a file, one a line, and name it in HIST_PASSPHRASES_FILE"))
}

// passphrases returns those to try, in order, and the error of a file that could not be read.
func (r *Ring) passphrases() (found []string, unreadable error) {
	add := func(passphrase string) {
		if !slices.Contains(found, passphrase) {
			found = append(found, passphrase)
		}
	}
	read := func(variable string) (string, bool) {
		path := os.Getenv(variable)
		if path == "" {
			return "", false
		}
		content, err := input.ReadFile(path)
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			err = failure.Err // the path may be a passphrase that was put in the wrong variable
		}
		if err != nil {
			unreadable = errs.Errorf("cannot read the file that %s names: %w", variable, err).
				Hint("check its path and permissions")
		}
		return string(content), err == nil
	}

	for _, passphrase := range r.options.Passphrases {
		add(passphrase)
	}
	if passphrase, set := os.LookupEnv("PULUMI_CONFIG_PASSPHRASE"); set {
		add(passphrase)
	}
	if content, ok := read("PULUMI_CONFIG_PASSPHRASE_FILE"); ok {
		add(strings.TrimSpace(content))
	}
	content, _ := read("HIST_PASSPHRASES_FILE")
	for line := range strings.Lines(string(input.Text([]byte(content)))) {
		add(strings.TrimRight(line, "\r\n"))
	}
	return found, unreadable
}
