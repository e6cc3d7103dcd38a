package index

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/zeebo/xxh3"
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
	_, err := c.examine(d, stack)
	if damage, ok := errors.AsType[*DamageError](err); ok {
		c.health.Foreign = true
		c.report(Facts, damage)
	} else if err != nil {
		return nil, err
	}
	return c.health, nil
}

type checker struct {
	*Reader
	ctx     context.Context
	health  *Health
	entries []Entry
}

func newChecker(ctx context.Context) *checker {
	return &checker{ctx: ctx, health: &Health{Problems: []Problem{}, Unreadable: []string{}, Lost: lossOf(meta{}, nil)}}
}

// close releases the file, which stays open after examine so that nothing writes to it.
func (c *checker) close() {
	if c.Reader != nil {
		_ = c.store.close() // nothing was written
	}
}

// examine checks a file, and returns its facts: as they are, or as far as they can be salvaged.
// A *DamageError means that there are none.
func (c *checker) examine(d Dir, stack Stack) (facts *Reader, err error) {
	facts, err = d.open(c.ctx, stack, checking)
	if damage, ok := errors.AsType[*DamageError](err); ok {
		c.report(Facts, damage)
	} else if err != nil {
		return nil, err
	} else {
		c.check(facts)
	}
	if c.health.has(Structure) || c.health.has(Facts) {
		if facts, err = salvage(c.ctx, stack); err != nil {
			return nil, err
		}
		c.entries = facts.loadEntries()
	}
	c.health.Versions, c.health.Lost = facts.meta.Entries, lossOf(facts.meta, c.entries)
	return facts, c.ctx.Err()
}

func (c *checker) check(r *Reader) {
	c.Reader = r
	c.health.Resources, c.health.Behind = r.meta.Identities, !r.meta.derivedIsCurrent()
	c.try(Structure, c.againstLabel)
	if damage, ok := errors.AsType[*DamageError](r.verifyPages()); ok {
		c.report(Structure, damage)
	}
	// Tables that will be dropped before they are read cannot mislead.
	inUse := r.meta.DerivedFormat == derivedFormat && !r.meta.Stale
	for b := range bucketCount {
		if r.meta.has(b) && (inUse || !b.derived()) {
			c.try(layerOf(b), func() { c.checksums(b) })
		}
	}
	c.try(Facts, func() { c.entries = c.loadEntries() })
	c.try(Facts, c.rowsAndSecrets)
	c.try(Facts, c.classes)
	c.try(Facts, func() { c.loadRuns() })
	for _, e := range c.entries {
		if !c.try(Facts, func() { _, _ = c.updateOf(e), c.snapshotOf(e) }) || e.Gap == Lost || e.lostUpdate {
			c.health.Unreadable = append(c.health.Unreadable, e.Label)
		}
	}
	var hashes batch
	c.try(Facts, func() { c.hashParts(&hashes) })
	if !c.health.has(Facts) {
		c.try(Derived, func() { c.compare(hashesBucket, &hashes) })
		if inUse {
			c.try(Derived, c.deriveAfresh)
		}
	}
	if len(c.health.Problems) == 0 {
		c.try(Structure, c.askBolt)
	}
}

// againstLabel notices a file that is sound but has gone back in time, as when the write of a
// header never reached the disk.
func (c *checker) againstLabel() {
	if label, ok := readLabel(c.store.path); ok && label.isAheadOf(c.meta.Stack) {
		c.store.damaged("it is older than its label, which has %d versions up to %s", label.Versions, label.Latest)
	}
}

// askBolt adds bbolt's own check, which is safe only on pages that have been verified.
func (c *checker) askBolt() {
	var found []error
	for err := range c.store.tx.Check() {
		found = append(found, err)
	}
	if len(found) > 0 {
		c.store.damaged("bbolt's check: %w", found[0])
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
	if c.ctx.Err() != nil {
		return true
	}
	err := damageIn(step)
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
		if isLostRow(item) {
			continue
		}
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
		c.part(frame)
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
