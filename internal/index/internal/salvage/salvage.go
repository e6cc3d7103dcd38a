// Package salvage makes sound facts of what remains in a damaged index file. It reads the file without
// bbolt, and writes nothing. docs/reliability.md says what it promises.
//
//  1. leaves.go finds records leaf by leaf, without following a pointer, and mend.go undoes one flipped
//     bit in each.
//  2. remains.go dates them, since a file also holds earlier copies of its records.
//  3. packs.go keeps the numbers of rows, ciphertexts and parts, and marks the missing ones as lost.
//  4. roster.go lists the versions, and relink.go makes a destroyed entry again where there is no doubt.
//  5. salvage.go reads each version, and marks what does not read as lost.
package salvage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/stackhist/hist/internal/index/internal/codec"
	"github.com/stackhist/hist/internal/index/internal/facts"
	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/state"
)

// salvager holds the work on one file.
type salvager struct {
	*remains
	path string
	meta facts.Meta
	// counted is set if meta is known to tell how many versions the last commit had.
	counted bool
	saved   store.Batch
}

// Salvage returns the facts that survive in a stack's file. The label is the one beside the file, or nil.
// A *store.DamageError means that the file holds nothing of this history.
func Salvage(ctx context.Context, stack facts.Stack, label *facts.Stack) (*facts.Reader, *facts.Meta, error) {
	noHistory := &store.DamageError{Path: stack.Path, Cause: errors.New("no history can be found in it")}
	if info, err := os.Stat(stack.Path); err == nil && !info.Mode().IsRegular() {
		return nil, nil, noHistory
	}
	data, err := os.ReadFile(stack.Path)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the index: %w", err)
	}
	s := &salvager{path: stack.Path}
	if s.remains, err = findRemains(ctx, data); err != nil {
		return nil, nil, err
	}
	if err := s.findMeta(stack, label); err != nil {
		return nil, nil, err
	}
	s.saveOtherFacts()
	s.savePacks()
	roster := s.roster()
	s.relink(roster)
	if err := s.saveEntries(ctx, roster); err != nil {
		return nil, nil, err
	}
	if s.meta.Stack.ID == "" {
		if s.meta.Stack.Name.Stack == "" {
			return nil, nil, noHistory
		}
		s.meta.Stack.ID, s.meta.Stack.Backend, s.meta.Stack.Generation = facts.NewID(), unknownBackend, 1
	}
	return s.reader(), &s.meta, nil
}

// unknownBackend is that of a stack whose label is lost. To an ingest it is a folder that has been
// moved, so the backend that has the same history takes it over.
const unknownBackend = "file:///unknown-backend"

// saveOtherFacts copies each record of the buckets that need no more than that. One that has been
// removed can come back from an old page.
func (s *salvager) saveOtherFacts() {
	for _, b := range []store.Bucket{store.Secrets, store.Classes, store.Runs} {
		for key := range s.finds[b] {
			if payload, _, ok := s.best(b, key); ok {
				s.saved.Put(b, []byte(key), payload)
			}
		}
	}
	found := s.saved.Len(store.Runs)
	s.meta.LostRuns += max(s.meta.Runs-found, 0)
	s.meta.Runs = found
}

// reader reads what has been saved so far.
func (s *salvager) reader() *facts.Reader {
	return facts.NewReader(store.Reader{Records: &s.saved, Path: s.path}, &s.meta)
}

// findMeta takes the newest copy of meta, and the label beside the file where that is newer still.
func (s *salvager) findMeta(stack facts.Stack, label *facts.Stack) error {
	var newest, inUse *facts.Meta
	for record, age := range s.copies(store.Meta, string(facts.MetaKey)) {
		m, err := facts.DecodeMeta(s.path, record)
		if m.FactFormat > facts.Format {
			return err
		}
		if err != nil {
			continue
		}
		if newest == nil || compareMeta(&m, newest) > 0 {
			newest = &m
		}
		if age == current {
			inUse = &m
		}
	}
	labelled := label != nil
	hidden := s.lostHeader || inUse != nil && labelled && facts.IsAhead(*label, inUse.Stack)
	if hidden && (inUse == nil || compareMeta(newest, inUse) > 0) {
		s.forgetAges()
		inUse = nil
	}
	s.meta = *cmp.Or(inUse, newest, &facts.Meta{})
	if found := s.meta.Stack; stack.ID != "" && found.ID != "" && found.ID != stack.ID {
		return facts.AnotherHistory(s.path, found)
	}

	s.counted = labelled || inUse != nil || newest != nil && s.allPages
	later := labelled && cmp.Or(label.IngestedAt.Compare(s.meta.Stack.IngestedAt), label.Versions-s.meta.Stack.Versions) >= 0
	if labelled && (inUse == nil && later || facts.IsAhead(*label, s.meta.Stack)) {
		s.meta.Stack = *label
	}
	s.meta.FactFormat = facts.Format
	return nil
}

// compareMeta orders two copies of meta by what only grows.
func compareMeta(m, other *facts.Meta) int {
	return cmp.Or(cmp.Compare(m.Parts, other.Parts), cmp.Compare(m.Rows, other.Rows), cmp.Compare(m.Ciphertexts, other.Ciphertexts),
		m.Stack.IngestedAt.Compare(other.Stack.IngestedAt), cmp.Compare(m.Entries, other.Entries))
}

// saveEntries saves each entry with what can be read of it, and marks the rest as lost.
func (s *salvager) saveEntries(ctx context.Context, roster []candidate) error {
	for i := range roster {
		s.saveState(&roster[i])
		if roster[i].UpdatePart > s.meta.Parts { // that number may go to a stand-in
			roster[i].UpdatePart = 0
		}
	}
	r, family := s.reader(), s.meta.Family
	s.meta.Family = 0 // what is known of secrets must not cost a state
	standIns := facts.PackWriter{Bucket: store.Parts, Last: &s.meta.Parts}
	entries := make([]facts.Entry, len(roster))
	for i, c := range roster {
		if err := ctx.Err(); err != nil {
			return err
		}
		var snapshot *state.Snapshot
		if store.DamageIn(func() { snapshot = r.Snapshot(c.Entry) }) != nil {
			c.Gap, c.Classified = facts.Lost, false
		}
		if store.DamageIn(func() { r.Update(c.Entry) }) != nil {
			record, err := json.Marshal(c.standIn(snapshot))
			if err != nil {
				return err
			}
			c.UpdatePart = standIns.Add(&s.saved, facts.WholePart(record))
			c.LostUpdate, c.Described = c.LostUpdate || c.Described, false
		}
		if snapshot != nil && s.meta.Stack.ID == "" { // the stack has lost its name
			s.meta.Stack.Name = cmp.Or(snapshot.Stack(), s.meta.Stack.Name, state.StackName{Stack: "unnamed"})
		}
		entries[i] = c.Entry
	}
	standIns.Flush(&s.saved)

	keptSecrets := s.verifySecrets(family, entries)
	for _, e := range entries {
		e.Classified = e.Classified && keptSecrets
		if s.meta.LostUnnamed || e.Gap == facts.Lost && facts.IsLive(e.Key) { // the writes may have what is lost
			e.Writes, s.meta.Stack.WritesTag = facts.WritesUnread, ""
		}
		s.saved.Put(store.Entries, []byte(e.Key), e.Encode())
	}
	s.meta.SetEntries(entries)
	return nil
}

// saveState saves an entry's list of resources, even if parts of them are lost: [facts.Writer.Revive] may
// yet complete it.
func (s *salvager) saveState(c *candidate) {
	record, age, ok := s.best(store.States, c.Key)
	refs, err := facts.DecodeState(nil, record)
	// A provisional state leaves its key to the next, so an old copy may be of another state.
	ambiguous := facts.IsLive(c.Key) && (age == old || c.age == old && c.wasProvisional)
	// Numbers past the end will be given to other rows and parts.
	dangling := c.FramePart > s.meta.Parts || slices.ContainsFunc(refs, func(ref uint64) bool { return !s.meta.Holds(ref) })
	if !ok || err != nil || ambiguous || dangling || c.FramePart == 0 {
		c.FramePart = 0
		return
	}
	s.saved.Put(store.States, []byte(c.Key), record)
}

// standIn makes an update record for an entry whose own is lost.
func (c candidate) standIn(snapshot *state.Snapshot) *state.Update {
	update := &state.Update{Kind: state.KindUnknown, End: c.version.End}
	if facts.IsLive(c.Key) {
		update.Kind = state.KindUnrecorded
	}
	if update.End == 0 && snapshot != nil {
		update.End = writtenAt(snapshot)
	}
	return update
}

// verifySecrets keeps what is known of secrets only if all of it survives. With a class missing,
// the next comparison would take an old secret for a new one.
func (s *salvager) verifySecrets(family uint32, entries []facts.Entry) (kept bool) {
	for _, record := range s.saved.From(store.Secrets, nil) {
		d := codec.NewDecoder(record)
		family = max(family, uint32(d.Uint()))
	}
	s.meta.Family = family
	if store.DamageIn(func() { s.reader().VerifySecrets(entries) }) == nil {
		return true
	}
	s.saved.Clear(store.Secrets)
	s.saved.Clear(store.Classes)
	s.meta.Family, s.meta.LostSecrets = 0, true
	return false
}
