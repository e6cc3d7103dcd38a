package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index/internal/derived"
	"github.com/stackhist/hist/internal/index/internal/disk"
	"github.com/stackhist/hist/internal/index/internal/facts"
	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/state"
)

const (
	fileSuffix      = ".db"
	temporarySuffix = ".tmp"
)

// Dir is an index folder. It is made when the first stack is written.
type Dir struct {
	Path string
	// Notify, if set, is told of a wait for another process, and of a file that cannot be listed.
	Notify func(message string)
}

// DefaultPath returns HIST_INDEX, or else a folder among the user's data.
func DefaultPath() (string, error) {
	if path := os.Getenv("HIST_INDEX"); path != "" {
		return path, nil
	}
	data := os.Getenv("XDG_DATA_HOME")
	if runtime.GOOS == "windows" {
		data = os.Getenv("LocalAppData")
	}
	if !filepath.IsAbs(data) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", errs.Errorf("no folder for the index: %w", err).Hint("name one with --index or HIST_INDEX")
		}
		data = filepath.Join(home, ".local", "share")
		if runtime.GOOS == "darwin" {
			data = filepath.Join(home, "Library", "Application Support")
		}
	}
	return filepath.Join(data, "hist"), nil
}

func (d Dir) notify(message string) {
	if d.Notify != nil {
		d.Notify(message)
	}
}

func (d Dir) waitingFor(name string) func() {
	return func() { d.notify("waiting for another hist that is using " + name) }
}

// Stacks lists the indexed stacks by name.
func (d Dir) Stacks(ctx context.Context) ([]Stack, error) { return StacksGiven(ctx, d, nil) }

// StacksGiven is like Stacks, but takes the labels in known, by Path, instead of reading them.
func StacksGiven(ctx context.Context, d Dir, known map[string]Stack) ([]Stack, error) {
	files, err := os.ReadDir(d.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, errs.Errorf("cannot read the index folder: %w", err).Hint("name another with --index or HIST_INDEX")
	}
	type place struct {
		backend string
		name    state.StackName
	}
	var stacks []Stack
	newest := map[place]int{}
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), fileSuffix) {
			continue
		}
		path := filepath.Join(d.Path, file.Name())
		stack, ok := known[path]
		if !ok {
			stack, ok = readLabel(path)
		}
		if !ok {
			r, err := d.open(ctx, Stack{Path: path, Name: state.StackName{Stack: file.Name()}}, store.Reading)
			if err != nil {
				d.notify(errs.Text(err))
				continue
			}
			stack = r.Stack()
			r.release()
		}
		stack.Path = path
		stacks = append(stacks, stack)
		at := place{stack.Backend, stack.SourceName()}
		newest[at] = max(newest[at], stack.Generation)
	}
	for i, stack := range stacks {
		stacks[i].Superseded = stack.Generation < newest[place{stack.Backend, stack.SourceName()}]
	}
	slices.SortFunc(stacks, func(a, b Stack) int {
		return cmp.Or(strings.Compare(a.Name.String(), b.Name.String()), strings.Compare(a.Backend, b.Backend), b.Generation-a.Generation)
	})
	return stacks, ctx.Err()
}

// Unlisted returns the files that [Dir.Stacks] left out of listed, because neither they nor their
// labels can be read. Each is named after its file, and good only for [Dir.Check] and [Dir.Rebuild].
func Unlisted(d Dir, listed []Stack) []Stack {
	var rest []Stack
	files, _ := os.ReadDir(d.Path) // Stacks has reported any error
	for _, file := range files {
		path := filepath.Join(d.Path, file.Name())
		if strings.HasSuffix(path, fileSuffix) && !slices.ContainsFunc(listed, func(s Stack) bool { return s.Path == path }) {
			rest = append(rest, Stack{Path: path, Name: state.StackName{Stack: file.Name()}})
		}
	}
	return rest
}

func (d Dir) ensure() error {
	if err := os.MkdirAll(d.Path, 0o700); err != nil {
		return errs.Errorf("cannot make the index folder: %w", err).Hint("name another with --index or HIST_INDEX")
	}
	return nil
}

// Create starts a new lineage with the given labels, and opens it for adding to it.
func Create(ctx context.Context, d Dir, stack Stack) (*Writer, error) {
	if err := d.ensure(); err != nil {
		return nil, err
	}
	stack.ID = facts.NewID()
	stack.Path = filepath.Join(d.Path, fileStem(stack.Name.Stack)+"-"+stack.ID+fileSuffix)
	// Made beside its place, so that no file there is ever half made.
	temporary := stack.Path + temporarySuffix
	err := initialize(temporary, stack)
	if err == nil {
		err = writeLabel(stack.Path, stack)
	}
	if err == nil {
		err = disk.Rename(ctx, temporary, stack.Path, nil)
	}
	if err != nil {
		_, _ = os.Remove(temporary), os.Remove(labelPath(stack.Path)) // they hold nothing yet
		return nil, fmt.Errorf("cannot make an index file in %s: %w", d.Path, err)
	}
	d.noteGeneration(stack, stack.Generation)
	disk.SyncFolder(d.Path)
	return newWriter(d.open(ctx, stack, store.Writing))
}

// initialize makes an index file that holds no version.
func initialize(path string, stack Stack) error {
	var first store.Batch
	if err := (&facts.Meta{Stack: stack, Progress: derived.Empty}).Put(&first); err != nil {
		return err
	}
	return store.Create(path, &first)
}

// fileStem keeps of a name only what is safe in a file name everywhere.
func fileStem(name string) string {
	return strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' || '0' <= c && c <= '9' {
			return c
		}
		return '_'
	}, strings.ToLower(name[:min(len(name), 40)]))
}

// Forget deletes a stack's index, even a damaged one.
func (d Dir) Forget(ctx context.Context, stack Stack) error {
	release, err := Claim(ctx, d, stack.Backend, stack.SourceName())
	if err != nil {
		return err
	}
	defer release()
	paths := append(keptCopies(stack.Path), stack.Path+temporarySuffix, stack.Path, labelPath(stack.Path), labelPath(stack.Path)+temporarySuffix)
	for _, path := range paths {
		err := disk.OnceClosed(ctx, path, d.waitingFor(stack.String()), func() error { return os.Remove(path) })
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot forget %s: %w", stack, err)
		}
	}
	if !stack.Superseded {
		d.noteGeneration(stack, 0)
	}
	return nil
}
