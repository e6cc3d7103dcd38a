// Package sst reads the store in which SST keeps the state of its apps, in a folder or a bucket.
//
// SST runs Pulumi on a backend that it throws away, and keeps a history of its own: for each run or
// edit a record, a snapshot and, if the engine ran, its event log. An app's stage is a stack.
package sst

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/ingest/store"
	"github.com/stackhist/hist/internal/state"
)

// The store's top folders. Below each is APP/STAGE, a file or a folder with a file for each run.
const (
	liveDir     = "app/"
	lockDir     = "lock/"
	snapshotDir = "snapshot/"
	recordDir   = "update/"
	logDir      = "eventlog/"
	// Until October 2024, these had the snapshots and the records.
	oldSnapshotDir = "history/"
	oldRecordDir   = "summary/"

	// suffix ends every file's name, except on Cloudflare R2.
	suffix = ".json"
)

type backend struct{ store.Store }

// Open checks that a store is SST's.
func Open(ctx context.Context, opened store.Store) (source.Source, error) {
	top, err := opened.List(ctx, "", "")
	if err != nil {
		return nil, err
	}
	has := func(dir string) bool {
		return slices.ContainsFunc(top, func(o store.Object) bool { return o.IsDir && o.Name+"/" == dir })
	}
	// Many a folder has an "app" in it.
	hasRecords, hasStates := has(recordDir) || has(oldRecordDir), has(liveDir) || has(snapshotDir)
	if !hasRecords || !hasStates {
		return nil, &source.NotHereError{Sought: "SST's app and update folders"}
	}
	return backend{opened}, nil
}

func (backend) Abilities() source.Abilities {
	return source.Abilities{RecordsRuns: true, RecordsEdits: true, ListsAll: true, ListsLive: true, OrdersByClock: true, Tool: "sst"}
}

// Stacks lists the stages that have a state or a snapshot.
func (b backend) Stacks(ctx context.Context) ([]state.StackName, error) {
	var names []state.StackName
	for _, dir := range []string{liveDir, snapshotDir} {
		apps, err := b.Store.List(ctx, dir, "")
		if err != nil {
			return nil, err
		}
		for _, app := range apps {
			if !app.IsDir || !validName.MatchString(app.Name) {
				continue
			}
			stages, err := b.Store.List(ctx, dir+app.Name+"/", "")
			if err != nil {
				return nil, err
			}
			for _, stage := range stages {
				if name := strings.TrimSuffix(stage.Name, suffix); stage.IsDir == (dir == snapshotDir) && validName.MatchString(name) {
					names = append(names, state.StackName{Project: app.Name, Stack: name})
				}
			}
		}
	}
	slices.SortFunc(names, func(a, b state.StackName) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(names), nil
}

var (
	validName = regexp.MustCompile(`^[\w-][\w.-]*$`)
	validID   = regexp.MustCompile(`^[0-9a-f]{24}$`)
	// oldName has the complement of the time in seconds, and the run's id.
	oldName = regexp.MustCompile(`^(\d{20})-(\w+)(\.json)?$`)
)

// List has an entry for each snapshot. A run without one changed nothing, or was killed: what that
// did shows in the live state, as on Pulumi's own backends.
func (b backend) List(ctx context.Context, name state.StackName) (*source.Listing, error) {
	noStack := fmt.Errorf("%w: %q in %s", source.ErrNoStack, name, b.Location())
	if !validName.MatchString(name.Project) || !validName.MatchString(name.Stack) {
		return nil, noStack
	}
	// The lock comes first: a run that ends meanwhile is then seen as a lock or as an entry.
	running, locked, err := b.lock(ctx, name)
	if err != nil {
		return nil, err
	}
	listing := &source.Listing{Locked: locked}
	if listing.Live, err = b.live(ctx, name, locked); err != nil {
		return nil, err
	}
	dir := name.Project + "/" + name.Stack + "/"
	snapshots, err := b.Store.List(ctx, snapshotDir+dir, "")
	if err != nil {
		return nil, err
	}
	var warning sync.Mutex // updates are fetched side by side
	warn := func(message string) {
		warning.Lock()
		defer warning.Unlock()
		listing.Warnings = append(listing.Warnings, message)
	}
	for _, o := range snapshots {
		// A run's record is finished only after its snapshot is there.
		if id := strings.TrimSuffix(o.Name, suffix); !o.IsDir && validID.MatchString(id) && id != running {
			listing.Entries = append(listing.Entries, b.entry(id, dir+o.Name, warn))
		}
	}
	// A policy may leave out a folder that SST no longer uses.
	if snapshots, err = b.Store.List(ctx, oldSnapshotDir+dir, ""); err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	for _, o := range snapshots {
		if entry, ok := b.oldEntry(dir, o.Name); ok && !o.IsDir {
			listing.Entries = append(listing.Entries, entry)
		}
	}
	slices.SortFunc(listing.Entries, func(a, b source.Entry) int { return strings.Compare(a.Key, b.Key) })
	listing.Entries = slices.CompactFunc(listing.Entries, func(a, b source.Entry) bool { return a.Key == b.Key })
	if listing.Live == nil && len(listing.Entries) == 0 {
		return nil, noStack
	}
	return listing, nil
}

// entry is for the run whose files are at path in each top folder.
func (b backend) entry(id, path string, warn func(string)) source.Entry {
	// An id starts with the complement of its time in milliseconds, so that the newest sorts first.
	complement, _ := strconv.ParseInt(id[:12], 16, 64) // it is valid
	began := time.UnixMilli(1<<48 - 1 - complement).UTC()
	return b.newEntry(id[12:], snapshotDir+path, filesAt(path), began, warn)
}

func (b backend) oldEntry(dir, name string) (source.Entry, bool) {
	match := oldName.FindStringSubmatch(name)
	if match == nil {
		return source.Entry{}, false
	}
	complement, err := strconv.ParseInt(match[1], 10, 64)
	id, ending := match[2], match[3]
	saved := time.Unix(math.MaxInt64-complement, 0).UTC()
	return b.newEntry(id, oldSnapshotDir+dir+name, files{record: oldRecordDir + dir + id + ending}, saved, nil), err == nil
}

func (b backend) newEntry(id, snapshot string, run files, at time.Time, warn func(string)) source.Entry {
	return source.Entry{
		Key: fmt.Sprintf("%015d-%s", at.UnixMilli(), id), Name: b.Describe(snapshot), Time: at,
		State:  func(ctx context.Context, buf *bytes.Buffer) error { return b.Read(ctx, snapshot, buf) },
		Update: func(ctx context.Context) (*state.Update, error) { return b.update(ctx, run, at, warn) },
	}
}

// stageFile finds a stage's file in a top folder. The key is empty if there is none.
func (b backend) stageFile(ctx context.Context, top string, name state.StackName) (key string, revision store.Revision, err error) {
	dir := top + name.Project + "/"
	objects, err := b.Store.List(ctx, dir, name.Stack)
	for _, o := range objects {
		if o.IsDir || strings.TrimSuffix(o.Name, suffix) != name.Stack {
			continue
		}
		if revision, err = o.Revision(); errors.Is(err, source.ErrGone) {
			return "", revision, nil
		}
		return dir + o.Name, revision, err
	}
	return "", revision, err
}

// lock returns the id of the run that holds a stage's lock, where that can be read.
func (b backend) lock(ctx context.Context, name state.StackName) (id string, locked bool, err error) {
	key, _, err := b.stageFile(ctx, lockDir, name)
	if key == "" || err != nil {
		return "", false, err
	}
	text, err := b.readText(ctx, key)
	var lock struct{ UpdateID string }
	if err == nil && json.Unmarshal(text, &lock) == nil {
		id = lock.UpdateID
	}
	return id, !errors.Is(err, source.ErrGone), ctx.Err()
}

func (b backend) live(ctx context.Context, name state.StackName, locked bool) (*source.Entry, error) {
	key, listed, err := b.stageFile(ctx, liveDir, name)
	if key == "" || err != nil {
		return nil, err
	}
	entry := &source.Entry{Name: b.Describe(key), Time: listed.Modified, Tag: listed.Tag}
	entry.State = func(ctx context.Context, buf *bytes.Buffer) error {
		if err := b.Read(ctx, key, buf); err != nil || locked {
			return err
		}
		// The state of a run that began after the listing would pass for that of a killed one.
		_, now, err := b.stageFile(ctx, liveDir, name)
		if err == nil && now.Tag != listed.Tag {
			return fmt.Errorf("%s was rewritten during the ingest, so the listed state is %w", entry.Name, source.ErrGone)
		}
		return err
	}
	return entry, nil
}

// readText reads an object, which may be compressed under its usual name.
func (b backend) readText(ctx context.Context, key string) ([]byte, error) {
	var stored bytes.Buffer
	if err := b.Read(ctx, key, &stored); err != nil {
		return nil, err
	}
	text, err := source.Unpack(stored.Bytes(), new(bytes.Buffer))
	if err != nil {
		return nil, &source.DamageError{Name: b.Describe(key), Cause: err}
	}
	return text, nil
}
