package store

import (
	"io/fs"
	"os"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"
)

// sortedDirs finds names by their start, as a bucket does. A disk lists only whole folders, and one
// folder holds the live files of all a project's stacks. So it keeps a listing while the folder's time
// shows that no name has come or gone.
type sortedDirs struct{ byPath sync.Map }

type sortedDir struct {
	modified time.Time
	entries  []fs.DirEntry
}

const (
	// timeGrain is the coarsest step of a file system's times. A folder that changed within it can
	// change again without a new time.
	timeGrain = 2 * time.Second
	// fewNames are read again sooner than the folder's time is.
	fewNames = 16
)

func (s *sortedDirs) read(dir, prefix string) ([]fs.DirEntry, error) {
	if prefix == "" {
		return os.ReadDir(dir)
	}
	entries, err := s.all(dir)
	first, _ := slices.BinarySearchFunc(entries, prefix, func(entry fs.DirEntry, prefix string) int {
		return strings.Compare(entry.Name(), prefix)
	})
	entries = entries[first:]
	return entries[:sort.Search(len(entries), func(i int) bool { return !strings.HasPrefix(entries[i].Name(), prefix) })], err
}

func (s *sortedDirs) all(dir string) ([]fs.DirEntry, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	if kept, found := s.byPath.Load(dir); found && kept.(sortedDir).modified.Equal(info.ModTime()) {
		return kept.(sortedDir).entries, nil
	}
	settled := time.Since(info.ModTime()) > timeGrain
	entries, err := os.ReadDir(dir)
	if err == nil && settled && len(entries) > fewNames {
		s.byPath.Store(dir, sortedDir{info.ModTime(), entries})
	}
	return entries, err
}
