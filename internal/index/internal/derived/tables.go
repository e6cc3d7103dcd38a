package derived

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index/internal/codec"
	"github.com/stackhist/hist/internal/index/internal/facts"
	"github.com/stackhist/hist/internal/state"
)

// Never is the ordinal of something that has not happened.
const Never = -1

// Version sums up an entry.
type Version struct {
	Ordinal      int
	Key, Label   string
	Kind, Result string
	Start, End   int64 // Unix seconds
	Gap          facts.Gap
	// AfterGap is set when the entry before this one has no state, so that what changed here may
	// have changed there.
	AfterGap    bool
	Provisional bool
	// Targeted is set for a run that was limited to some resources, and Refreshing for one that
	// read the cloud first: as its events show or, without them, as it was given --refresh.
	Targeted, Refreshing bool
	// Logged is set if its update record has the engine's events.
	Logged bool
	// Unasked is set for an update in which some event has a change that is [Event.Unasked].
	Unasked bool
	// Code identifies the commit and config; it is 0 unless the commit is known and clean.
	Code uint64
	// Config identifies the config; it is 0 if there is no update record.
	Config    uint64
	Resources int
	Tally     Tally
}

// Tally counts the resources of a version by what happened to them. Changed counts real changes,
// and Respelled those that were only cosmetic. A provider's bookkeeping counts like any other change.
type Tally struct {
	Created   int `json:"created"`
	Changed   int `json:"changed"`
	Respelled int `json:"respelled"`
	Replaced  int `json:"replaced"`
	Deleted   int `json:"deleted"`
	Renamed   int `json:"renamed"`
}

func (t *Tally) fields() []*int {
	return []*int{&t.Created, &t.Changed, &t.Respelled, &t.Replaced, &t.Deleted, &t.Renamed}
}

func (v *Version) encode() []byte {
	var out codec.Encoder
	for _, text := range []string{v.Key, v.Label, v.Kind, v.Result, string(v.Gap)} {
		out.String(text)
	}
	out.Int64(v.Start)
	out.Int64(v.End)
	out.Hash(v.Code)
	out.Hash(v.Config)
	out.Int(v.Resources)
	out.Flags(v.AfterGap, v.Provisional, v.Targeted, v.Refreshing, v.Unasked, v.Logged)
	for _, count := range v.Tally.fields() {
		out.Int(*count)
	}
	return out
}

// DecodeVersion reads a record of the versions.
func DecodeVersion(key, record []byte) (Version, error) {
	d := codec.NewDecoder(record)
	v := Version{
		Ordinal: codec.KeyNumber(key, 0), Key: d.String(), Label: d.String(), Kind: d.String(), Result: d.String(),
		Gap: facts.Gap(d.String()), Start: d.Int64(), End: d.Int64(), Code: d.Hash(), Config: d.Hash(), Resources: d.Int(),
	}
	d.Flags(&v.AfterGap, &v.Provisional, &v.Targeted, &v.Refreshing, &v.Unasked, &v.Logged)
	for _, count := range v.Tally.fields() {
		*count = d.Int()
	}
	return v, d.Done()
}

// Identity is one resource through all its names. A resource that is deleted and created again
// under the same URN keeps its identity.
type Identity struct {
	Number int
	// URNs and IDs are the names and cloud ids that it has had, oldest first.
	URNs []Since[state.URN]
	IDs  []Since[string]
	// Gone is the ordinal at which it left the state for good, or Never.
	Gone int
	// Events is the length of its timeline.
	Events int
}

// Since is a value and the ordinal from which it held.
type Since[T ~string] struct {
	Value   T
	Ordinal int
}

// URN returns the resource's last URN.
func (i *Identity) URN() state.URN { return i.URNs[len(i.URNs)-1].Value }

// URNAt returns the URN as it was spelled at a version.
func (i *Identity) URNAt(ordinal int) state.URN {
	for _, name := range slices.Backward(i.URNs) {
		if name.Ordinal <= ordinal {
			return name.Value
		}
	}
	return i.URNs[0].Value
}

func (i *Identity) encode() []byte {
	var out codec.Encoder
	out.Int(i.Gone)
	out.Int(i.Events)
	encodeSince(&out, i.URNs)
	encodeSince(&out, i.IDs)
	return out
}

func decodeIdentity(key, record []byte) (*Identity, error) {
	d := codec.NewDecoder(record)
	i := &Identity{Number: codec.KeyNumber(key, 0), Gone: d.Int(), Events: d.Int()}
	i.URNs, i.IDs = decodeSince[state.URN](&d), decodeSince[string](&d)
	if len(i.URNs) == 0 {
		d.Fail()
	}
	return i, d.Done()
}

func encodeSince[T ~string](out *codec.Encoder, list []Since[T]) {
	out.Uint(uint64(len(list)))
	for _, since := range list {
		out.String(string(since.Value))
		out.Int(since.Ordinal)
	}
}

func decodeSince[T ~string](d *codec.Decoder) []Since[T] {
	list := make([]Since[T], d.Count())
	for i := range list {
		list[i] = Since[T]{T(d.String()), d.Int()}
	}
	return list
}

// Event is what one version did to one resource. A version that only re-encrypts its secrets,
// reorders its references or moves its source position makes none.
type Event struct {
	Identity, Ordinal int
	// Before and After are rows. Before is 0 for a creation, and After for a deletion.
	Before, After uint64
	Replaced      bool
	Renamed       bool
	// Modified is set when the resource's modification time moved, and Early when it moved to a
	// time before the run began: the work of a run that left no entry.
	Modified, Early bool
	// Changes is empty for a creation or deletion.
	Changes []Change

	kinds *state.PathIndex[Change]
}

// fewChanges is how many are looked through sooner than indexed.
const fewChanges = 16

// Has reports whether any change passes a test.
func (e *Event) Has(test func(Change) bool) bool { return slices.ContainsFunc(e.Changes, test) }

// ChangedAt reports whether a change at, above or below a path passes a test, which must not go by
// its path or digests. List indexes are disregarded, as in [state.Overlap].
func (e *Event) ChangedAt(path string, test func(Change) bool) bool {
	if len(e.Changes) <= fewChanges {
		return e.Has(func(c Change) bool { return test(c) && !startApart(c.Path, path) && state.Overlap(c.Path, path) })
	}
	if e.kinds == nil {
		e.kinds = new(state.PathIndex[Change])
		for _, c := range e.Changes {
			at := state.WithoutIndexes(c.Path)
			c.Path, c.Old, c.New = "", 0, 0
			e.kinds.Add(at, c)
		}
	}
	return slices.ContainsFunc(e.kinds.Around(state.WithoutIndexes(path)), test)
}

// startApart is a quick test that two printed paths are in different properties. It spares parsing them.
func startApart(a, b string) bool {
	for i := range min(len(a), len(b)) {
		if a[i] == '[' || b[i] == '[' {
			break
		}
		if a[i] != b[i] {
			return true
		}
	}
	return false
}

// Created reports whether the resource entered the state.
func (e *Event) Created() bool { return e.Before == 0 }

// Deleted reports whether the resource left the state.
func (e *Event) Deleted() bool { return e.After == 0 }

// Touched reports whether nothing that can be read has changed but the modification time.
func (e *Event) Touched() bool {
	return e.Modified && !e.Replaced && !e.Has(func(c Change) bool { return !c.Unknown })
}

// Unasked reports whether one of the event's changes gives a resource that stayed a new value in an
// output whose input did not change.
func (e *Event) Unasked(c Change) bool {
	realInput := func(other Change) bool { return other.Side == diff.Inputs && other.Real() }
	return !e.Replaced && c.Side == diff.Outputs && c.Real() && !c.Removed && !e.ChangedAt(c.Path, realInput)
}

// Change is a diff.Change without its values, which the event's rows hold.
type Change struct {
	Side           diff.Side
	Path           string
	Cosmetic       diff.Labels
	Unknown        bool
	Added, Removed bool
	// Governed marks an output that a refresh changed, and that had agreed with an input.
	Governed bool
	// Clock marks an input whose new value holds a time from within the run.
	Clock bool
	// Old and New are the digests of the values, for an input or a cosmetic change.
	Old, New uint64
}

func (c Change) digested() bool { return c.Side == diff.Inputs || c.Cosmetic != 0 }

// Real reports whether the meaning is known to have changed.
func (c Change) Real() bool { return c.Cosmetic == 0 && !c.Unknown }

func (e *Event) encode() []byte {
	var out codec.Encoder
	out.Uint(e.Before)
	out.Uint(e.After)
	out.Flags(e.Replaced, e.Renamed, e.Modified, e.Early)
	out.Uint(uint64(len(e.Changes)))
	for _, c := range e.Changes {
		out.Uint(uint64(c.Side))
		out.String(c.Path)
		out.Uint(uint64(c.Cosmetic))
		out.Flags(c.Unknown, c.Added, c.Removed, c.Governed, c.Clock)
		if c.digested() {
			out.Hash(c.Old)
			out.Hash(c.New)
		}
	}
	return out
}

func decodeEvent(key, record []byte) (Event, error) {
	d := codec.NewDecoder(record)
	e := Event{Identity: codec.KeyNumber(key, 1), Ordinal: codec.KeyNumber(key, 0), Before: d.Uint(), After: d.Uint()}
	d.Flags(&e.Replaced, &e.Renamed, &e.Modified, &e.Early)
	e.Changes = make([]Change, d.Count())
	for i := range e.Changes {
		c := &e.Changes[i]
		c.Side, c.Path, c.Cosmetic = diff.Side(d.Uint()), d.String(), diff.Labels(d.Uint())
		d.Flags(&c.Unknown, &c.Added, &c.Removed, &c.Governed, &c.Clock)
		if c.digested() {
			c.Old, c.New = d.Hash(), d.Hash()
		}
	}
	return e, d.Done()
}

// Use is a span of versions in which a resource named a provider.
type Use struct {
	Identity    int
	From, Until int // Until is Never while it lasts
}

// Kinds of unfinished work.
const (
	PendingOperation   = "pendingOperation"
	InitErrors         = "initErrors"
	PendingReplacement = "pendingReplacement"
	PendingDelete      = "pendingDelete"
)

// Episode is a span of versions in which a fault or a piece of unfinished work was in the state.
type Episode struct {
	// Kind is one of package integrity's for a fault, and otherwise one of the above.
	Kind string `json:"kind"`
	// Instance tells apart episodes of one kind and target: the type of a pending operation,
	// or the id and creation time of an old copy.
	Instance string `json:"instance,omitempty"`
	From     int    `json:"from"`
	// Until is the first version without it, or Never.
	Until int `json:"until"`
	// First and Last are how it stood at its first and last version.
	First Condition `json:"first"`
	Last  Condition `json:"last"`

	key []byte
}

// Condition is how an episode stood at one version.
type Condition struct {
	// Target is a fault's target, or the URN of the unfinished resource.
	Target    string      `json:"target"`
	Problem   string      `json:"problem,omitempty"`
	Referrers []state.URN `json:"referrers,omitempty"`
	ID        string      `json:"id,omitempty"`
	// SameID is set for an old copy with the type and cloud id of a live resource.
	SameID   bool     `json:"sameId,omitempty"`
	Messages []string `json:"messages,omitempty"`
}
