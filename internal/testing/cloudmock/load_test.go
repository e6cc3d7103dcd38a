package cloudmock

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestLoadServesBothLayouts(t *testing.T) {
	history := &fstest.MapFile{Data: []byte(`{"kind":"resource-import","result":"failed","config":{"a:pw":{"secure":"QUJD"}}}`)}
	checkpoint := &fstest.MapFile{Data: []byte(`{"version":3,"checkpoint":{"latest":{"resources":[{"urn":"urn:pulumi:s::old::t::n"}]}}}`)}
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		".pulumi/history/shop/prod/prod-1.history.json":       history,
		".pulumi/history/shop/prod/prod-1.history.json.attrs": {},
		".pulumi/history/shop/prod/prod-1.checkpoint.json":    checkpoint,
		".pulumi/history/shop/prod/prod-2.history.json":       history,
		".pulumi/history/dev/dev-1.history.json":              history,
		".pulumi/history/dev/dev-1.checkpoint.json":           checkpoint,
	})
	if err != nil {
		t.Fatal(err)
	}
	server := New()
	if err := server.Load("acme", dir); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"old/dev":             `"version":1`,
		"shop/prod":           `"version":2`,
		"shop/prod/updates":   `{"a:pw":{"object":false,"secret":true,"string":"QUJD"}}`,
		"shop/prod/updates/2": `"kind":"update"`,
		"shop/prod/export/1":  `{"version":3,"deployment":{"resources":`,
		"shop/prod/export/2":  `"code":404`,
	} {
		request, response := httptest.NewRequest(http.MethodGet, "/api/stacks/acme/"+path, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "token "+Token)
		server.ServeHTTP(response, request)
		if !strings.Contains(response.Body.String(), want) {
			t.Errorf("%s gave %s, without %s", path, response.Body, want)
		}
	}
}
