// Package team reads and adds to .hist.yaml, in which a team keeps its own facts about providers,
// and the findings and steps that it has accepted.
package team

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/input"
	"github.com/stackhist/hist/internal/state"
)

// FileName is what the file is called.
const FileName = ".hist.yaml"

// File is what a team has decided.
type File struct {
	// Path is where the file is or, if there is none, where Append creates it.
	Path   string
	Facts  []facts.Row
	Accept []Entry

	baseline map[string]*Entry
	// matched holds the entries that have accepted something.
	matched sync.Map
}

// Load reads the nearest file from a folder up to the root of its repository. Outside a repository,
// it looks only in that folder. Without a file, the result has no facts and no entries.
func Load(dir string) (*File, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root := repositoryRoot(dir)
	for ; !exists(filepath.Join(dir, FileName)); dir = filepath.Dir(dir) {
		if misnamed := filepath.Join(dir, ".hist.yml"); exists(misnamed) {
			return nil, errs.Errorf("hist does not read %s", misnamed).Hint("Rename it to %s.", FileName)
		}
		if dir == root {
			break
		}
	}
	path := filepath.Join(dir, FileName)
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	file, _, err := parse(path, data)
	return file, err
}

func repositoryRoot(dir string) string {
	ceilings := filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES")) // as for git
	for at := dir; ; at = filepath.Dir(at) {
		if exists(filepath.Join(at, ".git")) { // in a worktree or a submodule, this is a file
			return at
		}
		if at == filepath.Dir(at) || slices.Contains(ceilings, filepath.Dir(at)) {
			return dir
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// read returns nothing for a file that is not there.
func read(path string) ([]byte, error) {
	data, err := input.ReadFile(path)
	if err != nil && (exists(path) || !errors.Is(err, fs.ErrNotExist)) {
		return nil, errs.Errorf("cannot read %s: %w", path, err).Hint("Make it a text file that you may read, or remove it.")
	}
	return data, nil
}

// Table returns the built-in facts with the team's on top. Each call starts a new record of which were used.
func (f *File) Table() *facts.Table { return facts.Builtin().With(f.Facts) }

// Entry accepts the finding or step with an id, or all that fit some patterns.
type Entry struct {
	ID string
	// Type and Path are patterns as in a row of facts. Resource is a name or a URN, and Stack a stack's
	// name as -s takes it; in both, * stands for any characters.
	Type, Resource, Path, Stack string
	// Summary tells a reader what the id stands for.
	Summary, Reason string
	// Until is the last day, in UTC, on which the entry holds. It is zero if there is no such day.
	Until time.Time
	Line  int
	// Source says where it was written, for a reader.
	Source string

	types facts.TypePattern
	paths facts.PathPattern
}

// Subject is a finding or a step.
type Subject struct {
	// Stack is the stack's full name, such as "shop/prod".
	Stack, ID, Type string
	URN             state.URN
	// EchoOf is the id of the finding that it only follows from. To accept that is to accept this one too.
	EchoOf string
	// Paths are the properties that it is about. A creation or a deletion has none.
	Paths []state.Path
}

// Matches reports whether the entry is about a subject, whether or not it has expired. An entry with a
// path matches only if that covers all of the subject's, so that it accepts no other change beside it.
func (e *Entry) Matches(s Subject) bool {
	if !e.IsFor(s.Stack) {
		return false
	}
	if e.ID != "" {
		return e.ID == s.ID || e.ID == s.EchoOf
	}
	typ := facts.Builtin().Type(s.Type)
	isResource := s.URN != "" && (facts.Glob(e.Resource, s.URN.Name()) || strings.Contains(e.Resource, "::") && facts.Glob(e.Resource, string(s.URN)))
	if e.Type != "" && (s.Type == "" || !e.types.Matches(typ)) || e.Resource != "" && !isResource {
		return false
	}
	if e.Path == "" {
		return true
	}
	for _, path := range s.Paths {
		if !e.paths.Covers(typ, path) {
			return false
		}
	}
	return len(s.Paths) > 0
}

// IsFor reports whether the entry can match in a stack, so that it is worth a mention if it matches nothing there.
func (e *Entry) IsFor(stack string) bool {
	parts := strings.Split("//"+stack, "/")
	parts = parts[len(parts)-3:]
	name := state.StackName{Org: parts[0], Project: parts[1], Stack: parts[2]}
	return e.Stack == "" || name.Matches(e.Stack) || facts.Glob(e.Stack, stack) || facts.Glob("*/"+e.Stack, stack)
}

// Expired reports whether the entry's last day is over.
func (e *Entry) Expired(now time.Time) bool {
	return !e.Until.IsZero() && !now.Before(e.Until.AddDate(0, 0, 1))
}
