package diy

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"

	"cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/option"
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

func (p gcsPlace) open(ctx context.Context) (store, error) {
	httpClient := newHTTPClient(defaultTransport())
	if !p.anonymous {
		tokens, err := googleTokens(ctx)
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
	return &bucket{p.address, blobs, gcsService}, nil
}

// googleTokens looks where Pulumi does, which is in two more places than gocloud.
func googleTokens(ctx context.Context) (oauth2.TokenSource, error) {
	// Tokens are renewed long after the context of Open may have ended.
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{Timeout: stallLimit})
	if text := os.Getenv("GOOGLE_CREDENTIALS"); text != "" {
		//nolint:staticcheck // the user's own credential, of any type, as Pulumi takes it
		credentials, err := google.CredentialsFromJSON(ctx, []byte(text), storage.ScopeReadOnly)
		if err != nil {
			return nil, errors.New("GOOGLE_CREDENTIALS does not hold the JSON of a credential (a path goes in GOOGLE_APPLICATION_CREDENTIALS)")
		}
		return credentials.TokenSource, nil
	}
	if token := os.Getenv("GOOGLE_OAUTH_ACCESS_TOKEN"); token != "" {
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), nil
	}
	return google.DefaultTokenSource(ctx, "https://www.googleapis.com/auth/cloud-platform")
}
