package record

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

func TestCommandsSideBySideGetAFileEach(t *testing.T) {
	usual, err := newPrivateLog()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, log := range []*privateLog{usual.(*privateLog), {files: &namedFiles{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}}} {
		var commands []*os.File
		for range 2 {
			file, err := os.OpenFile(log.files.path(), os.O_RDWR|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o666) // as Pulumi does
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			commands = append(commands, file)
			log.secure()
			log.secure()
		}
		for i, event := range []string{"a1\n", "b1\n", "a2\n", "b2\n"} {
			if _, err := commands[i%2].WriteString(event); err != nil {
				t.Fatal(err)
			}
		}
		if got := strings.Join(strings.Fields(string(log.text())), " "); got != "a1 a2 b1 b2" {
			t.Errorf("%T holds %q", log.files, got)
		}
		log.close()
	}
}
