//go:build !race

// The race detector's own memory does not fit under a cap.

package index_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// inSubprocess reports whether this is a process of the test's own, whose limits it may lower.
// If not, it runs the test in one.
func inSubprocess(t *testing.T) bool {
	if os.Getenv("HIST_TEST_ALONE") != "" {
		return true
	}
	t.Parallel()
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), "HIST_TEST_ALONE=1", "GOMAXPROCS=2")
	if output, err := command.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("--- PASS: "+t.Name())) {
		t.Errorf("%v\n%s", err, output[:min(len(output), 4000)])
	}
	return false
}

func setLimit(t *testing.T, resource int, limit uint64) (restore func()) {
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(resource, &usual))
	must(t, syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: usual.Max}))
	return func() { must(t, syscall.Setrlimit(resource, &usual)) }
}

// A limit on the size of files makes bbolt's own writes fail, in the middle of a commit.
func TestTheDiskFillsAtEachPage(t *testing.T) {
	if !inSubprocess(t) {
		return
	}
	index.CommitEveryVersion(t)
	f := newFixture(t, testbackend.Recorded(t, "legacy-layout"))
	for _, task := range tasks {
		failures := 0
		for limit := 100; ; limit += os.Getpagesize() {
			dir := f.prepare(t, task)
			restore := setLimit(t, syscall.RLIMIT_FSIZE, uint64(limit))
			err := work(t.Context(), task, dir, f.folder)
			if restore(); err == nil {
				break
			}
			if failures++; isDamage(err) || !strings.Contains(errs.Text(err), syscall.EFBIG.Error()) {
				t.Fatalf("%s within %d bytes: %v", task, limit, err)
			}
			f.wantRecovery(t, dir)
		}
		if failures < 4 {
			t.Errorf("%s failed only %d times", task, failures)
		}
	}
}

func TestLimitsRefuseUnderACapOnMemory(t *testing.T) {
	if !inSubprocess(t) {
		return
	}
	setLimit(t, syscall.RLIMIT_DATA, 768<<20)
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	export := func(resources string) []byte { return []byte(`{"deployment":{"resources":[` + resources + `]}}`) }
	var many strings.Builder
	for i := range checkpoint.MaxResources {
		fmt.Fprintf(&many, `{"urn":"%d"},`, i)
	}
	// Both formats allow streams to be joined.
	spaces := bytes.Repeat([]byte(" "), 1<<20)

	for _, c := range []struct {
		file    string
		content []byte // nil for a sparse file
		want    string
	}{
		{"checkpoint", nil, "limit of 1 GiB"},
		{"checkpoint", bytes.Repeat(gzipped(t, spaces), 2000), "limit of 1 GiB"},
		{"checkpoint", bytes.Repeat(zstd.EncodeTo(nil, spaces), 2000), "limit of 1 GiB"},
		{"checkpoint", export(`{"urn":"a","inputs":{"a":` + nested(200_000) + `}}`), "limit of 500 levels"},
		{"checkpoint", export(many.String() + "{}"), "more resources than the limit"},
		{"history", bytes.Repeat(zstd.EncodeTo(nil, spaces), 2000), "limit of 1 GiB"},
		{"history", []byte(`{"kind":"update","config":{"a:b":` + nested(200_000) + `}}`), "limit of 500 levels"},
		// Just within what encoding/json reads, but not once it is inside the stored record.
		{"history", []byte(`{"kind":"update","future":` + nested(9_999) + `}`), "limit of 500 levels"},
	} {
		backend, dir := testbackend.New(t, t.TempDir()), newDir(t)
		entry := backend.Up(resource{Name: "db"})
		backend.Up(resource{Name: "db"})
		path := map[string]string{"checkpoint": entry.Checkpoint, "history": entry.History}[c.file]
		if must(t, os.WriteFile(path, c.content, 0o600)); c.content == nil {
			must(t, os.Truncate(path, 1<<30+1))
		}
		results, err := tryIngest(t.Context(), dir, backend.Dir, ingest.Options{})
		must(t, err)
		if got := results[0]; len(got.Damage) != 1 || !strings.Contains(got.Damage[0].Problem, c.want) || got.Stack.Versions != 2 {
			t.Errorf("%s: got %+v, want %q", c.file, got, c.want)
		}
		wantWhole(t, dir, results[0].Stack)
	}
}
