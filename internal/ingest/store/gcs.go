package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/stackhist/hist/internal/ingest/googleauth"
	"github.com/stackhist/hist/internal/ingest/remote"
)

var gcsService = service{
	signIn:        "sign in as for Pulumi: `gcloud auth application-default login`, GOOGLE_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN",
	rights:        "storage.objects.list and storage.objects.get (the role Storage Object Viewer)",
	versionRights: "storage.objects.list and storage.objects.get",
	errorCode:     func(error) string { return "" },
}

type gcsPlace struct {
	address
	anonymous bool
	endpoint  string
}

func locateGCS(u *url.URL) place {
	query := u.Query()
	p := gcsPlace{address: newAddress(u), endpoint: "https://storage." + googleauth.Universe()}
	p.anonymous, _ = strconv.ParseBool(query.Get("anonymous"))
	p.anonymous = p.anonymous || query.Get("access_id") == "-"
	if emulator := os.Getenv("STORAGE_EMULATOR_HOST"); emulator != "" {
		if !strings.Contains(emulator, "://") {
			emulator = "http://" + emulator
		}
		p.endpoint, p.anonymous = canonicalEndpoint(emulator), true
		p.identity.Set("emulator", p.endpoint)
	} else if universe := cmp.Or(query.Get("universe_domain"), googleauth.PublicUniverse); universe != googleauth.PublicUniverse {
		p.endpoint = "https://storage." + universe
		p.identity.Set("universe_domain", universe)
	}
	return p
}

func (p gcsPlace) open(ctx context.Context) (Store, error) {
	client := plainClient()
	if !p.anonymous {
		tokens, err := googleauth.Tokens(ctx)
		if err != nil {
			return nil, p.setupError(err, gcsService.signIn)
		}
		// The token is added once, so that the client can drop it at a redirect.
		client = (&oauth2.Transport{Source: tokens, Base: client}).RoundTrip
	}
	return newBucket(p.address, gcsService, gcsObjects{client, p.endpoint + "/storage/v1/b/" + url.PathEscape(p.host) + "/o"}), nil
}

// gcsObjects speaks the JSON API. For these few requests, even Google's REST client would add
// some 60 packages to the build.
type gcsObjects struct {
	client remote.Sender
	url    string
}

type gcsListing struct {
	NextPageToken string
	Prefixes      []string
	Items         []struct {
		Name, Generation, MD5Hash string
		Size                      int64 `json:",string"`
		TimeCreated, Updated      time.Time
	}
}

func (g gcsObjects) listWith(ctx context.Context, query url.Values, prefix, token string) (answer gcsListing, err error) {
	maps.Copy(query, url.Values{"prefix": {prefix}, "delimiter": {"/"}, "maxResults": {strconv.Itoa(pageSize)}})
	if token != "" {
		query.Set("pageToken", token)
	}
	body, _, err := g.get(ctx, g.url+"?"+query.Encode())
	if err != nil {
		return answer, err
	}
	defer body.Close()
	err = json.NewDecoder(body).Decode(&answer)
	return answer, err
}

func (g gcsObjects) list(ctx context.Context, prefix, token string) (page, error) {
	answer, err := g.listWith(ctx, url.Values{"fields": {"nextPageToken,prefixes,items(name,size,updated,generation)"}}, prefix, token)
	found := page{dirs: answer.Prefixes, next: answer.NextPageToken}
	for _, item := range answer.Items {
		found.files = append(found.files, listedFile{item.Name, item.Size, item.Updated, item.Generation})
	}
	return found, err
}

func (g gcsObjects) listVersions(ctx context.Context, prefix, token string) (versionPage, error) {
	query := url.Values{"versions": {"true"}, "fields": {"nextPageToken,items(name,size,timeCreated,generation,md5Hash)"}}
	answer, err := g.listWith(ctx, query, prefix, token)
	found := versionPage{next: answer.NextPageToken}
	for _, item := range answer.Items {
		found.versions = append(found.versions,
			Version{Name: item.Name, ID: item.Generation, Written: item.TimeCreated, Size: item.Size, Digest: item.MD5Hash})
	}
	return found, err
}

func (g gcsObjects) download(ctx context.Context, key, version string) (io.ReadCloser, int64, error) {
	query := url.Values{"alt": {"media"}}
	if version != "" {
		query.Set("generation", version)
	}
	return g.get(ctx, g.url+"/"+url.PathEscape(key)+"?"+query.Encode())
}

func (g gcsObjects) get(ctx context.Context, url string) (io.ReadCloser, int64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, 0, err
	}
	response, err := g.client.Do(request)
	if err != nil {
		return nil, 0, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, 0, errors.New(response.Status)
	}
	return response.Body, response.ContentLength, nil
}
