package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/errs"

	"crypto/sha1" //nolint:gosec // Pulumi's choice for a file name
)

// machine is a folder with a Pulumi home, and no Pulumi variable but PULUMI_HOME.
type machine struct {
	*testing.T
	root string
}

func newMachine(t *testing.T) machine {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "PULUMI_") {
			t.Setenv(name, "")
			_ = os.Unsetenv(name)
		}
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PULUMI_HOME", filepath.Join(root, "home"))
	return machine{t, root}
}

func (m machine) write(name, content string) {
	path := filepath.Join(m.root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		m.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		m.Fatal(err)
	}
}

func (m machine) find() *Workspace { return Find(filepath.Join(m.root, "shop", "src")) }

func (m machine) want(got Setting, value, from string) {
	m.Helper()
	if got.Value != value || !strings.Contains(got.From, from) {
		m.Errorf("got %+v, want %q from %q", got, value, from)
	}
}

func (m machine) wantBackend(value, from string) {
	m.Helper()
	got, err := m.find().Backend()
	if err != nil {
		m.Fatal(err)
	}
	m.want(got, value, from)
}

func TestBackendPrecedence(t *testing.T) {
	m := newMachine(t)
	m.wantBackend(Default.Value, "default")
	if entries, _ := os.ReadDir(m.root); len(entries) > 0 {
		t.Errorf("looking created %v", entries)
	}
	t.Setenv("PULUMI_API", "https://api.test")
	m.wantBackend("https://api.test", "PULUMI_API")
	m.write("home/credentials.json", `{"current":"s3://login"}`)
	m.wantBackend("s3://login", "pulumi login")
	m.write("shop/Pulumi.yaml", "\ufeffname: shop\nbackend:\n  url: gs://project\n")
	m.wantBackend("gs://project", "Pulumi.yaml")
	m.write("shop/Pulumi.json", "{\n\t\"name\": \"shop\",\n\t\"backend\": {\"url\": \"gs://json\"}\n}")
	m.wantBackend("gs://json", "Pulumi.json")

	m.write("shop/Pulumi.json", `{"backend": "postgres://u:hunter2@h"}`)
	if _, err := m.find().Backend(); err == nil || strings.Contains(errs.Text(err), "postgres") {
		t.Errorf("an invalid project file gave %v", err)
	}
	t.Setenv("PULUMI_BACKEND_URL", "file://env")
	m.wantBackend("file://env", "PULUMI_BACKEND_URL")
}

func TestSelectedStack(t *testing.T) {
	m := newMachine(t)
	m.write("shop/Pulumi.yaml", "name: shop")
	m.want(m.find().Project, "shop", "Pulumi.yaml")
	m.want(m.find().Stack(""), "", "")

	file := fmt.Sprintf("home/workspaces/shop-%x-workspace.json", sha1.Sum([]byte(filepath.Join(m.root, "shop", "Pulumi.yaml")))) //nolint:gosec // see the import
	m.write(file, `{"stack":"older","stacks":{"https://api.test":"acme/shop/prod"}}`)
	m.want(m.find().Stack(""), "older", "stack select")
	m.want(m.find().Stack("https://api.test/"), "acme/shop/prod", "stack select")
	m.write("home/credentials.json", `{"current":"https://api.test"}`)
	m.want(m.find().Stack(""), "acme/shop/prod", "stack select")
	m.write("home/credentials.json", `{"$pulumiSecureStore":1,"backend":"none"}`)
	m.want(m.find().Stack(""), "acme/shop/prod", "stack select")
	t.Setenv("PULUMI_STACK", "dev")
	m.want(m.find().Stack(""), "dev", "PULUMI_STACK")
}

func TestLogin(t *testing.T) {
	m := newMachine(t)
	t.Setenv("PULUMI_CREDENTIALS_PATH", filepath.Join(m.root, "elsewhere"))
	m.write("elsewhere/config.json", `{"backends":{"https://a.test":{"defaultOrg":"acme"}}}`)
	m.write("elsewhere/credentials.json", `{"accessTokens":{"https://a.test":"old","https://b.test":"b"},
		"accounts":{"https://a.test":{"accessToken":"a","insecure":true,"tokenInformation":{"expiresAt":"2030-01-01T00:00:00Z"}}}}`)
	for url, want := range map[string]string{"https://a.test/": "a true 2030", "https://b.test": "b false 1", "https://c.test": " false 1"} {
		account, err := Login(url)
		if got := fmt.Sprint(account.Token.Value, " ", account.Insecure, " ", account.Expires.Year()); got != want || err != nil {
			t.Errorf("%s: got %q (%v), want %q", url, got, err, want)
		}
	}
	m.want(DefaultOrg("https://a.test"), "acme", "set-default")
	m.want(DefaultOrg("https://b.test"), "", "")
	t.Setenv("PULUMI_DEFAULT_ORGANIZATION", "other")
	m.want(DefaultOrg("https://a.test"), "other", "PULUMI_DEFAULT_ORGANIZATION")

	m.write("elsewhere/credentials.json", `{"accessTokens":`)
	if _, err := Login("https://a.test"); err == nil {
		t.Error("a damaged credentials file went unnoticed")
	}
	t.Setenv("PULUMI_ACCESS_TOKEN", "env")
	if account, err := Login("https://a.test"); err != nil || account.Token.Value != "env" {
		t.Errorf("got %+v, %v", account, err)
	}
}
