// Package facts holds a stack's history without loss: an [Entry] for each state, with its update
// record and its resources, and what is known of its secrets and its recorded runs.
//
// A state is taken apart by how often each piece changes, so that a version costs only what is new in
// it. Nothing here passes a verdict, and plaintext secrets never get here.
package facts

import (
	"encoding/json"
	"fmt"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index/internal/store"
)

// Format changes with the bytes of the facts. Each format reads the earlier ones as they are, so a
// file moves to the newest with its next commit.
//
//	1: the first.
//	2: adds the runs.
//	3: a row no longer holds its ciphertexts or a long stack trace.
const Format = 3

// MetaKey is that of the only record in its bucket.
var MetaKey = []byte("meta")

// Meta says what a file holds.
type Meta struct {
	FactFormat  int    `json:"factFormat"`
	Stack       Stack  `json:"stack"`
	Entries     int    `json:"entries"`
	Rows        uint64 `json:"rows"`
	Ciphertexts uint64 `json:"ciphertexts,omitempty"`
	Parts       uint64 `json:"parts"`
	Runs        int    `json:"runs,omitempty"`
	// Family is the newest family of secret classes.
	Family uint32 `json:"family,omitempty"`
	// These are the parts of a [Loss] that no entry shows.
	LostUnnamed bool `json:"lostUnnamed,omitempty"`
	LostSecrets bool `json:"lostSecrets,omitempty"`
	LostRuns    int  `json:"lostRuns,omitempty"`
	Progress
}

// Progress says how far the derived tables have come. Of this, a [Writer] only sets Stale.
type Progress struct {
	DerivedFormat int `json:"derivedFormat"`
	// Derived is how many entries the tables cover. If Stale, one of those has changed since.
	Derived    int  `json:"derived"`
	Stale      bool `json:"stale,omitempty"`
	Identities int  `json:"identities"`
	Faults     int  `json:"faults"`
	Unfinished int  `json:"unfinished"`
}

// Has reports whether the file's format has a bucket.
func (m *Meta) Has(b store.Bucket) bool {
	return (b != store.Runs || m.FactFormat >= 2) && (b != store.Ciphertexts || m.FactFormat >= 3)
}

// Put adds the record to a batch. A commit makes every bucket, so the file then has the newest format.
func (m *Meta) Put(batch *store.Batch) error {
	m.FactFormat = max(m.FactFormat, Format)
	record, err := json.Marshal(m)
	batch.Put(store.Meta, MetaKey, record)
	return err
}

// DecodeMeta reads the record of the file at path, and refuses a newer format.
func DecodeMeta(path string, record []byte) (m Meta, err error) {
	// A newer format may have changed the other fields, and Unmarshal goes on past those.
	err = json.Unmarshal(record, &m)
	if m.FactFormat > Format {
		return m, errs.Errorf("index file %s has format %d, and this hist reads up to %d", path, m.FactFormat, Format).
			Hint("upgrade hist, or use another --index")
	}
	if err != nil {
		return m, &store.DamageError{Path: path, Cause: fmt.Errorf("meta record: %w", err)}
	}
	return m, nil
}
