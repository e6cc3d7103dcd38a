package index

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"slices"

	"github.com/stackhist/hist/internal/state"
)

// salvager makes sound facts of the remains of a file. Rows and parts keep their numbers, so a
// bucket of facts needs no code here to be saved: only to tell when records of it are lost.
type salvager struct {
	*remains
	path string
	meta meta
	// counted is set if meta is known to tell how many versions the last commit had.
	counted bool
	saved   salvagedRecords
}

// salvage returns a Reader of the facts that survive in a damaged file. It writes nothing.
func salvage(ctx context.Context, stack Stack) (*Reader, error) {
	if info, err := os.Stat(stack.Path); err == nil && !info.Mode().IsRegular() {
		return nil, &DamageError{Path: stack.Path, Cause: errNoHistory}
	}
	data, err := os.ReadFile(stack.Path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the index: %w", err)
	}
	s := &salvager{path: stack.Path}
	if s.remains, err = findRemains(ctx, data); err != nil {
		return nil, err
	}
	if err := s.findMeta(stack); err != nil {
		return nil, err
	}
	s.saveOtherFacts()
	s.countRuns()
	s.savePacks()
	roster := s.roster()
	s.relink(roster)
	if err := s.saveEntries(ctx, roster); err != nil {
		return nil, err
	}
	if s.meta.Stack.ID == "" {
		if s.meta.Stack.Name.Stack == "" {
			return nil, &DamageError{Path: stack.Path, Cause: errNoHistory}
		}
		s.meta.Stack.ID, s.meta.Stack.Backend, s.meta.Stack.Generation = newID(), unknownBackend, 1
	}
	return s.reader(), nil
}

// unknownBackend is that of a stack whose label is lost. To an ingest it is a folder that has been
// moved, so the backend that has the same history takes it over.
const unknownBackend = "file:///unknown-backend"

var errNoHistory = errors.New("no history can be found in it")

// saveOtherFacts copies each record of the buckets that need no more than that. One that has been
// removed can come back from an old page.
func (s *salvager) saveOtherFacts() {
	for _, b := range factBuckets() {
		if b == entriesBucket || b == statesBucket || b == rowsBucket || b == partsBucket {
			continue
		}
		for key := range s.finds[b] {
			if payload, _, ok := s.best(b, key); ok {
				s.saved.put(b, []byte(key), payload)
			}
		}
	}
}

// reader reads what has been saved so far.
func (s *salvager) reader() *Reader {
	r := readerOf(&store{path: s.path, salvaged: &s.saved})
	r.meta = s.meta
	return r
}

// findMeta takes the newest copy of meta, and the label beside the file where that is newer still.
func (s *salvager) findMeta(stack Stack) error {
	var newest, inUse *meta
	for record, age := range s.copies(metaBucket, string(metaKey)) {
		m, err := decodeMeta(s.path, record)
		if m.FactFormat > factFormat {
			return err
		}
		if err != nil {
			continue
		}
		if newest == nil || m.compare(newest) > 0 {
			newest = &m
		}
		if age == current {
			inUse = &m
		}
	}
	label, labelled := readLabel(s.path)
	hidden := s.lostHeader || inUse != nil && labelled && label.isAheadOf(inUse.Stack)
	if hidden && (inUse == nil || newest.compare(inUse) > 0) {
		s.forgetAges()
		inUse = nil
	}
	s.meta = *cmp.Or(inUse, newest, &meta{})
	if found := s.meta.Stack; stack.ID != "" && found.ID != "" && found.ID != stack.ID {
		return &DamageError{Path: s.path, Cause: anotherHistory(found)}
	}

	s.counted = labelled || inUse != nil || newest != nil && s.allPages
	later := cmp.Or(label.IngestedAt.Compare(s.meta.Stack.IngestedAt), label.Versions-s.meta.Stack.Versions) >= 0
	if labelled && (inUse == nil && later || label.isAheadOf(s.meta.Stack)) {
		s.meta.Stack = label
	}
	s.meta.FactFormat = factFormat
	return nil
}

// compare orders two copies of meta by what only grows.
func (m *meta) compare(other *meta) int {
	return cmp.Or(cmp.Compare(m.Parts, other.Parts), cmp.Compare(m.Rows, other.Rows),
		m.Stack.IngestedAt.Compare(other.Stack.IngestedAt), cmp.Compare(m.Entries, other.Entries))
}

// saveEntries saves each entry with what can be read of it, and marks the rest as lost.
func (s *salvager) saveEntries(ctx context.Context, roster []candidate) error {
	for i := range roster {
		s.saveState(&roster[i])
		if roster[i].update > s.meta.Parts { // that number may go to a stand-in
			roster[i].update = 0
		}
	}
	r := s.reader()
	r.meta.Family = 0 // what is known of secrets must not cost a state
	standIns := packWriter{bucket: partsBucket, last: &s.meta.Parts}
	classified := map[uint64]bool{}
	entries := make([]Entry, len(roster))
	for i, c := range roster {
		if err := ctx.Err(); err != nil {
			return err
		}
		var snapshot *state.Snapshot
		if damageIn(func() { snapshot = r.snapshotOf(c.Entry) }) != nil {
			c.Gap, c.classified = Lost, false
		}
		if damageIn(func() { r.updateOf(c.Entry) }) != nil {
			record, err := json.Marshal(c.standIn(snapshot))
			if err != nil {
				return err
			}
			c.update = standIns.add(&s.saved.batch, []byte{wholePart}, record)
			c.lostUpdate, c.Described = c.lostUpdate || c.Described, false
		}
		if snapshot != nil {
			s.noteState(c.Entry, snapshot, classified)
		}
		entries[i] = c.Entry
	}
	standIns.flush(&s.saved.batch)

	keptSecrets := s.verifySecrets(ctx, classified)
	for _, e := range entries {
		e.classified = e.classified && keptSecrets
		if s.meta.LostUnnamed || e.Gap == Lost && isLive(e.Key) { // the writes may have what is lost
			e.Writes, s.meta.Stack.WritesTag = WritesUnread, ""
		}
		s.saved.put(entriesBucket, []byte(e.Key), e.encode())
	}
	s.meta.Entries = len(entries)
	s.meta.Stack.describe(entries)
	return nil
}

// saveState saves an entry's list of rows, even if some of them are lost: [Writer.Revive] may
// yet complete it.
func (s *salvager) saveState(c *candidate) {
	record, age, ok := s.best(statesBucket, c.Key)
	rows, err := decodeNumbers[uint64](record)
	// A provisional state leaves its key to the next, so an old copy may be of another state.
	ambiguous := isLive(c.Key) && (age == old || c.age == old && c.wasProvisional)
	// Numbers past the end will be given to other rows and parts.
	dangling := c.frame > s.meta.Parts || slices.ContainsFunc(rows, func(row uint64) bool { return row > s.meta.Rows })
	if !ok || err != nil || ambiguous || dangling || c.frame == 0 {
		c.frame = 0
		return
	}
	s.saved.put(statesBucket, []byte(c.Key), record)
}

// noteState adds to classified the rows whose secrets were compared, and names a stack that has lost its name.
func (s *salvager) noteState(e Entry, snapshot *state.Snapshot, classified map[uint64]bool) {
	for _, resource := range snapshot.Resources {
		if e.classified && len(resource.Secrets) > 0 {
			classified[resource.Row] = true
		}
	}
	if s.meta.Stack.ID == "" {
		s.meta.Stack.Name = cmp.Or(snapshot.Stack(), s.meta.Stack.Name, StackName{Stack: "unnamed"})
	}
}

// standIn makes an update record for an entry whose own is lost.
func (c candidate) standIn(snapshot *state.Snapshot) *state.Update {
	update := &state.Update{Kind: state.KindUnknown, End: c.version.End}
	if isLive(c.Key) {
		update.Kind = state.KindUnrecorded
	}
	if update.End == 0 && snapshot != nil {
		update.End = writtenAt(snapshot)
	}
	return update
}

// verifySecrets keeps what is known of secrets only if all of it survives. With a class missing,
// the next comparison would take an old secret for a new one.
func (s *salvager) verifySecrets(ctx context.Context, classified map[uint64]bool) (kept bool) {
	for key, record := range s.saved.from(secretsBucket, nil) {
		d := newDecoder(record)
		s.meta.Family = max(s.meta.Family, uint32(d.uint()))
		if string(key) > string(serialKey(s.meta.Rows)) {
			delete(s.saved.records[secretsBucket], string(key))
		}
	}
	c := &checker{Reader: s.reader(), ctx: ctx}
	damage := damageIn(func() {
		c.rowsAndSecrets()
		c.classes()
		for row := range classified {
			c.store.require(secretsBucket, serialKey(row))
		}
		for key := range c.store.scan(classesBucket, nil) {
			if family, class := keyNumber(key, 1), keyNumber(key, 0); class > 1 {
				c.store.require(classesBucket, numberKey(family, class-1))
			}
		}
	})
	if damage != nil {
		s.saved.records[secretsBucket], s.saved.records[classesBucket] = nil, nil
		s.meta.Family, s.meta.LostSecrets = 0, true
	}
	return damage == nil
}

// salvagedRecords are the buckets of a file that is not written yet.
type salvagedRecords struct {
	batch
	sorted [bucketCount][]string
}

func (s *salvagedRecords) get(b bucket, key []byte) []byte {
	payload, _ := unseal(b, key, s.records[b][string(key)]) // nil if there is none
	return payload
}

func (s *salvagedRecords) from(b bucket, start []byte) iter.Seq2[[]byte, []byte] {
	if len(s.sorted[b]) != len(s.records[b]) { // between two reads, a bucket only grows or only shrinks
		s.sorted[b] = slices.Sorted(maps.Keys(s.records[b]))
	}
	return func(yield func([]byte, []byte) bool) {
		first, _ := slices.BinarySearch(s.sorted[b], string(start))
		for _, key := range s.sorted[b][first:] {
			if !yield([]byte(key), s.get(b, []byte(key))) {
				return
			}
		}
	}
}
