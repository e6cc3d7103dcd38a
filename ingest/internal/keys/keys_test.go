package keys

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stackhist/hist/ingest/internal/cloud"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/cloudmock"
)

func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if regexp.MustCompile(`^(PULUMI|HIST|AWS|VAULT|GOOGLE)_`).MatchString(name) {
			os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var b64 = base64.StdEncoding.EncodeToString

func seal(key []byte, plaintext string) string {
	nonce := make([]byte, 12)
	return "v1:" + b64(nonce) + ":" + b64(must(newAEAD(key)).Seal(nil, nonce, []byte(plaintext), nil))
}

func writeFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// wantPlain takes "nil" for a ciphertext that must not decrypt.
func wantPlain(t *testing.T, ring *Ring, provider string, ciphertexts []string, want ...string) {
	t.Helper()
	plaintexts, err := ring.Decrypt(t.Context(), []byte(provider), ciphertexts)
	if err != nil || len(plaintexts) != len(want) {
		t.Fatalf("got %q, %v", plaintexts, err)
	}
	for i, got := range plaintexts {
		if got == nil {
			got = []byte("nil")
		}
		if string(got) != want[i] {
			t.Errorf("value %d is %q, want %q", i, got, want[i])
		}
	}
}

func wantKeyError(t *testing.T, ring *Ring, provider, want string) {
	t.Helper()
	_, err := ring.Decrypt(t.Context(), []byte(provider), []string{"QUJD"})
	if _, ok := errors.AsType[*KeyError](err); !ok || !strings.Contains(err.Error(), want) ||
		strings.Count(err.Error(), "\n") != 1 || strings.Contains(err.Error(), "planted") {
		t.Errorf("got %v\nwant a KeyError with %q, one line of remedy and no credential", err, want)
	}
}

func TestRecordedHistoryDecrypts(t *testing.T) {
	t.Setenv("PULUMI_CONFIG_PASSPHRASE_FILE", writeFile(t, " correct-horse\n"))
	archive := tar.NewReader(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile("../../../testdata/recorded/quiet.tar.gz"))))))
	ring, pattern := New(Options{}), regexp.MustCompile(`"ciphertext":\s*"([^"]+)"`)
	sealed, plain := map[string]bool{}, map[string]bool{}
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		if !strings.HasSuffix(header.Name, ".checkpoint.json") {
			continue
		}
		text := must(io.ReadAll(archive))
		var file struct {
			Checkpoint struct{ Latest map[string]json.RawMessage }
		}
		if err := json.Unmarshal(text, &file); err != nil {
			t.Fatal(err)
		}
		for _, match := range pattern.FindAllSubmatch(text, -1) {
			plaintext := must(ring.Decrypt(t.Context(), file.Checkpoint.Latest["secrets_providers"], []string{string(match[1])}))[0]
			if !json.Valid(plaintext) {
				t.Fatalf("%s: a secret did not decrypt to JSON", header.Name)
			}
			sealed[string(match[1])], plain[string(plaintext)] = true, true
		}
	}
	if len(plain) == 0 || len(plain) >= len(sealed) {
		t.Errorf("%d ciphertexts gave %d values; Pulumi encrypts the same value anew in each run", len(sealed), len(plain))
	}
}

func passphraseProvider(passphrase string) (provider string, key []byte) {
	salt := []byte("salt" + passphrase)
	key = must(pbkdf2.Key(sha256.New, passphrase, salt, pbkdf2Rounds, keyBytes))
	return fmt.Sprintf(`{"type":"passphrase","state":{"salt":"v1:%s:%s"}}`, b64(salt), seal(key, checkText)), key
}

func TestPassphraseThatChanged(t *testing.T) {
	earlier, earlierKey := passphraseProvider("old one")
	later, laterKey := passphraseProvider("")
	wantKeyError(t, New(Options{}), earlier, "set PULUMI_CONFIG_PASSPHRASE")
	wantKeyError(t, New(Options{Passphrases: []string{"planted"}}), earlier, "HIST_PASSPHRASES_FILE")
	t.Setenv("HIST_PASSPHRASES_FILE", filepath.Join(t.TempDir(), "planted"))
	wantKeyError(t, New(Options{}), earlier, "cannot read the file that HIST_PASSPHRASES_FILE names")

	t.Setenv("PULUMI_CONFIG_PASSPHRASE", "")
	t.Setenv("HIST_PASSPHRASES_FILE", writeFile(t, "\ufeffold one\r\n"))
	ring := New(Options{})
	values := []string{seal(earlierKey, "1"), seal(laterKey, "2"), seal(laterKey, ""), "v1:QUJD:QUJD", "v1::", ""}
	wantPlain(t, ring, earlier, values, "1", "nil", "nil", "nil", "nil", "nil")
	wantPlain(t, ring, later, values, "nil", "2", "", "nil", "nil", "nil")
}

func TestUnusableProviders(t *testing.T) {
	for provider, want := range map[string]string{
		``:                                     "missing or malformed",
		`null`:                                 "missing or malformed",
		`{"type":"abacus"}`:                    "unknown type",
		`{"type":"passphrase"}`:                "salt",
		`{"type":"cloud"}`:                     "unknown kind",
		kmsProvider("base64key://u:planted@h"): "unknown kind",
		kmsProvider("awskms://%zz"):            "malformed",
		kmsProvider("hashivault://key"):        "VAULT_ADDR is not set",
		kmsProvider("hashivault://key/../../other"):              "leads out",
		`{"type":"cloud","state":{"url":"awskms://alias/name"}}`: "encryptedkey",
	} {
		wantKeyError(t, New(Options{}), provider, want)
	}
	t.Setenv("GOOGLE_CREDENTIALS", "planted")
	wantKeyError(t, New(Options{}), kmsProvider("gcpkms://projects/p/locations/l/keyRings/r/cryptoKeys/k"), "GOOGLE_CREDENTIALS")
}

func TestServiceKey(t *testing.T) {
	mock := cloudmock.New()
	stack := mock.Create("acme/shop/prod")
	server := httptest.NewServer(mock)
	defer server.Close()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a URL from a state file was contacted")
	}))
	defer elsewhere.Close()
	service := must(cloud.Open(t.Context(), cloud.Options{URL: server.URL, Token: cloudmock.Token}))
	provider := func(url string) string {
		return fmt.Sprintf(`{"type":"service","state":{"url":%q,"owner":"acme","project":"shop","stack":"prod"}}`, url)
	}
	values := []string{stack.Encrypt("1"), "QUJD"}

	fromFiles := New(Options{Service: service})
	wantPlain(t, fromFiles, provider(server.URL+"/"), values, "1", "nil")
	wantKeyError(t, fromFiles, provider(elsewhere.URL), "not logged in")
	wantKeyError(t, New(Options{}), provider(server.URL), "not logged in")

	stack.Rename("acme/shop/live")
	wantKeyError(t, fromFiles, provider(server.URL), "404")
	renamed := New(Options{Service: service, Stack: state.StackName{Org: "acme", Project: "shop", Stack: "live"}})
	wantPlain(t, renamed, provider(elsewhere.URL), values, "1", "nil")
	mock.Fail(cloudmock.Fault{Status: http.StatusForbidden})
	wantKeyError(t, renamed, provider(server.URL), "denied access")
}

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
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "planted")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", writeFile(t, ""))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", writeFile(t, ""))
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

func TestAzureKeyURLAndEncoding(t *testing.T) {
	for text, want := range map[string]bool{
		"azurekeyvault://a.vault.azure.net/keys/k":                 true,
		"azurekeyvault://a.vault.azure.net.example/keys/k":         false,
		"azurekeyvault://a.vault.azure.net/../b.vault.example/key": false,
	} {
		if isAzureVault(must(parseKeyURL(text))) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
	raw := []byte{0xfb, 0xff, 0, 1}
	for _, stored := range [][]byte{raw, []byte(base64.RawURLEncoding.EncodeToString(raw))} {
		if got := azureCiphertext(stored); !bytes.Equal(got, raw) {
			t.Errorf("%q gave %q", stored, got)
		}
	}
}
