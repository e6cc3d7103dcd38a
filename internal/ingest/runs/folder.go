package runs

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/ingest/store"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/work"
)

const suffix = ".json.gz"

// Folder holds recorded runs as PROJECT/STACK/ID.json.gz.
type Folder struct{ store store.Own }

// Open takes a path or a bucket's URL. It makes no request.
func Open(ctx context.Context, location string) (*Folder, error) {
	opened, err := store.OpenOwn(ctx, location)
	if err != nil {
		return nil, err
	}
	return &Folder{opened}, nil
}

// dirOf escapes what would not stay one visible step of a path.
func dirOf(stack state.StackName) string {
	step := func(name string) string {
		if rest, hidden := strings.CutPrefix(name, "."); hidden {
			return "%2E" + url.PathEscape(rest)
		}
		return url.PathEscape(name)
	}
	return step(stack.Project) + "/" + step(stack.Stack) + "/"
}

// Write stores a run instead of any with its id, and returns where.
func (f *Folder) Write(ctx context.Context, run File) (name string, err error) {
	data, err := run.Encode()
	if err != nil {
		return "", err
	}
	key := dirOf(run.Stack) + run.ID + suffix
	return f.store.Describe(key), f.store.Write(ctx, key, data)
}

// Read returns a stack's runs from since on, less the copies that are known. It skips those that are damaged.
func (f *Folder) Read(ctx context.Context, stack state.StackName, since time.Time, known func(id, tag string) bool) (found []File, damaged []error, err error) {
	objects, err := f.store.List(ctx, dirOf(stack), "")
	if err != nil {
		return nil, nil, err
	}
	var wanted []File
	for _, o := range objects {
		id, isRun := strings.CutSuffix(o.Name, suffix)
		if o.IsDir || !isRun || !validID.MatchString(id) || id < since.UTC().Format(idTime) {
			continue
		}
		if revision, err := o.Revision(); err == nil && !known(id, revision.Tag) {
			wanted = append(wanted, File{ID: id, Tag: revision.Tag})
		}
	}

	failures := make([]error, len(wanted))
	group, ctx := work.NewGroup(ctx, f.store.Parallelism())
	for i := range wanted {
		group.Go(func() error {
			failures[i] = f.read(ctx, stack, &wanted[i])
			if _, isDamage := errors.AsType[*source.DamageError](failures[i]); isDamage || errors.Is(failures[i], source.ErrGone) {
				return nil
			}
			return failures[i]
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	for i, run := range wanted {
		if failures[i] == nil {
			found = append(found, run)
		} else if !errors.Is(failures[i], source.ErrGone) {
			damaged = append(damaged, failures[i])
		}
	}
	return found, damaged, nil
}

// read fills in a listed run.
func (f *Folder) read(ctx context.Context, stack state.StackName, run *File) error {
	key := dirOf(stack) + run.ID + suffix
	var data bytes.Buffer
	if err := f.store.Read(ctx, key, &data); err != nil {
		return err
	}
	files, err := Parse(f.store.Describe(key), data.Bytes())
	if err == nil {
		run.Run, run.Name = files[0].Run, files[0].Name
	}
	return err
}

// LocalFiles returns the paths of a stack's runs in a local folder whose ids pass a test, also of half-written ones.
func LocalFiles(root string, stack state.StackName, wanted func(id string) bool) (paths []string, err error) {
	dir := filepath.Join(root, filepath.FromSlash(dirOf(stack)))
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if id, _, _ := strings.Cut(entry.Name(), suffix); validID.MatchString(id) && wanted(id) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}
