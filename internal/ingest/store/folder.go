package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/source"
)

// folder is a backend on a local disk.
type folder struct {
	root string
	// stem starts the name of everything at the root. It is what follows the last slash of ?prefix=.
	stem   string
	sorted *sortedDirs
}

func (f folder) open(context.Context) (Store, error) {
	root := f.root
	switch info, err := os.Stat(root); {
	case isMissing(err):
		return nil, errs.Errorf("backend folder %s does not exist", root).
			Hint("give the folder that holds .pulumi; a relative file:// path starts at the current directory")
	case err != nil:
		return nil, fmt.Errorf("cannot open the backend folder: %w", err)
	case !info.IsDir():
		return nil, errs.Errorf("backend %s is a file, not a folder", root).Hint("to read exported state files, use --from")
	}
	f.sorted = new(sortedDirs)
	return f, nil
}

// locateFolder follows Pulumi: a file URL has no host, and no percent-encoding before its query.
func locateFolder(text string) (place, error) {
	path, isURL := strings.CutPrefix(text, "file://")
	var rawQuery string
	if isURL {
		path, rawQuery, _ = strings.Cut(path, "?")
	}
	query, _ := url.ParseQuery(rawQuery) // Pulumi too skips what is malformed
	prefix := escapeKey(query.Get(prefixParameter), "")
	// A second slash in a row would be lost on a disk, so gocloud spells it out.
	prefix = strings.ReplaceAll(prefix, "//", "/__0x2f__")
	lastSlash := strings.LastIndexByte(prefix, '/')
	root, err := resolvePath(path, prefix[:lastSlash+1])
	if err != nil {
		return nil, fmt.Errorf("cannot resolve %s: %w", text, err)
	}
	return folder{root: root, stem: prefix[lastSlash+1:]}, nil
}

// resolvePath returns the real path of a folder below path.
func resolvePath(path, below string) (string, error) {
	if runtime.GOOS == "windows" && len(path) > 2 && path[0] == '/' && path[2] == ':' {
		path = path[1:]
	}
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		account, err := user.Current()
		if err != nil {
			return "", fmt.Errorf("there is no home folder: %w", err)
		}
		path = filepath.Join(account.HomeDir, path[1:])
	}
	path, err := filepath.Abs(filepath.Join(cmp.Or(path, "."), below))
	if err != nil {
		return "", err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path, nil
}

func (f folder) Location() string {
	location := "file:///" + strings.TrimPrefix(filepath.ToSlash(f.root), "/")
	if f.stem != "" {
		location += "?" + url.Values{prefixParameter: {f.stem}}.Encode()
	}
	return location
}

// Describe is called for every file of a history, so it does not clean what is clean already.
func (f folder) Describe(key string) string {
	const separator = string(filepath.Separator)
	return strings.TrimSuffix(f.root, separator) + separator + filepath.FromSlash(f.stem+strings.TrimSuffix(key, "/"))
}

// Parallelism follows the cores, since a read is mostly a copy, which is then expanded and hashed.
func (folder) Parallelism() int { return min(max(runtime.GOMAXPROCS(0), 2), 8) }

func (folder) Close() error { return nil }

func (f folder) List(ctx context.Context, dir, prefix string) ([]Object, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	stem := ""
	if dir == "" {
		dir, stem = f.root, f.stem
	} else {
		dir = f.Describe(dir)
	}
	entries, err := f.sorted.read(dir, stem+prefix)
	if isMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot list the backend: %w", err)
	}
	objects := make([]Object, 0, len(entries))
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasSuffix(name, ".attrs") {
			continue
		}
		isDir := entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			info, err := os.Stat(filepath.Join(dir, name))
			isDir = err == nil && info.IsDir()
		}
		objects = append(objects, Object{name[len(stem):], isDir, func() (Revision, error) {
			return fileRevision(filepath.Join(dir, name))
		}})
	}
	return objects, nil
}

func fileRevision(path string) (Revision, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Revision{}, source.FileError(path, err)
	}
	return Revision{info.ModTime(), fmt.Sprintf("%d-%d", info.Size(), info.ModTime().UnixNano())}, nil
}

func (f folder) Read(ctx context.Context, key string, buf *bytes.Buffer) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return source.ReadFile(f.Describe(key), buf)
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
