package ingest

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/stackhist/hist/internal/ingest/workspace"
)

// Selection is what Pulumi would work on in a folder. A field is empty where that is unknown.
type Selection struct {
	// Backend is spelled as in the index, without credentials.
	Backend string
	Project string
	// Stack is stack, org/stack or org/project/stack.
	Stack string
}

// Here returns Pulumi's selection in dir. It reads the environment and a few small files, and
// neither writes nor asks a server or the keyring.
func Here(dir string) Selection {
	w := workspace.Find(dir)
	here := Selection{Project: w.Project.Value, Stack: w.Stack("").Value}
	if url, err := w.BackendWithoutKeyring(); err == nil && !nobodyChose(url) {
		if location, err := Location(relativeTo(dir, url.Value)); err == nil {
			here.Backend = location
		}
	}
	return here
}

// nobodyChose reports whether url is only Pulumi's default, with no token to use it.
func nobodyChose(url workspace.Setting) bool {
	return url == workspace.Default && os.Getenv("PULUMI_ACCESS_TOKEN") == ""
}

// relativeTo makes the path of a local backend start at dir, as it does for a Pulumi that runs there.
func relativeTo(dir, url string) string {
	path, isLocal := strings.CutPrefix(url, "file://")
	if !isLocal || filepath.IsAbs(path) || strings.HasPrefix(path, "/") || strings.HasPrefix(path, "~") {
		return url
	}
	path, query, hasQuery := strings.Cut(path, "?")
	if hasQuery {
		query = "?" + query
	}
	return "file://" + filepath.Join(dir, path) + query
}
