package keys

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"regexp"

	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"

	"github.com/stackhist/hist/internal/ingest/googleauth"
	"github.com/stackhist/hist/internal/ingest/remote"
)

const googleDataParameter = "additional_authenticated_data"

var googleKMS = keyService{
	unwrap:     unwrapGoogle,
	parameters: []string{googleDataParameter},
	remedy:     "check the Google credentials and the cloudkms.cryptoKeyVersions.useToDecrypt permission",
}

// googleKeyName admits no name that could be another method's path.
var googleKeyName = regexp.MustCompile(`^projects/\w[\w.:-]*/locations/[\w-]+/keyRings/[\w-]+/cryptoKeys/[\w-]+$`)

// googleEndpoint is replaced by tests.
var googleEndpoint = func() string { return "https://cloudkms." + googleauth.Universe() }

// unwrapGoogle makes the one request itself: even Google's REST client would add some 60 packages
// to the build.
func unwrapGoogle(ctx context.Context, key keyURL, wrapped []byte) ([]byte, error) {
	if !googleKeyName.MatchString(key.name) {
		return nil, errors.New("it is not the name of a key in Cloud KMS")
	}
	request := map[string][]byte{"ciphertext": wrapped}
	if text := key.query.Get(googleDataParameter); text != "" {
		var err error
		if request["additionalAuthenticatedData"], err = base64.URLEncoding.DecodeString(text); err != nil {
			return nil, errors.New(googleDataParameter + " is not base64")
		}
	}
	payload, _ := json.Marshal(request) // bytes always encode
	tokens, err := googleauth.Tokens(ctx)
	if err != nil {
		return nil, err
	}
	client := &http.Client{
		Transport: &oauth2.Transport{Source: tokens, Base: remote.Watch(remote.NewTransport().RoundTrip)},
		// A redirect would carry the token to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	var unwrapped []byte
	failed := new(remote.Retrier).Do(ctx, func(ctx context.Context) (err error) {
		unwrapped, err = askGoogle(ctx, client, googleEndpoint()+"/v1/"+key.name+":decrypt", payload)
		return err
	})
	if failed != nil {
		return nil, failed.Err
	}
	return unwrapped, nil
}

func askGoogle(ctx context.Context, client *http.Client, url string, payload []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if project := os.Getenv("GOOGLE_CLOUD_QUOTA_PROJECT"); project != "" {
		request.Header.Set("X-Goog-User-Project", project)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if err := googleapi.CheckResponse(response); err != nil {
		return nil, err
	}
	var answer struct{ Plaintext []byte }
	if json.NewDecoder(response.Body).Decode(&answer) != nil {
		return nil, errNoKeyInAnswer
	}
	return answer.Plaintext, nil
}
