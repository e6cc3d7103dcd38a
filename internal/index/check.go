package index

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/stackhist/hist/internal/index/internal/derived"
	"github.com/stackhist/hist/internal/index/internal/facts"
	"github.com/stackhist/hist/internal/index/internal/salvage"
	"github.com/stackhist/hist/internal/index/internal/store"
)

// Health is what a check of one stack's index found.
type Health struct {
	Versions  int `json:"versions"`
	Resources int `json:"resources"`
	// Records counts those whose checksums were found good.
	Records  int       `json:"records"`
	Problems []Problem `json:"problems"`
	// Unreadable lists the versions whose state or update record cannot be read as the file is.
	Unreadable []string `json:"unreadable"`
	// Lost is what a rebuild cannot bring back, or what an earlier one could not.
	Lost Loss `json:"lost"`
	// Foreign is set if the file holds nothing of this history, so that [Dir.Rebuild] refuses it.
	Foreign bool `json:"foreign,omitempty"`
	// Behind is set when the derived tables await their next use to be completed, as after an
	// interrupted ingest or an upgrade of hist. That is no damage.
	Behind bool `json:"behind"`
}

// Problem is one piece of damage.
type Problem struct {
	Layer  Layer  `json:"layer"`
	Detail string `json:"detail"`
}

// Layer says what is damaged.
type Layer string

// A rebuild mends the structure of the file and the derived tables, and saves what it can of the facts.
const (
	Structure Layer = "structure"
	Facts     Layer = "facts"
	Derived   Layer = "derived"
)

// Whole reports whether nothing is damaged and nothing is lost.
func (h *Health) Whole() bool { return len(h.Problems) == 0 && h.Lost.None() }

// Rebuildable reports whether [Dir.Rebuild] would leave the index whole.
func (h *Health) Rebuildable() bool { return !h.Foreign && h.Lost.None() }

func (h *Health) has(layer Layer) bool {
	return slices.ContainsFunc(h.Problems, func(p Problem) bool { return p.Layer == layer })
}

// Check reads all of a stack's index and changes nothing. It verifies the file's pages, each
// record's checksum and references, and that the derived tables equal a fresh derivation.
// Damage is in the result; the error means that the check could not be made.
func (d Dir) Check(ctx context.Context, stack Stack) (*Health, error) {
	c := newChecker(ctx)
	defer c.close()
	err := c.examine(d, stack)
	if damage, ok := errors.AsType[*DamageError](err); ok {
		c.health.Foreign = true
		c.report(Facts, damage)
	} else if err != nil {
		return nil, err
	}
	return c.health, nil
}

type checker struct {
	ctx    context.Context
	health *Health
	// file stays open after examine, so that nothing writes to it.
	file  *store.File
	store store.Reader
	// facts and meta are the file's own or, if salvaged is set, what could be saved of them.
	facts    *facts.Reader
	meta     *facts.Meta
	salvaged bool
	entries  []Entry
}

func newChecker(ctx context.Context) *checker {
	return &checker{ctx: ctx, health: &Health{Problems: []Problem{}, Unreadable: []string{}, Lost: facts.LossOf(&facts.Meta{}, nil)}}
}

func (c *checker) close() {
	if c.file != nil {
		_ = c.file.Close() // nothing was written
	}
}

// examine checks a file, and salvages its facts if they are damaged. A *DamageError means that there are none.
func (c *checker) examine(d Dir, stack Stack) error {
	var label *Stack
	if found, ok := readLabel(stack.Path); ok {
		label = &found
	}
	r, err := d.open(c.ctx, stack, store.Checking)
	if damage, ok := errors.AsType[*DamageError](err); ok {
		c.report(Facts, damage)
	} else if err != nil {
		return err
	} else {
		c.check(r, label)
	}
	if c.salvaged = c.health.has(Structure) || c.health.has(Facts); c.salvaged {
		if c.facts, c.meta, err = salvage.Salvage(c.ctx, stack, label); err != nil {
			return err
		}
		c.entries = c.facts.Entries()
	}
	c.health.Versions, c.health.Lost = c.meta.Entries, facts.LossOf(c.meta, c.entries)
	return c.ctx.Err()
}

func (c *checker) check(r *Reader, label *Stack) {
	c.file, c.store, c.facts, c.meta = r.file, r.file.Reader(), r.facts, r.meta
	c.health.Resources, c.health.Behind = r.meta.Identities, !derived.Current(r.meta)
	if label != nil {
		c.try(Structure, func() { c.againstLabel(*label) })
	}
	if damage, ok := errors.AsType[*DamageError](r.file.VerifyPages(r.buckets())); ok {
		c.report(Structure, damage)
	}
	for _, b := range r.buckets() {
		if !b.Derived() || derived.Usable(r.meta) { // tables that will be dropped before they are read cannot mislead
			c.try(layerOf(b), func() { c.checksums(b) })
		}
	}
	c.try(Facts, func() { c.entries = c.facts.Entries() })
	c.try(Facts, c.facts.VerifyRows)
	c.try(Facts, func() { c.facts.VerifySecrets(c.entries) })
	c.try(Facts, func() { c.facts.Previews() })
	for _, e := range c.entries {
		if !c.try(Facts, func() { _, _ = c.facts.Update(e), c.facts.Snapshot(e) }) || e.Gap == Lost || e.LostUpdate {
			c.health.Unreadable = append(c.health.Unreadable, e.Label)
		}
	}
	hashes := new(store.Batch)
	c.try(Facts, func() { hashes = c.facts.Hashes() })
	if !c.health.has(Facts) {
		c.try(Derived, func() { c.compare(store.Hashes, hashes) })
		if derived.Usable(r.meta) {
			c.try(Derived, c.deriveAfresh)
		}
	}
	if len(c.health.Problems) == 0 {
		c.try(Structure, c.askBolt)
	}
}

// againstLabel notices a file that is sound but has gone back in time, as when the write of a
// header never reached the disk.
func (c *checker) againstLabel(label Stack) {
	if facts.IsAhead(label, c.meta.Stack) {
		c.store.Damaged("it is older than its label, which has %d versions up to %s", label.Versions, label.Latest)
	}
}

func (c *checker) askBolt() {
	if err := c.file.AskBolt(); err != nil {
		c.store.Damaged("bbolt's check: %w", err)
	}
}

func layerOf(b store.Bucket) Layer {
	if b.Derived() || b == store.Hashes {
		return Derived
	}
	return Facts
}

// try runs a part of the check, unless that is cancelled, and reports the damage that ends it.
func (c *checker) try(layer Layer, step func()) (ok bool) {
	if c.ctx.Err() != nil {
		return true
	}
	err := store.DamageIn(step)
	if damage, found := errors.AsType[*DamageError](err); found {
		c.report(layer, damage)
	}
	return err == nil
}

func (c *checker) report(layer Layer, damage *DamageError) {
	detail := damage.Cause.Error()
	for i, known := range c.health.Problems {
		if known.Detail == detail {
			if known.Layer == Structure { // it is now known whose page that is
				c.health.Problems[i].Layer = layer
			}
			return
		}
	}
	c.health.Problems = append(c.health.Problems, Problem{layer, detail})
}

func (c *checker) checksums(b store.Bucket) {
	for range c.store.Scan(b, nil) {
		if c.health.Records++; c.ctx.Err() != nil {
			return
		}
	}
}

func (c *checker) deriveAfresh() {
	if c.meta.Derived > len(c.entries) {
		c.store.Damaged("its tables cover %d versions, and it has %d", c.meta.Derived, len(c.entries))
	}
	counts := *c.meta
	fresh := derived.Afresh(c.ctx, &counts, c.facts, c.entries[:c.meta.Derived])
	if c.ctx.Err() != nil {
		return
	}
	for b := store.Versions; b < store.BucketCount; b++ {
		c.try(Derived, func() { c.compare(b, fresh) })
	}
	if counts != *c.meta {
		c.store.Damaged("its counts of resources and episodes do not follow from the facts")
	}
}

// compare requires a bucket to hold exactly the records that fresh has for it.
func (c *checker) compare(b store.Bucket, fresh *store.Batch) {
	count := 0
	for key, payload := range c.store.Scan(b, nil) {
		if want := fresh.Get(b, key); want == nil || !bytes.Equal(payload, want) {
			c.store.Must(b, key, errors.New("it does not follow from the facts"))
		}
		count++
	}
	if count != fresh.Len(b) {
		c.store.Damaged("it holds %d of its %d %s", count, fresh.Len(b), b)
	}
}
