package query_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/ingest"
	"github.com/stackhist/hist/internal/testing/cloudmock"
	"github.com/stackhist/hist/internal/testing/testindex"
	"github.com/stackhist/hist/query"
)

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

	read(t, dir, result.Stack, func(h *query.History) {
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
