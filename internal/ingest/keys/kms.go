package keys

import (
	"context"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/work"
)

// kmsTimeout leaves time for the service after the minute that the AWS SDK gives a credential_process.
const kmsTimeout = 90 * time.Second

var errNoKeyInAnswer = errors.New("the key service's answer has no key in it")

// keyService unwraps a data key. Its URL comes from a state file, which anyone may have written,
// so it must not be able to read a file, or steer the user's credentials to a host or a path of
// its choosing.
type keyService struct {
	unwrap func(ctx context.Context, key keyURL, wrapped []byte) ([]byte, error)
	// parameters are those that Pulumi accepts in the URL. One that ends in "_" is a prefix.
	parameters []string
	remedy     string
}

var keyServices = map[string]keyService{"awskms": awsKMS, "gcpkms": googleKMS, "azurekeyvault": azureKeyVault, "hashivault": hashiVault}

// keyURL names a key in a service.
type keyURL struct {
	scheme string
	// name is the URL's host and path.
	name  string
	query url.Values
}

func kmsKey(ctx context.Context, provider providerState) (cipher.AEAD, error) {
	fail := func(cause, remedy string) (cipher.AEAD, error) {
		return nil, &KeyError{fmt.Sprintf("key %q", redact.URL(provider.URL)), errs.Errorf("%s", oneLine(cause)).Hint("%s", remedy)}
	}
	u, err := parseKeyURL(provider.URL)
	if err != nil {
		return fail("its URL is malformed", withoutDecrypt)
	}
	service, known := keyServices[u.scheme]
	if !known {
		return fail("unknown kind of key", withoutDecrypt)
	}
	for _, parameter := range slices.Sorted(maps.Keys(u.query)) {
		if !service.accepts(parameter) {
			return fail(fmt.Sprintf("its URL has the parameter %.40q, which Pulumi does not accept", parameter),
				"find out who changed secrets_providers in the state; meanwhile, "+withoutDecrypt)
		}
	}
	wrapped, err := base64.StdEncoding.DecodeString(provider.EncryptedKey)
	if err != nil || len(wrapped) == 0 {
		return fail("encryptedkey in secrets_providers is malformed", withoutDecrypt)
	}
	key, err := service.unwrapInTime(ctx, u, wrapped)
	if err != nil {
		return fail(err.Error(), service.remedy)
	}
	aead, err := newAEAD(key)
	if err != nil {
		return fail(err.Error(), withoutDecrypt)
	}
	return aead, nil
}

func parseKeyURL(text string) (keyURL, error) {
	// The colons of an ARN would be read as a port.
	u, err := url.Parse(strings.Replace(text, "awskms://arn:", "awskms:///arn:", 1))
	if err != nil {
		return keyURL{}, err
	}
	query, err := url.ParseQuery(u.RawQuery)
	return keyURL{u.Scheme, strings.Trim(u.Host+u.Path, "/"), query}, err
}

func (s keyService) accepts(parameter string) bool {
	return slices.ContainsFunc(s.parameters, func(known string) bool {
		return parameter == known || strings.HasSuffix(known, "_") && strings.HasPrefix(parameter, known)
	})
}

// unwrapInTime does not wait for a search for credentials that ignores its context.
func (s keyService) unwrapInTime(ctx context.Context, key keyURL, wrapped []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, kmsTimeout)
	defer cancel()
	unwrapped, err := work.UnlessCancelled(ctx, func() ([]byte, error) { return s.unwrap(ctx, key, wrapped) })
	if ctx.Err() != nil {
		return nil, errors.New("the key service did not answer in time")
	}
	return unwrapped, err
}

// oneLine makes an SDK's error, which may quote a whole response, fit for a message.
func oneLine(text string) string {
	text = strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return ' '
		}
		return r
	}, redact.Text(text))
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(text), " "))
}
