package ingest

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/ingest/source"
)

func TestAFileThatChangesUnderItsMapIsReadAgain(t *testing.T) {
	export := func(name string, size int) []byte {
		resource := `{"urn":"` + name + `","id":"` + strings.Repeat("x", size) + `"}`
		return []byte(`{"version":3,"deployment":{"resources":[` + strings.Repeat(resource+",", 3) + resource + `]}}`)
	}
	for what, later := range map[string][]byte{"cut short": export("b", 1), "written over": export("b", worthMapping)} {
		path := filepath.Join(t.TempDir(), "checkpoint.json")
		write := func(text []byte, at time.Time) {
			if err := os.WriteFile(path, text, 0o600); err != nil || os.Chtimes(path, at, at) != nil {
				t.Fatal(err)
			}
		}
		entry := source.Entry{Name: path, Local: true, State: func(_ context.Context, buf *bytes.Buffer) error { return source.ReadFile(path, buf) }}
		var scanner checkpoint.Scanner
		var d download
		write(export("a", worthMapping), time.Unix(1, 0))
		if _, err := fetchState(t.Context(), entry, &scanner); err != nil {
			t.Fatal(err)
		}
		if d.fetch(t.Context(), entry); d.mapped.data == nil {
			t.Fatal("the file is not mapped")
		}
		write(later, time.Unix(2, 0))
		got := d.scan(t.Context(), &scanner, entry)
		if got.stateErr != nil || !bytes.Equal(got.snapshot.Export(), later) {
			t.Errorf("%s: the state is not the later one: %v", what, got.stateErr)
		}
	}
}
