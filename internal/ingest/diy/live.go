package diy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/ingest/store"
	"github.com/stackhist/hist/internal/state"
)

// liveFiles are a stack's files in the stacks folder.
type liveFiles struct {
	dir string
	// variants are the plain and compressed live files, and baks the .bak of each.
	variants, baks []store.Object
	retained       []retainedFile // oldest first
}

func isLiveFile(file string, name state.StackName) bool {
	stack, _ := cutSuffix(file, stateSuffix)
	return stack == name.Stack
}

func (b *backend) listLive(ctx context.Context, name state.StackName) (*liveFiles, error) {
	files := &liveFiles{dir: path.Join(stacksDir, name.Project) + "/"}
	objects, err := b.store.List(ctx, files.dir, name.Stack+stateSuffix)
	if err != nil {
		return nil, err
	}
	for _, o := range sortedFiles(objects) {
		copied, at, isRetained := parseRetained(o.Name)
		switch {
		case isLiveFile(o.Name, name):
			files.variants = append(files.variants, o)
		case isLiveFile(strings.TrimSuffix(o.Name, bakSuffix), name):
			files.baks = append(files.baks, o)
		case isRetained && isLiveFile(copied, name):
			files.retained = append(files.retained, retainedFile{files.dir + o.Name, at})
		}
	}
	slices.SortFunc(files.retained, func(a, b retainedFile) int { return cmp.Compare(a.at, b.at) })
	return files, nil
}

// live returns nil if there is no live file.
func (b *backend) live(name state.StackName, files *liveFiles, locked bool) (*source.Entry, error) {
	key, listed, err := newestOf(files.dir, files.variants)
	if key == "" || err != nil {
		return nil, err
	}
	entry := &source.Entry{Name: b.store.Describe(key), Time: listed.Modified, Tag: listed.Tag}
	entry.State = func(ctx context.Context, buf *bytes.Buffer) error {
		if err := b.store.Read(ctx, key, buf); err != nil || locked {
			return err
		}
		// The state of a run that began after the listing would pass for an unrecorded edit.
		return b.checkUnchanged(ctx, name, entry)
	}
	return entry, nil
}

func (b *backend) checkUnchanged(ctx context.Context, name state.StackName, live *source.Entry) error {
	files, err := b.listLive(ctx, name)
	if err != nil {
		return err
	}
	_, now, err := newestOf(files.dir, files.variants)
	if err == nil && now.Tag != live.Tag {
		return fmt.Errorf("%s was rewritten during the ingest, so the listed state is %w", live.Name, source.ErrGone)
	}
	return err
}

// newestOf picks among plain and compressed files as Pulumi does. The key is empty if there is none.
func newestOf(dir string, variants []store.Object) (key string, newest store.Revision, err error) {
	for _, o := range variants {
		switch candidate, err := o.Revision(); {
		case errors.Is(err, source.ErrGone):
		case err != nil:
			return "", store.Revision{}, err
		case key == "" || candidate.Modified.After(newest.Modified):
			key, newest = dir+o.Name, candidate
		}
	}
	return key, newest, nil
}
