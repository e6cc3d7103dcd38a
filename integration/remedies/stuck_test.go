package remedies

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// fails runs Pulumi, which must fail, and returns what hist explains of its output.
func (s *stack) fails(args ...string) findings {
	s.t.Helper()
	s.SetProgram(s.program())
	result := s.TryPulumi(args...)
	if !strings.Contains(result.Output(), "error") {
		s.t.Fatalf("pulumi %v did not fail:\n%s", args, result.Output())
	}
	s.t.Log(result.Output())
	return s.explain(result.Output())
}

func (s *stack) explain(text string) findings {
	s.t.Helper()
	s.WriteFile("output.txt", []byte(text))
	var answer struct{ Explanations findings }
	must(s.t, json.Unmarshal([]byte(s.Hist("explain", "--json", "output.txt").Stdout), &answer))
	return answer.Explanations
}

func (s *stack) previewed() findings {
	s.t.Helper()
	s.SetProgram(s.program())
	return s.explain(s.Pulumi("preview", "--diff").Output())
}

func TestAnObjectThatExistsAlready(t *testing.T) {
	t.Parallel()
	s := deploy(t, toy.Resource{Name: "reader", Type: toy.UniqueType, Inputs: toy.Props{"name": "shop-reader"}})
	s.Pulumi("state", "delete", "--yes", "urn:pulumi:dev::shop::"+toy.UniqueType+"::reader")

	s.run(s.fails("up", "--yes", "--skip-preview").prescribed(t, "import", "reader"))
	s.up()
	s.Pulumi("preview", "--refresh", "--expect-no-changes")
}

func TestATokenThatOnlyTheStateStillHas(t *testing.T) {
	t.Parallel()
	s := deploy(t, toy.Resource{Name: "dns", Type: toy.ProviderType, Inputs: toy.Props{toy.TokenInput: "first"}},
		toy.Resource{Name: "record", Provider: "dns"})
	must(t, s.Cloud.Accept("second"))
	s.resource("dns").Inputs[toy.TokenInput] = "second"

	s.run(s.fails("refresh", "--yes", "--skip-preview").prescribed(t, "run-program", "dns"))
}

func TestALockThatAKilledRunLeft(t *testing.T) {
	t.Parallel()
	backend := harness.Folder(t)
	s := &stack{harness.NewProject(t, backend, "shop"), t, []toy.Resource{{Name: "orders"}}}
	s.Env = append(s.Env, "PULUMI_SKIP_CONFIRMATIONS=true")
	s.Pulumi("stack", "init", "dev")
	s.up()
	backend.Put(t, ".pulumi/locks/organization/shop/dev/0a1b2c3d.json", []byte(`{"pid":41,"username":"runner","hostname":"ci-7","timestamp":"2026-01-03T10:00:00Z"}`))

	s.run(s.fails("up", "--yes", "--skip-preview").prescribed(t, "cancel", "runner@ci-7"))
	s.up()
	s.mustBeWell()
}

func TestAPassphraseThatWasChanged(t *testing.T) {
	t.Parallel()
	s := deploy(t, toy.Resource{Name: "db", Inputs: toy.Props{"password": toy.Secret("hunter2")}})
	change := s.Command(harness.Tool(t, "pulumi"), "stack", "change-secrets-provider", "passphrase")
	change.Stdin = strings.NewReader("another-one\n")
	if out, err := change.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	old := s.Env
	s.Env = append(slices.Clip(old), "PULUMI_CONFIG_PASSPHRASE=another-one")
	s.up()
	current := s.Env

	s.Env = old
	advice := s.fails("preview").prescribed(t, "use-key", "salt")
	if shown := s.run(advice); !strings.Contains(shown, "salt changed") || printed(t, advice, `that (\S+) was written`)[0] != "2" {
		t.Errorf("%+v shows:\n%s", advice, shown)
	}
	s.Env = current
	s.mustBeWell()
}

func TestAPluginThatTheStateStillPins(t *testing.T) {
	t.Parallel()
	s := deploy(t, toy.Resource{Name: "old", Type: toy.ProviderType, Inputs: toy.Props{"version": "1.0.0"}},
		toy.Resource{Name: "files", Provider: "old"})
	self, err := os.Executable()
	must(t, err)
	s.Env = append(s.Env, "PULUMI_IGNORE_AMBIENT_PLUGINS=true")
	language := filepath.Join(s.Home, "plugin", "pulumi-language-toy")
	plugin := filepath.Join(s.Home, "plugin", "pulumi-resource-toy")
	must(t, os.MkdirAll(filepath.Dir(plugin), 0o700))
	for _, path := range []string{language, plugin} {
		must(t, os.WriteFile(path, fmt.Appendf(nil, "#!/bin/bash\nexec -a %s %q \"$@\"\n", filepath.Base(path), self), 0o700))
	}
	s.Pulumi("plugin", "install", "language", "toy", "1.0.0", "--file", language)

	install := s.fails("refresh", "--yes", "--skip-preview").prescribed(t, "install-plugin", "files")
	install.Command += " --file " + plugin // in the place of a download
	s.run(install)
	s.Refresh()
}

func TestARenameIsCaughtInItsPreview(t *testing.T) {
	t.Parallel()
	s := deploy(t, named("old"))
	s.resources = []toy.Resource{named("new")}

	alias := printed(t, s.previewed().prescribed(t, "alias", "live"), `aliases: \["(.*)"\]`)[0]
	s.resource("new").Aliases = []string{alias}
	s.up()
	if !s.objectExists() {
		t.Error("the object is gone")
	}
	s.mustBeWell()
}

func TestADeletionOfASharedObjectIsCaughtInItsPreview(t *testing.T) {
	t.Parallel()
	s := deploy(t, named("a"), named("b"))
	s.remove("b")

	s.run(s.previewed().prescribed(t, "forget-entry", "deleting"))
	s.up()
	if !s.objectExists() {
		t.Error("the object is gone")
	}
	s.mustBeWell()
}
