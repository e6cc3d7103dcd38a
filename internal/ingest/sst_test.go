package ingest_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/testing/bucketmock"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/internal/testing/testindex"
)

func sstStore(t *testing.T) string { return filepath.Join(testbackend.Recorded(t, "sst"), "store") }

// sstFiles returns the files of the runs in one top folder, oldest first.
func sstFiles(store, top string) []string {
	paths := must(filepath.Glob(filepath.Join(store, top, "shop", "dev", "*")))
	slices.Reverse(paths)
	return paths
}

func (f *fixture) runsOf(stack index.Stack) string {
	var runs []string
	f.view(stack, func(r *index.Reader) {
		for i, v := range r.Versions() {
			run := strings.TrimSpace(fmt.Sprint(v.Label, " ", v.Kind, " ", v.Result))
			if events := r.Update(i).Events; events != nil {
				run += fmt.Sprint(" ", len(events.Steps), "/", len(events.Errors))
			}
			runs = append(runs, run)
		}
	})
	return strings.Join(runs, ", ")
}

func TestSSTInEachOfItsHomes(t *testing.T) {
	store, local := sstStore(t), newFixture(t)
	stack := local.ingestURL(store, "dev").Stack
	wantEqual(t, "runs", local.runsOf(stack), "1 update succeeded 5/0, 2 update succeeded 1/0, 3 refresh succeeded 0/0, "+
		"4 update succeeded 1/0, 5 update failed 1/1, 6 import succeeded")
	wantEqual(t, "label", []any{stack.String(), stack.Tool, stack.RecordsEdits}, []any{"shop/dev", "sst", true})
	if bytes.Contains(testindex.Bytes(t, local.dir.Path), []byte("planted")) {
		t.Error("the index holds the secret that SST's logs show")
	}

	for home, suffix := range map[string]string{"aws": ".json", "cloudflare": ""} {
		t.Run(home, func(t *testing.T) {
			bucket := &bucketmock.Bucket{T: t, Scheme: "s3", Files: map[string]string{}}
			for key, content := range filesIn(t, store) {
				bucket.Files[strings.TrimSuffix(key, ".json")+suffix] = string(gzipped([]byte(content)))
			}
			bucket.Files["app/shop/dev2"+suffix] = bucket.Files["app/shop/dev"+suffix]
			url, _ := bucketmock.Serve(t, "s3", bucket)
			f := newFixture(t)
			result := f.ingestURL(url, "shop/dev")
			wantSaid(t, result)
			wantEqual(t, "runs", f.runsOf(result.Stack), local.runsOf(stack))
			wantSameContents(t, f.contents(result.Stack), local.contents(stack))
			bucket.Downloads.Store(0)
			wantEqual(t, "added and downloads", []int{f.ingestURL(url, "shop/dev").Added, int(bucket.Downloads.Load())}, []int{0, 0})
			wantEqual(t, "stages", fmt.Sprint(must(opener(t, url)().Stacks(t.Context()))), "[shop/dev shop/dev2]")
		})
	}
}

func TestSSTRunThatHoldsTheLockIsNoVersionYet(t *testing.T) {
	store, f := sstStore(t), newFixture(t)
	last := strings.TrimSuffix(filepath.Base(sstFiles(store, "snapshot")[5]), ".json")
	lock := writeFile(t, filepath.Join(store, "lock", "shop", "dev.json"), fmt.Appendf(nil, `{"updateID":%q}`, last))
	result := f.ingestURL(store, "")
	wantEqual(t, "latest", result.Stack.Latest, "5+1")
	wantEqual(t, "locked", must(opener(t, store)().Live(t.Context(), result.Stack.Name)).Locked, true)
	check(t, os.Remove(lock))
	result = f.ingestURL(store, "")
	wantEqual(t, "versions", []any{result.Stack.Versions, result.Stack.Latest}, []any{6, "6"})
}

func TestSSTWithFilesMissingOrDamaged(t *testing.T) {
	store, f := sstStore(t), newFixture(t)
	records, logs := sstFiles(store, "update"), sstFiles(store, "eventlog")
	check(t, os.Remove(records[0]))
	writeFile(t, records[1], []byte(`{"id":`))
	writeFile(t, logs[3], []byte("\x1f\x8b"))
	check(t, os.Remove(logs[4]))
	check(t, os.Remove(sstFiles(store, "snapshot")[5])) // as of a run that was killed
	result := f.ingestURL(store, "")
	wantDamage(t, result, "2", "not SST's record of a run")
	wantEqual(t, "runs", f.runsOf(result.Stack), "1 unknown, 2 unknown, 3 refresh succeeded 0/0, 4 update succeeded, 5 update failed 0/1, 5+1 unrecorded")
}

func TestSSTLogThatWasCutIsReadAgain(t *testing.T) {
	store, f := sstStore(t), newFixture(t)
	log := sstFiles(store, "eventlog")[0]
	whole := must(os.ReadFile(log))
	writeFile(t, log, whole[:len(whole)/8])
	result := f.ingestURL(store, "")
	if len(result.Warnings) != 1 || !strings.HasPrefix(result.Warnings[0], log+" is cut short") {
		t.Errorf("warnings: %q", result.Warnings)
	}
	for range 2 {
		wantEqual(t, "runs that got events while it is cut", f.ingestURL(store, "").Runs, 0)
	}
	writeFile(t, log, whole)
	result = f.ingestURL(store, "")
	wantEqual(t, "once it is whole", []any{result.Runs, strings.Split(f.runsOf(result.Stack), ", ")[0]}, []any{1, "1 update succeeded 5/0"})
}

func TestSSTStatesFromBeforeItsSnapshots(t *testing.T) {
	store, f := sstStore(t), newFixture(t)
	for i, snapshot := range sstFiles(store, "snapshot")[:2] {
		id := fmt.Sprint("oldrun", i)
		name := fmt.Sprintf("%020d-%s.json", math.MaxInt64-1_720_000_000-int64(i), id)
		writeFile(t, filepath.Join(store, "history", "shop", "dev", name), must(os.ReadFile(snapshot)))
		writeFile(t, filepath.Join(store, "summary", "shop", "dev", id+".json"), fmt.Appendf(nil, `{"updateID":%q,"command":"deploy"}`, id))
		check(t, os.Remove(snapshot))
	}
	result := f.ingestURL(store, "")
	wantSaid(t, result)
	wantEqual(t, "runs", f.runsOf(result.Stack), "1 update succeeded, 2 update succeeded, 3 refresh succeeded 0/0, "+
		"4 update succeeded 1/0, 5 update failed 1/1, 6 import succeeded")
}
