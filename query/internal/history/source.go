package history

import (
	"net/url"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/words"
)

// Source returns where the program declares the resource, such as "infra/db.ts:12", or "". Pulumi
// records the caller of its SDK, which may be a library or the language host.
func (r *Record) Source() string {
	for _, text := range r.SourcePositions() {
		position, err := url.Parse(text)
		if err != nil || position.Path == "" || isLibrary(position.Path) {
			continue
		}
		file := position.Path
		if position.Scheme == "project" {
			file = strings.TrimPrefix(file, "/")
		}
		line, _, _ := strings.Cut(position.Fragment, ",")
		return words.Join(":", file, line)
	}
	return ""
}

// libraryFolders hold code that is not the program's.
var libraryFolders = []string{"/pkg/mod/", "/go/src/runtime/", "/node_modules/", "/site-packages/", "/dist-packages/", "/pkg/provider/", "/pkg/pulumiyaml/"}

func isLibrary(file string) bool {
	return slices.ContainsFunc(libraryFolders, func(folder string) bool { return strings.Contains(file, folder) })
}
