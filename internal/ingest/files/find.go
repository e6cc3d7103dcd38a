package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stackhist/hist/internal/errs"
)

var (
	historyName    = regexp.MustCompile(`^(.*)\.history\.json(\.gz|\.zst)?$`)
	checkpointName = regexp.MustCompile(`^(.*)\.checkpoint\.json(\.gz|\.zst)?$`)
	// sidecarName matches what Pulumi and gocloud keep beside a state.
	sidecarName = regexp.MustCompile(`\.(attrs|pulumi-tags|[0-9a-f]+\.tmp)$`)
)

// find expands folders, and pairs each checkpoint with its history file.
func find(paths []string) ([]*file, error) {
	var found []string
	var pipes []*file
	for _, path := range expand(paths) {
		if isPipe(path) {
			pipe, err := drain(path)
			if err != nil {
				return nil, err
			}
			pipes = append(pipes, pipe)
			continue
		}
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil, errs.Errorf("--from %s: no such file or folder", path).Hint("%s", howToExport)
		case err != nil:
			return nil, fmt.Errorf("--from: %w", err)
		case !info.IsDir():
			found = append(found, filepath.Clean(path))
			continue
		}
		inside, err := walk(path)
		if err != nil {
			return nil, err
		}
		found = append(found, inside...)
	}
	return append(pair(found), pipes...), nil
}

// expand does what a Windows shell leaves undone.
func expand(patterns []string) (paths []string) {
	for _, pattern := range patterns {
		if matches, _ := filepath.Glob(pattern); len(matches) > 0 && !exists(pattern) { // else it is taken as it is
			paths = append(paths, matches...)
		} else {
			paths = append(paths, pattern)
		}
	}
	return paths
}

func walk(root string) (paths []string, err error) {
	if err := refuseBackend(root); err != nil {
		return nil, err
	}
	// The separator makes WalkDir follow a root that is a link.
	root = filepath.Clean(root) + string(filepath.Separator)
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("--from: %w", err)
		}
		hidden := path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules")
		if entry.IsDir() && hidden {
			return fs.SkipDir
		}
		if !entry.IsDir() && !hidden && !sidecarName.MatchString(entry.Name()) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}

// refuseBackend keeps backups and .bak files from being taken for updates.
func refuseBackend(dir string) error {
	root, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if filepath.Base(root) == ".pulumi" {
		root = filepath.Dir(root)
	}
	for _, part := range []string{"stacks", "history"} {
		if exists(filepath.Join(root, ".pulumi", part)) {
			return errs.Errorf("--from %s: this is a whole backend, not a folder of exports", dir).
				Hint("use --backend file://%s", filepath.ToSlash(root))
		}
	}
	return nil
}

func pair(paths []string) []*file {
	var all []*file
	seen := map[string]bool{}
	for _, path := range paths {
		f := &file{path: path}
		if match := historyName.FindStringSubmatch(path); match != nil {
			f.historyPath = path
			f.path = variant(match[1] + ".checkpoint.json")
			if f.path == "" {
				f.path, f.stateMissing = path, true
			}
		} else if match := checkpointName.FindStringSubmatch(path); match != nil {
			f.historyPath = variant(match[1] + ".history.json")
		}
		if !seen[f.path] {
			seen[f.path] = true
			all = append(all, f)
		}
	}
	return all
}

// variant returns the plain or compressed file of that name, or "".
func variant(path string) string {
	for _, suffix := range []string{"", ".gz", ".zst"} {
		if exists(path + suffix) {
			return path + suffix
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
