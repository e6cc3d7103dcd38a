package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	gcaws "gocloud.dev/aws"

	"github.com/stackhist/hist/internal/ingest/remote"
)

var s3Service = service{
	signIn:        "sign in as for Pulumi: `aws sso login`, AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
	rights:        "s3:ListBucket and s3:GetObject, and kms:Decrypt if the bucket uses a KMS key",
	versionRights: "s3:ListBucketVersions and s3:GetObjectVersion", newestFirst: true,
	errorCode: func(err error) string {
		if api, ok := errors.AsType[smithy.APIError](err); ok {
			return api.ErrorCode()
		}
		return ""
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
	p.query.Del(prefixParameter)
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
	options, err := p.options(ctx)
	if err != nil {
		return nil, p.setupError(err, "check the URL's parameters and the AWS profile")
	}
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
	return newBucket(p.address, s3Service, s3Objects{s3.New(options), p.host}), nil
}

// options reads the parameters that are S3's own. gocloud reads the rest, and finds the credentials.
func (p s3Place) options(ctx context.Context) (s3.Options, error) {
	query, switches := maps.Clone(p.query), map[string]bool{}
	for _, name := range []string{"accelerate", "disable_https", "use_path_style", "s3ForcePathStyle"} {
		var err error
		if switches[name], err = strconv.ParseBool(cmp.Or(query.Get(name), "false")); err != nil {
			return s3.Options{}, fmt.Errorf("%s is neither true nor false", name)
		}
		query.Del(name)
	}
	// These say how to encrypt what is written.
	query.Del("ssetype")
	query.Del("kmskeyid")
	config, err := gcaws.V2ConfigFromURLParams(ctx, query)
	if err != nil {
		return s3.Options{}, err
	}
	options := s3.NewFromConfig(config).Options()
	options.UseAccelerate = switches["accelerate"]
	options.EndpointOptions.DisableHTTPS = switches["disable_https"]
	options.UsePathStyle = switches["use_path_style"] || switches["s3ForcePathStyle"]
	return options, nil
}

type s3Objects struct {
	client *s3.Client
	bucket string
}

func (s s3Objects) list(ctx context.Context, prefix, token string) (page, error) {
	request := &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &prefix, Delimiter: new("/"), MaxKeys: new(int32(pageSize))}
	if token != "" {
		request.ContinuationToken = &token
	}
	answer, err := s.client.ListObjectsV2(ctx, request)
	if err != nil {
		return page{}, err
	}
	found := page{next: orZero(answer.NextContinuationToken)}
	for _, item := range answer.Contents {
		found.files = append(found.files, listedFile{orZero(item.Key), orZero(item.Size), orZero(item.LastModified), orZero(item.ETag)})
	}
	for _, dir := range answer.CommonPrefixes {
		found.dirs = append(found.dirs, orZero(dir.Prefix))
	}
	return found, nil
}

// listVersions has a token of two markers, with a line break between. No key has one: see escapeKey.
func (s s3Objects) listVersions(ctx context.Context, prefix, token string) (versionPage, error) {
	request := &s3.ListObjectVersionsInput{Bucket: &s.bucket, Prefix: &prefix, Delimiter: new("/"), MaxKeys: new(int32(pageSize))}
	key, version, _ := strings.Cut(token, "\n")
	request.KeyMarker, request.VersionIdMarker = orNil(key), orNil(version)
	answer, err := s.client.ListObjectVersions(ctx, request)
	if err != nil {
		return versionPage{}, err
	}
	var found versionPage
	if orZero(answer.IsTruncated) {
		found.next = orZero(answer.NextKeyMarker) + "\n" + orZero(answer.NextVersionIdMarker)
	}
	for _, item := range answer.Versions {
		found.versions = append(found.versions, Version{
			Name: orZero(item.Key), ID: orZero(item.VersionId), Written: orZero(item.LastModified),
			Size: orZero(item.Size), Digest: orZero(item.ETag), Unprotected: orZero(item.VersionId) == "null",
		})
	}
	return found, nil
}

func (s s3Objects) download(ctx context.Context, key, version string) (io.ReadCloser, int64, error) {
	answer, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &s.bucket, Key: &key, VersionId: orNil(version)})
	if err != nil {
		return nil, 0, err
	}
	return answer.Body, orZero(answer.ContentLength), nil
}
