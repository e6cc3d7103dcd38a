package main

import (
	"bytes"
	"compress/gzip"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stackhist/hist/internal/testing/cloudmock"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/internal/testing/testindex"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func asJSON(value any) string { return string(must(json.Marshal(value))) }

// plantedSecret is a secret, and the text in which an error quotes it.
type plantedSecret struct{ plain, quoted string }

// plant makes 1,000 secrets, and 100 errors that quote them.
func plant() (secrets []plantedSecret, errors []string) {
	random := rand.New(rand.NewPCG(21, 1))
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	made := func(alphabet string, length int) string {
		text := make([]byte, length)
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(text)
	}
	word := func() string {
		return pick(strings.Fields(`sunshine dragon monkey letmein changeme swordfish hunter welcome master admin postgres
			qwerty football yankees princess butterfly correct horse battery staple winter summer cherry maple coffee
			banana trustno freedom ninja mustang tiger pepper ginger cookie flower silver golden thunder guitar`)...)
	}
	title := func() string { w := word(); return strings.ToUpper(w[:1]) + w[1:] }
	const digits, small, capitals = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	shapes := []func() string{
		word, word, title,
		func() string { return strings.ToUpper(word()) },
		func() string { return word() + " " + word() + " " + word() },
		func() string { return word() + pick("-", "_", ".", ":", "/", "") + word() },
		func() string { return title() + title() + pick("", "NotFound", ".Denied") },
		func() string { return title() + made(digits, 2) + pick("", "!") },
		func() string { return made(digits[1:], 6) },
		func() string { return made(small, 10) },
		func() string { return made(digits+"abcdef", 32) },
		func() string { return made(digits+small+capitals+"+/", 40) },
		func() string { return made(digits+small+capitals+"!@#$%&*()-_=+[]{}<>:?", 16) },
		func() string { return made(small, 4) + made(`"'\ &%`, 3) + made(capitals, 4) },
		func() string { return pick("pässwörd", "пароль", "秘密の鍵", "🔑🔑") + word() },
		func() string { return made(capitals+small, 20) + "\n" + made(capitals+small, 20) },
		func() string { return "https://" + word() + ".example.com/" + made(small, 8) },
		func() string { return "arn:aws:iam::" + made(digits, 12) + ":role/" + word() },
		func() string { return fmt.Sprintf("10.%d.%d.%d", random.IntN(256), random.IntN(256), random.IntN(256)) },
	}
	encodings := []func(string) string{
		strings.Clone, strings.Clone, strconv.Quote, strconv.QuoteToASCII, url.QueryEscape, url.PathEscape, html.EscapeString,
		func(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" },
		func(s string) string { return asJSON(props{"login": s}) },
		func(s string) string { return asJSON(asJSON(url.PathEscape(s))) },
		func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
		func(s string) string {
			return base64.URLEncoding.EncodeToString([]byte(made(small, random.IntN(3)) + ":" + s))
		},
		func(s string) string { return hex.EncodeToString([]byte(s)) },
	}
	for range 100 {
		message := "AccessDenied: the gatekeeper frowned"
		for range 10 {
			s := plantedSecret{plain: shapes[random.IntN(len(shapes))]()}
			s.quoted = encodings[random.IntN(len(encodings))](s.plain)
			secrets = append(secrets, s)
			message += "\n" + fmt.Sprintf(pick("login with %s was refused", "%s", "invalid value: %s", "the key %s is not authorized",
				"%s is not valid", "failed to set %s.", "error (%s)", "got %s, want another"), s.quoted)
		}
		errors = append(errors, message)
	}
	return secrets, errors
}

const passphrase = "the passphrase of these tests"

var passphraseKey = sync.OnceValue(func() cipher.AEAD {
	return must(cipher.NewGCM(must(aes.NewCipher(must(pbkdf2.Key(sha256.New, passphrase, []byte("salt"), 1_000_000, 32))))))
})

func seal(plaintext string) string {
	nonce := sha256.Sum256([]byte(plaintext))
	sealed := passphraseKey().Seal(nil, nonce[:12], []byte(plaintext), nil)
	return "v1:" + base64.StdEncoding.EncodeToString(nonce[:12]) + ":" + base64.StdEncoding.EncodeToString(sealed)
}

// failedStack has the secrets in a resource that stays, in one that its last run deletes, and in its config.
type failedStack struct {
	*testbackend.Stack
	failure testbackend.Entry
	// events are those of the last run, which failed, and log is a file with them.
	events []json.RawMessage
	log    string
}

type stackOptions struct {
	// noConfig is for SST, which keeps none.
	noConfig   bool
	initErrors []string
}

func newFailedStack(t *testing.T, secrets []plantedSecret, errors []string, encrypt func(string) string, key props, o stackOptions) *failedStack {
	s := &failedStack{Stack: testbackend.New(t, t.TempDir()), log: filepath.Join(t.TempDir(), "events.jsonl")}
	kept, deleted, config := props{}, props{}, props{}
	for i, secret := range secrets {
		switch name := fmt.Sprint("n", i); {
		case i%4 == 0 || i%4 == 3 && o.noConfig:
			kept[name] = testbackend.Secret(encrypt(asJSON(secret.plain)))
		case i%4 == 1:
			kept[name] = testbackend.Secret(encrypt(asJSON(props{"list": []any{asJSON(props{"value": secret.plain})}})))
		case i%4 == 2:
			deleted[name] = testbackend.Secret(encrypt(asJSON(secret.plain)))
		default:
			config[name] = props{"secure": encrypt(secret.plain)}
		}
	}
	vault, api := testbackend.Resource{Name: "vault", Outputs: kept}, testbackend.Resource{Name: "api"}
	update := testbackend.Update{Config: props{"shop:all": config}, Deployment: props{"secrets_providers": key}}
	s.Run(update, vault, api, testbackend.Resource{Name: "old", Outputs: deleted})
	update.Failed, api.Fields = true, props{"initErrors": o.initErrors}
	s.failure = s.Run(update, vault, api)

	blind := props{"outputs": props{"n0": testbackend.Secret("[secret]")}}
	blindConfig := props{"shop:all": `{"n3":"[secret]"}`}
	if o.noConfig {
		clear(blindConfig)
	}
	events := []props{
		{"preludeEvent": props{"config": blindConfig}},
		{"resourcePreEvent": props{"metadata": props{"op": "same", "urn": s.URN("vault"), "old": blind, "new": blind}}},
	}
	for i, message := range errors {
		events = append(events, props{"diagnosticEvent": props{"severity": "error", "urn": []string{s.URN("api"), ""}[i%2], "message": message}})
	}
	var log bytes.Buffer
	for _, event := range append(events, props{"summaryEvent": props{"result": "failed"}}, props{"cancelEvent": props{}}) {
		event["timestamp"] = s.Clock.Unix() - 1
		s.events = append(s.events, json.RawMessage(asJSON(event)))
		log.WriteString(asJSON(event) + "\n")
	}
	put(t, s.log, log.String())
	return s
}

func put(t *testing.T, path, text string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// asSST lays the stack out as SST does, and returns the folder.
func (s *failedStack) asSST(t *testing.T, errors []string, withLog bool) string {
	store := t.TempDir()
	checkpoints := must(filepath.Glob(filepath.Join(s.Path("history"), "*.checkpoint.json")))
	for i, checkpoint := range checkpoints {
		id := fmt.Sprintf("%012x%012d", 1<<48-1-s.Clock.UnixMilli()-int64(i), 0)
		record := props{"id": id, "command": "deploy"}
		if checkpoint == s.failure.Checkpoint {
			var failures []props
			for _, message := range errors {
				failures = append(failures, props{"urn": s.URN("api"), "message": message})
			}
			if record["errors"] = failures; withLog {
				put(t, filepath.Join(store, "eventlog/shop/dev", id+".json"), string(must(os.ReadFile(s.log))))
			}
		}
		put(t, filepath.Join(store, "update/shop/dev", id+".json"), asJSON(record))
		put(t, filepath.Join(store, "snapshot/shop/dev", id+".json"), string(must(os.ReadFile(checkpoint))))
	}
	return store
}

// written returns all that is in the files of an index folder, unpacked.
func written(t *testing.T, indexDir string) (all string) {
	for _, path := range must(filepath.Glob(filepath.Join(indexDir, "runs", "*", "*", "*"))) {
		all += string(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(path))))))))
	}
	if err := os.RemoveAll(filepath.Join(indexDir, "runs")); err != nil {
		t.Fatal(err)
	}
	return all + string(testindex.Bytes(t, indexDir))
}

// leaks returns the secrets that a text has: as they are, or as the error quoted them, in JSON or not.
func leaks(secrets []plantedSecret, text string) (found []string) {
	unescaped := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\u0026`, "&", `\u003c`, "<", `\u003e`, ">").Replace(text)
	word, words := regexp.MustCompile(`[A-Za-z0-9]+`), map[string]bool{}
	for _, w := range word.FindAllString(unescaped, -1) {
		words[w] = true
	}
	has := func(form string) bool {
		if word.FindString(form) == form { // a short one may by chance be a part of a ciphertext
			return words[form]
		}
		return strings.Contains(text, form) || strings.Contains(unescaped, form)
	}
	for _, s := range secrets {
		if has(s.plain) || has(s.quoted) {
			found = append(found, s.quoted)
		}
	}
	return found
}

func TestNoErrorGivesASecretAway(t *testing.T) {
	secrets, errors := plant()
	key := props{"type": "passphrase", "state": props{"salt": "v1:" + base64.StdEncoding.EncodeToString([]byte("salt")) + ":" + seal("pulumi")}}
	stack := newFailedStack(t, secrets, errors, seal, key, stackOptions{})
	sst := newFailedStack(t, secrets, errors, seal, key, stackOptions{noConfig: true})
	if found := leaks(secrets, string(must(os.ReadFile(stack.log)))); len(found) != 1000 {
		t.Fatalf("the search finds only %d of the secrets in the log itself", len(found))
	}
	succeed := func(t *testing.T, args ...string) string {
		stdout, stderr, status := hist(t, args...)
		if status != 0 {
			t.Fatalf("hist %q: %s", args, stderr)
		}
		return stdout + stderr
	}

	// Each way in takes the errors to an index. Where the key is of use, the errors lose only their secrets.
	for _, way := range []struct {
		name string
		// usesKey is set for that, and storedRaw where the index has the errors as they were given to it.
		usesKey, storedRaw bool
		ingest             func(t *testing.T, withKey bool) string
	}{
		{name: "a recorded command", usesKey: true, ingest: func(t *testing.T, _ bool) string {
			if runtime.GOOS == "windows" {
				t.Skip("a shell stands in for Pulumi")
			}
			return succeed(t, "record", "--", "sh", "-c", `cat "$0" >"$PULUMI_OPTION_EVENT_LOG"`, stack.log) + succeed(t, "ingest")
		}},
		{name: "a recorded log", usesKey: true, ingest: func(t *testing.T, _ bool) string {
			return succeed(t, "record", "--events", stack.log) + succeed(t, "ingest")
		}},
		{name: "a log", usesKey: true, ingest: func(t *testing.T, _ bool) string { return succeed(t, "ingest", "--events", stack.log) }},
		{name: "SST", usesKey: true, ingest: func(t *testing.T, _ bool) string {
			t.Setenv("PULUMI_BACKEND_URL", testbackend.URL(sst.asSST(t, errors, true)))
			return succeed(t, "ingest")
		}},
		{name: "SST without its log", ingest: func(t *testing.T, _ bool) string {
			t.Setenv("PULUMI_BACKEND_URL", testbackend.URL(sst.asSST(t, errors, false)))
			return succeed(t, "ingest")
		}},
		{name: "Pulumi Cloud", usesKey: true, ingest: func(t *testing.T, withKey bool) string {
			mock := cloudmock.New()
			server := httptest.NewServer(mock)
			t.Cleanup(server.Close)
			hosted := mock.Create("acme/shop/dev")
			s := newFailedStack(t, secrets, errors, hosted.Encrypt, props{"type": "service", "state": props{}}, stackOptions{})
			for _, path := range must(filepath.Glob(filepath.Join(s.Path("history"), "*.history.json"))) {
				var update cloudmock.Update
				var checkpoint struct {
					Checkpoint struct{ Latest json.RawMessage }
				}
				_ = json.Unmarshal(must(os.ReadFile(path)), &update)
				_ = json.Unmarshal(must(os.ReadFile(strings.Replace(path, ".history.", ".checkpoint.", 1))), &checkpoint)
				update.Export, update.Events = []byte(asJSON(props{"version": 3, "deployment": checkpoint.Checkpoint.Latest})), s.events
				hosted.Add(update)
			}
			t.Setenv("PULUMI_BACKEND_URL", server.URL)
			t.Setenv("PULUMI_ACCESS_TOKEN", cloudmock.Token)
			return succeed(t, "ingest", "acme/shop/dev", fmt.Sprint("--decrypt=", withKey))
		}},
		{name: "a run of the first release", storedRaw: true, ingest: func(t *testing.T, _ bool) string {
			var stored []props
			for _, message := range errors {
				stored = append(stored, props{"urn": stack.URN("api"), "message": message})
			}
			path, at := filepath.Join(t.TempDir(), "run.json"), stack.Clock.Unix()-1
			put(t, path, `{"histRun":1,`+asJSON(props{
				"id": "20250101T015959.000Z-abcdefghij", "stack": props{"project": "shop", "stack": "dev"}, "kind": "update",
				"start": at, "end": at, "result": "failed", "events": props{"whole": true, "errors": stored},
			})[1:])
			return succeed(t, "ingest", "--events", path)
		}},
		{name: "the state's own errors", storedRaw: true, ingest: func(t *testing.T, _ bool) string {
			t.Setenv("PULUMI_BACKEND_URL", newFailedStack(t, secrets, nil, seal, key, stackOptions{initErrors: errors}).URL())
			return succeed(t, "ingest")
		}},
	} {
		for _, withKey := range []bool{false, true} {
			if withKey && way.storedRaw { // no question uses a key
				continue
			}
			t.Run(fmt.Sprintf("%s, key %t", way.name, withKey), func(t *testing.T) {
				indexDir := isolate(t, stack.URL())
				t.Setenv("PULUMI_CONFIG_PASSPHRASE", map[bool]string{true: passphrase}[withKey])
				if !withKey {
					os.Unsetenv("PULUMI_CONFIG_PASSPHRASE")
				}
				said := way.ingest(t, withKey)
				answer := succeed(t, "doctor", "--json", "--reveal")
				for _, question := range [][]string{
					{"doctor", "--all"},
					{"doctor", "--format", "markdown"},
					{"log", "--json"},
					{"diff", "1", "2", "--json", "--reveal"},
					{"dump", "--reveal"},
					{"blame", "api", "--reveal"},
					{"dump", "--rows", "errors", "--reveal"},
					{"report", "-o", "-", "--reveal"},
				} {
					said += succeed(t, question...)
				}
				if stdout, _, _ := hist(t, "blame", "api", "initErrors", "--json", "--reveal"); way.storedRaw {
					said += stdout
				}
				if !way.storedRaw {
					answer += written(t, indexDir)
				}
				if found := leaks(secrets, answer+said); len(found) > 0 {
					t.Errorf("%d secrets got out, such as %q", len(found), found[:min(len(found), 5)])
				}
				if byValue := strings.Contains(answer, "the gatekeeper frowned"); byValue != (withKey && way.usesKey) || !strings.Contains(answer, "AccessDenied") {
					t.Errorf("masked by value: %t\n%.1500q", byValue, answer)
				}
			})
		}
	}
}
