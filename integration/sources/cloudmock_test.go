package sources_test

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
	"github.com/stackhist/hist/internal/testing/cloudmock"
)

func serveCloudMock(t *testing.T) (*cloudmock.Server, *harness.Backend) {
	mock := cloudmock.New()
	server := httptest.NewServer(mock)
	t.Cleanup(server.Close)
	return mock, &harness.Backend{URL: server.URL, Env: []string{"PULUMI_ACCESS_TOKEN=" + cloudmock.Token}}
}

// The mock serves what the real CLI wrote, its engine events included, and the real CLI reads it back.
func TestPulumiAcceptsTheCloudMock(t *testing.T) {
	t.Parallel()
	folder := harness.Folder(t)
	author := harness.NewProject(t, folder, "shop")
	author.Env = append(author.Env, "PULUMI_DEBUG_COMMANDS=true") // for --event-log
	author.Pulumi("stack", "init", "dev")
	author.Pulumi("config", "set", "tier", "gold")
	eventLog := filepath.Join(t.TempDir(), "events.jsonl")
	var exports []map[string]any
	for _, zone := range []string{"a", "b"} {
		disk := toy.Resource{Name: "disk", ReplaceOnChanges: []string{"zone"}, Inputs: toy.Props{"zone": zone}}
		author.Up(toy.Program{Resources: []toy.Resource{disk}}, "--message", "Move to "+zone, "--event-log", eventLog)
		exports = append(exports, decoded[map[string]any](t, author.Pulumi("stack", "export").Stdout))
	}
	mock, backend := serveCloudMock(t)
	mock.Configure(cloudmock.Settings{DefaultOrg: "acme", PageLimit: 4})
	events, err := os.ReadFile(eventLog)
	if err == nil {
		err = mock.Load("acme", strings.TrimPrefix(folder.URL, "file://"))
	}
	if err != nil {
		t.Fatal(err)
	}
	mock.Stack("acme/shop/dev").Edit(2, func(u *cloudmock.Update) {
		for line := range strings.Lines(string(events)) {
			u.Events = append(u.Events, json.RawMessage(line))
		}
	})
	mock.Create("acme/shop/other")

	// From here on, both programs know the backend only from `pulumi login`.
	p := harness.NewProject(t, backend, "shop")
	p.Pulumi("login", backend.URL)
	p.Env = append(p.Env, "PULUMI_BACKEND_URL=", "PULUMI_ACCESS_TOKEN=")
	p.Pulumi("stack", "select", "dev")

	type update struct {
		Version       int
		Kind, Message string
		Config        map[string]struct{ Value string }
	}
	config := map[string]struct{ Value string }{"shop:tier": {"gold"}}
	history := decoded[[]update](t, p.Pulumi("stack", "history", "--json").Stdout)
	if want := []update{{2, "update", "Move to b", config}, {1, "update", "Move to a", config}}; !reflect.DeepEqual(history, want) {
		t.Errorf("history = %v, want %v", history, want)
	}
	if out := p.Pulumi("stack", "history", "events", cloudmock.UpdateID(2), "--all").Stdout; !strings.Contains(out, "replace") || !strings.Contains(out, "disk") {
		t.Errorf("the events show no replacement:\n%s", out)
	}
	if out := p.Hist("doctor").Output(); !strings.Contains(out, "acme/shop/dev") {
		t.Errorf("a bare doctor did not take Pulumi's stack:\n%s", out)
	}
	for i, want := range exports {
		version := strconv.Itoa(i + 1)
		for program, result := range map[string]harness.Result{"pulumi": p.Pulumi("stack", "export", "--version", version), "hist": p.Hist("export", version)} {
			if got := decoded[map[string]any](t, result.Stdout); !reflect.DeepEqual(got, want) {
				t.Errorf("%s exports version %s as %v\nwant %v", program, version, got, want)
			}
		}
	}
}
