package diy

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const plantedSecret = "cGxhbnRlZHNlY3JldA"

// fakeBucket serves files below state/team/ in the dialects of S3, GCS and Azure, two to a page.
type fakeBucket struct {
	t         *testing.T
	scheme    string
	files     map[string]string
	downloads atomic.Int32
}

// serve starts handler, points the scheme's SDK at it with static credentials, and returns the backend's URL.
func serve(t *testing.T, scheme string, handler http.Handler) (string, *httptest.Server) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	host := server.Listener.Addr().String()
	absent := filepath.Join(t.TempDir(), "absent")
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": plantedSecret, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": absent, "AWS_SHARED_CREDENTIALS_FILE": absent, "AWS_PROFILE": "",
		"STORAGE_EMULATOR_HOST": host, "GOOGLE_OAUTH_ACCESS_TOKEN": plantedSecret,
		"AZURE_STORAGE_KEY": "", "AZURE_STORAGE_SAS_TOKEN": "?sv=1&sig=" + plantedSecret,
	} {
		t.Setenv(name, value)
	}
	pause := firstPause
	firstPause = time.Millisecond
	t.Cleanup(func() { firstPause = pause })
	return map[string]string{
		"s3":     "s3://state/team?region=us-east-1&disableSSL=true&s3ForcePathStyle=true&endpoint=" + host,
		"gs":     "gs://state/team/",
		"azblob": "azblob://state/team?storage_account=test&protocol=http&domain=" + host,
	}[scheme], server
}

func (f *fakeBucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		f.t.Errorf("%s %s is no read", r.Method, r.URL.Path)
	}
	query := r.URL.Query()
	if query.Has("prefix") {
		from, _ := strconv.Atoi(query.Get("continuation-token") + query.Get("pageToken") + query.Get("marker"))
		f.list(w, query.Get("prefix"), from)
		return
	}
	_, key, _ := strings.Cut(r.URL.Path, "/team/")
	content, found := f.files[key]
	if !found {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	f.downloads.Add(1)
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Unix(1, 0), strings.NewReader(content))
}

func (f *fakeBucket) list(w http.ResponseWriter, prefix string, from int) {
	found := map[string]bool{}
	for key := range f.files {
		if rest, below := strings.CutPrefix("team/"+key, prefix); below {
			found[prefix+strings.SplitAfter(rest, "/")[0]] = true
		}
	}
	names, next := slices.Sorted(maps.Keys(found))[from:], ""
	if len(names) > 2 {
		names, next = names[:2], strconv.Itoa(from+2)
	}
	var dirs []string
	var items []map[string]string
	var s3, azure string
	for _, name := range names {
		if strings.HasSuffix(name, "/") {
			dirs = append(dirs, name)
			s3 += "<CommonPrefixes><Prefix>" + name + "</Prefix></CommonPrefixes>"
			azure += "<BlobPrefix><Name>" + name + "</Name></BlobPrefix>"
			continue
		}
		// Size and time hold still, so that only the entity tag shows a change.
		tag := strconv.Itoa(len(f.files[strings.TrimPrefix(name, "team/")]))
		items = append(items, map[string]string{"name": name, "size": "1", "generation": tag})
		s3 += "<Contents><Key>" + name + "</Key><Size>1</Size><ETag>" + tag + "</ETag><LastModified>2025-01-01T00:00:00Z</LastModified></Contents>"
		azure += "<Blob><Name>" + name + "</Name><Properties><Content-Length>1</Content-Length><Etag>" + tag +
			"</Etag><Last-Modified>Wed, 01 Jan 2025 00:00:00 GMT</Last-Modified></Properties></Blob>"
	}
	w.Header().Set("Content-Type", "application/xml")
	switch f.scheme {
	case "s3":
		if next != "" {
			s3 += "<IsTruncated>true</IsTruncated><NextContinuationToken>" + next + "</NextContinuationToken>"
		}
		_, _ = fmt.Fprintf(w, "<ListBucketResult>%s</ListBucketResult>", s3)
	case "azblob":
		_, _ = fmt.Fprintf(w, "<EnumerationResults><Blobs>%s</Blobs><NextMarker>%s</NextMarker></EnumerationResults>", azure, next)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"items": items, "prefixes": dirs, "nextPageToken": next})
	}
}
