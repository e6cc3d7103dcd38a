package files

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// publicFiles unpacks an archive of real states, which is kept outside the repository.
func publicFiles(t *testing.T, name string) string {
	t.Helper()
	packed, err := os.ReadFile(filepath.Join("../../../../shared/corpus/public", name+".tar.gz"))
	if err != nil {
		t.Skip("the public corpus is absent")
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	check(t, err)
	files := map[string]string{}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return write(t, files)
		}
		check(t, err)
		if header.Typeflag == tar.TypeReg && filepath.IsLocal(header.Name) {
			content, err := io.ReadAll(archive)
			check(t, err)
			files[header.Name] = string(content)
		}
	}
}

func TestRealExports(t *testing.T) {
	for name, want := range map[string]int{"eks-cluster-exports": 4, "checkpoint-schemas": 8} {
		read, separate := 0, false
		for _, listing := range listings(t, "", publicFiles(t, name)) {
			separate = separate || hasNote(listing, "separate deployments")
			for _, entry := range listing.Entries {
				check(t, entry.State(t.Context(), new(bytes.Buffer)))
				read++
			}
		}
		if read != want || separate != (name == "eks-cluster-exports") {
			t.Errorf("%s: read %d of %d states; separate deployments: %t", name, read, want, separate)
		}
	}
}
