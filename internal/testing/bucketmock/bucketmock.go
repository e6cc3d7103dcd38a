// Package bucketmock serves files as S3, GCS and Azure would, as far as reading goes. It is for tests.
package bucketmock

import (
	"cmp"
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

// Secret is in every credential that Serve sets.
const Secret = "cGxhbnRlZHNlY3JldA"

// Bucket serves files below state/team/ in the dialects of S3, GCS and Azure.
type Bucket struct {
	T      *testing.T
	Scheme string
	Files  map[string]string
	// PageSize is how much a listing gives at once. The default is 2.
	PageSize int
	// Versioned keeps what Put replaces. Encrypted gives equal files different digests, as a KMS key does.
	Versioned, Encrypted bool
	// ListVersionsStatus and ReadVersionStatus, if set, answer those requests.
	ListVersionsStatus, ReadVersionStatus int

	Requests, Downloads atomic.Int32

	versions map[string][]version
	writes   int
}

// Serve starts handler, points the scheme's SDK at it with static credentials, and returns the backend's URL.
func Serve(t *testing.T, scheme string, handler http.Handler) (string, *httptest.Server) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	host := server.Listener.Addr().String()
	absent := filepath.Join(t.TempDir(), "absent")
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": Secret, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": absent, "AWS_SHARED_CREDENTIALS_FILE": absent, "AWS_PROFILE": "",
		"STORAGE_EMULATOR_HOST": host, "GOOGLE_OAUTH_ACCESS_TOKEN": Secret,
		"AZURE_STORAGE_KEY": "", "AZURE_STORAGE_SAS_TOKEN": "?sv=1&sig=" + Secret,
	} {
		t.Setenv(name, value)
	}
	return map[string]string{
		"s3":     "s3://state/team?region=us-east-1&disableSSL=true&s3ForcePathStyle=true&endpoint=" + host,
		"gs":     "gs://state/team/",
		"azblob": "azblob://state/team?storage_account=test&protocol=http&domain=" + host,
	}[scheme], server
}

func (f *Bucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		f.T.Errorf("%s %s is no read", r.Method, r.URL.Path)
	}
	f.Requests.Add(1)
	query := r.URL.Query()
	from, _ := strconv.Atoi(query.Get("continuation-token") + query.Get("version-id-marker") + query.Get("pageToken") + query.Get("marker"))
	wantsVersions := query.Has("versions") || query.Get("include") == "versions"
	id := query.Get("versionId") + query.Get("generation") + query.Get("versionid")
	switch {
	case wantsVersions && f.ListVersionsStatus != 0:
		w.WriteHeader(f.ListVersionsStatus)
	case wantsVersions:
		f.listVersions(w, query.Get("prefix"), from)
	case query.Has("prefix"):
		f.list(w, query.Get("prefix"), from)
	case id != "" && f.ReadVersionStatus != 0:
		w.WriteHeader(f.ReadVersionStatus)
	default:
		f.download(w, r, id)
	}
}

func (f *Bucket) download(w http.ResponseWriter, r *http.Request, id string) {
	_, key, _ := strings.Cut(r.URL.Path, "/team/")
	content, found := f.Files[key]
	if id != "" {
		content, found = f.findVersion(key, id)
	}
	if !found {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	f.Downloads.Add(1)
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Unix(1, 0), strings.NewReader(content))
}

func (f *Bucket) list(w http.ResponseWriter, prefix string, from int) {
	found := map[string]bool{}
	for key := range f.Files {
		if rest, below := strings.CutPrefix("team/"+key, prefix); below {
			found[prefix+strings.SplitAfter(rest, "/")[0]] = true
		}
	}
	names, next := pageOf(slices.Sorted(maps.Keys(found)), from, f.PageSize)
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
		file := f.present(strings.TrimPrefix(name, "team/"))
		tag, written := strconv.Itoa(file.id), file.written.Format(time.RFC3339)
		items = append(items, map[string]string{"name": name, "size": "1", "generation": tag, "updated": written})
		s3 += "<Contents><Key>" + name + "</Key><Size>1</Size><ETag>" + tag + "</ETag><LastModified>" + written + "</LastModified></Contents>"
		azure += "<Blob><Name>" + name + "</Name><Properties><Content-Length>1</Content-Length><Etag>" + tag +
			"</Etag><Last-Modified>" + file.written.Format(http.TimeFormat) + "</Last-Modified></Properties></Blob>"
	}
	w.Header().Set("Content-Type", "application/xml")
	switch f.Scheme {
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

func pageOf[T any](all []T, from, size int) (page []T, next string) {
	end := from + cmp.Or(size, 2)
	if end >= len(all) {
		return all[from:], ""
	}
	return all[from:end], strconv.Itoa(end)
}
