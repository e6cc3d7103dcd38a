package main

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/testing/cloudmock"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/internal/testing/testindex"
)

// marked is in every planted secret, and unmarked in every credential that nobody marked.
const (
	marked   = "Zx9marked"
	unmarked = "Qk7unmarked"
)

func leakyStack(t *testing.T) *testbackend.Stack {
	s := testbackend.New(t, t.TempDir())
	for i, kind := range []string{"update", "refresh", "update", "refresh", "update"} {
		secret, credential := testbackend.PlainSecret(fmt.Sprintf(`"%s%d"`, marked, i)), fmt.Sprint(unmarked, i%2)
		db := testbackend.Resource{Name: "db", Provider: "cluster", Created: fmt.Sprint(i / 4), Inputs: testbackend.Props{
			"marked": secret, "nested": []any{testbackend.Props{"deep": secret}},
			"masterPassword": credential, "url": "postgres://app:" + credential + "@db/app",
			"env":    []any{testbackend.Props{"name": "API_TOKEN", "value": credential}},
			"pem":    "-----BEGIN RSA PRIVATE KEY-----\n" + credential + "\n-----END RSA PRIVATE KEY-----",
			"script": "export DB_PASSWORD=" + credential + "\nrun",
			"json":   `{"user":"app","clientSecret":"` + credential + `"}`,
		}, Fields: testbackend.Props{"initErrors": []string{"cannot reach postgres://app:" + credential + "@db"}}}
		manifest := testbackend.Resource{Name: "manifest", Type: "kubernetes:core/v1:Secret", Inputs: testbackend.Props{"data": testbackend.Props{"ca": credential}}}
		s.Outputs = testbackend.Props{"marked": secret}
		if i == 0 {
			s.Outputs["adminPassword"] = credential
		}
		s.Run(testbackend.Update{
			Kind: kind, Failed: i == 4, Message: "set password=" + credential,
			Config: testbackend.Props{"shop:dbPassword": credential, "shop:db": testbackend.Props{"token": credential}},
			Deployment: testbackend.Props{
				"metadata":           testbackend.Props{"integrity_error": testbackend.Props{"command": "pulumi up --config key=" + marked, "error": "broken"}},
				"pending_operations": []any{testbackend.Props{"type": "creating", "resource": testbackend.Props{"urn": s.URN("db"), "inputs": testbackend.Props{"marked": secret}}}},
			},
		}, testbackend.Provider("cluster", testbackend.Props{"kubeconfig": "users:\n- user:\n    token: " + credential}), db, manifest)
	}
	return s
}

func TestSecretsStaySecret(t *testing.T) {
	indexDir := isolate(t, leakyStack(t).URL())
	questions := append(questionsAbout("db"), []string{"blame", "manifest"}, []string{"blame", "cluster"}, []string{"search", "Qk7"}, []string{"search", "Zx9"})
	inEveryFormat(t, questions, func(args []string, stdout, stderr string) {
		for line := range strings.Lines(stdout + stderr) {
			if strings.Contains(line, "marked0") || strings.Contains(line, "marked1") || strings.Contains(line, marked) {
				t.Errorf("hist %q prints %s", args, line)
			}
		}
	})
	for _, question := range append(questions, []string{"export", "5"}) {
		if question[0] != "export" {
			question = append(question, "--reveal", "--all")
		}
		if stdout, stderr, _ := hist(t, question...); strings.Contains(stdout+stderr, marked) {
			t.Errorf("hist %q prints a secret", question)
		}
	}
	if stdout, _, _ := hist(t, "blame", "db", "--reveal", "--json"); strings.Count(stdout, unmarked) < 6 {
		t.Errorf("--reveal does not lift the mask:\n%s", stdout)
	}
	if stored := testindex.Bytes(t, indexDir); bytes.Contains(stored, []byte(marked)) || !bytes.Contains(stored, []byte(unmarked)) {
		t.Error("the index must hold no secret, and the rest as the backend did")
	}
}

func TestBackendURLsKeepTheirPasswords(t *testing.T) {
	mock := cloudmock.New()
	if err := mock.Load("acme", testbackend.Recorded(t, "quiet")); err != nil {
		t.Fatal(err)
	}
	server, closed := httptest.NewServer(mock), httptest.NewServer(nil)
	defer server.Close()
	closed.Close()
	for _, url := range []string{
		"postgres://app:" + marked + "@" + closed.Listener.Addr().String() + "/db?sslmode=disable",
		"postgres://app@" + closed.Listener.Addr().String() + "/db?password=" + marked,
		"postgres://app:" + marked + "%zz@" + closed.Listener.Addr().String(),
		"ftp://app:" + marked + "@" + closed.Listener.Addr().String(),
		"http://app:" + marked + "@" + server.Listener.Addr().String(),
	} {
		indexDir := isolate(t, url)
		t.Setenv("PULUMI_ACCESS_TOKEN", cloudmock.Token)
		for _, args := range [][]string{{"ingest", "acme/notes-api/prod"}, {"stacks", "--json"}, {"log", "--backend", url}, {"doctor", "acme/notes-api/prod", "--backend", url, "--json"}} {
			if args[0] != "ingest" {
				args = append(args, "--reveal")
			}
			if stdout, stderr, _ := hist(t, args...); strings.Contains(stdout+stderr, marked) || strings.Contains(stdout+stderr, cloudmock.Token) {
				t.Errorf("hist %q prints a credential:\n%s%s", args, stdout, stderr)
			}
		}
		if strings.HasPrefix(url, "http") && bytes.Contains(testindex.Bytes(t, indexDir), []byte(marked)) {
			t.Errorf("the index holds the password of %s", url)
		}
	}
}

// A comment on a pull request is the most public answer, and a preview may have run with --show-secrets.
func TestAReviewKeepsSecretsAndTokensOutOfItsComment(t *testing.T) {
	const token, knownID, secret = "f8Kd7Lm2PwQ1xZ9r", "E2QWRUHAPOMQZL", "sunshine"
	s := testbackend.New(t, t.TempDir())
	before := props{"login": testbackend.Secret("v1:a:b"), "copy": "none", "handle": "none", "origin": "none"}
	s.Up(testbackend.Resource{Name: "cdn", ID: knownID}, testbackend.Resource{Name: "db", Inputs: before})
	isolate(t, s.URL())

	after := props{"login": secret, "copy": "as " + secret, "handle": token, "origin": knownID}
	before["login"] = "the old " + secret
	asJSON := asJSON(props{"changeSummary": props{"update": 1}, "steps": []props{{
		"op": "update", "urn": s.URN("db"), "oldState": props{"inputs": before}, "newState": props{"inputs": after},
	}}})
	asDiff := fmt.Sprintf(`Previewing update (dev):
    ~ test:index:Thing: (update)
        [urn=%s]
      ~ copy  : "none" => "as sunshine"
      ~ handle: "none" => %q
      ~ login : "the old sunshine" => "sunshine"
      ~ origin: "none" => %q
Resources:
    ~ 1 to update
`, s.URN("db"), token, knownID)
	for _, preview := range []string{asJSON, asDiff} {
		path := filepath.Join(t.TempDir(), "preview")
		put(t, path, preview)
		for _, command := range []string{"review", "explain"} {
			for flags, showsToken := range map[string]bool{"--json": true, "--json --reveal": true, "--format markdown": false} {
				stdout, stderr, _ := hist(t, append([]string{command, path}, strings.Fields(flags)...)...)
				if strings.Contains(stdout, secret) || strings.Contains(stdout, token) != showsToken || !strings.Contains(stdout, knownID) {
					t.Errorf("hist %s %s:\n%s%s", command, flags, stdout, stderr)
				}
			}
		}
	}
}
