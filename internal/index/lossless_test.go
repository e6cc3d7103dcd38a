package index_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/testing/testbackend"
)

var publicHistories = []string{
	"aws-s3-v1.13", "azure-rabbitmq-v3.12", "gcp-gke-v2.21", "k8s-minikube-v0.17", "openstack-project-scoped-v3.140",
}

// eachHistory runs a test on every recorded and public backend.
func eachHistory(t *testing.T, test func(t *testing.T, folder string)) {
	run := func(names []string, unpack func(testing.TB, string) string) {
		for _, name := range names {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, unpack(t, name))
			})
		}
	}
	run(append(testbackend.RecordedNames(), testbackend.RealNames()...), testbackend.Recorded)
	run(publicHistories, testbackend.Public)
}

func TestExportEqualsEveryCheckpoint(t *testing.T) {
	eachHistory(t, func(t *testing.T, folder string) {
		dir := newDir(t)
		results, err := tryIngest(t.Context(), dir, folder, ingest.Options{})
		must(t, err)
		compared := 0
		for _, result := range results {
			if len(result.Damage) > 0 {
				t.Errorf("damage: %v", result.Damage)
			}
			wantWhole(t, dir, result.Stack)
			files := checkpointsOf(t, folder, result.Stack)
			view(t, dir, result.Stack, func(r *index.Reader) {
				if result.Unrecorded == "" {
					files = files[:len(files)-1]
				}
				if len(r.Versions()) != len(files) {
					t.Fatalf("%d versions for %d checkpoints", len(r.Versions()), len(files))
				}
				for i, file := range files {
					want := parsed(t, readDecompressed(t, file))["checkpoint"].(props)["latest"]
					if got := parsed(t, r.Snapshot(i).Export())["deployment"]; !reflect.DeepEqual(got, want) {
						t.Errorf("version %s differs from %s", r.Versions()[i].Label, file)
					}
					compared++
				}
			})
		}
		if compared == 0 {
			t.Error("nothing was compared")
		}
	})
}

// checkpointsOf lists a stack's recorded checkpoints, and last its live one.
func checkpointsOf(t *testing.T, folder string, stack index.Stack) []string {
	name := stack.SourceName()
	glob := func(area, pattern string) []string {
		files, err := filepath.Glob(filepath.Join(folder, ".pulumi", area, name.Project, pattern))
		must(t, err)
		return files
	}
	files := glob("history", name.Stack+"/*.checkpoint.*")
	if len(files) == 0 {
		files = glob("backups", name.Stack+"/*")
	}
	for _, live := range glob("stacks", name.Stack+".json*") {
		if !strings.HasSuffix(live, ".bak") && !strings.HasSuffix(live, ".attrs") {
			return append(slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, ".attrs") }), live)
		}
	}
	t.Fatalf("%s has no live checkpoint", name)
	return nil
}

func readDecompressed(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	must(t, err)
	var reader io.Reader = bytes.NewReader(data)
	switch data[0] {
	case 0x1f:
		reader, err = gzip.NewReader(reader)
	case 0x28:
		reader, err = zstd.NewReader(reader, zstd.WithDecoderConcurrency(1))
	}
	must(t, err)
	data, err = io.ReadAll(reader)
	must(t, err)
	return data
}

func parsed(t *testing.T, text []byte) (object props) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	must(t, decoder.Decode(&object))
	return object
}
