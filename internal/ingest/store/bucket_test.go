package store

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/testing/bucketmock"
)

const plantedSecret = bucketmock.Secret

func eachBucket(t *testing.T, test func(t *testing.T, fake *bucketmock.Bucket)) {
	t.Helper()
	for _, scheme := range []string{"s3", "gs", "azblob"} {
		t.Run(scheme, func(t *testing.T) {
			test(t, &bucketmock.Bucket{T: t, Scheme: scheme, Files: map[string]string{"a/b": "first"}})
		})
	}
}

func wantSafeError(t *testing.T, err error, want string) {
	t.Helper()
	wantError(t, err, want)
	if err != nil && (strings.Contains(errs.Text(err), plantedSecret) || strings.Count(errs.Text(err), "\n") != 1) {
		t.Errorf("want a cause, a remedy and no secret, got %v", err)
	}
}

func TestBucketRefusals(t *testing.T) {
	eachBucket(t, func(t *testing.T, fake *bucketmock.Bucket) {
		for _, test := range []struct {
			status           int
			code, only, want string
		}{
			{401, "", "", "wrong or have expired"},
			{403, "AccessDenied", "", "access is denied"},
			{404, "NoSuchBucket", "", `no bucket or container "state"`},
			{503, "SlowDown", "", "keeps failing"},
			{200, "html", "", "web page"},
			{407, "html", "", "web page"},
			{400, "ExpiredToken", "s3", "wrong or have expired"},
			{301, "PermanentRedirect", "s3", "region=eu-west-1"},
			{403, "AuthenticationFailed", "azblob", "wrong or have expired"},
		} {
			if test.only != "" && test.only != fake.Scheme {
				continue
			}
			url, _ := bucketmock.Serve(t, fake.Scheme, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/xml")
				if test.code == "html" {
					w.Header().Set("Content-Type", "text/html")
				}
				w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
				w.Header().Set("X-Ms-Error-Code", test.code)
				w.WriteHeader(test.status)
				_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", test.code, plantedSecret)
			}))
			err := firstUse(t, url)
			wantSafeError(t, err, test.want)
		}
		url, server := bucketmock.Serve(t, fake.Scheme, fake)
		server.Close()
		err := firstUse(t, url)
		wantSafeError(t, err, "the connection to 127.0.0.1")
	})
}

func TestBrokenDownloads(t *testing.T) {
	eachBucket(t, func(t *testing.T, fake *bucketmock.Bucket) {
		var cuts atomic.Int32
		var stall atomic.Bool
		url, _ := bucketmock.Serve(t, fake.Scheme, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if cuts.Add(-1) < 0 {
				fake.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Length", "5")
			w.Header().Set("Last-Modified", "Wed, 01 Jan 2025 00:00:00 GMT")
			_, _ = w.Write([]byte("fi"))
			_ = http.NewResponseController(w).Flush()
			if stall.Load() {
				<-r.Context().Done()
			}
		}))
		opened := open(t, url)
		cuts.Store(1)
		var got bytes.Buffer
		if err := opened.Read(t.Context(), "a/b", &got); err != nil || got.String() != "first" {
			t.Errorf("after a cut, got %q, %v", &got, err)
		}

		opened.(*bucket).retrier.Silence = 100 * time.Millisecond
		cuts.Store(100)
		stall.Store(true)
		wantSafeError(t, opened.Read(t.Context(), "a/b", new(bytes.Buffer)), "sent nothing for")
	})
}

func TestS3WithoutSettings(t *testing.T) {
	url, _ := bucketmock.Serve(t, "s3", http.NotFoundHandler())
	for _, name := range []string{"ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "REGION", "DEFAULT_REGION", "WEB_IDENTITY_TOKEN_FILE", "CONTAINER_CREDENTIALS_FULL_URI", "CONTAINER_CREDENTIALS_RELATIVE_URI"} {
		t.Setenv("AWS_"+name, "")
	}
	for url, want := range map[string]string{
		url:                             "no usable credentials",
		url + "&token=" + plantedSecret: `unknown query parameter "token"`,
		url + "&profile=absent":         "absent",
		"s3://state":                    "no region is set",
		url + "&ssetype=rot13":          "ssetype",
	} {
		err := firstUse(t, url)
		wantSafeError(t, err, want)
	}
}

func TestLocations(t *testing.T) {
	for _, name := range []string{"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "STORAGE_EMULATOR_HOST", "AZURE_STORAGE_DOMAIN", "PGPORT", "PGSERVICE"} {
		t.Setenv(name, "")
	}
	t.Setenv("AZURE_STORAGE_ACCOUNT", "acme")
	for url, want := range map[string]string{
		"s3://b/a/?region=eu-west-1&profile=p&awssdk=v2":      "s3://b/a",
		"s3://b?endpoint=s3.eu-west-1.amazonaws.com":          "s3://b",
		"s3://b/?endpoint=Minio.test:9000&disableSSL=true":    "s3://b?endpoint=http://minio.test:9000",
		"s3://k:pw@b?endpoint=https://k:pw@minio.test:443/":   "s3://b?endpoint=https://minio.test",
		"s3://b/a?prefix=team/":                               "s3://b/team/a",
		"s3://b/a?prefix=team-":                               "s3://b/team-a",
		"s3://b?prefix=team-":                                 "s3://b?prefix=team-",
		"gs://b/a?prefix=/team/":                              "gs://b?prefix=/team/a/",
		"azblob://c?prefix=a%26b":                             "azblob://c?prefix=a%26b&storage_account=acme",
		"postgres://db.test/state?prefix=team/":               "postgres://db.test:5432/team/state?dbname=state",
		"gs://b/a?anonymous=true":                             "gs://b/a",
		"azblob://c/a":                                        "azblob://c/a?storage_account=acme",
		"azblob://c?storage_account=other&protocol=https":     "azblob://c?storage_account=other",
		"postgres://u:pw@db.test/state?table=pulumi_state":    "postgres://db.test:5432/state",
		"postgres://db.test?dbname=s&table=a.b&password=p%20": "postgres://db.test:5432?dbname=s&table=a.b",
	} {
		if got, err := Location(url); got != want {
			t.Errorf("%s: got %s (%v), want %s", url, got, err, want)
		}
		if again, err := Location(want); again != want {
			t.Errorf("%s is not its own location, but %s (%v)", want, again, err)
		}
	}
}

func TestKeysAreEscapedAsPulumiDoes(t *testing.T) {
	eachBucket(t, func(t *testing.T, fake *bucketmock.Bucket) {
		stored := map[bool]string{false: "5%/a..__0x2f__b/", true: "5__0x25__/a..__0x2f__b/"}[fake.Scheme == "azblob"]
		fake.Files = map[string]string{stored + "file": "content"}
		url, _ := bucketmock.Serve(t, fake.Scheme, fake)
		var got bytes.Buffer
		url = regexp.MustCompile(`/team/?`).ReplaceAllString(url, "/team/5%25/a../b")
		if err := open(t, url).Read(t.Context(), "file", &got); err != nil || got.String() != "content" {
			t.Errorf("got %q, %v", &got, err)
		}
	})
}

func TestGoogleTokenIsSent(t *testing.T) {
	url, server := bucketmock.Serve(t, "gs", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("Authorization"))
	}))
	if got := readWithToken(t, url, server.URL); got != "Bearer "+plantedSecret {
		t.Errorf("got %q", got)
	}
}

func readWithToken(t *testing.T, url, endpoint string) string {
	located, err := locate(url)
	check(t, err)
	place := located.(gcsPlace)
	place.anonymous, place.endpoint = false, endpoint // an emulator gets no token
	opened, err := place.open(t.Context())
	check(t, err)
	var got bytes.Buffer
	check(t, opened.Read(t.Context(), "file", &got))
	return got.String()
}

func TestAzureAccountFromAConnectionString(t *testing.T) {
	t.Setenv("AZURE_STORAGE_ACCOUNT", "")
	t.Setenv("AZURE_STORAGE_DOMAIN", "")
	t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "DefaultEndpointsProtocol=https;AccountName=acme;AccountKey=a2V5==")
	if got, err := Location("azblob://c"); got != "azblob://c?storage_account=acme" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestUploadsHaveAChecksumOnlyOnAWS(t *testing.T) {
	url, _ := bucketmock.Serve(t, "s3", http.NotFoundHandler())
	t.Setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "")
	for url, want := range map[string]aws.RequestChecksumCalculation{
		"s3://state?region=us-east-1": aws.RequestChecksumCalculationWhenSupported,
		url:                           aws.RequestChecksumCalculationWhenRequired,
		url + "&request_checksum_calculation=when_supported": aws.RequestChecksumCalculationWhenSupported,
	} {
		if got := open(t, url).(*bucket).objects.(s3Objects).client.Options().RequestChecksumCalculation; got != want {
			t.Errorf("%s: got %v, want %v", url, got, want)
		}
	}
}

func TestARedirectToAnotherHostDropsGooglesToken(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "token: "+r.Header.Get("Authorization"))
	}))
	defer other.Close()
	url, server := bucketmock.Serve(t, "gs", http.RedirectHandler(strings.Replace(other.URL, "127.0.0.1", "localhost", 1), http.StatusFound))
	if got := readWithToken(t, url, server.URL); got != "token: " {
		t.Errorf("got %q", got)
	}
}
