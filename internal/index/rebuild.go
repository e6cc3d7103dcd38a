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

	"github.com/zeebo/xxh3"

	"github.com/stackhist/hist/internal/lists"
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
// queries.
//
// Of damaged facts it saves what survives, and the result says what is lost. It refuses with a
// *DamageError only a file that holds nothing of this history.
func (d Dir) Rebuild(ctx context.Context, stack Stack) (*Rebuilt, error) {
	release, err := d.Claim(ctx, stack.Backend, stack.SourceName())
	if err != nil {
		return nil, err
	}
	defer release()
	c := newChecker(ctx)
	defer c.close()
	facts, err := c.examine(d, stack)
	if err != nil {
		return nil, err
	}

	temporary := stack.Path + temporarySuffix
	defer os.Remove(temporary)
	label, err := d.rebuildInto(ctx, temporary, facts)
	if err != nil {
		return nil, fmt.Errorf("cannot rebuild the index of %s, which stays as it was: %w", stack, err)
	}
	result := &Rebuilt{Mended: c.health.Problems, Lost: c.health.Lost}
	if facts.store.salvaged != nil {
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
	if err := rename(ctx, file, stack.Path, d.waitingFor(stack.String())); err != nil {
		if kept != "" {
			_ = os.Remove(kept) // it is only a second name
		}
		return err
	}
	syncFolder(filepath.Dir(stack.Path))
	return nil
}

func (d Dir) rebuildInto(ctx context.Context, path string, old *Reader) (Stack, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) { // left by a killed rebuild
		return Stack{}, err
	}
	if err := initialize(path, meta{FactFormat: factFormat, DerivedFormat: derivedFormat, Stack: old.meta.Stack}); err != nil {
		return Stack{}, err
	}
	stack := old.meta.Stack
	stack.Path = path
	w, err := d.Write(ctx, stack)
	if err != nil {
		return Stack{}, err
	}
	w.unlabelled = true
	if err = w.do(func() error { return w.copyFacts(ctx, old) }); err == nil {
		err = w.Finish(ctx)
	}
	return w.Stack(), errors.Join(err, w.Close())
}

func (w *Writer) copyFacts(ctx context.Context, old *Reader) error {
	w.meta, w.entries = old.meta, old.loadEntries()
	w.meta.forgetDerived()
	for _, b := range lists.Where(factBuckets(), old.meta.has) {
		for key, payload := range old.store.scan(b, nil) {
			w.batch.put(b, key, payload)
			if err := errors.Join(ctx.Err(), w.commitIfFull()); err != nil {
				return err
			}
		}
	}
	for number, content := range old.allParts() {
		w.batch.putHash(xxh3.Hash128(content).Bytes(), number)
		if err := errors.Join(ctx.Err(), w.commitIfFull()); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) commitIfFull() error {
	if w.batch.bytes < commitBytes {
		return nil
	}
	return w.commit()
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
