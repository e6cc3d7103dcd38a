// Package diy reads the history of a self-managed ("DIY") Pulumi backend, in any kind of store.
//
// Pulumi's own backend is not used, because opening it can write.
package diy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/ingest/store"
	"github.com/stackhist/hist/internal/state"
)

// backend reads both of Pulumi's layouts, which one store can hold side by side.
type backend struct{ store store.Store }

// Open checks that a store holds Pulumi state.
func Open(ctx context.Context, opened store.Store) (source.Source, error) {
	b := &backend{opened}
	if err := b.checkIsBackend(ctx); err != nil {
		return nil, err
	}
	return b, nil
}

func (*backend) Abilities() source.Abilities {
	return source.Abilities{RecordsRuns: true, ListsAll: true, ListsLive: true, ListsRemoved: true, OrdersByClock: true}
}

func (b *backend) Location() string { return b.store.Location() }

func (b *backend) Parallelism() int { return b.store.Parallelism() }

func (b *backend) Close() error { return b.store.Close() }

func (b *backend) checkIsBackend(ctx context.Context) error {
	objects, err := b.store.List(ctx, rootDir, "")
	// Pulumi lists only a project's folders, so a policy may allow no more.
	if errors.Is(err, fs.ErrPermission) && b.store.Read(ctx, rootDir+metaFile, new(bytes.Buffer)) == nil {
		return b.checkLayout(ctx)
	}
	if err != nil {
		return err
	}
	if slices.ContainsFunc(objects, func(o store.Object) bool { return o.Name == metaFile }) {
		return b.checkLayout(ctx)
	}
	if slices.ContainsFunc(objects, func(o store.Object) bool {
		return slices.Contains([]string{"stacks", "history", "backups"}, o.Name)
	}) {
		return nil
	}
	return &source.NotHereError{Sought: "stacks, history and backups in " + b.store.Describe(rootDir)}
}

// checkLayout refuses a layout from the future, in which the folders that hist knows may be stale.
// A meta.yaml that cannot be used is no reason to leave a history unread.
func (b *backend) checkLayout(ctx context.Context) error {
	var text bytes.Buffer
	var meta struct{ Version int }
	if b.store.Read(ctx, rootDir+metaFile, &text) == nil && yaml.Unmarshal(text.Bytes(), &meta) == nil && meta.Version > newestLayout {
		return errs.Errorf("%s has layout version %d, and this hist reads up to %d", b.Location(), meta.Version, newestLayout).
			Hint("upgrade hist, or save exports and use --from")
	}
	return ctx.Err()
}

func (b *backend) List(ctx context.Context, name state.StackName) (*source.Listing, error) {
	noStack := fmt.Errorf("%w: %q in %s", source.ErrNoStack, name, b.Location())
	if !isSegment(name.Stack) || name.Project != "" && !isSegment(name.Project) {
		return nil, noStack
	}
	// The lock comes first: a run that ends meanwhile is then seen as a lock or as an entry.
	listing := &source.Listing{}
	err := b.noteLock(ctx, name, listing)
	if err != nil {
		return nil, err
	}
	earlier := &writes{backend: b, name: name, listed: listing}
	if earlier.files, err = b.listLive(ctx, name); err != nil {
		return nil, err
	}
	if listing.Live, err = b.live(name, earlier.files, listing.Locked); err != nil {
		return nil, err
	}
	if listing.Entries, earlier.lastCheckpoint, err = b.history(ctx, name); err != nil {
		return nil, err
	}
	if listing.Live != nil && len(listing.Entries) > 0 {
		listing.Writes = earlier
	}
	if len(listing.Entries) == 0 {
		if listing.Entries, err = b.backups(ctx, name); err != nil {
			return nil, err
		}
		listing.Backups = len(listing.Entries) > 0
	}
	if listing.Live == nil && len(listing.Entries) == 0 {
		return nil, noStack
	}
	return listing, nil
}

// stackDir is a stack's folder below history, backups or locks.
func stackDir(name state.StackName) string { return path.Join(name.Project, name.Stack) + "/" }

// history also returns the newest checkpoint's file, if there is one.
func (b *backend) history(ctx context.Context, name state.StackName) ([]source.Entry, *store.Object, error) {
	dir := historyDir + stackDir(name)
	objects, err := b.store.List(ctx, dir, "")
	if err != nil {
		return nil, nil, err
	}
	entries := entrySet{}
	var last store.Object
	var lastAt stamp
	for _, o := range sortedFiles(objects) {
		if at, ok := parseStamp(o.Name, '-', checkpointSuffix); ok {
			b.addState(entries.at(at), dir+o.Name)
			if at > lastAt {
				last, lastAt = o, at
			}
		} else if at, ok := parseStamp(o.Name, '-', updateSuffix); ok {
			b.addUpdate(entries.at(at), dir+o.Name)
		}
	}
	if last.Name == "" {
		return entries.sorted(), nil, nil
	}
	return entries.sorted(), &last, nil
}

func (b *backend) backups(ctx context.Context, name state.StackName) ([]source.Entry, error) {
	dir := backupsDir + stackDir(name)
	objects, err := b.store.List(ctx, dir, "")
	if err != nil && !errors.Is(err, fs.ErrPermission) { // Pulumi reads a history without that right
		return nil, err
	}
	entries := entrySet{}
	for _, o := range sortedFiles(objects) {
		if at, ok := parseStamp(o.Name, '.', stateSuffix); ok {
			b.addState(entries.at(at), dir+o.Name)
		}
	}
	return entries.sorted(), nil
}

func (b *backend) addState(entry *source.Entry, key string) {
	if entry.State != nil {
		return
	}
	entry.Name = b.store.Describe(key)
	entry.Local = filepath.IsAbs(entry.Name)
	entry.State = func(ctx context.Context, buf *bytes.Buffer) error { return b.store.Read(ctx, key, buf) }
}

func (b *backend) addUpdate(entry *source.Entry, key string) {
	if entry.Update != nil {
		return
	}
	if entry.Name == "" {
		entry.Name = b.store.Describe(key)
	}
	entry.Update = func(ctx context.Context) (*state.Update, error) {
		var buf bytes.Buffer
		if err := b.store.Read(ctx, key, &buf); err != nil {
			return nil, err
		}
		return source.DecodeHistory(b.store.Describe(key), buf.Bytes())
	}
}

// sortedFiles fixes the order, so that of two copies of one file every store yields the same.
func sortedFiles(objects []store.Object) []store.Object {
	objects = slices.DeleteFunc(objects, func(o store.Object) bool { return o.IsDir || !isSegment(o.Name) })
	slices.SortFunc(objects, func(a, b store.Object) int { return strings.Compare(a.Name, b.Name) })
	return objects
}

type entrySet map[stamp]*source.Entry

func (s entrySet) at(at stamp) *source.Entry {
	if s[at] == nil {
		s[at] = &source.Entry{Key: at.key(), Time: at.time()}
	}
	return s[at]
}

func (s entrySet) sorted() []source.Entry {
	entries := make([]source.Entry, 0, len(s))
	for _, at := range slices.Sorted(maps.Keys(s)) {
		entries = append(entries, *s[at])
	}
	return entries
}
