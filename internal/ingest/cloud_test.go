package ingest_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/cloudmock"
)

const cloudStack = "acme/shop/dev"

// deploy adds an update for each size of a disk.
func deploy(stack *cloudmock.Stack, sizes ...int) {
	for _, size := range sizes {
		stack.Add(cloudmock.Update{Start: int64(size), End: int64(size), ResourceCount: 1, Export: diskExport("null", fmt.Sprint(size))})
	}
}

func diskExport(secretsProvider, size string) []byte {
	return fmt.Appendf(nil, `{"version":3,"deployment":{"manifest":{},"secrets_providers":%s,"resources":[`+
		`{"urn":"urn:pulumi:dev::shop::a:b:Disk::disk","type":"a:b:Disk","custom":true,"id":"d","inputs":{"size":%s}}]}}`, secretsProvider, size)
}

func TestCloudIsAskedOnlyForWhatIsNew(t *testing.T) {
	mock, url := serveCloud(t)
	mock.Configure(cloudmock.Settings{PageLimit: 3})
	f, stack := newFixture(t), mock.Create(cloudStack)
	deploy(stack, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
	f.view(f.ingestURL(url, cloudStack).Stack, func(r *index.Reader) {
		wantEqual(t, "requester", r.Update(0).RequestedBy, cloudmock.User)
	})
	cost := func() (pages, exports int) {
		pages, exports = len(mock.Requests("/updates")), len(mock.Requests("/export"))
		wantSaid(t, f.ingestURL(url, cloudStack))
		return len(mock.Requests("/updates")) - pages, len(mock.Requests("/export")) - exports
	}
	wantEqual(t, "pages and exports of an unchanged stack", fmt.Sprint(cost()), "0 0")
	deploy(stack, 11, 12, 13, 14)
	wantEqual(t, "pages and exports of four updates", fmt.Sprint(cost()), "2 4")
	wantEqual(t, "versions", f.wantStacks(cloudStack)[0].Versions, 14)
}

func TestCloudMissingExportIsTriedAgainWhenTheStackMoves(t *testing.T) {
	mock, url := serveCloud(t)
	mock.Configure(cloudmock.Settings{PageLimit: 1})
	f, stack := newFixture(t), mock.Create(cloudStack)
	deploy(stack, 10, 20, 30)
	mock.Fail(cloudmock.Fault{Match: "/export/2", Times: 1, Status: http.StatusNotFound})
	wantSaid(t, f.ingestURL(url, cloudStack), "no checkpoint for version 2")
	f.wantSizes(f.ingestURL(url, cloudStack).Stack, "1=10 2=pruned 3=30")
	deploy(stack, 40)
	f.wantSizes(f.ingestURL(url, cloudStack).Stack, "1=10 2=20 3=30 4=40")
}

func TestCloudRunningUpdateIsNotStored(t *testing.T) {
	mock, url := serveCloud(t)
	f, stack := newFixture(t), mock.Create(cloudStack)
	deploy(stack, 10, 15)
	stack.Edit(2, func(u *cloudmock.Update) { u.Result = "in-progress" })
	result := f.ingestURL(url, cloudStack)
	wantSaid(t, result, "update 2 has not finished")
	f.wantSizes(result.Stack, "1=10")
	wantEqual(t, "locked", must(opener(t, url)().Live(t.Context(), result.Stack.Name)).Locked, true)

	stack.Edit(2, func(u *cloudmock.Update) { u.Result, u.Export = "succeeded", diskExport("null", "20") })
	f.wantSizes(f.ingestURL(url, cloudStack).Stack, "1=10 2=20")
}

func TestCloudNamesakeAndRename(t *testing.T) {
	mock, url := serveCloud(t)
	f := newFixture(t)
	deploy(mock.Create(cloudStack), 10, 20)
	f.ingestURL(url, cloudStack)
	namesake := mock.Create(cloudStack)
	deploy(namesake, 1, 2)
	wantSaid(t, f.ingestURL(url, cloudStack), "stays as acme/shop/dev@1")

	namesake.Rename("acme/shop/prod")
	deploy(namesake, 3)
	result := f.ingestURL(url, "acme/shop/prod")
	wantSaid(t, result, "continues the history")
	f.wantSizes(result.Stack, "1=1 2=2 3=3")
	f.wantSizes(must(f.dir.Stacks(t.Context()))[0], "1=10 2=20")
}

func TestCloudFailureKeepsWhatWasFetched(t *testing.T) {
	for want, fault := range map[string]cloudmock.Fault{
		"did not accept the access token": {Status: http.StatusUnauthorized},
		"denied access":                   {Status: http.StatusForbidden},
		"answered with a web page":        {Handler: func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in") }},
	} {
		mock, url := serveCloud(t)
		f := newFixture(t)
		deploy(mock.Create(cloudStack), 10, 20, 30, 40)
		fault.Match = "/export/3"
		mock.Fail(fault)
		result, err := f.tryURL(url, cloudStack)
		wantError(t, err, want, "\n")
		if strings.Contains(errs.Text(err), cloudmock.Token) {
			t.Errorf("the token is in %q", err)
		}
		f.wantSizes(result.Stack, "1=10 2=20")

		mock.Heal()
		f.wantSizes(f.ingestURL(url, cloudStack).Stack, "1=10 2=20 3=30 4=40")
		wantEqual(t, "downloads of version 1", len(mock.Requests("/export/1")), 1)
	}
}

func TestCloudDamagedExportIsFetchedAgain(t *testing.T) {
	mock, url := serveCloud(t)
	f := newFixture(t)
	deploy(mock.Create(cloudStack), 10, 20, 30)
	mock.Fail(cloudmock.Fault{Match: "/export/2", Times: 1, Handler: func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"version":3,`) }})
	wantDamage(t, f.ingestURL(url, cloudStack), "2", "/export/2")
	f.wantSizes(f.ingestURL(url, cloudStack).Stack, "1=10 2=20 3=30")
}

func TestAllStacksGoOnAfterAFailure(t *testing.T) {
	mock, url := serveCloud(t)
	for i := range 12 {
		deploy(mock.Create(fmt.Sprintf("acme/shop/s%02d", i)), 1, i+2)
	}
	mock.Fail(cloudmock.Fault{Match: "/s01/updates", Status: http.StatusForbidden})
	f, backend := newFixture(t), opener(t, url)()
	for _, added := range []int{2, 0} {
		progress := 0
		options := ingest.Options{Progress: func(done, _ int) { progress = done }}
		for i, outcome := range backend.IngestAll(t.Context(), f.dir, must(backend.Stacks(t.Context())), options) {
			if i == 1 {
				wantError(t, outcome.Err, "denied access")
				continue
			}
			check(t, outcome.Err)
			wantEqual(t, "added", outcome.Result.Added, added)
			f.wantSizes(outcome.Result.Stack, fmt.Sprintf("1=1 2=%d", i+2))
		}
		wantEqual(t, "progress", progress, 12)
		wantEqual(t, "stacks", len(must(f.dir.Stacks(t.Context()))), 11)
	}
}
