package keys

import (
	"cmp"
	"context"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	vault "github.com/hashicorp/vault/api"
	"gocloud.dev/secrets"
	"gocloud.dev/secrets/awskms"
	"gocloud.dev/secrets/azurekeyvault"
	"gocloud.dev/secrets/gcpkms"
	"gocloud.dev/secrets/hashivault"

	"github.com/stackhist/hist/ingest/internal/googleauth"
	"github.com/stackhist/hist/internal/redact"
)

const kmsTimeout = 30 * time.Second

// keyService unwraps a data key. Its URL comes from a state file, which anyone may have written,
// so it must not be able to steer the user's credentials to a host or a path of its choosing.
type keyService struct {
	unwrap func(ctx context.Context, u *url.URL, wrapped []byte) ([]byte, error)
	remedy string
}

var keyServices = map[string]keyService{
	awskms.Scheme:        {unwrapAWS, "check the AWS credentials, the region and the kms:Decrypt permission"},
	gcpkms.Scheme:        {unwrapGoogle, "check the Google credentials and the cloudkms.cryptoKeyVersions.useToDecrypt permission"},
	azurekeyvault.Scheme: {unwrapAzure, "check the Azure credentials and the permission to decrypt with the key"},
	hashivault.Scheme:    {unwrapVault, "check VAULT_ADDR, VAULT_TOKEN and that the token may use the key's decrypt path"},
}

func kmsKey(ctx context.Context, provider providerState) (cipher.AEAD, error) {
	fail := func(cause, remedy string) (cipher.AEAD, error) {
		return nil, &KeyError{fmt.Sprintf("key %q", redact.URL(provider.URL)), errors.New(oneLine(cause) + "\n" + remedy)}
	}
	u, err := parseKeyURL(provider.URL)
	if err != nil {
		return fail("its URL is malformed", withoutDecrypt)
	}
	service, known := keyServices[u.Scheme]
	if !known {
		return fail("unknown kind of key", withoutDecrypt)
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

func parseKeyURL(text string) (*url.URL, error) {
	// The colons of an ARN would be read as a port.
	return url.Parse(strings.Replace(text, "awskms://arn:", "awskms:///arn:", 1))
}

// unwrapInTime guards against the Vault driver, which ignores its context and panics on an odd answer.
func (s keyService) unwrapInTime(ctx context.Context, u *url.URL, wrapped []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, kmsTimeout)
	defer cancel()
	var key []byte
	done := make(chan error, 1)
	go func() {
		err := errors.New("the key service's answer has no key in it")
		defer func() {
			_ = recover()
			done <- err
		}()
		key, err = s.unwrap(ctx, u, wrapped)
	}()
	select {
	case err := <-done:
		return key, err
	case <-ctx.Done():
		return nil, errors.New("the key service did not answer in time")
	}
}

func unwrapWith(ctx context.Context, opener secrets.KeeperURLOpener, u *url.URL, wrapped []byte) ([]byte, error) {
	keeper, err := opener.OpenKeeperURL(ctx, u)
	if err != nil {
		return nil, err
	}
	defer keeper.Close()
	return keeper.Decrypt(ctx, wrapped)
}

func unwrapAWS(ctx context.Context, u *url.URL, wrapped []byte) ([]byte, error) {
	// The region becomes part of a host name.
	if strings.Trim(u.Query().Get("region"), "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return nil, errors.New("its region is malformed")
	}
	if query := u.Query(); query.Has("endpoint") {
		if os.Getenv("AWS_ENDPOINT_URL_KMS") == "" && os.Getenv("AWS_ENDPOINT_URL") == "" {
			return nil, errors.New("an endpoint from a state file is not used; if you trust it, put it in AWS_ENDPOINT_URL_KMS")
		}
		query.Del("endpoint")
		u.RawQuery = query.Encode()
	}
	return unwrapWith(ctx, &awskms.URLOpener{}, u, wrapped)
}

func unwrapGoogle(ctx context.Context, u *url.URL, wrapped []byte) ([]byte, error) {
	tokens, err := googleauth.Tokens(ctx)
	if err != nil {
		return nil, err
	}
	client, closeClient, err := gcpkms.Dial(ctx, tokens)
	if err != nil {
		return nil, err
	}
	defer closeClient()
	return unwrapWith(ctx, &gcpkms.URLOpener{Client: client}, u, wrapped)
}

var azureDomains = []string{".vault.azure.net", ".vault.azure.cn", ".vault.usgovcloudapi.net", ".vault.microsoftazure.de"}

func isAzureVault(u *url.URL) bool {
	host := strings.ToLower(u.Hostname())
	return !strings.Contains(u.Path, "..") &&
		slices.ContainsFunc(azureDomains, func(domain string) bool { return strings.HasSuffix(host, domain) })
}

func unwrapAzure(ctx context.Context, u *url.URL, wrapped []byte) ([]byte, error) {
	if !isAzureVault(u) {
		return nil, errors.New("it is not the address of an Azure key vault")
	}
	return unwrapWith(ctx, &azurekeyvault.URLOpener{ClientMaker: azurekeyvault.DefaultClientMaker}, u, azureCiphertext(wrapped))
}

// azureCiphertext removes the layer of base64 that all but a few Pulumi releases add.
func azureCiphertext(wrapped []byte) []byte {
	if inner, err := base64.RawURLEncoding.DecodeString(string(wrapped)); err == nil {
		return inner
	}
	return wrapped
}

func unwrapVault(ctx context.Context, u *url.URL, wrapped []byte) ([]byte, error) {
	if strings.Contains(u.Host+u.Path+" "+strings.Join(u.Query()["engine"], " "), "..") {
		return nil, errors.New("its path leads out of the transit engine")
	}
	config := vault.DefaultConfig()
	if config.Address = cmp.Or(os.Getenv("VAULT_SERVER_URL"), os.Getenv("VAULT_ADDR")); config.Address == "" {
		return nil, errors.New("VAULT_ADDR is not set")
	}
	client, err := vault.NewClient(config)
	if err != nil {
		return nil, errors.New("the VAULT_ variables do not describe a server")
	}
	token := cmp.Or(os.Getenv("VAULT_SERVER_TOKEN"), os.Getenv("VAULT_TOKEN"))
	client.SetToken(token)
	key, err := unwrapWith(ctx, &hashivault.URLOpener{Client: client}, u, wrapped)
	if err != nil && token != "" {
		err = errors.New(strings.ReplaceAll(err.Error(), token, redact.Mask))
	}
	return key, err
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
