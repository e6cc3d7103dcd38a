package index

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/stackhist/hist/internal/index/internal/disk"
	"github.com/stackhist/hist/internal/index/internal/facts"
)

// Rebuilt says what a rebuild did.
type Rebuilt struct {
	// Mended is the damage that the file had.
	Mended []Problem `json:"mended"`
	// Lost is what could not be saved, by this rebuild or an earlier one.
	Lost Loss `json:"lost"`
	// Kept is where the old file now is. It is kept if more than its derived tables was damaged,
	// since it may then hold more than could be found.
	Kept string `json:"kept,omitempty"`
}

// Rebuild copies a stack's facts to a new file, derives the tables there, and puts that file in
// the old one's place. Until then, and after any failure, the old file is untouched and answers
// queries. The new file has the newest format throughout, which can make it much smaller.
//
// Of damaged facts it saves what survives, and the result says what is lost. It refuses with a
// *DamageError only a file that holds nothing of this history.
func (d Dir) Rebuild(ctx context.Context, stack Stack) (*Rebuilt, error) {
	release, err := Claim(ctx, d, stack.Backend, stack.SourceName())
	if err != nil {
		return nil, err
	}
	defer release()
	c := newChecker(ctx)
	defer c.close()
	if err := c.examine(d, stack); err != nil {
		return nil, err
	}

	temporary := stack.Path + temporarySuffix
	defer os.Remove(temporary)
	label, err := d.rebuildInto(ctx, temporary, c.facts, c.meta.Stack)
	if err != nil {
		return nil, fmt.Errorf("cannot rebuild the index of %s, which stays as it was: %w", stack, err)
	}
	result := &Rebuilt{Mended: c.health.Problems, Lost: c.health.Lost}
	if c.salvaged {
		result.Kept = keptPrefix(stack.Path) + strings.ToLower(rand.Text()[:6])
	}
	if runtime.GOOS == "windows" { // which renames nothing over an open file
		c.close()
	}
	if err := d.replace(ctx, stack, temporary, result.Kept); err != nil {
		return nil, fmt.Errorf("cannot replace the index of %s, which stays as it was: %w", stack, err)
	}
	// The label comes last, since until now it was a witness of what the damaged file had held.
	return result, writeLabel(stack.Path, label)
}

// replace puts a file in the place of a stack's own, which lives on at kept unless that is empty.
func (d Dir) replace(ctx context.Context, stack Stack, file, kept string) error {
	if kept != "" {
		if err := os.Link(stack.Path, kept); err != nil {
			return err
		}
	}
	if err := disk.Rename(ctx, file, stack.Path, d.waitingFor(stack.String())); err != nil {
		if kept != "" {
			_ = os.Remove(kept) // it is only a second name
		}
		return err
	}
	disk.SyncFolder(filepath.Dir(stack.Path))
	return nil
}

func (d Dir) rebuildInto(ctx context.Context, path string, old *facts.Reader, stack Stack) (Stack, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) { // left by a killed rebuild
		return Stack{}, err
	}
	if err := initialize(path, stack); err != nil {
		return Stack{}, err
	}
	stack.Path = path
	w, err := Write(ctx, d, stack)
	if err != nil {
		return Stack{}, err
	}
	w.unlabelled = true
	progress := func() error {
		if w.batch.Bytes() < commitBytes {
			return ctx.Err()
		}
		return errors.Join(ctx.Err(), w.Commit())
	}
	if err = w.Do(func() error { return w.Copy(old, progress) }); err == nil {
		err = w.Finish(ctx)
	}
	return w.Stack(), errors.Join(err, w.Close())
}

// keptPrefix starts the names of the damaged files that rebuilds have set aside.
func keptPrefix(path string) string { return path + ".damaged-" }

func keptCopies(path string) []string {
	var kept []string
	files, _ := os.ReadDir(filepath.Dir(path)) // what cannot be listed cannot be removed
	for _, file := range files {
		if strings.HasPrefix(file.Name(), filepath.Base(keptPrefix(path))) {
			kept = append(kept, filepath.Join(filepath.Dir(path), file.Name()))
		}
	}
	return kept
}
