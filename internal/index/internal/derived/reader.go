// Package derived works out from the facts the tables that queries seek in: a [Version] for each
// entry, an [Identity] for each resource, its timeline of [Event]s, the users of each provider, and the
// [Episode]s in which something was broken or unfinished.
//
// The tables count versions by ordinal, the position of an entry from 0. They can be made anew at any
// time. They hold no verdict that a later version could change, and nothing that depends on knowledge
// of providers.
package derived

import (
	"bytes"
	"encoding/json"

	"github.com/zeebo/xxh3"

	"github.com/stackhist/hist/internal/index/internal/codec"
	"github.com/stackhist/hist/internal/index/internal/facts"
	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Format changes with the bytes of the tables or the rules behind them. Tables of another format are
// derived again on their next use.
//
//	1: the first.
//	2: a cosmetic change has the digests of its values.
//	3: several resources of one type are followed through a move with replacement.
//	4: strings of JSON or YAML are compared inside, and list members by content.
//	5: a version says whether it has the engine's events.
//	6: nothing depends on what is known of providers, which a team can change without a rebuild.
//	7: a run is targeted or refreshing also by a PULUMI_OPTION_ variable.
//	8: a value that becomes a secret, or stops being one, makes an event.
const Format = 8

// Empty is the progress of tables that cover nothing.
var Empty = facts.Progress{DerivedFormat: Format}

// Usable reports whether the tables are right as far as they go.
func Usable(m *facts.Meta) bool { return m.DerivedFormat == Format && !m.Stale }

// Current reports whether the tables are usable, and cover every entry.
func Current(m *facts.Meta) bool { return Usable(m) && m.Derived == m.Entries }

// Tables reads the derived tables. A method that meets damage panics, as [store.Reader] does.
type Tables struct {
	store store.Reader
	meta  *facts.Meta

	versions     []Version
	identities   []*Identity
	lastIdentity *Identity
	lookups      int
}

func NewTables(s store.Reader, meta *facts.Meta) *Tables { return &Tables{store: s, meta: meta} }

// numbered reads a bucket whose keys count from 0.
func numbered[T any](t *Tables, b store.Bucket, count int, decode func(key, record []byte) (T, error)) []T {
	next := 0
	return store.All(t.store, b, count, func(key, record []byte) (T, error) {
		if codec.KeyNumber(key, 0) != next {
			t.store.Damaged("it holds %d of its %d %s", next, count, b)
		}
		next++
		return decode(key, record)
	})
}

// Versions returns every version, oldest first.
func (t *Tables) Versions() []Version {
	if t.versions == nil {
		t.versions = numbered(t, store.Versions, t.meta.Derived, DecodeVersion)
	}
	return t.versions
}

// Identities returns every resource that the stack has had, by number.
func (t *Tables) Identities() []*Identity {
	if t.identities == nil {
		t.identities = numbered(t, store.Identities, t.meta.Identities, decodeIdentity)
	}
	return t.identities
}

// Identity returns one resource by its number.
func (t *Tables) Identity(number int) *Identity {
	if number < len(t.identities) {
		return t.identities[number]
	}
	if t.lastIdentity == nil || t.lastIdentity.Number != number {
		// After as many lookups as there are resources, reading them all costs no more than was spent.
		if t.lookups++; t.lookups > t.meta.Identities && number < t.meta.Identities {
			return t.Identities()[number]
		}
		t.lastIdentity = store.One(t.store, store.Identities, codec.NumberKey(number), decodeIdentity)
	}
	return t.lastIdentity
}

func urnPrefix(urn state.URN) []byte { return append([]byte(urn), 0) }

// Named returns the resources that have ever had a URN, oldest first.
func (t *Tables) Named(urn state.URN) []*Identity {
	var found []*Identity
	prefix := urnPrefix(urn)
	for key := range t.store.Scan(store.URNs, prefix) {
		if len(key) == len(prefix)+4 {
			found = append(found, t.Identity(codec.KeyNumber(key, 0)))
		}
	}
	return found
}

// Timeline returns the events of one resource, oldest first.
func (t *Tables) Timeline(identity *Identity) []Event {
	events := make([]Event, 0, identity.Events)
	for key, record := range t.store.Scan(store.Events, codec.NumberKey(identity.Number)) {
		event, err := decodeEvent(key, record)
		t.store.Must(store.Events, key, err)
		events = append(events, event)
	}
	if len(events) != identity.Events {
		t.store.Damaged("it holds %d of the %d events of resource %d", len(events), identity.Events, identity.Number)
	}
	return events
}

// Changed returns the resources that have an event in a version, in its order, with deletions last.
func (t *Tables) Changed(ordinal int) []int {
	return store.One(t.store, store.Changed, codec.NumberKey(ordinal), func(_, record []byte) ([]int, error) {
		d := codec.NewDecoder(record)
		numbers := d.Numbers()
		return numbers, d.Done()
	})
}

// Event returns one of those events.
func (t *Tables) Event(identity, ordinal int) Event {
	return store.One(t.store, store.Events, codec.NumberKey(identity, ordinal), decodeEvent)
}

// Events returns all of them.
func (t *Tables) Events(ordinal int) []Event {
	return lists.Map(t.Changed(ordinal), func(identity int) Event { return t.Event(identity, ordinal) })
}

// usersPrefix goes by a provider's id, which unlike its URN survives a rename.
func usersPrefix(providerID string) []byte { return codec.SerialKey(xxh3.HashString(providerID)) }

// Users returns the spans in which resources named the provider with an id, by resource.
func (t *Tables) Users(providerID string) []Use {
	var uses []Use
	for key, began := range t.store.Scan(store.Users, usersPrefix(providerID)) {
		if len(began) > 0 {
			uses = append(uses, Use{Identity: codec.KeyNumber(key, 1), From: codec.KeyNumber(key, 0), Until: Never})
		} else if len(uses) > 0 {
			uses[len(uses)-1].Until = codec.KeyNumber(key, 0)
		}
	}
	return uses
}

// Faults returns the episodes in which the state broke a rule of Pulumi's integrity check.
func (t *Tables) Faults() []*Episode { return numbered(t, store.Faults, t.meta.Faults, decodeEpisode) }

// Unfinished returns the episodes of work that a run left undone.
func (t *Tables) Unfinished() []*Episode {
	return numbered(t, store.Unfinished, t.meta.Unfinished, decodeEpisode)
}

func decodeEpisode(key, record []byte) (*Episode, error) {
	episode := &Episode{key: bytes.Clone(key)}
	return episode, json.Unmarshal(record, episode)
}
