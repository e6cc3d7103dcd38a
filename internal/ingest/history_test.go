package ingest_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/bucketmock"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	must(writer.Write(data))
	_ = writer.Close()
	return out.Bytes()
}

func zstded(data []byte) []byte { return must(zstd.NewWriter(nil)).EncodeAll(data, nil) }

func TestBothLayoutsWithMixedCompression(t *testing.T) {
	for _, legacy := range []bool{false, true} {
		f, stack := newFixture(t), testbackend.New(t, t.TempDir())
		stack.Legacy = legacy
		entries := grow(stack, 10, 20, 30, 40)
		compress := func(path, suffix string, with func([]byte) []byte) {
			data := must(os.ReadFile(path))
			check(t, os.Remove(path))
			writeFile(t, path+suffix, with(data))
		}
		compress(entries[1].History, ".gz", gzipped)
		compress(entries[1].Checkpoint, ".gz", gzipped)
		compress(entries[2].History, ".zst", zstded)
		compress(entries[2].Checkpoint, ".gz", zstded) // the suffix follows the setting, and the bytes the live file
		compress(stack.LivePath(), ".zst", zstded)

		result := f.ingest(stack)
		wantSaid(t, result)
		f.wantStacks("shop/dev")
		f.wantSizes(result.Stack, "1=10 2=20 3=30 4=40")
	}
}

func TestLiveCheckpointsStayAsVersions(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	grow(stack, 10)
	stack.Edit(disk(11))
	wantEqual(t, "unrecorded", f.ingest(stack).Unrecorded, "1+1")
	stack.Edit(disk(11))
	wantEqual(t, "added for an equal state", f.ingest(stack).Added, 0)
	stack.Edit(disk(12))
	wantEqual(t, "unrecorded", f.ingest(stack).Unrecorded, "1+2")
	grow(stack, 20)
	stack.Edit(disk(21))
	f.wantSizes(f.ingest(stack).Stack, "1=10 1+1=11 1+2=12 2=20 2+1=21")
}

func TestLoneLiveCheckpoint(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	stack.Edit(disk(1))
	f.wantSizes(f.ingest(stack).Stack, "0+1=1")
	grow(stack, 10)
	f.wantSizes(f.ingest(stack).Stack, "0+1=1 1=10")
	f.wantStacks("shop/dev")
}

func TestStateReadUnderALock(t *testing.T) {
	start := func(t *testing.T) (*fixture, *testbackend.Stack, func()) {
		f, stack := newFixture(t), testbackend.New(t, t.TempDir())
		grow(stack, 10)
		unlock := stack.Lock()
		stack.Edit(disk(15))
		result := f.ingest(stack)
		wantSaid(t, result, "the stack is locked")
		f.wantSizes(result.Stack, "1=10 1+1=15?")
		return f, stack, unlock
	}
	t.Run("gives way to a later moment, and to the run's entry", func(t *testing.T) {
		f, stack, unlock := start(t)
		stack.Edit(disk(17))
		f.wantSizes(f.ingest(stack).Stack, "1=10 1+1=17?")
		grow(stack, 20)
		unlock()
		f.wantSizes(f.ingest(stack).Stack, "1=10 2=20")
	})
	t.Run("stays once the run is cancelled", func(t *testing.T) {
		f, stack, unlock := start(t)
		unlock()
		f.wantSizes(f.ingest(stack).Stack, "1=10 1+1=15")
	})
	t.Run("stays if the next run began later", func(t *testing.T) {
		f, stack, unlock := start(t)
		unlock()
		stack.Clock = time.Now()
		grow(stack, 20)
		f.wantSizes(f.ingest(stack).Stack, "1=10 1+1=15 2=20")
	})
}

func TestBackupsStandInForHistory(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	grow(stack, 10, 20)
	aside := filepath.Join(t.TempDir(), "history")
	check(t, os.Rename(stack.Path("history"), aside))
	result := f.ingest(stack)
	wantSaid(t, result, "backups stand in")
	f.wantSizes(result.Stack, "1=10 2=20")

	check(t, os.Rename(aside, stack.Path("history")))
	grow(stack, 30)
	result = f.ingest(stack)
	f.wantSizes(result.Stack, "1=10 2=20 3=30")
	wantEqual(t, "the kind, once the history is back", f.contents(result.Stack).Versions[0].Kind, "update")
	wantSaid(t, f.ingest(stack))
}

func TestSecondIngestReadsOnlyWhatIsNew(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	entries := grow(stack, 10, 20)
	f.ingest(stack)
	for _, entry := range entries { // a read would report these as damaged
		writeFile(t, entry.History, nil)
		writeFile(t, entry.Checkpoint, nil)
	}
	grow(stack, 30)
	result := f.ingest(stack)
	wantSaid(t, result)
	wantEqual(t, "damage", result.Damage, nil)
	wantEqual(t, "added", result.Added, 1)
	f.wantSizes(result.Stack, "1=10 2=20 3=30")
}

func TestNewerLayoutIsRefused(t *testing.T) {
	stack := testbackend.New(t, t.TempDir())
	grow(stack, 10)
	writeFile(t, filepath.Join(stack.Dir, ".pulumi", "meta.yaml"), []byte("version: 2\n"))
	_, err := ingest.Open(t.Context(), stack.URL())
	wantError(t, err, "layout version 2", "\nupgrade hist")
}

func TestPublicHistories(t *testing.T) {
	for name, entries := range map[string]int{"k8s-minikube-v0.17": 97, "azure-rabbitmq-v3.12": 11, "gcp-gke-v2.21": 24, "aws-s3-v1.13": 3} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			result := f.ingestURL(testbackend.URL(testbackend.Public(t, name)), "dev")
			wantSaid(t, result)
			wantEqual(t, "versions", result.Stack.Versions, entries)
			wantEqual(t, "latest", result.Stack.Latest, strconv.Itoa(entries))
			f.view(result.Stack, func(r *index.Reader) { wantEqual(t, "faults", len(r.Faults()), 0) })
		})
	}
}

func TestPublicHistoryWithoutItsHistoryFolder(t *testing.T) {
	dir := testbackend.Public(t, "aws-s3-v1.13")
	whole, f := newFixture(t), newFixture(t)
	want := whole.contents(whole.ingestURL(testbackend.URL(dir), "dev").Stack)
	check(t, os.RemoveAll(filepath.Join(dir, ".pulumi", "history")))
	got := f.contents(f.ingestURL(testbackend.URL(dir), "dev").Stack)
	wantEqual(t, "exports", got.Exports, want.Exports)
}

func TestPublicBackendWithOnlyLiveCheckpoints(t *testing.T) {
	f, url := newFixture(t), testbackend.URL(testbackend.Public(t, "openstack-project-scoped-v3.140"))
	for stack, resources := range map[string]int{"dev": 7, "stg": 10} {
		versions := f.contents(f.ingestURL(url, stack).Stack).Versions
		if len(versions) != 1 || versions[0].Label != "0+1" || versions[0].Resources != resources {
			t.Errorf("%s: versions = %+v, want 0+1 with %d resources", stack, versions, resources)
		}
	}
}

func TestAnIndexThatLacksTheProfilesEndpointGoesOn(t *testing.T) {
	f := newFixture(t)
	_, server := bucketmock.Serve(t, "s3", &bucketmock.Bucket{T: t, Scheme: "s3", Files: filesIn(t, testbackend.Recorded(t, "quiet"))})
	t.Setenv("AWS_CONFIG_FILE", writeFile(t, filepath.Join(t.TempDir(), "config"), []byte("[default]\nendpoint_url = "+server.URL)))
	const url = "s3://state/team?region=us-east-1"
	first := f.ingestURL(url, "").Stack
	wantEqual(t, "location", first.Backend, "s3://state/team?endpoint="+server.URL)
	writer := must(index.Write(t.Context(), f.dir, first))
	writer.Relabel(func(stack *index.Stack) { stack.Backend = "s3://state/team" })
	check(t, errors.Join(writer.Finish(t.Context()), writer.Close()))

	again := f.ingestURL(url, "")
	wantEqual(t, "lineage, location and added", []any{again.Stack.ID, again.Stack.Backend, again.Added}, []any{first.ID, first.Backend, 0})
}
