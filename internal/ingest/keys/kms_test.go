package keys

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azkeys"
)

var dataKey = bytes.Repeat([]byte{7}, keyBytes)

func kmsProvider(url string) string {
	return fmt.Sprintf(`{"type":"cloud","state":{"url":%q,"encryptedkey":%q}}`, url, b64([]byte("wrapped")))
}

func TestAWSKey(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		var request struct{ CiphertextBlob []byte }
		if json.NewDecoder(r.Body).Decode(&request) != nil || string(request.CiphertextBlob) != "wrapped" ||
			!strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/kms/") {
			http.Error(w, `{"__type":"AccessDeniedException","message":"no"}`, http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `{"Plaintext":%q}`, b64(dataKey))
	}))
	defer server.Close()
	signInToAWS(t)
	wantKeyError(t, New(Options{}), kmsProvider("awskms://alias/k?region=eu-west-1&endpoint="+server.URL), "AWS_ENDPOINT_URL_KMS")

	t.Setenv("AWS_ENDPOINT_URL_KMS", server.URL)
	ring := New(Options{})
	for range 2 {
		wantPlain(t, ring, kmsProvider("awskms://arn:aws:kms:eu-west-1:1:key/k?region=eu-west-1"), []string{seal(dataKey, "1")}, "1")
		wantKeyError(t, ring, kmsProvider("awskms://alias/k?region=us-east-1"), "AccessDeniedException")
	}
	if calls.Load() != 2 {
		t.Errorf("%d requests for 2 keys", calls.Load())
	}
}

func TestVaultKey(t *testing.T) {
	interrupted, interrupt := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch strings.TrimPrefix(r.URL.Path, "/v1/transit/decrypt/") {
		case "slow":
			interrupt()
			fallthrough
		case "good":
			fmt.Fprintf(w, `{"data":{"plaintext":%q}}`, b64(dataKey))
		case "short":
			fmt.Fprint(w, `{"data":{"plaintext":"QUJD"}}`)
		case "odd":
			fmt.Fprint(w, `{}`)
		default:
			http.Error(w, `{"errors":["permission denied to `+r.Header.Get("X-Vault-Token")+`"]}`, http.StatusForbidden)
		}
	}))
	defer server.Close()
	t.Setenv("VAULT_ADDR", server.URL)
	t.Setenv("VAULT_TOKEN", "planted")
	agent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("Pulumi does not ask the agent") }))
	defer agent.Close()
	t.Setenv("VAULT_AGENT_ADDR", agent.URL)
	ring := New(Options{})
	wantPlain(t, ring, kmsProvider("hashivault://good"), []string{seal(dataKey, "1")}, "1")
	wantKeyError(t, ring, kmsProvider("hashivault://other"), "permission denied to [masked]")
	wantKeyError(t, ring, kmsProvider("hashivault://short"), "3 bytes")
	wantKeyError(t, ring, kmsProvider("hashivault://odd"), "no key in it")

	if _, err := ring.Decrypt(interrupted, []byte(kmsProvider("hashivault://slow")), []string{""}); !errors.Is(err, context.Canceled) || errors.As(err, new(*KeyError)) {
		t.Errorf("an interrupted fetch gave %v", err)
	}
	wantPlain(t, ring, kmsProvider("hashivault://slow"), []string{seal(dataKey, "1")}, "1")
}

func TestAWSEncryptionContext(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ EncryptionContext map[string]string }
		if json.NewDecoder(r.Body).Decode(&request) != nil || fmt.Sprint(request.EncryptionContext) != "map[app:shop]" {
			t.Errorf("the context is %v", request.EncryptionContext)
		}
		fmt.Fprintf(w, `{"Plaintext":%q}`, b64(dataKey))
	}))
	defer server.Close()
	signInToAWS(t)
	t.Setenv("AWS_ENDPOINT_URL_KMS", server.URL)
	wantPlain(t, New(Options{}), kmsProvider("awskms://alias/k?region=eu-west-1&awssdk=v2&context_app=shop"), []string{seal(dataKey, "1")}, "1")
}

func signInToAWS(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "planted")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", writeFile(t, ""))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", writeFile(t, ""))
}

const googleKey = "projects/example.com:p/locations/global/keyRings/r/cryptoKeys/k"

func serveGoogle(t *testing.T, handler http.HandlerFunc) {
	server, before := httptest.NewServer(handler), googleEndpoint
	googleEndpoint = func() string { return server.URL }
	t.Cleanup(func() { server.Close(); googleEndpoint = before })
	t.Setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "planted")
}

func TestGoogleKey(t *testing.T) {
	serveGoogle(t, func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Ciphertext, AdditionalAuthenticatedData []byte }
		if json.NewDecoder(r.Body).Decode(&request) != nil || r.Method != http.MethodPost || r.URL.Path != "/v1/"+googleKey+":decrypt" ||
			r.Header.Get("Authorization") != "Bearer planted" || string(request.Ciphertext) != "wrapped" {
			t.Errorf("got %s %s with %q", r.Method, r.URL, request)
		}
		if string(request.AdditionalAuthenticatedData) != "ABC" {
			http.Error(w, `{"error":{"code":400,"message":"Decryption failed"}}`, http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `{"plaintext":%q}`, b64(dataKey))
	})
	wantPlain(t, New(Options{}), kmsProvider("gcpkms://"+googleKey+"?additional_authenticated_data=QUJD"), []string{seal(dataKey, "1")}, "1")
	wantKeyError(t, New(Options{}), kmsProvider("gcpkms://"+googleKey), "Decryption failed")
}

// toServer takes every request to one server, whatever its host.
type toServer struct{ *httptest.Server }

func (s toServer) Do(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Scheme, request.URL.Host = "http", s.Listener.Addr().String()
	return s.Client().Do(request)
}

func serveAzure(t *testing.T, handler http.HandlerFunc) {
	server, before := httptest.NewServer(handler), newAzureClient
	newAzureClient = func(vaultURL string) (*azkeys.Client, error) {
		options := &azkeys.ClientOptions{}
		options.Transport = toServer{server}
		return azkeys.NewClient(vaultURL, &fake.TokenCredential{}, options)
	}
	t.Cleanup(func() { server.Close(); newAzureClient = before })
}

func TestAzureKey(t *testing.T) {
	encode, raw := base64.RawURLEncoding.EncodeToString, []byte{0xfb, 0xff, 0, 1}
	var asked string
	serveAzure(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			w.Header().Set("WWW-Authenticate", `Bearer authorization="https://login.example/tenant", resource="https://`+strings.TrimPrefix(r.Host, "a.")+`"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		var request struct{ Alg, Value string }
		if json.NewDecoder(r.Body).Decode(&request) != nil || request.Value != encode(raw) {
			t.Errorf("the wrapped key is %q", request.Value)
		}
		asked = r.Host + path.Clean(r.URL.Path) + " " + request.Alg
		fmt.Fprintf(w, `{"value":%q}`, encode(dataKey))
	})
	t.Setenv(azureDomainVariable, "vault.local.hub.example")
	for url, want := range map[string]string{
		"a.vault.local.hub.example/keys/k":             "a.vault.local.hub.example/keys/k/decrypt RSA-OAEP-256",
		"a.vault.azure.net/keys/k":                     "a.vault.azure.net/keys/k/decrypt RSA-OAEP-256",
		"a.vault.azure.net/keys/k/0f?algorithm=RSA1_5": "a.vault.azure.net/keys/k/0f/decrypt RSA1_5",
	} {
		for _, stored := range [][]byte{raw, []byte(encode(raw))} {
			provider := fmt.Sprintf(`{"type":"cloud","state":{"url":"azurekeyvault://%s","encryptedkey":%q}}`, url, b64(stored))
			wantPlain(t, New(Options{}), provider, []string{seal(dataKey, "1")}, "1")
			if asked != want {
				t.Errorf("%s asked for %s", url, asked)
			}
		}
	}
}

func TestKeyURLCannotReadAFileOrSteerARequest(t *testing.T) {
	silent := func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a refused key URL led to %s %s", r.Method, r.URL)
		w.WriteHeader(http.StatusBadRequest)
	}
	server := httptest.NewServer(http.HandlerFunc(silent))
	defer server.Close()
	serveGoogle(t, silent)
	serveAzure(t, silent)
	signInToAWS(t)
	t.Setenv("AWS_ENDPOINT_URL", server.URL) // for STS too
	t.Setenv("VAULT_ADDR", server.URL)

	const withRole = "awskms://alias/k?region=eu-west-1&role=arn:aws:iam::1:role/r"
	file := writeFile(t, "planted")
	for url, want := range map[string]string{
		withRole + "&web_identity_token_file=" + file:   `parameter "web_identity_token_file"`,
		withRole + "&web%5Fidentity_token_file=" + file: `parameter "web_identity_token_file"`,
		withRole + ";web_identity_token_file=" + file:   "malformed",
		withRole + "&role_external_id=x":                `parameter "role_external_id"`,
		"awskms://alias/k?region=a.example/":            "region is malformed",

		"gcpkms://" + googleKey + "?credentials=" + file: `parameter "credentials"`,
		"gcpkms://" + googleKey + ":encrypt%3Fx=":        "not the name of a key",
		"gcpkms://" + googleKey + "/../../other":         "not the name of a key",

		"azurekeyvault://a.vault.azure.net/keys/k?endpoint=x":           `parameter "endpoint"`,
		"azurekeyvault://a.vault.azure.net.example/keys/k":              azureDomainVariable,
		"azurekeyvault://example/a.vault.azure.net/keys/k":              "not the address",
		"azurekeyvault://a.vault.azure.net/../b.vault.azure.net/keys/k": "not the address",

		"hashivault://k?address=x":     `parameter "address"`,
		"hashivault://k?engine=../sys": "leads out",
	} {
		wantKeyError(t, New(Options{}), kmsProvider(url), want)
	}
}
