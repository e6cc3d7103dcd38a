package bucketmock

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// version is one write. Its id counts the bucket's writes from 1.
type version struct {
	id           int
	key, content string
	written      time.Time
}

// Put writes a file at a time of the bucket's clock, which shows only whole seconds.
func (f *Bucket) Put(key, content string, at time.Time) {
	if f.Files == nil {
		f.Files = map[string]string{}
	}
	if f.versions == nil {
		f.versions = map[string][]version{}
	}
	if !f.Versioned {
		delete(f.versions, key)
	}
	f.writes++
	f.Files[key] = content
	f.versions[key] = append(f.versions[key], version{f.writes, key, content, at.UTC().Truncate(time.Second)})
}

// Expire drops the versions that were replaced before a time, as a lifecycle rule does.
func (f *Bucket) Expire(before time.Time) {
	for key, versions := range f.versions {
		for len(versions) > 1 && versions[1].written.Before(before) {
			versions = versions[1:]
		}
		f.versions[key] = versions
	}
}

// present returns the newest version of a file. One that was not Put has a fixed time, and its
// size for an id, so that only the entity tag shows a change.
func (f *Bucket) present(key string) version {
	if versions := f.versions[key]; len(versions) > 0 {
		return versions[len(versions)-1]
	}
	return version{len(f.Files[key]), key, f.Files[key], time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func (f *Bucket) findVersion(key, id string) (content string, found bool) {
	for _, v := range f.versions[key] {
		if strconv.Itoa(v.id) == id {
			return v.content, true
		}
	}
	return "", false
}

func (f *Bucket) digest(v version) string {
	sum := md5.Sum([]byte(v.content))
	if f.Encrypted {
		sum = md5.Sum([]byte(strconv.Itoa(v.id)))
	}
	return base64.StdEncoding.EncodeToString(sum[:])
}

// listVersions goes by key, and then from the oldest version; S3 starts at the newest.
func (f *Bucket) listVersions(w http.ResponseWriter, prefix string, from int) {
	var all []version
	for _, key := range slices.Sorted(maps.Keys(f.versions)) {
		if rest, below := strings.CutPrefix("team/"+key, prefix); below && !strings.Contains(rest, "/") {
			all = append(all, f.versions[key]...)
			if f.Scheme == "s3" {
				slices.Reverse(all[len(all)-len(f.versions[key]):])
			}
		}
	}
	page, next := pageOf(all, from, f.PageSize)
	var items []map[string]string
	var s3, azure string
	for _, v := range page {
		name, size, written := "team/"+v.key, strconv.Itoa(len(v.content)), v.written.Format(time.RFC3339)
		s3ID, azureID := "null", ""
		if f.Versioned {
			s3ID, azureID = strconv.Itoa(v.id), fmt.Sprintf("<VersionId>%d</VersionId>", v.id)
		}
		items = append(items, map[string]string{
			"name": name, "size": size, "generation": strconv.Itoa(v.id), "timeCreated": written, "md5Hash": f.digest(v),
		})
		s3 += fmt.Sprintf("<Version><Key>%s</Key><VersionId>%s</VersionId><Size>%s</Size><ETag>%s</ETag><LastModified>%s</LastModified></Version>",
			name, s3ID, size, f.digest(v), written)
		azure += fmt.Sprintf("<Blob><Name>%s</Name>%s<Properties><Content-Length>%s</Content-Length><Content-MD5>%s</Content-MD5>"+
			"<Last-Modified>%s</Last-Modified></Properties></Blob>", name, azureID, size, f.digest(v), v.written.Format(http.TimeFormat))
	}
	w.Header().Set("Content-Type", "application/xml")
	switch f.Scheme {
	case "s3":
		if next != "" {
			s3 += "<IsTruncated>true</IsTruncated><NextKeyMarker>key</NextKeyMarker><NextVersionIdMarker>" + next + "</NextVersionIdMarker>"
		}
		_, _ = fmt.Fprintf(w, "<ListVersionsResult>%s</ListVersionsResult>", s3)
	case "azblob":
		_, _ = fmt.Fprintf(w, "<EnumerationResults><Blobs>%s</Blobs><NextMarker>%s</NextMarker></EnumerationResults>", azure, next)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"items": items, "nextPageToken": next})
	}
}
