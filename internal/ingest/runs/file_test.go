package runs

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

// The first release recorded these runs. Written again, each must come out as it was.
func TestRunsOfFormat1OpenWhole(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testbackend.Recorded(t, "with-runs"), "runs", "*", "*", "*"))
	if len(paths) != 12 {
		t.Fatalf("%d runs", len(paths))
	}
	for _, path := range paths {
		stored, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files, err := Parse(path, stored)
		if err != nil {
			t.Fatal(err)
		}
		again, _ := files[0].Encode()
		want, _ := source.Unpack(stored, new(bytes.Buffer))
		if got, _ := source.Unpack(again, new(bytes.Buffer)); len(want) == 0 || !bytes.Equal(got, want) {
			t.Errorf("%s\n got %s\nwant %s", path, got, want)
		}
	}
}
