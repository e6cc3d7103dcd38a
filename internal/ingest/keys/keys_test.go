package keys

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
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
	"testing"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/cloud"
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
	if _, ok := errors.AsType[*KeyError](err); !ok || !strings.Contains(errs.Text(err), want) ||
		strings.Count(errs.Text(err), "\n") != 1 || strings.Contains(errs.Text(err), "planted") {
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
