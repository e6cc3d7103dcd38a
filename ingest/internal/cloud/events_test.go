package cloud

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/cloudmock"
)

const urn = "urn:pulumi:prod::shop::a:b:C::"

func (f *fixture) events(update cloudmock.Update, events ...string) *state.Events {
	for _, event := range events {
		update.Events = append(update.Events, json.RawMessage(event))
	}
	got := must(f.add(update).Update(f.t.Context()))
	if text := must(json.Marshal(got)); bytes.Contains(text, []byte("planted")) {
		f.t.Errorf("a value was kept: %s", text)
	}
	return got.Events
}

func TestRecordedReplacements(t *testing.T) {
	packed := must(os.ReadFile("../../../testdata/messages/provider-cascade.events.jsonl.gz"))
	lines := strings.Split(strings.TrimSpace(string(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed))))))), "\n")
	f := newFixture(t, 0)
	f.mock.Configure(cloudmock.Settings{PageLimit: 7})
	causes := map[string]int{}
	for _, replacement := range f.events(cloudmock.Update{Counts: map[string]int{"replace": 1}}, lines...).Replacements {
		causes[strings.Join(replacement.Keys, ",")]++
	}
	wantEqual(t, causes, map[string]int{"agentPoolProfiles": 1, "kubeconfig": 1, "provider": 11})
}

func TestFailedUpdateKeepsNoText(t *testing.T) {
	diagnostic := func(name, severity, message string) string {
		return fmt.Sprintf(`{"diagnosticEvent":{"urn":%q,"severity":%q,"message":%q}}`, name, severity, message)
	}
	got := newFixture(t, 0).events(cloudmock.Update{Result: "failed"},
		`{"resourcePreEvent":{"metadata":{"op":"create-replacement","urn":"`+urn+`a","new":{"inputs":{"ami":"planted"}},
			"detailedDiff":{"data.planted":{"diffKind":"add-replace"},"[\"a.b\"].planted":{"diffKind":"update-replace"},"x":{"diffKind":"add"}}}}}`,
		diagnostic(urn+"a", "error", "<{%reset%}>StatusCode: 403, api error AccessDeniedException: planted is not authorized"),
		diagnostic("planted", "error", "plantedException: ErrorPlanted 404"),
		diagnostic(urn+"a", "warning", "quota"),
		`{"resOpFailedEvent":{"metadata":{"urn":"`+urn+`a"}}}`,
		`{"resOpFailedEvent":{"metadata":{"urn":"`+urn+`b"}}}`,
		`{"stdoutEvent":{"message":"planted"}}`,
	)
	wantEqual(t, *got, state.Events{
		Replacements: []state.ReplaceEvent{{URN: urn + "a", Keys: []string{`["a.b"]`, "data"}}},
		Errors: []state.ErrorEvent{
			{URN: urn + "a", Message: "AccessDenied; HTTP 403; not authorized"}, {Message: withheld}, {URN: urn + "b", Message: withheld},
		},
	})
}

func TestRefreshPhase(t *testing.T) {
	refresh := func(name, before, after string) string {
		return fmt.Sprintf(`{"resOutputsEvent":{"metadata":{"op":"refresh","urn":%q,"old":%s,"new":%s}}}`, urn+name, before, after)
	}
	both := func(properties string) string { return `{"inputs":` + properties + `,"outputs":` + properties + `}` }
	secret := func(text string) string {
		return `{"pw":{"4dabf18193072939515e22adb298388d":"1b47061264138c4ac30d75fd1eb44270","plaintext":"` + text + `"}}`
	}
	got := newFixture(t, 0).events(cloudmock.Update{Environment: map[string]string{"pulumi.flag.refresh": "set"}},
		refresh("drifted", both(`{"size":"a","tags":{"x":"y"}}`), both(`{"size":"planted","tags":{"x":"y","Owner":"planted"}}`)),
		refresh("gone", both(`{"size":1}`), "null"),
		refresh("reordered", both(`{"ids":["a","b"]}`), both(`{"ids":["b","a"],"none":[]}`)),
		refresh("ungoverned", `{"inputs":{"a":1},"outputs":{"a":1,"etag":"x"}}`, `{"inputs":{"a":1},"outputs":{"a":1,"etag":"y"}}`),
		refresh("secret", both(secret("a")), both(secret("planted"))),
		refresh("external", `{"external":true}`, "null"),
		refresh("bare", both(`{"a":1}`), `{}`),
	)
	wantEqual(t, *got, state.Events{Refreshed: []state.RefreshEvent{
		{URN: urn + "drifted", Paths: []string{"size", "tags.Owner"}}, {URN: urn + "gone", Gone: true},
	}})
}

func TestMissingEventsOnlyWarn(t *testing.T) {
	for _, fault := range []cloudmock.Fault{{Status: 403}, {Status: 404}, {Status: 500}, answer(200, `{"events":7}`)} {
		f := newFixture(t, 0)
		fault.Match = "/events"
		f.mock.Fail(fault)
		for range 2 {
			wantEqual(t, f.events(cloudmock.Update{Result: "failed"}), nil)
		}
		wantEqual(t, len(f.warnings), 1)
	}
}
