package facts

import (
	"github.com/zeebo/xxh3"

	"github.com/stackhist/hist/internal/index/internal/codec"
	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Copy fills a new file with the facts of another, of any format, and calls progress between records.
// It must be called in [Writer.Do].
//
// Parts keep their numbers. Rows and sets of ciphertext are numbered anew, since an earlier format
// had a whole row for each time that a resource was encrypted.
func (w *Writer) Copy(old *Reader, progress func() error) error {
	progressed := w.meta.Progress
	*w.meta, w.entries = *old.meta, old.Entries()
	w.meta.Rows, w.meta.Ciphertexts, w.meta.Progress = 0, 0, progressed
	for _, b := range lists.Where([]store.Bucket{store.Parts, store.Classes, store.Runs}, old.meta.Has) {
		for key, payload := range old.store.From(b, nil) {
			w.batch.Put(b, key, payload)
			if err := progress(); err != nil {
				return err
			}
		}
	}
	for number, content := range old.AllParts() {
		putHash(w.batch, xxh3.Hash128(content).Bytes(), number)
		if err := progress(); err != nil {
			return err
		}
	}
	c := copier{Writer: w, old: old, moved: map[uint64]uint64{}, numbers: map[string]uint64{}}
	for i := range w.entries {
		e := &w.entries[i]
		switch {
		case e.Gap == "":
			c.copyState(e)
		case e.Gap == Lost && e.FramePart != 0: // a lost part can come back, and a lost row cannot
			if store.DamageIn(func() { c.copyState(e) }) != nil {
				e.FramePart = 0
			}
		}
		w.save(e)
		if err := progress(); err != nil {
			return err
		}
	}
	return nil
}

type copier struct {
	*Writer
	old *Reader
	// moved holds the new reference for each old one, and numbers the number of each new row.
	moved   map[uint64]uint64
	numbers map[string]uint64
}

func (c *copier) copyState(e *Entry) {
	refs := c.old.references(*e)
	for i, ref := range refs {
		if c.moved[ref] == 0 {
			c.moved[ref] = reference(c.copyRow(rowOf(ref)), c.putSet(c.old.ciphertextsOf(ref)))
			if classes := c.old.classesOf(ref); classes != nil {
				c.batch.Put(store.Secrets, codec.SerialKey(c.moved[ref]), classes)
			}
		}
		refs[i] = c.moved[ref]
	}
	c.batch.Put(store.States, []byte(e.Key), encodeState(refs))
}

func (c *copier) copyRow(number uint64) uint64 {
	stored := c.old.row(number)
	if stored.trace == 0 {
		stored = c.newRow(stored.body, stored.links, state.NewStamps(stored.stamps))
	}
	item := stored.encode(nil)
	if c.numbers[string(item)] == 0 {
		c.numbers[string(item)] = c.rows.Add(c.batch, item)
	}
	return c.numbers[string(item)]
}
