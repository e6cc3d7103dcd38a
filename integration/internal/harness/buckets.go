package harness

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
	"gocloud.dev/blob/s3blob"
)

// S3 starts MinIO and returns an s3:// backend in it.
func S3(t testing.TB) *Backend {
	t.Helper()
	const region = "us-east-1"
	address := loopback + ":" + freePort(t)
	cmd := serverCommand(t, Tool(t, "minio"), "server", "--address", address, "--certs-dir", t.TempDir(), t.TempDir())
	cmd.Env = append(cmd.Env, "MINIO_ROOT_USER="+testUser, "MINIO_ROOT_PASSWORD="+testPassword,
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off")
	client := s3.New(s3.Options{
		BaseEndpoint: aws.String("http://" + address),
		Region:       region,
		UsePathStyle: true,
		Credentials:  credentials.NewStaticCredentialsProvider(testUser, testPassword, ""),
		Retryer:      aws.NopRetryer{},
	})
	serve(t, cmd, func(ctx context.Context) error {
		_, err := client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: aws.String(bucketName)})
		return err
	})
	opened, err := s3blob.OpenBucket(t.Context(), client, bucketName, nil)
	check(t, err)
	return &Backend{
		URL:    "s3://" + bucketName + "/" + bucketPrefix + "?endpoint=http://" + address + "&use_path_style=true&region=" + region,
		Env:    []string{"AWS_ACCESS_KEY_ID=" + testUser, "AWS_SECRET_ACCESS_KEY=" + testPassword},
		prefix: bucketPrefix + "/",
		store:  bucket{opened},
		keepVersions: func(ctx context.Context) error {
			enabled := &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled}
			_, err := client.PutBucketVersioning(ctx, &s3.PutBucketVersioningInput{Bucket: aws.String(bucketName), VersioningConfiguration: enabled})
			return err
		},
	}
}

// Azure starts Azurite and returns an azblob:// backend in it.
func Azure(t testing.TB) *Backend {
	t.Helper()
	const account, key = "test", "dGVzdGtleQ=="
	port := freePort(t)
	address := loopback + ":" + port
	// Without the version check: the Go SDK speaks a newer API version than Azurite knows.
	cmd := serverCommand(t, Tool(t, "azurite-blob"), "--blobHost", loopback, "--blobPort", port,
		"--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent")
	cmd.Env = append(cmd.Env, "AZURITE_ACCOUNTS="+account+":"+key)
	credential, err := container.NewSharedKeyCredential(account, key)
	check(t, err)
	var options container.ClientOptions
	options.Retry.MaxRetries = -1
	client, err := container.NewClientWithSharedKeyCredential("http://"+address+"/"+account+"/"+bucketName, credential, &options)
	check(t, err)
	serve(t, cmd, func(ctx context.Context) error {
		_, err := client.Create(ctx, nil)
		return err
	})
	opened, err := azureblob.OpenBucket(t.Context(), client, nil)
	check(t, err)
	return &Backend{
		URL:    "azblob://" + bucketName + "/" + bucketPrefix + "?protocol=http&domain=" + address,
		Env:    []string{"AZURE_STORAGE_ACCOUNT=" + account, "AZURE_STORAGE_KEY=" + key},
		prefix: bucketPrefix + "/",
		store:  bucket{opened},
	}
}

type bucket struct{ *blob.Bucket }

func (b bucket) readAll(ctx context.Context) (map[string][]byte, error) {
	objects := map[string][]byte{}
	for list := b.List(nil); ; {
		object, err := list.Next(ctx)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, err
		}
		if objects[object.Key], err = b.ReadAll(ctx, object.Key); err != nil {
			return nil, err
		}
	}
}

func (b bucket) write(ctx context.Context, key string, data []byte) error {
	return b.WriteAll(ctx, key, data, nil)
}

func (b bucket) remove(ctx context.Context, key string) error { return b.Delete(ctx, key) }
