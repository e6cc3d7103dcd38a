package index

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/zeebo/xxh3"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/state"
)

// The facts' format changes with their bytes, and needs a migration. The derived tables' format
// changes with their bytes or the rules behind them, and needs only a rebuild.
const (
	factFormat = 2
	// 1: the first tables.
	// 2: a cosmetic change has the digests of its values.
	// 3: several resources of one type are followed through a move with replacement.
	// 4: strings of JSON or YAML are compared inside, and list members by content.
	// 5: a version says whether it has the engine's events.
	// 6: nothing depends on what is known of providers, which a team can change without a rebuild.
	// 7: a run is targeted or refreshing also by a PULUMI_OPTION_ variable.
	derivedFormat = 7
)

var metaKey = []byte("meta")

type meta struct {
	FactFormat    int   `json:"factFormat"`
	DerivedFormat int   `json:"derivedFormat"`
	Stack         Stack `json:"stack"`
	Entries       int   `json:"entries"`
	// Derived is how many entries the derived tables cover. If Stale, they must be built anew.
	Derived    int    `json:"derived"`
	Stale      bool   `json:"stale,omitempty"`
	Identities int    `json:"identities"`
	Faults     int    `json:"faults"`
	Unfinished int    `json:"unfinished"`
	Rows       uint64 `json:"rows"`
	Parts      uint64 `json:"parts"`
	// Family is the newest family of secret classes.
	Family uint32 `json:"family,omitempty"`
	// LostUnnamed and LostSecrets are the parts of a [Loss] that no entry shows.
	LostUnnamed bool `json:"lostUnnamed,omitempty"`
	LostSecrets bool `json:"lostSecrets,omitempty"`
	Runs        int  `json:"runs,omitempty"`
	LostRuns    int  `json:"lostRuns,omitempty"`
}

// has reports whether the file's format has a bucket. Format 2 added the runs, and a file moves
// to it with its first one.
func (m *meta) has(b bucket) bool { return b != runsBucket || m.FactFormat >= 2 }

func (m *meta) derivedIsCurrent() bool {
	return m.DerivedFormat == derivedFormat && !m.Stale && m.Derived == m.Entries
}

func (m *meta) forgetDerived() {
	m.DerivedFormat, m.Stale = derivedFormat, false
	m.Derived, m.Identities, m.Faults, m.Unfinished = 0, 0, 0, 0
}

// Reader reads one stack's index. Its methods return no errors: one that meets damage ends the
// [Dir.View] that it runs in. A Reader must stay in the goroutine of that call.
type Reader struct {
	store       *store
	meta        meta
	rows, parts packReader
	resources   cache[state.Resource]
	bodies      cache[state.Body]
	links       cache[state.Links]

	versions     []Version
	identities   []*Identity
	lastIdentity *Identity
}

func readerOf(s *store) *Reader {
	return &Reader{store: s, rows: packReader{store: s, bucket: rowsBucket}, parts: packReader{store: s, bucket: partsBucket}}
}

func newReader(s *store) (r *Reader, err error) {
	defer catchDamage(&err)
	r = readerOf(s)
	r.meta, err = decodeMeta(s.path, s.require(metaBucket, metaKey))
	return r, err
}

func decodeMeta(path string, record []byte) (m meta, err error) {
	// A newer format may have changed the other fields, and Unmarshal goes on past those.
	err = json.Unmarshal(record, &m)
	if m.FactFormat > factFormat {
		return m, errs.Errorf("index file %s has format %d, and this hist reads up to %d", path, m.FactFormat, factFormat).
			Hint("upgrade hist, or use another --index")
	}
	if err != nil {
		return m, &DamageError{Path: path, Cause: fmt.Errorf("meta record: %w", err)}
	}
	return m, nil
}

// Stack returns the stack's label as the file itself holds it.
func (r *Reader) Stack() Stack { return r.meta.Stack }

// Decrypted reports whether any secrets were compared with their key.
func (r *Reader) Decrypted() bool { return r.meta.Family != 0 }

// Versions returns every version, oldest first.
func (r *Reader) Versions() []Version {
	if r.versions == nil {
		r.versions = loadNumbered(r.store, versionsBucket, r.meta.Derived, decodeVersion)
	}
	return r.versions
}

// Identities returns every resource that the stack has had, by number.
func (r *Reader) Identities() []*Identity {
	if r.identities == nil {
		r.identities = loadNumbered(r.store, identitiesBucket, r.meta.Identities, decodeIdentity)
	}
	return r.identities
}

// loadNumbered reads a bucket whose keys count from 0.
func loadNumbered[T any](s *store, b bucket, want int, decode func(key, record []byte) (T, error)) []T {
	list := make([]T, 0, want)
	for key, record := range s.scan(b, nil) {
		value, err := decode(key, record)
		s.must(b, key, err)
		if keyNumber(key, 0) != len(list) {
			break
		}
		list = append(list, value)
	}
	if len(list) != want {
		s.damaged("it holds %d of its %d %s", len(list), want, b.name())
	}
	return list
}

// Identity returns one resource by its number.
func (r *Reader) Identity(number int) *Identity {
	if number < len(r.identities) {
		return r.identities[number]
	}
	if last := r.lastIdentity; last != nil && last.Number == number {
		return last
	}
	key := numberKey(number)
	identity, err := decodeIdentity(key, r.store.require(identitiesBucket, key))
	r.store.must(identitiesBucket, key, err)
	r.lastIdentity = identity
	return identity
}

func urnPrefix(urn state.URN) []byte { return append([]byte(urn), 0) }

// Named returns the resources that have ever had a URN, oldest first.
func (r *Reader) Named(urn state.URN) []*Identity {
	var found []*Identity
	prefix := urnPrefix(urn)
	for key := range r.store.scan(urnsBucket, prefix) {
		if len(key) == len(prefix)+4 {
			found = append(found, r.Identity(keyNumber(key, 0)))
		}
	}
	return found
}

// Entry returns the facts about a version's files.
func (r *Reader) Entry(ordinal int) Entry { return r.entry(r.Versions()[ordinal].Key) }

// Update returns a version's update record.
func (r *Reader) Update(ordinal int) *state.Update { return r.updateOf(r.Entry(ordinal)) }

// Snapshot returns a version's state, or nil for a gap.
func (r *Reader) Snapshot(ordinal int) *state.Snapshot { return r.snapshotOf(r.Entry(ordinal)) }

// Frame returns a version's state without its resources, or nil for a gap.
func (r *Reader) Frame(ordinal int) *state.Snapshot {
	if e := r.Entry(ordinal); e.Gap == "" {
		return &state.Snapshot{Frame: r.part(e.frame)}
	}
	return nil
}

// Timeline returns the events of one resource, oldest first.
func (r *Reader) Timeline(identity *Identity) []Event {
	events := make([]Event, 0, identity.Events)
	for key, record := range r.store.scan(eventsBucket, numberKey(identity.Number)) {
		event, err := decodeEvent(key, record)
		r.store.must(eventsBucket, key, err)
		events = append(events, event)
	}
	if len(events) != identity.Events {
		r.store.damaged("it holds %d of the %d events of resource %d", len(events), identity.Events, identity.Number)
	}
	return events
}

// Events returns the events of one version, in the order of its resources, with deletions last.
func (r *Reader) Events(ordinal int) []Event {
	key := numberKey(ordinal)
	numbers, err := decodeNumbers[int](r.store.require(changedBucket, key))
	r.store.must(changedBucket, key, err)
	events := make([]Event, len(numbers))
	for i, number := range numbers {
		key := numberKey(number, ordinal)
		events[i], err = decodeEvent(key, r.store.require(eventsBucket, key))
		r.store.must(eventsBucket, key, err)
	}
	return events
}

// usersPrefix goes by a provider's id, which unlike its URN survives a rename.
func usersPrefix(providerID string) []byte { return serialKey(xxh3.HashString(providerID)) }

// Users returns the spans in which resources named the provider with an id, by resource.
func (r *Reader) Users(providerID string) []Use {
	var uses []Use
	for key, began := range r.store.scan(usersBucket, usersPrefix(providerID)) {
		if len(began) > 0 {
			uses = append(uses, Use{Identity: keyNumber(key, 1), From: keyNumber(key, 0), Until: Never})
		} else if len(uses) > 0 {
			uses[len(uses)-1].Until = keyNumber(key, 0)
		}
	}
	return uses
}

// Faults returns the episodes in which the state broke a rule of Pulumi's integrity check.
func (r *Reader) Faults() []*Episode { return r.episodes(faultsBucket, r.meta.Faults) }

// Unfinished returns the episodes of work that a run left undone.
func (r *Reader) Unfinished() []*Episode { return r.episodes(unfinishedBucket, r.meta.Unfinished) }

func (r *Reader) episodes(b bucket, want int) []*Episode {
	return loadNumbered(r.store, b, want, func(key, record []byte) (*Episode, error) {
		episode := &Episode{key: numberKey(keyNumber(key, 0))}
		return episode, json.Unmarshal(record, episode)
	})
}

// RowsWhere yields the rows whose body's JSON text passes a test. It tests each distinct body once.
func (r *Reader) RowsWhere(test func(body []byte) bool) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		passed := map[uint64]bool{}
		for number, content := range r.allParts() {
			if test(content) {
				passed[number] = true
			}
		}
		if len(passed) == 0 {
			return
		}
		for number, item := range r.rows.all(r.meta.Rows) {
			if isLostRow(item) {
				continue
			}
			body, size := binary.Uvarint(item) // a row starts with its body
			if size <= 0 {
				r.store.must(rowsBucket, serialKey(number), errMalformed)
			}
			if passed[body] && !yield(number) {
				return
			}
		}
	}
}
