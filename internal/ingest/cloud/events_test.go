package cloud

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/cloudmock"
)

const urn = "urn:pulumi:prod::shop::a:b:C::"

func (f *fixture) events(update cloudmock.Update, events ...string) *state.Events {
	for _, event := range events {
		update.Events = append(update.Events, json.RawMessage(event))
	}
	return must(f.add(update).Update(f.t.Context())).Events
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

func TestCleanEventsDifferFromNone(t *testing.T) {
	f := newFixture(t, 0)
	refreshing := cloudmock.Update{Environment: map[string]string{"pulumi.flag.refresh": "set"}}
	wantEqual(t, f.events(refreshing), nil)
	wantEqual(t, f.events(refreshing, `{"summaryEvent":{}}`), &state.Events{Whole: true})
	refreshing.Environment = map[string]string{"pulumi.env.PULUMI_OPTION_REFRESH": "set"}
	wantEqual(t, f.events(refreshing, `{"resourcePreEvent":{"metadata":{"op":"refresh","urn":"`+urn+`a"}}}`, `{"summaryEvent":{}}`),
		&state.Events{Whole: true, Read: true})
}

func TestAProgramsErrorExplainsAFailedUpdate(t *testing.T) {
	got := newFixture(t, 0).events(cloudmock.Update{Result: "failed"},
		`{"diagnosticEvent":{"severity":"info#err","message":"<{%reset%}>KeyError: `+cloudmock.Token+`<{%reset%}>"}}`)
	wantEqual(t, got.Errors, []state.ErrorEvent{{Message: "KeyError: [secret]"}})
}

func TestOnlyRecentUpdatesAreAskedForPathsAndPullRequests(t *testing.T) {
	f := newFixture(t, 0)
	step := fmt.Appendf(nil, `{"resourcePreEvent":{"metadata":{"op":"update","urn":%q,"diffs":["tags"]}}}`, urn+"a")
	for i := range recentUpdates + 2 {
		environment := map[string]string{"vcs.kind": "github.com"}
		if i == 0 {
			environment["ci.pr.number"] = "7"
		}
		f.stack.Add(cloudmock.Update{Counts: map[string]int{"update": 1}, Environment: environment, PullRequest: 100 + i, Events: []json.RawMessage{step}})
	}
	var got []*state.Update
	for _, entry := range f.list().Entries {
		got = append(got, must(entry.Update(t.Context())))
	}
	wantEqual(t, []string{got[0].PullRequest, got[1].PullRequest, got[2].PullRequest}, []string{"7", "", "https://github.com/acme/infra/pull/102"})
	wantEqual(t, got[2].Events.Steps, []state.StepEvent{{URN: urn + "a", Op: "update", Paths: []string{"tags"}}})
	wantEqual(t, []int{len(f.mock.Requests("/events")), len(f.mock.Requests("/timeline"))}, []int{recentUpdates, recentUpdates})
}

func TestTheNewestDriftRunsAreFoundAtEitherEnd(t *testing.T) {
	for _, oldestFirst := range []bool{false, true} {
		f := newFixture(t, 0)
		f.mock.Configure(cloudmock.Settings{OldestFirst: oldestFirst, PageLimit: 25})
		for i := range 77 {
			f.stack.AddDriftRun(cloudmock.DriftRun{Time: int64(1 + i)})
		}
		f.stack.AddDriftRun(cloudmock.DriftRun{Time: 78, Status: "running"})
		got := must(f.Previews(t.Context(), prod, func(id string) bool { return id == "drift-70" }))
		wantEqual(t, []int64{int64(len(got)), got["drift-58"].Time, got["drift-77"].Time}, []int64{recentUpdates - 1, 58, 77})
		wantEqual(t, len(f.mock.Requests("/events")), 0)
	}
}

func TestAPreviewIsNoRunningUpdate(t *testing.T) {
	f := newFixture(t, 1)
	for kind, want := range map[string]bool{"preview": false, "Pupdate": false, "Prefresh": false, "update": true, "other": true} {
		f.stack.SetPreviewing(kind)
		_, running, err := f.Export(t.Context(), prod)
		wantEqual(t, []any{kind, running, f.list().Locked, err}, []any{kind, want, want, nil})
	}
}

func TestAnExportThatKeepsFailingIsAGapUnlessAllDo(t *testing.T) {
	f := newFixture(t, 3)
	fetch := func(version int) error { return f.list().Entries[version-1].State(t.Context(), new(bytes.Buffer)) }
	f.mock.Fail(cloudmock.Fault{Match: "/export/", Status: 500})
	wantEqual(t, errors.Is(fetch(1), source.ErrGone), true)
	wantEqual(t, len(f.warnings) == 1 && strings.Contains(f.warnings[0], "HTTP 500"), true)
	_, damaged := errors.AsType[*source.DamageError](fetch(3))
	wantEqual(t, damaged, true)

	f.mock.Fail(cloudmock.Fault{Match: "/export", Status: 500})
	if err := fetch(1); err == nil || errors.Is(err, source.ErrGone) {
		t.Errorf("an outage gives %v", err)
	}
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
