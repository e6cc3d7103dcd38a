package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"testing"
)

// GCS starts fake-gcs-server and returns a gs:// backend in it.
func GCS(t testing.TB) *Backend {
	t.Helper()
	port := freePort(t)
	address := loopback + ":" + port
	cmd := serverCommand(t, Tool(t, "fake-gcs-server"), "-scheme", "http", "-host", loopback, "-port", port,
		"-backend", "memory", "-public-host", address, "-data", t.TempDir(), "-log-level", "error")
	server := gcs("http://" + address)
	serve(t, cmd, func(ctx context.Context) error {
		_, err := server.call(ctx, http.MethodPost, "/storage/v1/b", fmt.Appendf(nil, `{"name":%q}`, bucketName))
		return err
	})
	return &Backend{
		URL: "gs://" + bucketName + "/" + bucketPrefix,
		// Without a token Pulumi looks for default credentials, even for an emulator.
		Env:    []string{"STORAGE_EMULATOR_HOST=" + address, "GOOGLE_OAUTH_ACCESS_TOKEN=" + testPassword},
		prefix: bucketPrefix + "/",
		store:  server,
		keepVersions: func(ctx context.Context) error {
			_, err := server.call(ctx, http.MethodPatch, "/storage/v1/b/"+bucketName, []byte(`{"versioning":{"enabled":true}}`))
			return err
		},
	}
}

// gcs is the address of an emulator. It is called over plain HTTP because the SDK learns of an
// emulator from the process's environment, which parallel tests share.
type gcs string

const gcsObjects = "/storage/v1/b/" + bucketName + "/o"

func (g gcs) readAll(ctx context.Context) (map[string][]byte, error) {
	// The emulator sends one page unless a page size is asked for.
	data, err := g.call(ctx, http.MethodGet, gcsObjects, nil)
	if err != nil {
		return nil, err
	}
	var list struct{ Items []struct{ Name string } }
	if err := json.Unmarshal(data, &list); err != nil {
		return nil, err
	}
	objects := map[string][]byte{}
	for _, item := range list.Items {
		if objects[item.Name], err = g.call(ctx, http.MethodGet, gcsObjects+"/"+url.PathEscape(item.Name)+"?alt=media", nil); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func (g gcs) write(ctx context.Context, key string, data []byte) error {
	_, err := g.call(ctx, http.MethodPost, "/upload"+gcsObjects+"?uploadType=media&name="+url.QueryEscape(key), data)
	return err
}

func (g gcs) remove(ctx context.Context, key string) error {
	_, err := g.call(ctx, http.MethodDelete, gcsObjects+"/"+url.PathEscape(key), nil)
	return err
}

func (g gcs) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, string(g)+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	// Asked for by name, gzip comes as it is stored.
	req.Header.Set("Accept-Encoding", "gzip")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s", method, path, resp.Status)
	}
	return io.ReadAll(resp.Body)
}
