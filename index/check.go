package index

import (
	"bytes"
	"context"
	"errors"

	"github.com/zeebo/xxh3"
)

// Health is what a check of one stack's index found.
type Health struct {
	Versions  int `json:"versions"`
	Resources int `json:"resources"`
	// Records counts those whose checksums were found good.
	Records  int       `json:"records"`
	Problems []Problem `json:"problems"`
	// Unreadable lists the versions whose state or update record is lost.
	Unreadable []string `json:"unreadable"`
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

// A rebuild mends the structure of the file and the derived tables, but not the facts.
const (
	Structure Layer = "structure"
	Facts     Layer = "facts"
	Derived   Layer = "derived"
)

// Whole reports whether nothing is damaged.
func (h *Health) Whole() bool { return len(h.Problems) == 0 }

// Rebuildable reports whether all facts can be read, so that [Dir.Rebuild] can mend the rest.
func (h *Health) Rebuildable() bool {
	for _, problem := range h.Problems {
		if problem.Layer == Facts {
			return false
		}
	}
	return true
}

// Check reads all of a stack's index and changes nothing. It verifies the file's pages, each
// record's checksum and references, and that the derived tables equal a fresh derivation.
// Damage is in the result; the error means that the check could not be made.
func (d Dir) Check(ctx context.Context, stack Stack) (*Health, error) {
	c := newChecker(ctx)
	r, err := d.open(ctx, stack, salvaging)
	if damage, ok := errors.AsType[*DamageError](err); ok {
		c.report(Facts, damage)
		return c.health, nil
	} else if err != nil {
		return nil, err
	}
	defer r.store.close()
	c.check(r)
	return c.health, ctx.Err()
}

type checker struct {
	*Reader
	ctx     context.Context
	health  *Health
	entries []Entry
}

func newChecker(ctx context.Context) *checker {
	return &checker{ctx: ctx, health: &Health{Problems: []Problem{}, Unreadable: []string{}}}
}

func (c *checker) check(r *Reader) {
	c.Reader = r
	c.health.Versions, c.health.Resources, c.health.Behind = r.meta.Entries, r.meta.Identities, !r.meta.derivedIsCurrent()
	if damage, ok := errors.AsType[*DamageError](r.verifyPages()); ok {
		c.report(Structure, damage)
	}
	// Tables that will be dropped before they are read cannot mislead.
	inUse := r.meta.DerivedFormat == derivedFormat && !r.meta.Stale
	for b := range bucketCount {
		if inUse || !b.derived() {
			c.try(layerOf(b), func() { c.checksums(b) })
		}
	}
	c.try(Facts, func() { c.entries = c.loadEntries() })
	c.try(Facts, c.rowsAndSecrets)
	c.try(Facts, c.classes)
	for _, e := range c.entries {
		if !c.try(Facts, func() { _, _ = c.updateOf(e), c.snapshotOf(e) }) {
			c.health.Unreadable = append(c.health.Unreadable, e.Label)
		}
	}
	var hashes batch
	c.try(Facts, func() { c.hashParts(&hashes) })
	if c.health.Rebuildable() {
		c.try(Derived, func() { c.compare(hashesBucket, &hashes) })
		if inUse {
			c.try(Derived, c.deriveAfresh)
		}
	}
}

func layerOf(b bucket) Layer {
	if b.derived() || b == hashesBucket {
		return Derived
	}
	return Facts
}

// try runs a part of the check, unless that is cancelled, and reports the damage that ends it.
func (c *checker) try(layer Layer, step func()) (ok bool) {
	var err error
	if c.ctx.Err() == nil {
		func() {
			defer catchDamage(&err)
			step()
		}()
	}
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

func (c *checker) checksums(b bucket) {
	for range c.store.scan(b, nil) {
		if c.health.Records++; c.ctx.Err() != nil {
			return
		}
	}
}

func (c *checker) rowsAndSecrets() {
	for number, item := range c.rows.all(c.meta.Rows) {
		stored, err := decodeRow(item)
		if err == nil && (min(stored.body, stored.links) == 0 || max(stored.body, stored.links) > c.meta.Parts) {
			err = errors.New("it refers to a part that is not there")
		}
		c.store.must(rowsBucket, serialKey(number), err)
		for _, secret := range c.secretsOf(number, stored) {
			if class := secret.Class; class.Family != 0 {
				c.store.require(classesBucket, numberKey(int(class.Family), int(class.Number)))
			}
		}
		if c.ctx.Err() != nil {
			return
		}
	}
}

func (c *checker) classes() {
	for key, record := range c.store.scan(classesBucket, nil) {
		d := newDecoder(record)
		frame, _ := d.uint(), d.string()
		c.store.must(classesBucket, key, d.done())
		c.parts.item(frame)
	}
}

func (c *checker) hashParts(hashes *batch) {
	for number, content := range c.allParts() {
		if hashes.putHash(xxh3.Hash128(content).Bytes(), number); c.ctx.Err() != nil {
			return
		}
	}
}

func (c *checker) deriveAfresh() {
	if c.meta.Derived > len(c.entries) {
		c.store.damaged("its tables cover %d versions, and it has %d", c.meta.Derived, len(c.entries))
	}
	var fresh batch
	counts := c.meta
	counts.forgetDerived()
	d := newDeriver(&fresh, &counts)
	for _, e := range c.entries[:c.meta.Derived] {
		if c.ctx.Err() != nil {
			return
		}
		d.derive(e, c.updateOf(e), c.snapshotOf(e))
	}
	d.flush()
	for b := versionsBucket; b < bucketCount; b++ {
		c.try(Derived, func() { c.compare(b, &fresh) })
	}
	if counts != c.meta {
		c.store.damaged("its counts of resources and episodes do not follow from the facts")
	}
}

// compare requires a bucket to hold exactly the records that fresh has for it.
func (c *checker) compare(b bucket, fresh *batch) {
	want, count := fresh.records[b], 0
	for key, payload := range c.store.scan(b, nil) {
		sealed := want[string(key)]
		if sealed == nil || !bytes.Equal(payload, c.store.unseal(b, key, sealed)) {
			c.store.must(b, key, errors.New("it does not follow from the facts"))
		}
		count++
	}
	if count != len(want) {
		c.store.damaged("it holds %d of its %d %s", count, len(want), b.name())
	}
}
