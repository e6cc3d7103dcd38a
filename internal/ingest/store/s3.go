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
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	gcaws "gocloud.dev/aws"

	"github.com/stackhist/hist/internal/ingest/remote"
)

var s3Service = service{
	signIn:        "sign in as for Pulumi: `aws sso login`, AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
	rights:        "s3:ListBucket and s3:GetObject, and kms:Decrypt if the bucket uses a KMS key",
	versionRights: "s3:ListBucketVersions and s3:GetObjectVersion", newestFirst: true, hasSDK: true,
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
	if endpoint := canonicalEndpoint(cmp.Or(p.query.Get("endpoint"), p.configuredEndpoint())); endpoint != "" && !isAWS(endpoint) {
		p.identity.Set("endpoint", endpoint)
	}
	return p, nil
}

// isAWS reports whether an endpoint is one of those across which a bucket's name is unique.
func isAWS(endpoint string) bool { return strings.HasSuffix(endpoint, ".amazonaws.com") }

// isElsewhere reports whether the server only speaks S3.
func (p s3Place) isElsewhere() bool { return p.identity.Has("endpoint") }

// configuredEndpoint returns the one that the SDK takes from variables and profiles. It asks no server.
func (p s3Place) configuredEndpoint() string {
	settings, err := p.loadSettings(context.Background(),
		config.WithCredentialsProvider(aws.AnonymousCredentials{}), config.WithDefaultsMode(aws.DefaultsModeLegacy))
	if err != nil { // opening the bucket reports it
		return ""
	}
	return orZero(s3.NewFromConfig(settings).Options().BaseEndpoint)
}

func (p s3Place) loadSettings(ctx context.Context, options ...func(*config.LoadOptions) error) (aws.Config, error) {
	options = append(options, config.WithSharedConfigProfile(p.query.Get("profile")), config.WithRegion(p.query.Get("region")))
	return config.LoadDefaultConfig(ctx, options...)
}

func (p s3Place) open(ctx context.Context) (Store, error) {
	objects, err := p.newObjects(ctx)
	if err != nil {
		return nil, p.setupError(err, "check the URL's parameters and the AWS profile")
	}
	if objects.client.Options().Region == "" && p.query.Get("endpoint") == "" {
		return nil, p.setupError(errors.New("no region is set"), "add region= to the URL, or set AWS_REGION")
	}
	return newBucket(p.address, s3Service, objects), nil
}

// newObjects reads the parameters that are S3's own.
func (p s3Place) newObjects(ctx context.Context) (objects s3Objects, err error) {
	query, switches := maps.Clone(p.query), map[string]bool{}
	for _, name := range []string{"accelerate", "disable_https", "use_path_style", "s3ForcePathStyle"} {
		if switches[name], err = strconv.ParseBool(cmp.Or(query.Get(name), "false")); err != nil {
			return objects, fmt.Errorf("%s is neither true nor false", name)
		}
		query.Del(name)
	}
	objects = s3Objects{bucket: p.host, kmsKey: query.Get("kmskeyid")}
	if objects.encryption, err = encryptionOf(query.Get("ssetype")); err != nil {
		return objects, err
	}
	query.Del("ssetype")
	query.Del("kmskeyid")
	settings, err := p.settings(ctx, query)
	if err != nil {
		return objects, err
	}
	objects.client = s3.NewFromConfig(settings, func(o *s3.Options) {
		o.UseAccelerate = switches["accelerate"]
		o.EndpointOptions.DisableHTTPS = switches["disable_https"]
		o.UsePathStyle = switches["use_path_style"] || switches["s3ForcePathStyle"]
		o.Logger = logging.Nop{}
		client, isGiven := o.HTTPClient.(*awshttp.BuildableClient) // it has AWS_CA_BUNDLE
		if !isGiven {
			client = awshttp.NewBuildableClient()
		}
		o.HTTPClient = guard(client.WithTransportOptions(remote.Tune).Do)
		if longestSDKPause > 0 {
			o.Retryer = retry.AddWithMaxBackoffDelay(o.Retryer, longestSDKPause)
		}
	})
	return objects, nil
}

func encryptionOf(name string) (types.ServerSideEncryption, error) {
	for _, known := range append(types.ServerSideEncryption("").Values(), "") {
		if strings.EqualFold(string(known), name) {
			return known, nil
		}
	}
	return "", fmt.Errorf("ssetype %q is not known", name)
}

// settings has gocloud read the other parameters and find the credentials.
func (p s3Place) settings(ctx context.Context, query url.Values) (aws.Config, error) {
	// Many servers that speak S3 refuse the SDK's optional checksum. AWS needs it under Object Lock.
	const checksum = "request_checksum_calculation"
	if p.isElsewhere() && !query.Has(checksum) && os.Getenv("AWS_REQUEST_CHECKSUM_CALCULATION") == "" {
		query.Set(checksum, "when_required")
	}
	settings, err := gcaws.V2ConfigFromURLParams(ctx, query)
	isAnonymous, _ := strconv.ParseBool(query.Get("anonymous"))
	if err != nil || query.Get("endpoint") == "" || !p.isElsewhere() || query.Has("role") || isAnonymous {
		return settings, err
	}
	// Pulumi's older gocloud also assumes a profile's role at the URL's endpoint. Without this, a
	// token that is meant for that server would go to AWS.
	//nolint:staticcheck // it is the kind of resolver that gocloud makes
	atEndpoint, err := p.loadSettings(ctx, config.WithEndpointResolverWithOptions(settings.EndpointResolverWithOptions))
	settings.Credentials = atEndpoint.Credentials
	return settings, err
}

type s3Objects struct {
	client *s3.Client
	bucket string
	// encryption and kmsKey are for what is written.
	encryption types.ServerSideEncryption
	kmsKey     string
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
