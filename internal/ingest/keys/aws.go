package keys

import (
	"context"
	"errors"
	"net/url"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/kms"
	gcaws "gocloud.dev/aws"
)

const awsContextPrefix = "context_"

var awsKMS = keyService{
	unwrap: unwrapAWS,
	// hist's gocloud is newer than Pulumi's and knows more, such as web_identity_token_file.
	parameters: []string{
		"region", "profile", "role", "anonymous", "endpoint", "hostname_immutable", "dualstack", "fips", "awssdk",
		"rate_limiter_capacity", "request_checksum_calculation", "response_checksum_validation", awsContextPrefix,
	},
	remedy: "check the AWS credentials, the region and the kms:Decrypt permission",
}

// unwrapAWS has no use for the key's name, which the wrapped key holds.
func unwrapAWS(ctx context.Context, key keyURL, wrapped []byte) ([]byte, error) {
	// The region becomes part of a host name.
	if strings.Trim(key.query.Get("region"), "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return nil, errors.New("its region is malformed")
	}
	if key.query.Has("endpoint") && os.Getenv("AWS_ENDPOINT_URL_KMS") == "" && os.Getenv("AWS_ENDPOINT_URL") == "" {
		return nil, errors.New("an endpoint from a state file is not used; if you trust it, put it in AWS_ENDPOINT_URL_KMS")
	}
	request, settings := &kms.DecryptInput{CiphertextBlob: wrapped}, url.Values{}
	for parameter, values := range key.query {
		if name, isContext := strings.CutPrefix(parameter, awsContextPrefix); isContext {
			if request.EncryptionContext == nil {
				request.EncryptionContext = map[string]string{}
			}
			request.EncryptionContext[name] = values[0]
		} else if parameter != "endpoint" {
			settings.Set(parameter, values[0])
		}
	}
	config, err := gcaws.V2ConfigFromURLParams(ctx, settings)
	if err != nil {
		return nil, err
	}
	answer, err := kms.NewFromConfig(config).Decrypt(ctx, request)
	if err != nil {
		return nil, err
	}
	return answer.Plaintext, nil
}
