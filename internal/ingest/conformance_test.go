package ingest_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/bucketmock"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// served is a backend folder's history, as one kind of source offers it.
type served struct {
	open func() *ingest.Backend
	// downloads counts the files or exports fetched so far. It is nil for a local source.
	downloads func() int
}

// sources has every kind but PostgreSQL, which has no mock. The tests in integration/ compare
// the answers from real servers, that one included.
var sources = map[string]func(t *testing.T, dir string) served{
	"folder": func(t *testing.T, dir string) served { return served{open: opener(t, testbackend.URL(dir))} },
	"s3":     inBucket("s3"),
	"gs":     inBucket("gs"),
	"azblob": inBucket("azblob"),
	"cloud": func(t *testing.T, dir string) served {
		mock, url := serveCloud(t)
		check(t, mock.Load("acme", dir))
		return served{opener(t, url), func() int { return len(mock.Requests("/export")) }}
	},
	"files": func(t *testing.T, dir string) served {
		return served{open: func() *ingest.Backend {
			return must(ingest.OpenFiles(t.Context(), []string{filepath.Join(dir, ".pulumi", "history")}, ""))
		}}
	},
}

func opener(t *testing.T, url string) func() *ingest.Backend {
	return func() *ingest.Backend { return must(ingest.Open(t.Context(), url)) }
}

func inBucket(scheme string) func(*testing.T, string) served {
	return func(t *testing.T, dir string) served {
		bucket := &bucketmock.Bucket{T: t, Scheme: scheme, Files: map[string]string{}}
		check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.HasSuffix(path, ".attrs") {
				bucket.Files[path] = string(must(os.ReadFile(filepath.Join(dir, path))))
			}
			return err
		}))
		url, _ := bucketmock.Serve(t, scheme, bucket)
		return served{opener(t, url), func() int { return int(bucket.Downloads.Load()) }}
	}
}

func TestEverySourceGivesTheSameIndex(t *testing.T) {
	for _, history := range []string{"unknown-provider", "failed-update"} {
		dir, reference := testbackend.Recorded(t, history), newFixture(t)
		want := reference.contents(reference.ingestURL(testbackend.URL(dir), "").Stack)
		if len(want.Versions) < 4 || len(want.Timeline) == 0 {
			t.Fatalf("%s is too short to show anything", history)
		}
		for kind, serve := range sources {
			t.Run(history+"/"+kind, func(t *testing.T) {
				f, source := newFixture(t), serve(t, dir)
				f.Last = 2
				result := must(f.try(source.open(), ""))
				wantEqual(t, "added with --last", result.Added, 2)
				wantEqual(t, "latest", result.Stack.Latest, want.Versions[len(want.Versions)-1].Label)
				wantSaid(t, result, "--last left out")

				f.Last = 0
				result = must(f.try(source.open(), ""))
				wantEqual(t, "added by the next ingest", result.Added, len(want.Versions)-2)
				wantEqual(t, "warnings", result.Warnings, nil)
				label := f.wantStacks(result.Stack.String())[0]
				wantEqual(t, "records edits", label.RecordsEdits, kind == "cloud")
				wantEqual(t, "no backend", label.NoBackend, kind == "files")
				wantSameContents(t, f.contents(result.Stack), want)

				if source.downloads == nil {
					source.downloads = func() int { return 0 }
				}
				before := source.downloads()
				wantEqual(t, "added to an unchanged stack", must(f.try(source.open(), "")).Added, 0)
				if n := source.downloads() - before; n > 1 {
					t.Errorf("an unchanged stack cost %d downloads", n)
				}
				_, err := f.try(source.open(), "absent")
				wantError(t, err, `no such stack: "absent"`, "\nthe nearest: ")
			})
		}
	}
}

func TestEveryBackendGivesItsLiveState(t *testing.T) {
	stack := testbackend.New(t, t.TempDir())
	grow(stack, 10, 20)
	writeFile(t, stack.LivePath(), gzipped(must(os.ReadFile(stack.LivePath()))))
	for kind, serve := range sources {
		t.Run(kind, func(t *testing.T) {
			backend := serve(t, stack.Dir).open()
			defer backend.Close()
			live, err := backend.Live(t.Context(), must(backend.Find(t.Context(), "dev", "")))
			if kind == "files" {
				wantError(t, err, "no live state", "--state")
			} else if err != nil || live.Locked || !strings.Contains(string(live.JSON), `"size": 20`) {
				t.Errorf("live = %+v, %v", live, err)
			}
		})
	}
	stack.Lock()
	live := must(opener(t, stack.URL())().Live(t.Context(), ingest.StackName{Project: "shop", Stack: "dev"}))
	wantEqual(t, "locked", live.Locked, true)
}

func TestFolderThatIsNoBackend(t *testing.T) {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	writeFile(t, filepath.Join(root, "state/.pulumi/stacks/dev.json"), []byte("{}"))
	for path, want := range map[string]string{
		"":                               "looked for stacks, history and backups in " + filepath.Join(root, ".pulumi"),
		"/absent":                        "does not exist",
		"/state/.pulumi":                 "give the folder that holds .pulumi: " + testbackend.URL(root) + "/state",
		"/state/.pulumi/stacks/dev.json": "use --from",
	} {
		_, err := ingest.Open(t.Context(), "file://"+root+path)
		wantError(t, err, want)
	}
}
