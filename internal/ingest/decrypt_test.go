package ingest_test

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
	bolt "go.etcd.io/bbolt"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/testing/cloudmock"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// The secrets of these tests have one length, so that only the key tells them apart.
const planted = "planted-secret-"

// passphraseKey encrypts as Pulumi's passphrase provider does, with the passphrase as its salt.
type passphraseKey struct {
	passphrase string
	aead       func() cipher.AEAD
}

func newKey(passphrase string) passphraseKey {
	return passphraseKey{passphrase, sync.OnceValue(func() cipher.AEAD {
		return must(cipher.NewGCM(must(aes.NewCipher(must(pbkdf2.Key(sha256.New, passphrase, []byte(passphrase), 1_000_000, 32))))))
	})}
}

var oldKey, presentKey = newKey("old horse"), newKey("new horse")

func (k passphraseKey) seal(text string) string {
	nonce, b64 := []byte(rand.Text()[:12]), base64.StdEncoding.EncodeToString
	return "v1:" + b64(nonce) + ":" + b64(k.aead().Seal(nil, nonce, []byte(text), nil))
}

// up records an update for each value of a secret.
func (k passphraseKey) up(stack *testbackend.Stack, values ...string) {
	salt := "v1:" + base64.StdEncoding.EncodeToString([]byte(k.passphrase)) + ":" + k.seal("pulumi")
	provider := testbackend.Props{"secrets_providers": testbackend.Props{"type": "passphrase", "state": testbackend.Props{"salt": salt}}}
	for _, value := range values {
		stack.Run(testbackend.Update{Deployment: provider},
			testbackend.Resource{Name: "db", Inputs: testbackend.Props{"password": testbackend.Secret(k.seal(`"` + planted + value + `"`))}})
	}
}

// wantRealChanges checks at which versions an input is known to have changed.
func (f *fixture) wantRealChanges(stack index.Stack, want ...string) {
	f.t.Helper()
	var got []string
	f.view(stack, func(r *index.Reader) {
		for i, v := range r.Versions() {
			for _, event := range r.Events(i) {
				if len(event.Changes) > 0 && event.Changes[0].Real() {
					got = append(got, v.Label)
				}
			}
		}
	})
	wantEqual(f.t, "versions with a real change", got, want)
}

// wantNowhere searches every record of an index, decompressed, and the files beside it.
func (f *fixture) wantNowhere(texts ...string) {
	f.t.Helper()
	var all []byte
	for _, path := range must(filepath.Glob(filepath.Join(f.dir.Path, "*"))) {
		all = append(all, must(os.ReadFile(path))...)
	}
	decoder := must(zstd.NewReader(nil))
	for _, stack := range must(f.dir.Stacks(f.t.Context())) {
		db := must(bolt.Open(stack.Path, 0o600, &bolt.Options{ReadOnly: true}))
		check(f.t, db.View(func(tx *bolt.Tx) error {
			return tx.ForEach(func(_ []byte, bucket *bolt.Bucket) error {
				return bucket.ForEach(func(_, value []byte) error {
					if at := bytes.Index(value, []byte{0x28, 0xb5, 0x2f, 0xfd}); at >= 0 {
						all, _ = decoder.DecodeAll(value[at:], all) // a checksum follows the frame
					}
					return nil
				})
			})
		}))
		check(f.t, db.Close())
	}
	if !bytes.Contains(all, []byte(`"secrets_providers"`)) {
		f.t.Fatal("the search does not see into the index")
	}
	for _, text := range texts {
		if bytes.Contains(all, []byte(text)) {
			f.t.Errorf("the index holds %q", text)
		}
	}
}

func TestDecryptAStackThatWasIngestedWithout(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	presentKey.up(stack, "a", "a", "b", "b")
	f.wantRealChanges(f.ingest(stack).Stack)

	f.Decrypt = true
	_, err := f.tryURL(stack.URL(), "dev")
	wantError(t, err, "none is set", "\nset PULUMI_CONFIG_PASSPHRASE")
	t.Setenv("PULUMI_CONFIG_PASSPHRASE", presentKey.passphrase)
	result := f.ingest(stack)
	wantEqual(t, "decrypted", result.Decrypted, 4)
	f.wantRealChanges(result.Stack, "3")
	digest := sha256.Sum256([]byte(`"` + planted + `a"`))
	f.wantNowhere(planted, presentKey.passphrase, string(digest[:8]))

	f.Decrypt = false
	presentKey.up(stack, "b", "a")
	result = f.ingest(stack)
	wantSaid(t, result, "--decrypt")
	f.wantRealChanges(result.Stack, "3")
	f.Decrypt = true
	f.wantRealChanges(f.ingest(stack).Stack, "3", "6")
}

func TestDecryptAcrossAChangeOfKey(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	oldKey.up(stack, "a", "b")
	presentKey.up(stack, "b", "c")
	f.Decrypt = true

	t.Setenv("PULUMI_CONFIG_PASSPHRASE", "wrong horse")
	result, err := f.tryURL(stack.URL(), "dev")
	wantError(t, err, "wrong passphrase", "\ncheck PULUMI_CONFIG_PASSPHRASE")
	wantEqual(t, "versions kept", result.Stack.Versions, 4)

	t.Setenv("PULUMI_CONFIG_PASSPHRASE", presentKey.passphrase)
	result = f.ingest(stack)
	wantSaid(t, result, "the secrets of 2 versions stay unread", "HIST_PASSPHRASES_FILE")
	f.wantRealChanges(result.Stack, "4")

	t.Setenv("HIST_PASSPHRASES_FILE", writeFile(t, filepath.Join(t.TempDir(), "earlier"), []byte(oldKey.passphrase+"\n")))
	result = f.ingest(stack)
	wantSaid(t, result)
	f.wantRealChanges(result.Stack, "2", "4")
}

func TestDecryptWithPulumiCloud(t *testing.T) {
	mock, url := serveCloud(t)
	stack, dir := mock.Create(cloudStack), t.TempDir()
	provider := fmt.Sprintf(`{"type":"service","state":{"url":%q,"owner":"acme","project":"shop","stack":"dev"}}`, url)
	for i, value := range strings.Fields("a a b") {
		export := diskExport(provider, string(must(json.Marshal(testbackend.Secret(stack.Encrypt(`"`+planted+value+`"`))))))
		stack.Add(cloudmock.Update{ResourceCount: 1, Export: export})
		writeFile(t, filepath.Join(dir, fmt.Sprintf("v%d.json", i+1)), export)
	}
	f := newFixture(t)
	f.Decrypt = true
	f.wantRealChanges(f.ingestURL(url, cloudStack).Stack, "3")
	t.Setenv("PULUMI_BACKEND_URL", url)
	f.wantRealChanges(f.ingestFiles(dir).Stack, "3")
	f.wantNowhere(planted, cloudmock.Token)
}

func TestExportWithShownSecrets(t *testing.T) {
	f := newFixture(t)
	export := diskExport(`{"type":"passphrase"}`, string(must(json.Marshal(testbackend.PlainSecret(`"`+planted+`a"`)))))
	f.Decrypt = true
	f.ingestFiles(writeFile(t, filepath.Join(t.TempDir(), "state.json"), export))
	f.wantNowhere(planted)
}
