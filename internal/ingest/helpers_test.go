package ingest_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/cloudmock"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// TestMain hides the user's own Pulumi login and cloud credentials.
func TestMain(m *testing.M) {
	own := regexp.MustCompile(`^(PULUMI|HIST|AWS|AZURE|GOOGLE|VAULT)_`)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); own.MatchString(name) {
			os.Unsetenv(name)
		}
	}
	home := must(os.MkdirTemp("", "hist-pulumi-home-"))
	defer os.RemoveAll(home)
	_ = os.Setenv("PULUMI_HOME", home)
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t testing.TB, path string, data []byte) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func wantEqual[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %.2000s\nwant %.2000s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(errs.Text(err), part) {
			t.Errorf("error = %v\nwant one with %q", err, part)
		}
	}
}

// wantSaid checks that each part is in a warning or note, and that there is none without parts.
func wantSaid(t testing.TB, result *ingest.Result, parts ...string) {
	t.Helper()
	said := strings.Join(slices.Concat(result.Warnings, result.Notes), "\n")
	if len(parts) == 0 && said != "" {
		t.Errorf("want silence, got %q", said)
	}
	for _, part := range parts {
		if !strings.Contains(said, part) {
			t.Errorf("said %q\nwant %q", said, part)
		}
	}
}

// disk is a resource whose size shows which state a version holds.
func disk(size int) testbackend.Resource {
	return testbackend.Resource{Name: "disk", Inputs: testbackend.Props{"size": size}}
}

// grow records an update for each size.
func grow(stack *testbackend.Stack, sizes ...int) (entries []testbackend.Entry) {
	for _, size := range sizes {
		entries = append(entries, stack.Up(disk(size)))
	}
	return entries
}

// serveCloud starts a mock of Pulumi Cloud, logs in to it, and returns its URL.
func serveCloud(t *testing.T) (*cloudmock.Server, string) {
	mock := cloudmock.New()
	server := httptest.NewServer(mock)
	t.Cleanup(server.Close)
	t.Setenv("PULUMI_ACCESS_TOKEN", cloudmock.Token)
	return mock, server.URL
}

// fixture is an index folder, and the options of the ingests into it.
type fixture struct {
	t   *testing.T
	dir index.Dir
	ingest.Options
}

func newFixture(t *testing.T) *fixture { return &fixture{t: t, dir: index.Dir{Path: t.TempDir()}} }

func (f *fixture) try(backend *ingest.Backend, stack string) (*ingest.Result, error) {
	defer backend.Close()
	name, err := backend.Find(f.t.Context(), stack, "shop")
	if err != nil {
		return nil, err
	}
	return backend.Ingest(f.t.Context(), f.dir, name, f.Options)
}

func (f *fixture) tryURL(url, stack string) (*ingest.Result, error) {
	backend, err := ingest.Open(f.t.Context(), url)
	if err != nil {
		return nil, err
	}
	return f.try(backend, stack)
}

func (f *fixture) ingestURL(url, stack string) *ingest.Result {
	f.t.Helper()
	result, err := f.tryURL(url, stack)
	check(f.t, err)
	return result
}

func (f *fixture) ingest(stack *testbackend.Stack) *ingest.Result {
	f.t.Helper()
	return f.ingestURL(stack.URL(), stack.Name)
}

func (f *fixture) ingestFiles(paths ...string) *ingest.Result {
	f.t.Helper()
	backend, err := ingest.OpenFiles(f.t.Context(), paths, "")
	check(f.t, err)
	result, err := f.try(backend, "")
	check(f.t, err)
	return result
}

func (f *fixture) view(stack index.Stack, read func(*index.Reader)) {
	f.t.Helper()
	check(f.t, index.View(f.t.Context(), f.dir, stack, func(r *index.Reader) error { read(r); return nil }))
}

func (f *fixture) wantStacks(want ...string) []index.Stack {
	f.t.Helper()
	stacks := must(f.dir.Stacks(f.t.Context()))
	var got []string
	for _, stack := range stacks {
		got = append(got, stack.String())
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("stacks = %q, want %q", got, want)
	}
	return stacks
}

// wantSizes checks the versions of a stack of disks, each as label=size, or label=gap. A
// provisional one ends in a question mark.
func (f *fixture) wantSizes(stack index.Stack, want string) {
	f.t.Helper()
	var got []string
	f.view(stack, func(r *index.Reader) {
		for i, v := range r.Versions() {
			content := string(v.Gap)
			if snapshot := r.Snapshot(i); snapshot != nil {
				content = "none"
				if size := regexp.MustCompile(`"size":(\d+)`).FindSubmatch(snapshot.Export()); size != nil {
					content = string(size[1])
				}
			}
			if v.Provisional {
				content += "?"
			}
			got = append(got, v.Label+"="+content)
		}
	})
	wantEqual(f.t, "versions", strings.Join(got, " "), want)
}

// contents is all that answers are made from, without what is particular to one index file.
type contents struct {
	Versions []index.Version
	Exports  []any
	Timeline []string
	Episodes string
}

func (f *fixture) contents(stack index.Stack) (c contents) {
	f.t.Helper()
	f.view(stack, func(r *index.Reader) {
		for i, v := range r.Versions() {
			v.Key = ""
			c.Versions = append(c.Versions, v)
			var export any
			if snapshot := r.Snapshot(i); snapshot != nil {
				check(f.t, json.Unmarshal(snapshot.Export(), &export))
			}
			c.Exports = append(c.Exports, export)
		}
		for _, identity := range r.Identities() {
			for _, e := range r.Timeline(identity) {
				c.Timeline = append(c.Timeline, fmt.Sprint(identity.URNAt(e.Ordinal), e.Ordinal, e.Created(), e.Deleted(), e.Replaced, e.Renamed, e.Changes))
			}
		}
		c.Episodes = string(must(json.Marshal(slices.Concat(r.Faults(), r.Unfinished()))))
	})
	return c
}

func wantSameContents(t testing.TB, got, want contents) {
	t.Helper()
	wantEqual(t, "versions", got.Versions, want.Versions)
	wantEqual(t, "timeline", got.Timeline, want.Timeline)
	wantEqual(t, "episodes", got.Episodes, want.Episodes)
	if !reflect.DeepEqual(got.Exports, want.Exports) {
		t.Error("the exports differ")
	}
}
