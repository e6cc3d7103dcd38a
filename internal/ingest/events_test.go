package ingest_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/bucketmock"
	"github.com/stackhist/hist/internal/testing/cloudmock"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// logged is a log of shop/dev whose one step has name as its path.
type logged struct {
	name string
	// at is the time of its events.
	at                time.Time
	provider, summary string
}

func (l logged) write(t *testing.T) string {
	text := fmt.Sprintf(`{"timestamp":%d,"resourcePreEvent":{"metadata":{"op":"update","urn":"urn:pulumi:dev::shop::a:b:C::disk","diffs":[%q],"old":{"provider":%q}}}}`,
		l.at.Unix(), l.name, l.provider)
	if l.summary != "" {
		text += fmt.Sprintf("\n"+`{"timestamp":%d,"summaryEvent":%s}`, l.at.Unix(), l.summary)
	}
	return writeFile(t, filepath.Join(t.TempDir(), l.name), []byte(text))
}

func (f *fixture) give(logs ...logged) {
	var paths []string
	for _, log := range logs {
		paths = append(paths, log.write(f.t))
	}
	f.Events = must(ingest.ReadEventLogs(f.t.Context(), paths))
}

// wantLogs checks which log each version has, and then which are previews.
func (f *fixture) wantLogs(stack index.Stack, want string) {
	f.t.Helper()
	var got []string
	f.view(stack, func(r *index.Reader) {
		for i, v := range r.Versions() {
			if events := r.Update(i).Events; events != nil {
				got = append(got, v.Label+"="+events.Steps[0].Paths[0])
			}
		}
		for _, preview := range r.Previews() {
			got = append(got, preview.Events.Steps[0].Paths[0])
		}
	})
	wantEqual(f.t, "logs", strings.Join(got, " "), want)
	if health := must(f.dir.Check(f.t.Context(), stack)); !health.Whole() || health.Behind {
		f.t.Errorf("health = %+v", health)
	}
}

func TestALogIsGivenToTheOneVersionThatItFits(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	cloud := testbackend.Provider("cloud", nil)
	cloud.ID = "ours"
	run := func(u testbackend.Update) time.Time {
		stack.Run(u, cloud, disk(1))
		return stack.Clock
	}
	first := run(testbackend.Update{Counts: map[string]int{"update": 1}})
	second := run(testbackend.Update{Failed: true})
	twins := run(testbackend.Update{})
	stack.Clock = stack.Clock.Add(time.Second - time.Hour)
	run(testbackend.Update{})
	const provider, preview = "urn:pulumi:dev::shop::pulumi:providers:a::cloud::", `{"isPreview":true}`
	f.give(
		logged{name: "fits", at: first.Add(time.Second), provider: provider + "ours", summary: `{"resourceChanges":{"update":1,"same":0}}`},
		logged{name: "counts", at: first, summary: `{"resourceChanges":{"update":2}}`},
		logged{name: "result", at: second, summary: `{"result":"succeeded"}`},
		logged{name: "namesake", at: second, provider: provider + "theirs", summary: `{}`},
		logged{name: "twins", at: twins, summary: `{}`},
		logged{name: "plan", at: second.Add(time.Minute), provider: provider + "ours", summary: preview},
		logged{name: "foreign", at: second, provider: provider + "theirs", summary: preview},
	)
	for _, runs := range []int{2, 0} {
		result := f.ingest(stack)
		wantEqual(t, "runs and warnings", []int{result.Runs, len(result.Warnings)}, []int{runs, 5})
		wantSaid(t, result, "counts, a run of 2025-01-01 01:00 UTC, fits no version, and was attached to none", "result, a run", "namesake, a run",
			"fits versions 3 and 4 alike", "foreign, a run of 2025-01-01 02:00 UTC, previews a state that the index does not have")
		f.wantLogs(result.Stack, "1=fits plan")
	}
}

func TestALogWaitsForItsVersion(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	grow(stack, 1)
	f.give(logged{name: "early", at: stack.Clock.Add(time.Hour), summary: `{}`})
	wantSaid(t, f.ingest(stack), "fits no version")
	f.Events = nil
	wantSaid(t, f.ingest(stack))
	grow(stack, 2)
	f.wantLogs(f.ingest(stack).Stack, "2=early")
}

func TestPartOfALogFollowsItsRun(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	grow(stack, 1)
	unlock := stack.Lock()
	stack.Edit(disk(2))
	at := stack.Clock
	f.give(logged{name: "part", at: at})
	f.wantLogs(f.ingest(stack).Stack, "1+1=part")

	f.Events, stack.Clock = nil, at.Add(time.Second-time.Hour)
	grow(stack, 3)
	unlock()
	f.wantLogs(f.ingest(stack).Stack, "2=part")
	f.give(logged{name: "whole", at: at, summary: `{}`})
	f.wantLogs(f.ingest(stack).Stack, "2=whole")
	f.give(logged{name: "part", at: at})
	f.wantLogs(f.ingest(stack).Stack, "2=whole")
}

func TestRecordedRunsAreFoundAtTheFirstIngestOfALegacyStack(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	stack.Legacy = true
	grow(stack, 1)
	f.give(logged{name: "run", at: stack.Clock, summary: `{}`})
	must((&ingest.Recorder{Index: f.dir}).SaveLogs(t.Context(), f.Events))
	f.Events = nil
	f.wantLogs(f.ingest(stack).Stack, "1=run")
}

// filesIn returns the files below dir by their keys.
func filesIn(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(key string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[key] = string(must(os.ReadFile(filepath.Join(dir, key))))
		}
		return err
	}))
	return files
}

func TestEachRecordedRunIsFetchedOnce(t *testing.T) {
	dir := testbackend.Recorded(t, "with-runs")
	bucket := &bucketmock.Bucket{T: t, Scheme: "s3", Files: filesIn(t, filepath.Join(dir, "runs"))}
	url, server := bucketmock.Serve(t, "s3", bucket)
	t.Setenv("HIST_RUNS", url)
	f := newFixture(t)
	cost := func() []int {
		result := f.ingestURL(testbackend.URL(dir), "")
		return []int{result.Runs, int(bucket.Downloads.Swap(0))}
	}
	f.Last = 2
	wantEqual(t, "runs and downloads with --last", cost(), []int{5, 5})
	f.Last = 0
	wantEqual(t, "without", cost(), []int{7, 7})
	wantEqual(t, "again", cost(), []int{0, 0})

	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	wantSaid(t, f.ingestURL(testbackend.URL(dir), ""), "recorded runs were not read", "access is denied")
}

// failedOnCloud is what the released hist read for testdata/first-release-lost-events.db.gz, while
// the events of version 2 answered 503.
func failedOnCloud(mock *cloudmock.Server) {
	stack := mock.Create(cloudStack)
	deploy(stack, 10, 20, 30)
	for _, version := range []int{1, 2} {
		stack.Edit(version, func(u *cloudmock.Update) {
			u.Result = "failed"
			u.Events = []json.RawMessage{[]byte(`{"diagnosticEvent":{"severity":"error","message":"the quota of disks is used up"}}`), []byte(`{"summaryEvent":{}}`)}
		})
	}
}

func (f *fixture) wantErrorsOfCloud(mock *cloudmock.Server, url string) {
	f.t.Helper()
	result := f.ingestURL(url, cloudStack)
	f.view(result.Stack, func(r *index.Reader) {
		for i := range 2 {
			wantEqual(f.t, "error", r.Update(i).Events.Errors[0].Message, "the quota of disks is used up")
		}
	})
	asked := len(mock.Requests("/events"))
	wantSaid(f.t, f.ingestURL(url, cloudStack))
	wantEqual(f.t, "requests for events", len(mock.Requests("/events")), asked)
}

func TestCloudEventsThatFailedAreAskedForAgain(t *testing.T) {
	mock, url := serveCloud(t)
	failedOnCloud(mock)
	f := newFixture(t)
	mock.Fail(cloudmock.Fault{Match: cloudmock.UpdateID(2), Times: 2, Handler: func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Down") }})
	for range 2 {
		wantEqual(t, "runs", f.ingestURL(url, cloudStack).Runs, 0)
	}
	f.wantErrorsOfCloud(mock, url)
}

func TestCloudEventsThatTheReleaseLostAreAskedForAgain(t *testing.T) {
	mock, url := serveCloud(t)
	failedOnCloud(mock)
	f := newFixture(t)
	packed := bytes.NewReader(must(os.ReadFile("testdata/first-release-lost-events.db.gz")))
	writeFile(t, filepath.Join(f.dir.Path, "dev.db"), must(io.ReadAll(must(gzip.NewReader(packed)))))
	writer := must(index.Write(t.Context(), f.dir, f.wantStacks(cloudStack)[0]))
	writer.Relabel(func(stack *index.Stack) { stack.Backend = url })
	check(t, errors.Join(writer.Finish(t.Context()), writer.Close()))

	f.wantErrorsOfCloud(mock, url)
	wantEqual(t, "exports", len(mock.Requests("/export")), 0)
}

func TestCloudDriftRunsArePreviews(t *testing.T) {
	mock, url := serveCloud(t)
	t.Setenv("PULUMI_CONSOLE_DOMAIN", "console.example")
	f, stack := newFixture(t), mock.Create(cloudStack)
	deploy(stack, 10)
	step := func(kind, op string, size int) json.RawMessage {
		return fmt.Appendf(nil, `{%q:{"metadata":{"op":%q,"urn":"urn:pulumi:dev::shop::a:b:Disk::disk",`+
			`"old":{"inputs":{"size":10},"outputs":{"size":10}},"new":{"outputs":{"size":%d}}}}}`, kind, op, size)
	}
	stack.AddDriftRun(cloudmock.DriftRun{Time: 100})
	wantEqual(t, "runs", f.ingestURL(url, cloudStack).Runs, 1)
	stack.AddDriftRun(cloudmock.DriftRun{Time: 200, Detected: true, Events: []json.RawMessage{
		step("resourcePreEvent", "refresh", 10), step("resOutputsEvent", "update", 11), []byte(`{"summaryEvent":{}}`),
	}})
	mock.Fail(cloudmock.Fault{Match: "/preview/", Times: 1, Status: http.StatusBadRequest})
	wantSaid(t, f.ingestURL(url, cloudStack), "the next ingest asks again")
	for _, runs := range []int{1, 0} {
		result := f.ingestURL(url, cloudStack)
		wantEqual(t, "runs", result.Runs, runs)
		f.view(result.Stack, func(r *index.Reader) {
			clean, drifted := r.Previews()[0], r.Previews()[1]
			wantEqual(t, "clean", []any{clean.Kind, clean.Events.Whole, clean.Events.Read, len(clean.Events.Refreshed)}, []any{"refresh", true, true, 0})
			wantEqual(t, "drifted", []any{drifted.Time, drifted.URL, drifted.Events.Refreshed[0].Paths, len(drifted.Events.Steps)},
				[]any{int64(200), "http://console.example/acme/shop/dev/previews/preview-2", []string{"size"}, 0})
		})
	}
}

func TestCloudExportThatKeepsFailingBlocksNothing(t *testing.T) {
	mock, url := serveCloud(t)
	f, stack := newFixture(t), mock.Create(cloudStack)
	deploy(stack, 10, 20, 30)
	mock.Fail(cloudmock.Fault{Match: "/export/2", Status: http.StatusInternalServerError})
	f.wantSizes(f.ingestURL(url, cloudStack).Stack, "1=10 2=pruned 3=30")
	mock.Heal()
	deploy(stack, 40)
	f.wantSizes(f.ingestURL(url, cloudStack).Stack, "1=10 2=20 3=30 4=40")
}
