package ingest_test

import (
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/cloudmock"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// project is the folder of a Pulumi project named shop, with a Pulumi home of its own.
type project struct {
	t         *testing.T
	dir, home string
}

func newProject(t *testing.T, more string) project {
	p := project{t, must(filepath.EvalSymlinks(t.TempDir())), t.TempDir()}
	t.Setenv("PULUMI_HOME", p.home)
	writeFile(t, filepath.Join(p.dir, "Pulumi.yaml"), []byte("name: shop\nruntime: go\n"+more))
	return p
}

func (p project) selectStack(name string) {
	file := fmt.Sprintf("shop-%x-workspace.json", sha1.Sum([]byte(filepath.Join(p.dir, "Pulumi.yaml"))))
	writeFile(p.t, filepath.Join(p.home, "workspaces", file), fmt.Appendf(nil, `{"stack":%q}`, name))
}

// wantChoice checks the stack that Choose gives and what selected it, or a part of the error.
func (p project) wantChoice(url, text, want string) {
	p.t.Helper()
	backend, err := ingest.Discover(p.t.Context(), p.dir, url)
	if err != nil {
		wantError(p.t, err, want)
		return
	}
	defer backend.Close()
	if name, from, err := backend.Choose(p.t.Context(), text); err != nil {
		wantError(p.t, err, want)
	} else {
		wantEqual(p.t, "choice", strings.TrimSpace(name.String()+" "+from), want)
	}
}

func TestChoiceInASelfManagedBackend(t *testing.T) {
	p := newProject(t, "backend:\n  url: file://state\n")
	p.wantChoice("", "", "the backend is from "+filepath.Join(p.dir, "Pulumi.yaml"))
	for _, name := range []string{"shop/dev", "shop/prod", "blog/dev", "blog/test"} {
		stack := testbackend.New(t, filepath.Join(p.dir, "state"))
		stack.Project, stack.Name, _ = strings.Cut(name, "/")
		grow(stack, 1)
	}
	p.wantChoice("", "", "fit: shop/dev, shop/prod\nname one")
	p.wantChoice("", "dev", "shop/dev")
	p.wantChoice("", "organization/blog/dev", "blog/dev")
	p.wantChoice("", "prd", "the nearest: shop/prod")
	p.wantChoice("", "acme/shop/dev", "no such stack")
	p.selectStack("prod")
	p.wantChoice("", "", "shop/prod `pulumi stack select`")
	wantEqual(t, "selection", ingest.Here(p.dir), ingest.Selection{
		Backend: must(ingest.Location(filepath.Join(p.dir, "state"))), Project: "shop", Stack: "prod",
	})

	other := testbackend.New(t, t.TempDir())
	grow(other, 1)
	p.wantChoice(other.URL(), "", "shop/dev")
	t.Setenv("PULUMI_STACK", "test") // another project's
	p.wantChoice("", "", "the stack's name is from PULUMI_STACK")
}

func TestChoiceInPulumiCloud(t *testing.T) {
	mock, url := serveCloud(t)
	t.Setenv("PULUMI_ACCESS_TOKEN", "")
	p := newProject(t, "")
	login := func(more string) {
		writeFile(t, filepath.Join(p.home, "credentials.json"),
			fmt.Appendf(nil, `{"current":%q,"accounts":{%[1]q:{"accessToken":%q%s}}}`, url, cloudmock.Token, more))
	}
	p.wantChoice(url, "dev", "no access token")
	login("")
	mock.Configure(cloudmock.Settings{DefaultOrg: "acme"})
	for _, name := range []string{"acme/shop/dev", "ana/shop/dev", "corp/shop/dev", "acme/blog/test"} {
		mock.Create(name)
	}
	p.wantChoice("", "dev", "acme/shop/dev")
	p.wantChoice("", "corp/dev", "corp/shop/dev")
	p.selectStack("dev")
	p.wantChoice("", "", "ana/shop/dev `pulumi stack select`")
	t.Setenv("PULUMI_DEFAULT_ORGANIZATION", "corp")
	p.wantChoice("", "dev", "corp/shop/dev")
	wantEqual(t, "lists of all stacks", len(mock.Requests("/user/stacks")), 0)
	p.wantChoice("", "blog/test", "acme/blog/test")

	login(`,"tokenInformation":{"expiresAt":"2020-01-01T00:00:00Z"}`)
	p.wantChoice("", "dev", "expired on 2020-01-01")
}

func TestNothingSelected(t *testing.T) {
	p := newProject(t, "")
	wantEqual(t, "backend", ingest.Here(p.dir).Backend, "")
	p.wantChoice("", "", "Pulumi is not logged in")
	t.Setenv("PULUMI_BACKEND_URL", "postgres://ana:hunter2@127.0.0.1:1/state")
	if got := ingest.Here(p.dir).Backend; !strings.HasPrefix(got, "postgres://") || strings.Contains(got, "hunter2") {
		t.Errorf("backend = %q", got)
	}
	wantEqual(t, "files made in Pulumi's home", len(must(os.ReadDir(p.home))), 0)
}

func TestRelativeBackendKeepsItsPrefix(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "Pulumi.yaml"), []byte("name: shop\nbackend:\n  url: file://state?prefix=team/\n"))
	stack := testbackend.New(t, filepath.Join(dir, "state", "team"))
	grow(stack, 10)
	backend, err := ingest.Discover(t.Context(), dir, "")
	check(t, err)
	defer backend.Close()
	wantEqual(t, "location", backend.Location(), must(ingest.Location(stack.URL())))
}
