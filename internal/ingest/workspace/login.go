package workspace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/securestore"

	"github.com/stackhist/hist/internal/errs"
)

const credentialsFile = "credentials.json"

// Account is a login to Pulumi Cloud.
type Account struct {
	// Token is empty if the user is not logged in to the backend.
	Token Setting
	// Insecure is set by `pulumi login --insecure`, which skips the check of the TLS certificate.
	Insecure bool
	// Expires is zero if the token lasts, or if that is unknown.
	Expires time.Time
}

type credentials struct {
	Current      string            `json:"current"`
	Helper       helperCommand     `json:"credentialHelper"`
	AccessTokens map[string]string `json:"accessTokens"`
	Accounts     map[string]struct {
		AccessToken      string `json:"accessToken"`
		Insecure         bool   `json:"insecure"`
		TokenInformation struct {
			ExpiresAt time.Time `json:"expiresAt"`
		} `json:"tokenInformation"`
	} `json:"accounts"`
}

// Login returns the account for a Pulumi Cloud URL. It may ask the operating system's keyring.
func Login(backendURL string) (Account, error) {
	token := fromEnv("PULUMI_ACCESS_TOKEN")
	all, err := readCredentials(token.Value == "")
	stored, _ := forBackend(all.Accounts, backendURL)
	if token.Value != "" {
		return Account{Token: token, Insecure: stored.Insecure}, nil
	}
	if err != nil {
		return Account{}, errs.Errorf("%w", err).Hint("or set PULUMI_ACCESS_TOKEN")
	}
	older, _ := forBackend(all.AccessTokens, backendURL)
	return Account{
		Token:    setting(cmp.Or(stored.AccessToken, older), filepath.Join(credentialsDir(), credentialsFile)),
		Insecure: stored.Insecure,
		Expires:  stored.TokenInformation.ExpiresAt,
	}, nil
}

// DefaultOrg returns the organisation configured on this machine. If there is none, Pulumi asks the server.
func DefaultOrg(backendURL string) Setting {
	if org := fromEnv("PULUMI_DEFAULT_ORGANIZATION"); org.Value != "" {
		return org
	}
	var config struct {
		Backends map[string]struct {
			DefaultOrg string `json:"defaultOrg"`
		} `json:"backends"`
	}
	data, err := readIn(credentialsDir(), "config.json")
	if err != nil || json.Unmarshal(data, &config) != nil {
		return Setting{}
	}
	backend, _ := forBackend(config.Backends, backendURL)
	return setting(backend.DefaultOrg, "`pulumi org set-default`")
}

func credentialsDir() string { return cmp.Or(os.Getenv("PULUMI_CREDENTIALS_PATH"), home()) }

func readCredentials(useKeyring bool) (credentials, error) {
	var stored credentials
	data, err := readIn(credentialsDir(), credentialsFile)
	if err == nil && securestore.IsEnvelope(data) {
		err = errors.New("it is encrypted")
		if useKeyring {
			data, err = unseal(data)
		}
	}
	if err == nil && len(data) > 0 && json.Unmarshal(data, &stored) != nil {
		err = errors.New("it is not valid JSON of Pulumi's")
	}
	if err != nil {
		return credentials{}, errs.Errorf("cannot read %s: %w", filepath.Join(credentialsDir(), credentialsFile), err).
			Hint("run `pulumi login`")
	}
	return stored, nil
}

func unseal(envelope []byte) ([]byte, error) {
	kind, err := securestore.EnvelopeBackend(envelope)
	if err != nil {
		return nil, fmt.Errorf("it is encrypted in an unknown way: %w", err)
	}
	keyring, err := securestore.ForBackend(kind)
	if err != nil {
		return nil, fmt.Errorf("it is encrypted, and its keyring is locked or missing: %w", err)
	}
	key, err := keyring.GetKey()
	if err != nil {
		return nil, fmt.Errorf("it is encrypted, and the keyring did not give its key: %w", err)
	}
	return securestore.Open(key, envelope)
}
