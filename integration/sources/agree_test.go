package sources_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/stackhist/hist/integration/internal/harness"
	"github.com/stackhist/hist/integration/internal/harness/toy"
	"github.com/stackhist/hist/internal/testing/cloudmock"
)

// slowly is longer than a server may be silent.
const slowly = 32 * time.Second

// deployed returns a project whose stack dev has had two updates.
func deployed(t *testing.T, backend *harness.Backend) *harness.Project {
	p := harness.NewProject(t, backend, "shop")
	p.Pulumi("stack", "init", "dev")
	for size := range 2 {
		p.Up(toy.Program{Resources: []toy.Resource{{Name: "disk", Inputs: toy.Props{"size": size}}}})
	}
	return p
}

// wantBothToRead requires of Pulumi, and then of hist, that they find both updates of a stack.
func wantBothToRead(t *testing.T, p *harness.Project, stack string) {
	t.Helper()
	var pulumi harness.Result
	var running sync.WaitGroup
	running.Go(func() { pulumi = p.TryPulumi("stack", "history", "--json", "--stack", stack) })
	hist := p.TryHist("ingest", stack, "--json")
	running.Wait()
	if pulumi.Code != 0 || len(decoded[[]any](t, pulumi.Stdout)) != 2 {
		t.Fatalf("Pulumi does not read it either:\n%s", pulumi.Output())
	}
	if hist.Code != 0 || decoded[struct{ Added int }](t, hist.Stdout).Added != 2 {
		t.Errorf("exit status %d:\n%s", hist.Code, hist.Output())
	}
}

// quirk stands between a client and a server, and reports whether it has answered the request itself.
type quirk func(http.ResponseWriter, *http.Request) (answered bool)

func serveBefore(t *testing.T, server http.Handler, q quirk) (host string) {
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !q(w, r) {
			server.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return front.Listener.Addr().String()
}

func parameter(backend *harness.Backend, name string) string {
	u, _ := url.Parse(backend.URL) // the harness made it
	return u.Query().Get(name)
}

// signingAnew forwards to MinIO with its own credentials, so that a quirk may change a request.
func signingAnew(minio *harness.Backend) http.Handler {
	target, _ := url.Parse(parameter(minio, "endpoint")) // the harness made it
	_, id, _ := strings.Cut(minio.Env[0], "=")
	_, secret, _ := strings.Cut(minio.Env[1], "=")
	return &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Header.Del("X-Amz-Security-Token")
		r.Out.Header.Del("Accept-Encoding")
		_ = v4.NewSigner().SignHTTP(r.In.Context(), aws.Credentials{AccessKeyID: id, SecretAccessKey: secret}, r.Out,
			r.In.Header.Get("X-Amz-Content-Sha256"), "s3", "us-east-1", time.Now()) // MinIO refuses one that is not signed
	}}
}

func refuse(w http.ResponseWriter, status int, code string) bool {
	w.Header().Set("Content-Type", "application/xml")
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
	return true
}

func asItIs(http.ResponseWriter, *http.Request) bool { return false }

// allowingOnly is a policy for meta.yaml and some folders below .pulumi.
func allowingOnly(folders ...string) quirk {
	return func(w http.ResponseWriter, r *http.Request) bool {
		_, key, _ := strings.Cut(r.URL.Path+r.URL.Query().Get("prefix"), ".pulumi/")
		allowed := key == "meta.yaml" || slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(key, folder) })
		return !allowed && refuse(w, http.StatusForbidden, "AccessDenied")
	}
}

func anHourAhead(w http.ResponseWriter, r *http.Request) bool {
	now := time.Now().Add(time.Hour)
	w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
	signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	return now.Sub(signed).Abs() > 15*time.Minute && refuse(w, http.StatusForbidden, "RequestTimeTooSkewed")
}

func redirecting(w http.ResponseWriter, r *http.Request) bool {
	path, followed := strings.CutPrefix(r.URL.Path, "/moved")
	if !followed {
		w.Header().Set("Location", "/moved"+r.URL.RequestURI())
		w.WriteHeader(http.StatusTemporaryRedirect)
	}
	r.URL.Path, r.URL.RawPath = path, ""
	return !followed
}

func directoryBucket(w http.ResponseWriter, r *http.Request) bool {
	prefix := r.URL.Query().Get("prefix")
	return prefix != "" && !strings.HasSuffix(prefix, "/") && refuse(w, http.StatusBadRequest, "InvalidRequest")
}

// issuingRoles is a server that is its own STS, as MinIO is.
func issuingRoles(w http.ResponseWriter, r *http.Request) bool {
	if r.Method != http.MethodPost {
		return r.Header.Get("X-Amz-Security-Token") != "issued" && refuse(w, http.StatusForbidden, "AccessDenied")
	}
	fmt.Fprint(w, `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
		<AccessKeyId>id</AccessKeyId><SecretAccessKey>key</SecretAccessKey><SessionToken>issued</SessionToken>
		<Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`)
	return true
}

// script writes a shell script, and returns its path.
func script(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+text+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestHistReadsEveryBucketThatPulumiReads(t *testing.T) {
	t.Parallel()
	minio := harness.S3(t)
	deployed(t, minio)
	const stack = "organization/shop/dev"
	urlOf := func(t *testing.T, q quirk) string {
		return "s3://state/team/a?region=us-east-1&use_path_style=true&endpoint=http://" + serveBefore(t, signingAnew(minio), q)
	}
	project := func(t *testing.T, url string, env ...string) *harness.Project {
		return harness.NewProject(t, &harness.Backend{URL: url, Env: env}, "shop")
	}
	withProfile := func(t *testing.T, url, profile string) *harness.Project {
		p := project(t, url)
		p.WriteFile("aws-config", []byte(profile))
		p.Env = append(p.Env, "AWS_CONFIG_FILE="+filepath.Join(p.Dir, "aws-config"))
		return p
	}

	for name, q := range map[string]quirk{
		"a policy for one project":       allowingOnly("stacks/shop/", "history/shop/", "backups/shop/", "locks/organization/shop/"),
		"a policy without the locks":     allowingOnly("stacks/shop/", "history/shop/"),
		"a clock that is an hour off":    anHourAhead,
		"a redirect":                     redirecting,
		"only prefixes of whole folders": directoryBucket,
	} {
		t.Run(name, func(t *testing.T) { wantBothToRead(t, project(t, urlOf(t, q), minio.Env...), stack) })
	}

	t.Run("the URL in Pulumi's docs, which has no region", func(t *testing.T) {
		host := strings.TrimPrefix(parameter(minio, "endpoint"), "http://")
		wantBothToRead(t, project(t, "s3://state/team/a?endpoint="+host+"&disableSSL=true&s3ForcePathStyle=true", minio.Env...), "dev")
	})

	t.Run("a slow credential_process", func(t *testing.T) {
		process := script(t, "sign-in", fmt.Sprintf(`sleep %.0f; echo '{"Version":1,"AccessKeyId":"id","SecretAccessKey":"key"}'`, slowly.Seconds()))
		wantBothToRead(t, withProfile(t, urlOf(t, asItIs), "[default]\ncredential_process = "+process), stack)
	})

	t.Run("a role that the endpoint issues", func(t *testing.T) {
		p := withProfile(t, urlOf(t, issuingRoles), "[default]\nrole_arn = arn:aws:iam::123456789012:role/reader\nweb_identity_token_file = token")
		p.WriteFile("token", []byte("meant for the endpoint"))
		p.Env = append(p.Env, "AWS_ENDPOINT_URL_STS=http://"+serveBefore(t, nil, func(w http.ResponseWriter, _ *http.Request) bool {
			t.Error("the token went to the usual STS")
			return refuse(w, http.StatusForbidden, "AccessDenied")
		}))
		wantBothToRead(t, p, stack)
	})

	t.Run("credentials from a credential helper", func(t *testing.T) {
		helper := script(t, "helper", `echo '{"version":1,"env":{"AWS_ACCESS_KEY_ID":"id","AWS_SECRET_ACCESS_KEY":"key"}}'`)
		wantBothToRead(t, project(t, urlOf(t, asItIs), "PULUMI_CREDENTIAL_HELPER="+helper), stack)
	})

	t.Run("two profiles with one bucket name", func(t *testing.T) {
		var profiles string
		for _, name := range []string{"one", "two"} {
			profiles += fmt.Sprintf("[profile %s]\naws_access_key_id = id\naws_secret_access_key = key\nendpoint_url = http://%s\n",
				name, serveBefore(t, signingAnew(minio), asItIs))
		}
		p := withProfile(t, "s3://state/team/a?region=us-east-1", profiles)
		for _, name := range []string{"one", "two"} {
			p.Env = append(p.Env, "AWS_PROFILE="+name)
			wantBothToRead(t, p, stack)
		}
		p.Hist("ingest", stack, "--backend", "s3://state/team/a?region=us-east-1&profile=one")
		listed := decoded[struct{ Stacks []struct{ Stack string } }](t, p.Hist("stacks", "--json").Stdout)
		if got := fmt.Sprint(listed.Stacks); got != "[{shop/dev} {shop/dev}]" {
			t.Errorf("stacks = %s", got)
		}
	})

	t.Run("a bucket that demands its key", func(t *testing.T) {
		const kind, key = "X-Amz-Server-Side-Encryption", "X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id"
		url := urlOf(t, func(w http.ResponseWriter, r *http.Request) bool {
			isEncrypted := r.Header.Get(kind) == "aws:kms" && r.Header.Get(key) == "ours"
			r.Header.Del(kind) // this MinIO has no keys
			r.Header.Del(key)
			return r.Method == http.MethodPut && !isEncrypted && refuse(w, http.StatusForbidden, "AccessDenied")
		}) + "&ssetype=aws:kms&kmskeyid=ours"
		p := project(t, url, minio.Env...)
		p.Pulumi("stack", "init", "encrypted")
		said := p.Hist("record", "--to", url, "--", "pulumi", "up", "--yes", "--skip-preview").Stderr
		for name := range minio.Snapshot(t) {
			if strings.Contains(name, "shop/encrypted/") && !strings.HasPrefix(name, ".pulumi/") {
				return
			}
		}
		t.Errorf("no run was stored:\n%s", said)
	})
}

func TestAnAzureServerThatKnowsOnlyPulumisVersionOfTheAPI(t *testing.T) {
	t.Parallel()
	azurite := harness.Azure(t)
	domain := parameter(azurite, "domain")
	var mu sync.Mutex
	var newest string // that Pulumi has asked for
	isPulumi := true
	host := serveBefore(t, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: domain}), func(w http.ResponseWriter, r *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		if isPulumi {
			newest = max(newest, r.Header.Get("X-Ms-Version"))
		}
		return r.Header.Get("X-Ms-Version") > newest && refuse(w, http.StatusBadRequest, "InvalidHeaderValue")
	})
	p := deployed(t, &harness.Backend{URL: strings.Replace(azurite.URL, domain, host, 1), Env: azurite.Env})
	mu.Lock()
	isPulumi = false
	mu.Unlock()
	wantBothToRead(t, p, "dev")
}

func TestHistReadsEveryCloudThatPulumiReads(t *testing.T) {
	t.Parallel()
	const stack = "acme/shop/dev"
	folder, mock := harness.Folder(t), cloudmock.New()
	deployed(t, folder)
	if err := mock.Load("acme", strings.TrimPrefix(folder.URL, "file://")); err != nil {
		t.Fatal(err)
	}
	project := func(t *testing.T, url string, env ...string) *harness.Project {
		return harness.NewProject(t, &harness.Backend{URL: url, Env: env}, "shop")
	}

	t.Run("an export that is slow to start", func(t *testing.T) {
		p := project(t, "http://"+serveBefore(t, mock, func(_ http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "/export/1") {
				time.Sleep(slowly)
			}
			return false
		}), "PULUMI_ACCESS_TOKEN="+cloudmock.Token)
		var running sync.WaitGroup
		running.Go(func() {
			if result := p.TryPulumi("stack", "export", "--version", "1", "--stack", stack); result.Code != 0 {
				t.Errorf("Pulumi does not wait either:\n%s", result.Output())
			}
		})
		wantBothToRead(t, p, stack)
		running.Wait()
	})

	behindProxy := "http://" + serveBefore(t, mock, func(w http.ResponseWriter, r *http.Request) bool {
		return r.Header.Get("X-Session") != "let-me-in" && refuse(w, http.StatusForbidden, "NoSession")
	})
	grant := func(token, more string) string {
		return fmt.Sprintf(`echo '{"version":1,"accessToken":%q,"headers":{"X-Session":["let-me-in"]}%s}'`, token, more)
	}
	t.Run("a credential helper that the login names", func(t *testing.T) {
		p := project(t, "")
		p.Pulumi("login", behindProxy, "--credential-helper", script(t, "helper", grant(cloudmock.Token, "")))
		wantBothToRead(t, p, stack)
	})
	t.Run("one on PATH that also chooses the backend", func(t *testing.T) {
		helper := script(t, "pulumi-credential-helper", grant(cloudmock.Token, fmt.Sprintf(`,"backendUrl":%q`, behindProxy)))
		p := project(t, "")
		// Should the helper be passed over, the default backend is not contacted: there is no token for it.
		p.Env = append(p.Env, p.Env[0]+string(os.PathListSeparator)+filepath.Dir(helper))
		wantBothToRead(t, p, stack)
	})
	for reason, more := range map[string]string{"rejected": "", "expired": `,"expiresAt":"2020-01-01T00:00:00Z"`} {
		t.Run("one whose first token is "+reason, func(t *testing.T) {
			helper := script(t, "helper", fmt.Sprintf("if grep -q %s; then %s; else %s; fi", reason, grant(cloudmock.Token, ""), grant("stale-token", more)))
			wantBothToRead(t, project(t, behindProxy, "PULUMI_CREDENTIAL_HELPER="+helper, "PULUMI_ACCESS_TOKEN=overruled"), stack)
		})
	}
}
