package store

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/stackhist/hist/ingest/internal/remote"
)

var s3Service = service{
	signIn: "sign in as for Pulumi: `aws sso login`, AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
	rights: "s3:ListBucket and s3:GetObject, and kms:Decrypt if the bucket uses a KMS key",
	errorCode: func(err error) string {
		if api, ok := errors.AsType[smithy.APIError](err); ok {
			return api.ErrorCode()
		}
		return ""
	},
	etag: func(item *blob.ListObject) string {
		var object types.Object
		item.As(&object)
		return aws.ToString(object.ETag)
	},
}

type s3Place struct {
	address
	query url.Values
}

func locateS3(u *url.URL) (place, error) {
	p := s3Place{newAddress(u), u.Query()}
	// Pulumi still accepts the first AWS SDK's disableSSL, and an endpoint without a scheme.
	disableSSL, err := strconv.ParseBool(cmp.Or(p.query.Get("disableSSL"), "false"))
	if err != nil {
		return nil, p.setupError(errors.New("disableSSL is neither true nor false"), "correct the URL")
	}
	p.query.Del("disableSSL")
	if endpoint := p.query.Get("endpoint"); !strings.Contains(endpoint, "://") {
		scheme := "https://"
		if disableSSL {
			scheme = "http://"
			p.query.Set("disable_https", "true")
		}
		if endpoint != "" {
			p.query.Set("endpoint", scheme+endpoint)
		}
	}
	// A bucket's name is unique across the regions and endpoints of AWS itself.
	endpoint := canonicalEndpoint(cmp.Or(p.query.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")))
	if endpoint != "" && !strings.HasSuffix(endpoint, ".amazonaws.com") {
		p.identity.Set("endpoint", endpoint)
	}
	return p, nil
}

func (p s3Place) open(ctx context.Context) (Store, error) {
	// gocloud reads the URL and finds the credentials; its client is then rebuilt on our transport.
	u := &url.URL{Scheme: p.scheme, Host: p.host, RawQuery: p.query.Encode()}
	configured, err := new(s3blob.URLOpener).OpenBucketURL(ctx, u)
	if err != nil {
		err = errors.New(strings.TrimPrefix(err.Error(), "open bucket "+u.String()+": "))
		return nil, p.setupError(err, "check the URL's parameters and the AWS profile")
	}
	defer configured.Close()
	var client *s3.Client
	if !configured.As(&client) {
		return nil, errors.New("the S3 driver has no client")
	}
	options := client.Options()
	if options.Region == "" {
		return nil, p.setupError(errors.New("no region is set"), "add region= to the URL, or set AWS_REGION")
	}
	transport := remote.NewTransport()
	if built, ok := options.HTTPClient.(*awshttp.BuildableClient); ok {
		transport = built.GetTransport() // keeps AWS_CA_BUNDLE
	}
	options.HTTPClient = newHTTPClient(transport)
	options.Retryer, options.RetryMaxAttempts = aws.NopRetryer{}, 0
	options.Logger = logging.Nop{}
	blobs, err := s3blob.OpenBucket(ctx, s3.New(options), p.host, nil)
	if err != nil {
		return nil, p.setupError(err, "check the URL")
	}
	return &bucket{address: p.address, blobs: blobs, service: s3Service}, nil
}
