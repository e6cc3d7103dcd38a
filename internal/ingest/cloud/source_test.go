package cloud

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/testing/cloudmock"
)

var prod = state.StackName{Org: "acme", Project: "shop", Stack: "prod"}

const export = `{"version":3,"deployment":{"resources":[{"urn":"urn:pulumi:prod::shop::a:b:C::d"}]}}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type fixture struct {
	*Source
	t        testing.TB
	mock     *cloudmock.Server
	stack    *cloudmock.Stack
	warnings []string
}

func newFixture(t testing.TB, versions int) *fixture {
	f := &fixture{t: t, mock: cloudmock.New()}
	f.stack = f.mock.Create(prod.String())
	for range versions {
		f.stack.Add(cloudmock.Update{Export: []byte(export), ResourceCount: 1})
	}
	server := httptest.NewServer(f.mock)
	t.Cleanup(server.Close)
	f.Source = must(Open(t.Context(), Options{
		URL: server.URL, Token: cloudmock.Token,
		Warn: func(warning string) { f.warnings = append(f.warnings, warning) },
	}))
	f.retrier.FirstPause = time.Microsecond
	return f
}

func (f *fixture) list() *source.Listing { return must(f.List(f.t.Context(), prod)) }

// add returns the entry for a new update.
func (f *fixture) add(update cloudmock.Update) source.Entry {
	version := f.stack.Add(update)
	return f.list().Entries[version-1]
}

func wantEqual[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestUpdateHasTheSelfManagedShape(t *testing.T) {
	t.Setenv("PULUMI_CONSOLE_DOMAIN", "console.example")
	f := newFixture(t, 11)
	config := map[string]json.RawMessage{
		"aws:region": []byte(`"eu-west-1"`), "shop:port": []byte(`"5432"`), "shop:pw": []byte(`{"secure":"QUJD"}`),
		"shop:db": []byte(`{"port":5432,"pw":{"secure":"QUJD"}}`), "shop:zones": []byte(`["a"]`),
	}
	environment, counts := map[string]string{"git.head": "9f2c1ab"}, map[string]int{"same": 7}
	entry := f.add(cloudmock.Update{
		Start: 10, End: 42, Message: "Raise memory", Config: config, Environment: environment, Counts: counts, Export: []byte(export),
	})
	wantEqual(t, []any{entry.Key, entry.Label, entry.Time.Unix()}, []any{"00000000000000000012", "12", int64(42)})

	got := must(entry.Update(t.Context()))
	if text := string(got.Original); !strings.Contains(text, cloudmock.UpdateID(12)) || strings.Contains(text, cloudmock.Token) {
		t.Errorf("the original must have the update's id and not the token: %s", text)
	}
	got.Original = nil
	wantEqual(t, *got, state.Update{
		Kind: "update", Result: "succeeded", Start: 10, End: 42, Message: "Raise memory", Config: config, Counts: counts,
		Environment: environment, RequestedBy: "ana", URL: "http://console.example/acme/shop/prod/updates/12",
	})
	buf := bytes.NewBufferString("kept")
	wantEqual(t, entry.State(t.Context(), buf), nil)
	wantEqual(t, buf.String(), "kept"+export)
	wantEqual(t, len(f.mock.Requests("/events")), 0)
}

func TestLocationAndConsole(t *testing.T) {
	t.Setenv("PULUMI_CONSOLE_DOMAIN", "")
	for text, want := range map[string]string{
		"https://u:pw@API.pulumi.com:443/?x=1": "https://api.pulumi.com https://app.pulumi.com",
		"https://app.pulumi.com":               "https://api.pulumi.com https://app.pulumi.com",
		"https://api.pulumi.example:8443":      "https://api.pulumi.example:8443 https://app.pulumi.example:8443",
		"http://pulumi.example/base/":          "http://pulumi.example/base ",
	} {
		s := must(Open(t.Context(), Options{URL: text, Token: "t"}))
		wantEqual(t, s.Location()+" "+s.consoleURL(), want)
	}
	for _, options := range []Options{
		{URL: "https://u:planted%zz@h", Token: "t"}, {URL: "s3://b", Token: "t"}, {URL: "https://h"}, {URL: "https://h", Token: "planted\nx"},
	} {
		if _, err := Open(t.Context(), options); err == nil || strings.Contains(errs.Text(err), "planted") {
			t.Errorf("%v gave %v", options, err)
		}
	}
}

func TestStacksAndDefaultOrg(t *testing.T) {
	f := newFixture(t, 0)
	wantEqual(t, must(f.DefaultOrg(t.Context())), cloudmock.User)
	f.mock.Configure(cloudmock.Settings{PageLimit: 2, DefaultOrg: "acme"})
	wantEqual(t, must(f.DefaultOrg(t.Context())), "acme")
	f.mock.Create("zed/a/b")
	f.mock.Create("acme/shop/dev")
	wantEqual(t, fmt.Sprint(must(f.Stacks(t.Context()))), "[acme/shop/dev acme/shop/prod zed/a/b]")
	wantEqual(t, len(f.list().Entries), 0)
}

func TestPagingMissesNothing(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		wantEqual(t, seed.Set("1"), nil)
	}
	rapid.Check(t, func(r *rapid.T) {
		versions := rapid.IntRange(1, 40).Draw(r, "versions")
		arrivals := rapid.SliceOfN(rapid.IntRange(0, 5), 1, 6).Draw(r, "arrivals")
		f := newFixture(t, versions)
		defer f.Close()
		var requests atomic.Int32
		f.mock.Configure(cloudmock.Settings{
			PageLimit: rapid.IntRange(1, 50).Draw(r, "limit"),
			Before: func(*http.Request) {
				// The first two requests are for the stack and its first page.
				if n := int(requests.Add(1)); n > 2 {
					for range arrivals[n%len(arrivals)] {
						f.stack.Add(cloudmock.Update{})
					}
				}
			},
		})
		listing := f.list()
		if len(listing.Entries) != versions || len(listing.Notes) > 0 {
			r.Fatalf("%d entries, notes %q", len(listing.Entries), listing.Notes)
		}
		for i, entry := range listing.Entries {
			if entry.Label != fmt.Sprint(i+1) {
				r.Fatalf("entry %d is version %s", i, entry.Label)
			}
		}
	})
}

func TestServerThatIgnoresOutputType(t *testing.T) {
	f := newFixture(t, 0)
	f.mock.Fail(cloudmock.Fault{Match: "/updates?", Handler: func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"updates":[{"kind":"refresh","result":"failed","version":3},{"kind":"update","result":"succeeded","version":1}]}`)
	}})
	listing := f.list()
	wantEqual(t, must(listing.Entries[1].Update(t.Context())).Kind, "refresh")
	wantEqual(t, listing.Warnings, []string{"the backend does not show 1 of the updates that it counts"})
}

func TestRunningUpdateIsLeftOut(t *testing.T) {
	f := newFixture(t, 2)
	f.stack.Add(cloudmock.Update{Result: "in-progress"})
	listing := f.list()
	if len(listing.Entries) != 2 || !listing.Locked || len(listing.Notes) != 1 || !strings.Contains(listing.Notes[0], "update 3") {
		t.Errorf("while it runs: %+v", listing)
	}
	f.stack.Edit(3, func(u *cloudmock.Update) { u.Result = "cancelled" })
	if listing = f.list(); len(listing.Entries) != 3 || listing.Locked || len(listing.Notes) != 0 {
		t.Errorf("after it: %+v", listing)
	}
}

func TestIdentity(t *testing.T) {
	f := newFixture(t, 1)
	id := f.list().ID
	f.stack.Rename("acme/shop/live")
	wantEqual(t, must(f.List(t.Context(), state.StackName{Org: "acme", Project: "shop", Stack: "live"})).ID, id)
	if _, err := f.List(t.Context(), prod); !errors.Is(err, source.ErrNoStack) {
		t.Errorf("the old name gave %v", err)
	}
	f.mock.Create(prod.String())
	if f.list().ID == id {
		t.Error("a namesake has the same id")
	}
	f.mock.Configure(cloudmock.Settings{Before: func(*http.Request) { f.mock.Create(prod.String()) }})
	if _, err := f.List(t.Context(), prod); err == nil || !strings.Contains(errs.Text(err), "created again") {
		t.Errorf("a stack replaced during the listing gave %v", err)
	}
}

func TestEmptyExportNeedsEvidence(t *testing.T) {
	const null, written = `{"version":3,"deployment":null}`, `{"deployment":{"manifest":{"time":"2025-10-09T08:54:02Z"}}}`
	for i, c := range []struct {
		earlier int
		update  cloudmock.Update
		export  string
		gone    bool
	}{
		{1, cloudmock.Update{}, "", true},
		{1, cloudmock.Update{Result: "failed"}, null, true},
		{1, cloudmock.Update{}, `{"version":3}`, true},
		{1, cloudmock.Update{Result: "failed"}, written, true},
		{1, cloudmock.Update{}, `{"deployment":{"manifest":{"time":"0001-01-01T00:00:00Z"},"resources":[]}}`, true},
		{1, cloudmock.Update{ResourceCount: 8}, written, true},
		{1, cloudmock.Update{Kind: "destroy", Result: "failed"}, null, true},
		{1, cloudmock.Update{Kind: "destroy"}, null, false},
		{1, cloudmock.Update{Kind: "import"}, written, false},
		{1, cloudmock.Update{Result: "failed", Counts: map[string]int{"delete": 1}}, written, false},
		{0, cloudmock.Update{Result: "failed"}, null, false},
	} {
		if c.export != "" {
			c.update.Export = []byte(c.export)
		}
		err := newFixture(t, c.earlier).add(c.update).State(t.Context(), new(bytes.Buffer))
		if errors.Is(err, source.ErrGone) != c.gone || !c.gone && err != nil {
			t.Errorf("case %d gave %v", i, err)
		}
	}
}

func TestFetchesAreBounded(t *testing.T) {
	f := newFixture(t, 3*parallelism)
	entries := f.list().Entries
	// The first requests wait for each other, so fewer than parallelism at once would never finish.
	var arrived atomic.Int32
	full := make(chan struct{})
	f.mock.Configure(cloudmock.Settings{Latency: 5 * time.Millisecond, Before: func(*http.Request) {
		if arrived.Add(1) == parallelism {
			close(full)
		}
		<-full
	}})
	var group sync.WaitGroup
	for _, entry := range entries {
		group.Go(func() { wantEqual(t, entry.State(t.Context(), new(bytes.Buffer)), nil) })
	}
	group.Wait()
	wantEqual(t, f.mock.Peak(), parallelism)
}

func TestDecrypt(t *testing.T) {
	for name, prepare := range map[string]func(*cloudmock.Server){
		"batches":       func(*cloudmock.Server) {},
		"small batches": func(s *cloudmock.Server) { s.Configure(cloudmock.Settings{BatchLimit: 2}) },
		"no batches":    func(s *cloudmock.Server) { s.Fail(cloudmock.Fault{Match: "batch-decrypt", Status: 404}) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 0)
			prepare(f.mock)
			one := f.stack.Encrypt("1")
			got := must(f.Decrypt(t.Context(), prod, []string{one, "QUJD", f.stack.Encrypt("2"), "v1:a:b", one, f.stack.Encrypt("3")}))
			wantEqual(t, got, [][]byte{[]byte("1"), nil, []byte("2"), nil, []byte("1"), []byte("3")})
		})
	}
	f := newFixture(t, 0)
	var ciphertexts []string
	for range batchSize + 1 {
		ciphertexts = append(ciphertexts, f.stack.Encrypt("1"))
	}
	wantEqual(t, must(f.Decrypt(t.Context(), prod, ciphertexts)), slices.Repeat([][]byte{[]byte("1")}, batchSize+1))
	wantEqual(t, len(f.mock.Requests("POST")), 2)
}
