// Package googleauth finds Google credentials where Pulumi does, which is in two more places than
// Google's own libraries look.
package googleauth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

const (
	scope        = "https://www.googleapis.com/auth/cloud-platform"
	renewalLimit = 20 * time.Second
)

// PublicUniverse is the domain of Google's public cloud.
const PublicUniverse = "googleapis.com"

// Universe returns the domain of Google's services, as its own libraries choose it.
func Universe() string { return cmp.Or(os.Getenv("GOOGLE_CLOUD_UNIVERSE_DOMAIN"), PublicUniverse) }

// Tokens returns a source of access tokens. It outlives ctx.
func Tokens(ctx context.Context) (oauth2.TokenSource, error) {
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{Timeout: renewalLimit})
	if text := os.Getenv("GOOGLE_CREDENTIALS"); text != "" {
		//nolint:staticcheck // the user's own credential, of any type, as Pulumi takes it
		credentials, err := google.CredentialsFromJSON(ctx, []byte(text), scope)
		if err != nil {
			return nil, errors.New("GOOGLE_CREDENTIALS does not hold the JSON of a credential (a path goes in GOOGLE_APPLICATION_CREDENTIALS)")
		}
		return credentials.TokenSource, nil
	}
	if token := os.Getenv("GOOGLE_OAUTH_ACCESS_TOKEN"); token != "" {
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), nil
	}
	return google.DefaultTokenSource(ctx, scope)
}
