package store

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"strconv"
	"strings"

	"cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"golang.org/x/oauth2"
	"google.golang.org/api/option"

	"github.com/stackhist/hist/ingest/internal/googleauth"
	"github.com/stackhist/hist/ingest/internal/remote"
)

var gcsService = service{
	signIn:    "sign in as for Pulumi: `gcloud auth application-default login`, GOOGLE_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN",
	rights:    "storage.objects.list and storage.objects.get (the role Storage Object Viewer)",
	errorCode: func(error) string { return "" },
	etag: func(item *blob.ListObject) string {
		var attributes storage.ObjectAttrs
		item.As(&attributes)
		return strconv.FormatInt(attributes.Generation, 10)
	},
}

type gcsPlace struct {
	address
	anonymous bool
	// endpoint is empty for Google's public cloud.
	endpoint string
}

func locateGCS(u *url.URL) place {
	query := u.Query()
	p := gcsPlace{address: newAddress(u)}
	p.anonymous, _ = strconv.ParseBool(query.Get("anonymous"))
	p.anonymous = p.anonymous || query.Get("access_id") == "-"
	if emulator := os.Getenv("STORAGE_EMULATOR_HOST"); emulator != "" {
		if !strings.Contains(emulator, "://") {
			emulator = "http://" + emulator
		}
		p.endpoint, p.anonymous = canonicalEndpoint(emulator), true
		p.identity.Set("emulator", p.endpoint)
	} else if universe := cmp.Or(query.Get("universe_domain"), "googleapis.com"); universe != "googleapis.com" {
		p.endpoint = "https://storage." + universe
		p.identity.Set("universe_domain", universe)
	}
	return p
}

func (p gcsPlace) open(ctx context.Context) (Store, error) {
	httpClient := newHTTPClient(remote.NewTransport())
	if !p.anonymous {
		tokens, err := googleauth.Tokens(ctx)
		if err != nil {
			return nil, p.setupError(err, gcsService.signIn)
		}
		httpClient.Transport = &oauth2.Transport{Source: tokens, Base: httpClient.Transport}
	}
	options := []option.ClientOption{option.WithHTTPClient(httpClient), option.WithoutAuthentication()}
	if p.endpoint != "" {
		options = append(options, option.WithEndpoint(p.endpoint+"/storage/v1/"))
	}
	client, err := storage.NewClient(ctx, options...)
	if err != nil {
		return nil, p.setupError(err, "check the URL")
	}
	client.SetRetry(storage.WithPolicy(storage.RetryNever))
	blobs, err := gcsblob.OpenBucket(ctx, nil, p.host, &gcsblob.Options{Client: client})
	if err != nil {
		return nil, p.setupError(err, "check the URL")
	}
	return &bucket{address: p.address, blobs: blobs, service: gcsService}, nil
}
