package diy

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stackhist/hist/internal/testing/testbackend"
)

func writeFolder(t *testing.T, files map[string]string) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	for key, content := range files {
		path := filepath.Join(root, filepath.FromSlash(key))
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return root
}

func TestFolder(t *testing.T) {
	root := writeFolder(t, sampleBackend())
	check(t, os.MkdirAll(filepath.Join(root, ".pulumi/history/shop/removed"), 0o700))
	checkSampleBackend(t, "file://"+root)
}

func TestFolderSpellings(t *testing.T) {
	root := writeFolder(t, map[string]string{"a%20b/.pulumi/meta.yaml": "version: 1"})
	t.Chdir(root)
	want := testbackend.URL(filepath.Join(root, "a%20b"))
	for _, url := range []string{"a%20b", "file://a%20b", "file://./a%20b/", "file://" + root + "/x/../a%20b?no_tmp_dir=true", want} {
		if got := open(t, url).Location(); got != want {
			t.Errorf("%s: location %s, want %s", url, got, want)
		}
	}
}

func TestNewestLiveFileWins(t *testing.T) {
	root := writeFolder(t, map[string]string{".pulumi/stacks/dev.json": "old", ".pulumi/stacks/dev.json.zst": "new"})
	old := filepath.Join(root, ".pulumi/stacks/dev.json")
	check(t, os.Chtimes(old, time.Time{}, time.Unix(1, 0)))
	src := open(t, root)
	before := list(t, src, "", "dev").Live
	if got := stateOf(t, *before); got != "new" {
		t.Errorf("live state %q", got)
	}

	check(t, os.Chtimes(old, time.Time{}, time.Now().Add(time.Hour)))
	if after := list(t, src, "", "dev").Live; after.Tag == before.Tag || stateOf(t, *after) != "old" {
		t.Error("a rewritten live file was missed")
	}
	wantGone(t, *before)
}

func TestFileThatVanishes(t *testing.T) {
	src := open(t, writeFolder(t, sampleBackend()))
	entry := list(t, src, "shop", "eu-1.prod").Entries[0]
	check(t, os.Remove(entry.Name))
	wantGone(t, entry)
}
