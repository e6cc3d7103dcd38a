package ingest_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/testbackend"
	"github.com/stackhist/hist/internal/testing/testindex"
)

func (f *fixture) plain(c *cli) *ingest.Result {
	f.t.Helper()
	f.Writes = false
	return f.ingestURL(c.url, "dev")
}

func (f *fixture) withWrites(c *cli) *ingest.Result {
	f.t.Helper()
	f.Writes = true
	return f.ingestURL(c.url, "dev")
}

// wantKnown checks what is known of the writes before each version: "all", "part", "ask" where
// reading them may tell more, and "-" where it cannot.
func (f *fixture) wantKnown(stack index.Stack, want string) {
	f.t.Helper()
	var got []string
	f.view(stack, func(r *index.Reader) {
		for i := range r.Versions() {
			word := map[index.Writes]string{index.WritesUnread: "-", index.WritesPartlyRead: "part", index.WritesAllRead: "all"}[r.Entry(i).Writes]
			if r.WritesMayTell(i) {
				word = "ask"
			}
			got = append(got, word)
		}
	})
	wantEqual(f.t, "what is known", strings.Join(got, " "), want)
}

func (f *fixture) wantWhole(stack index.Stack) {
	f.t.Helper()
	if health := must(f.dir.Check(f.t.Context(), stack)); !health.Whole() {
		f.t.Errorf("the index is not whole: %+v", health)
	}
}

func (f *fixture) dateOf(stack index.Stack, label string) (date time.Time) {
	f.view(stack, func(r *index.Reader) {
		at := slices.IndexFunc(r.Versions(), func(v index.Version) bool { return v.Label == label })
		date = time.Unix(r.Versions()[at].End, 0).UTC()
	})
	return date
}

// eventful has an edit, an import of an old state, a killed run that is then edited, and two last edits.
func eventful(c *cli) (want string) {
	c.up(1, 2, 10)
	first := c.live
	c.edit(11, 11)
	c.up(12, 13, 20)
	c.up(21, 30)
	c.restore(first)
	c.killed(31, 32, 33)
	c.edit(34)
	c.up(35, 40)
	c.edit(41, 42)
	return "1=10 1+1=11 2=20 3=30 3+1=10 3+2=33 3+3=34 4=40 4+1=41 4+2=42"
}

func TestWritesBetweenRunsBecomeVersions(t *testing.T) {
	for _, scheme := range []string{"s3", "gs", "azblob"} {
		t.Run(scheme, func(t *testing.T) {
			f, c := newFixture(t), cliOnBucket(t, scheme, true)
			want := eventful(c)
			result := f.withWrites(c)
			f.wantSizes(result.Stack, want)
			f.wantKnown(result.Stack, "- all all all all all all all all all")
			wantEqual(t, "added", result.Added, 10)
			wantEqual(t, "warnings", result.Warnings, nil)
			wantEqual(t, "the edit's date", f.dateOf(result.Stack, "1+1"), time.Date(2025, 1, 1, 2, 0, 5, 0, time.UTC))

			wantSaid(t, f.withWrites(c))
			wantSaid(t, f.plain(c))
			c.up(50)
			f.wantSizes(f.plain(c).Stack, want+" 5=50")
			f.wantWhole(result.Stack)
		})
	}
}

func TestRetainedCheckpoints(t *testing.T) {
	for name, c := range map[string]*cli{"folder": cliOnFolder(t), "bucket": cliOnBucket(t, "s3", false)} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			c.retain, c.startUp = true, 0
			want := eventful(c)
			result := f.withWrites(c)
			f.wantSizes(result.Stack, want)
			// Another machine may have written without keeping a copy.
			f.wantKnown(result.Stack, "- part part part part part part part part part")
			wantEqual(t, "warnings", result.Warnings, nil)
			wantEqual(t, "added again", f.withWrites(c).Added, 0)
		})
	}
}

func TestWritesGoBetweenVersionsThatKeepTheirLabels(t *testing.T) {
	f, c := newFixture(t), cliOnBucket(t, "s3", true)
	c.up(10)
	c.edit(11, 12, 11)
	f.plain(c)
	c.edit(13, 14)
	f.plain(c)
	c.edit(15)
	c.up(20)
	c.edit(21, 22)
	stack := f.plain(c).Stack
	f.wantSizes(stack, "1=10 1+1=11 1+2=14 2=20 2+1=22")
	f.wantKnown(stack, "- ask ask ask ask")

	wantSaid(t, f.withWrites(c), "gave versions 1+3, 1+4, 1+5, 1+6 and 2+2")
	c.edit(23)
	f.wantSizes(f.plain(c).Stack, "1=10 1+3=11 1+4=12 1+1=11 1+5=13 1+2=14 1+6=15 2=20 2+2=21 2+1=22 2+3=23")
	f.wantKnown(stack, "- all all all all all all all all all ask")
	f.wantWhole(stack)
	whole := newFixture(t)
	wantEqual(t, "timeline", f.contents(stack).Timeline, whole.contents(whole.withWrites(c).Stack).Timeline)
}

func TestAnEditThatWasUndone(t *testing.T) {
	f, c := newFixture(t), cliOnBucket(t, "s3", true)
	c.up(10)
	c.edit(11, 10)
	f.wantSizes(f.plain(c).Stack, "1=10")
	f.wantSizes(f.withWrites(c).Stack, "1=10 1+1=11 1+2=10")
}

func TestWritesOfARunningUpdateAreNoVersions(t *testing.T) {
	const lock = ".pulumi/locks/organization/shop/dev/lock.json"
	f, c := newFixture(t), cliOnBucket(t, "s3", true)
	c.up(10)
	c.edit(11)
	c.store(lock, "{}")
	c.killed(12, 13)
	f.wantSizes(f.plain(c).Stack, "1=10 1+1=13?")
	f.wantSizes(f.withWrites(c).Stack, "1=10 1+2=11 1+1=13?")

	c.pause, c.startUp = 0, 0
	c.up(20)
	delete(c.bucket.Files, lock)
	for key, record := range c.bucket.Files { // the run began before its first write
		if strings.Contains(record, fmt.Sprintf(`"endTime":%d`, c.now.Unix())) {
			c.bucket.Files[key] = strings.Replace(record, fmt.Sprint(c.now.Unix()), fmt.Sprint(c.now.Unix()-5), 1)
		}
	}
	f.wantSizes(f.withWrites(c).Stack, "1=10 1+2=11 2=20")
}

// The model knows which writes were edits and killed runs, whatever the clocks and the ingests in between.
func TestWritesAgainstAModel(t *testing.T) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			f, c := newFixture(t), cliOnBucket(t, "s3", true)
			c.bucket.Encrypted, c.bucket.PageSize = random.IntN(2) == 0, 1000
			c.skew = time.Duration(random.IntN(1200)-600) * time.Second
			size, afterKill := 100, false
			next := func(n int) (sizes []int) {
				for range n {
					size++
					sizes = append(sizes, size)
				}
				return sizes
			}
			c.up(size)
			want := []int{size}
			for range 10 {
				c.pause = []time.Duration{100 * time.Millisecond, 3 * time.Second, time.Hour}[random.IntN(3)]
				c.startUp = time.Duration(random.IntN(3000)) * time.Millisecond
				if afterKill { // it takes a second to remove the lock
					c.pause += time.Second
				}
				switch step := random.IntN(6); {
				case step == 0 && !afterKill:
					c.killed(next(1 + random.IntN(3))...)
					afterKill = true
				case step <= 2:
					c.edit(next(1)...)
					afterKill = false
				default:
					c.pause += time.Second // a start is recorded in whole seconds
					c.up(next(random.IntN(40))...)
					afterKill = false
				}
				want = append(want, size)
				switch random.IntN(6) {
				case 0:
					f.plain(c)
				case 1:
					f.withWrites(c)
				}
			}
			stack := f.withWrites(c).Stack
			var got []string
			labels := map[string]bool{}
			f.view(stack, func(r *index.Reader) {
				for i, v := range r.Versions() {
					got, labels[v.Label] = append(got, fmt.Sprint(r.Snapshot(i).Resources[0].Inputs()["size"])), true
				}
			})
			wantEqual(t, "sizes", fmt.Sprint(got), fmt.Sprint(want))
			wantEqual(t, "labels", len(labels), len(want))
			wantEqual(t, "added again", f.withWrites(c).Added, 0)
			f.wantWhole(stack)
		})
	}
}

func TestRequestsForWrites(t *testing.T) {
	const runs, edits, listings = 20, 3, 2
	for name, test := range map[string]struct {
		startUp   time.Duration
		encrypted bool
		want      int32
	}{
		"runs that start slowly":  {startUp: 5 * time.Second, want: listings + edits},
		"runs that write at once": {want: listings + edits + runs - 1},
		"no digests":              {startUp: 5 * time.Second, encrypted: true, want: listings + edits + runs},
	} {
		t.Run(name, func(t *testing.T) {
			f, c := newFixture(t), cliOnBucket(t, "s3", true)
			c.startUp, c.bucket.Encrypted, c.bucket.PageSize = test.startUp, test.encrypted, 1000
			for run := range runs {
				c.up(1, 2, 3, 4, 5, 6, 7, 8, 9, 10+run)
				if run == 7 {
					c.edit(1, 2, 3)
				}
			}
			requests := func(ingest func(*cli) *ingest.Result) int32 {
				c.bucket.Requests.Store(0)
				ingest(c)
				return c.bucket.Requests.Load()
			}
			const toFind, toList, forLive = 6, 3, 2
			wantEqual(t, "a first ingest", requests(f.plain), toFind+toList+2*runs+forLive)
			wantEqual(t, "nothing new", requests(f.plain), toFind+toList)
			wantEqual(t, "--writes", requests(f.withWrites)-toFind-toList, test.want)
			wantEqual(t, "--writes again", requests(f.withWrites), toFind+toList)
		})
	}
}

func TestTheBakFile(t *testing.T) {
	for name, test := range map[string]struct {
		then        func(*cli)
		asks, sizes string
	}{
		"an edit before an edit":               {func(c *cli) { c.edit(21, 22) }, "- - ask", "2+2=21 2+1=22"},
		"an edit before a run that is idle":    {func(c *cli) { c.edit(21); c.up(21) }, "- - ask", "2+1=21 3=21"},
		"the middle of a run":                  {func(c *cli) { c.edit(21); c.up(22, 30) }, "- - -", "3=30"},
		"the middle of a killed run":           {func(c *cli) { c.killed(21, 22) }, "- - ask", "2+1=22"},
		"the last run's state, before an edit": {func(c *cli) { c.edit(21) }, "- - ask", "2+1=21"},
		"the middle of a run, before an edit by hand": {func(c *cli) {
			c.now = c.now.Add(time.Second)
			c.store(liveKey, strings.Replace(c.live, `"size":20`, `"size":21`, 1))
		}, "- - ask", "2+1=21"},
	} {
		t.Run(name, func(t *testing.T) {
			f, c := newFixture(t), cliOnFolder(t)
			c.up(10)
			c.up(19, 20)
			test.then(c)
			f.wantKnown(f.plain(c).Stack, test.asks)
			result := f.withWrites(c)
			f.wantSizes(result.Stack, "1=10 2=20 "+test.sizes)
			wantSaid(t, result, "PULUMI_DIY_BACKEND_RETAIN_CHECKPOINTS")
		})
	}
}

func TestAnUnversionedBucketSaysSo(t *testing.T) {
	for _, scheme := range []string{"s3", "gs", "azblob"} {
		t.Run(scheme, func(t *testing.T) {
			f, c := newFixture(t), cliOnBucket(t, scheme, false)
			eventful(c)
			result := f.withWrites(c)
			wantSaid(t, result, "it is not versioned", "turn versioning on")
			f.wantSizes(result.Stack, "1=10 2=20 3=30 4=40 4+1=41 4+2=42")
			c.up(43, 50)
			f.wantKnown(f.plain(c).Stack, "- part part part part part -")
			wantSaid(t, f.withWrites(c), "it is not versioned")
		})
	}
}

func TestVersionsThatAreRefused(t *testing.T) {
	for name, test := range map[string]struct {
		scheme     string
		list, read int
		want       string
	}{
		"S3 listing":    {scheme: "s3", list: http.StatusForbidden, want: "s3:ListBucketVersions"},
		"S3 read":       {scheme: "s3", read: http.StatusForbidden, want: "s3:GetObjectVersion"},
		"GCS listing":   {scheme: "gs", list: http.StatusForbidden, want: "storage.objects.list"},
		"Azure read":    {scheme: "azblob", read: http.StatusForbidden, want: "Storage Blob Data Reader"},
		"not supported": {scheme: "azblob", list: http.StatusBadRequest, want: "does not offer that (HTTP 400)"},
	} {
		t.Run(name, func(t *testing.T) {
			f, c := newFixture(t), cliOnBucket(t, test.scheme, true)
			want := eventful(c)
			c.bucket.ListVersionsStatus, c.bucket.ReadVersionStatus = test.list, test.read
			result := f.withWrites(c)
			wantSaid(t, result, test.want, "going on")
			wantEqual(t, "warnings", len(result.Warnings), 1)
			f.wantSizes(result.Stack, "1=10 2=20 3=30 4=40 4+1=41 4+2=42")

			c.bucket.ListVersionsStatus, c.bucket.ReadVersionStatus = 0, 0
			f.wantSizes(f.withWrites(c).Stack, want)
		})
	}
}

func TestWritesThatAreMissingLeaveADoubt(t *testing.T) {
	f, c := newFixture(t), cliOnBucket(t, "s3", true)
	c.up(10)
	c.edit(11, 12)
	expiry := c.now.Add(time.Minute)
	c.up(20)
	c.now = c.now.Add(time.Hour)
	c.save("cut sho")
	c.edit(21)
	c.up(30)
	c.up(40)
	c.bucket.Expire(expiry)
	result := f.withWrites(c)
	wantSaid(t, result, "left out 1 earlier write", "dev.json (version ")
	f.wantSizes(result.Stack, "1=10 1+1=12 2=20 2+1=21 3=30 4=40")
	f.wantKnown(result.Stack, "- part part part part all")
}

func TestWritesWaitForTheRunsThatLastLeftOut(t *testing.T) {
	f, c := newFixture(t), cliOnBucket(t, "s3", true)
	want := eventful(c)
	f.Last = 1
	f.wantSizes(f.withWrites(c).Stack, "1=not fetched 2=not fetched 3=not fetched 4=40 4+1=41 4+2=42")
	f.Last = 0
	f.wantSizes(f.withWrites(c).Stack, want)
}

// A rename copies the history files, so the bucket's times say nothing of when the runs were.
func TestCopiedHistoryPlacesNoWrite(t *testing.T) {
	old, c := cliOnBucket(t, "s3", false), cliOnBucket(t, "s3", true)
	for size := range 3 {
		old.up(10 + size)
	}
	c.now, c.manifest = old.now, old.manifest
	c.edit(13)
	for _, key := range slices.Sorted(maps.Keys(old.bucket.Files)) {
		if strings.Contains(key, "/history/") {
			c.store(key, old.bucket.Files[key])
		}
	}
	c.up(20)
	c.up(30)
	f := newFixture(t)
	stack := f.withWrites(c).Stack
	f.wantSizes(stack, "1=10 2=11 3=12 4=20 5=30")
	f.wantKnown(stack, "- part part part all")
}

func TestAKilledRunIsDatedByItsManifest(t *testing.T) {
	f, c := newFixture(t), cliOnFolder(t)
	c.up(10)
	c.killed(11)
	copied := c.now.Add(24 * time.Hour).Truncate(time.Second)
	c.put(liveKey, c.live, copied)
	wantEqual(t, "the killed run", f.dateOf(f.plain(c).Stack, "1+1"), c.manifest.Truncate(time.Second))
	c.edit(12)
	wantEqual(t, "the edit", f.dateOf(f.plain(c).Stack, "1+2"), c.now.Truncate(time.Second))
}

func TestWritesWhereThereCanBeNone(t *testing.T) {
	f, stack := newFixture(t), testbackend.New(t, t.TempDir())
	grow(stack, 10, 20)
	f.wantKnown(f.ingest(stack).Stack, "- -")
	f.Writes = true
	wantSaid(t, f.ingestFiles(filepath.Join(stack.Dir, ".pulumi", "history")), "--writes found nothing to read")
}

func TestWritesThatTheIndexLostComeBack(t *testing.T) {
	for name, test := range map[string]struct{ bucket, text, lost string }{
		"a state":                  {"states", "+000000.000002", "1+2"},
		"the last but one's entry": {"entries", "+000000.000002", "1+2"},
	} {
		t.Run(name, func(t *testing.T) {
			f, c := newFixture(t), cliOnBucket(t, "s3", true)
			c.up(10)
			c.edit(11, 12)
			f.plain(c)
			stack := f.withWrites(c).Stack
			check(t, testindex.Destroy(stack.Path, test.bucket, test.text))
			wantEqual(t, "lost", must(f.dir.Rebuild(t.Context(), stack)).Lost.States, []string{test.lost})
			f.wantSizes(stack, "1=10 1+2=lost 1+1=12")
			f.wantSizes(f.withWrites(c).Stack, "1=10 1+2=11 1+1=12")
			f.wantWhole(stack)
		})
	}
}
