package query_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/cloudmock"
	"github.com/stackhist/hist/internal/testing/testindex"
	"github.com/stackhist/hist/query"
)

// ingestedFromMock returns an index of acme/shop/dev.
func ingestedFromMock(t *testing.T, mock *cloudmock.Server) (index.Dir, index.Stack) {
	server := httptest.NewServer(mock)
	defer server.Close()
	t.Setenv("PULUMI_HOME", t.TempDir())
	t.Setenv("PULUMI_ACCESS_TOKEN", cloudmock.Token)
	backend, err := ingest.Open(t.Context(), server.URL)
	check(t, err)
	defer backend.Close()
	dir := index.Dir{Path: t.TempDir()}
	result, err := backend.Ingest(t.Context(), dir, ingest.StackName{Org: "acme", Project: "shop", Stack: "dev"}, ingest.Options{})
	check(t, err)
	return dir, result.Stack
}

func TestWhatElsePulumiCloudKnows(t *testing.T) {
	s, vm := newStack(t), made("vm", 1, props{"size": "s"})
	s.Run(run{Environment: map[string]string{"vcs.kind": "github.com"}}, vm)
	s.Run(run{Counts: map[string]int{"update": 1}, Environment: map[string]string{"pulumi.flag.refresh": "set"}}, vm)
	s.Run(run{Failed: true, Environment: map[string]string{"ci.pr.number": "8"}}, vm)

	mock := cloudmock.New()
	check(t, mock.Load("acme", s.Dir))
	stack := mock.Stack("acme/shop/dev")
	const end = `{"cancelEvent":{}}`
	reading := func(size string) json.RawMessage {
		return fmt.Appendf(nil, `{"resOutputsEvent":{"metadata":{"op":"refresh","urn":%q,"old":{"inputs":{"size":"s"},"outputs":{"size":"s"}},`+
			`"new":{"inputs":{"size":%q},"outputs":{"size":%[2]q}}}}}`, s.URN("vm"), size)
	}
	stack.Edit(1, func(u *cloudmock.Update) { u.PullRequest = 7 })
	stack.Edit(2, func(u *cloudmock.Update) {
		u.Events = []json.RawMessage{reading("s"), []byte(`{"errorEvent":{"error":"the snapshot was repaired"}}`), []byte(end)}
	})
	stack.Edit(3, func(u *cloudmock.Update) {
		u.Events = []json.RawMessage{[]byte(`{"diagnosticEvent":{"severity":"info#err","message":"undefined: bucket"}}`), []byte(end)}
	})
	now := s.Clock.Unix()
	stack.AddDriftRun(cloudmock.DriftRun{Time: now + 3600})
	stack.AddDriftRun(cloudmock.DriftRun{Time: now + 7200, Detected: true, Events: []json.RawMessage{reading("xl"), []byte(end)}})
	stack.AddDriftRun(cloudmock.DriftRun{Time: now + 10800, Detected: true})

	dir, label := ingestedFromMock(t, mock)
	read(t, dir, label, func(h *query.History) {
		d, err := h.Doctor(query.Filter{All: true})
		check(t, err)
		expect(t, d.Drift, describeDrift, "vm size changed 3 open")
		cites(t, d.Drift[0].Finding, "between the preview of 2025-01-01 04:00 UTC and the preview of 2025-01-01 05:00 UTC",
			"pull request https://github.com/acme/infra/pull/7")
		cites(t, d.Failures[0].Finding, "undefined: bucket", "pull request #8")
		if summary := d.Failures[0].Summary; summary != "update 3 failed, with an error that names no resource" {
			t.Error(summary)
		}
		want := []string{
			"The drift run of 2025-01-01 06:00 UTC may have found more than hist shows: its events are missing or cut short.",
			"In version 2, which succeeded, Pulumi's engine reported a fault of its own: the snapshot was repaired",
		}
		if !slices.Equal(d.Notes, want) {
			t.Errorf("notes: %q", d.Notes)
		}
	})
}

func TestEngineEventsTurnGuessesIntoFacts(t *testing.T) {
	s := newStack(t)
	s.Up(made("vm", 1, props{"image": "a", "zone": "a"}))
	vm := made("vm", 2, props{"image": "b", "zone": "b"})
	s.Run(run{Counts: map[string]int{"replace": 1}}, vm)
	s.Run(run{Counts: map[string]int{"update": 1}, Environment: map[string]string{"pulumi.flag.refresh": "set"}}, vm)
	s.Run(run{Failed: true}, vm)

	mock := cloudmock.New()
	check(t, mock.Load("acme", s.Dir))
	for version, event := range map[int]string{
		2: `{"resourcePreEvent":{"metadata":{"op":"replace","urn":%q,"keys":["zone"],"new":{"inputs":{"zone":"planted"}}}}}`,
		3: `{"resOutputsEvent":{"metadata":{"op":"refresh","urn":%q,"old":{"inputs":{"image":"b"},"outputs":{"image":"b"}},"new":{"outputs":{"image":"c","password":"planted"}}}}}`,
		4: `{"diagnosticEvent":{"urn":%q,"severity":"error","message":"AccessDenied: token=planted is not authorized"}}`,
	} {
		mock.Stack("acme/shop/dev").Edit(version, func(u *cloudmock.Update) { u.Events = []json.RawMessage{fmt.Appendf(nil, event, s.URN("vm"))} })
	}
	dir, label := ingestedFromMock(t, mock)
	read(t, dir, label, func(h *query.History) {
		d, err := h.Doctor(query.Filter{All: true})
		check(t, err)
		expect(t, d.Replacements.Replacements, describeReplacement, "vm from vm [zone] input")
		expect(t, d.Drift, describeDrift, "vm image changed 3 reverted")
		cites(t, d.Failures[0].Finding, "Thing vm", "AccessDenied")
		if !d.Cascades[0].Certain || len(d.Notes) > 0 {
			t.Errorf("certain %v, notes %q", d.Cascades[0].Certain, d.Notes)
		}
	})
	if bytes.Contains(testindex.Bytes(t, dir.Path), []byte("planted")) {
		t.Error("the index holds a credential from the events")
	}
}
