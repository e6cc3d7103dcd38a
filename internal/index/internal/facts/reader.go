package facts

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"

	"github.com/stackhist/hist/internal/index/internal/codec"
	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/state"
)

// Reader reads the facts of one file. A method that meets damage panics, as [store.Reader] does.
type Reader struct {
	store             store.Reader
	meta              *Meta
	rows, sets, parts packReader
	resources         Cache[state.Resource]
	// withoutSet holds, by row, what resources that were encrypted again have in common.
	withoutSet Cache[state.Resource]
	bodies     Cache[state.Body]
	links      Cache[state.Links]
	traces     Cache[string]
}

func NewReader(s store.Reader, meta *Meta) *Reader {
	r := &Reader{store: s, meta: meta}
	r.Forget()
	return r
}

// Forget must be called after a commit, which ends the life of what was read from the file.
func (r *Reader) Forget() {
	r.rows = packReader{store: r.store, bucket: store.Rows, room: 4 << 20}
	r.sets = packReader{store: r.store, bucket: store.Ciphertexts, room: 1 << 20}
	r.parts = packReader{store: r.store, bucket: store.Parts, room: 8 << 20}
}

// Entries returns all of them, in order.
func (r *Reader) Entries() []Entry {
	return store.All(r.store, store.Entries, r.meta.Entries, DecodeEntry)
}

func (r *Reader) Entry(key string) Entry {
	return store.One(r.store, store.Entries, []byte(key), DecodeEntry)
}

// Update returns an entry's update record.
func (r *Reader) Update(e Entry) *state.Update {
	update := new(state.Update)
	r.store.Must(store.Parts, codec.SerialKey(e.UpdatePart), json.Unmarshal(r.Part(e.UpdatePart), update))
	return update
}

func (r *Reader) references(e Entry) []uint64 {
	return store.One(r.store, store.States, []byte(e.Key), DecodeState)
}

// Frame returns an entry's state without its resources, or nil for a gap.
func (r *Reader) Frame(e Entry) *state.Snapshot {
	if e.Gap != "" {
		return nil
	}
	return &state.Snapshot{Frame: r.Part(e.FramePart)}
}

// Snapshot returns an entry's state, or nil for a gap.
func (r *Reader) Snapshot(e Entry) *state.Snapshot { return r.snapshot(e, r.Resource) }

func (r *Reader) snapshot(e Entry, load func(ref uint64) *state.Resource) *state.Snapshot {
	if e.Gap != "" {
		return nil
	}
	refs, snapshot := r.references(e), r.Frame(e)
	snapshot.Resources = make([]*state.Resource, len(refs))
	var missing []int
	bytes := 0
	for i, ref := range refs {
		if snapshot.Resources[i] = r.resources.Find(ref); snapshot.Resources[i] == nil {
			missing = append(missing, i)
		} else {
			bytes += textBytes(snapshot.Resources[i])
		}
	}
	// In the order of storage, so that each pack is read once.
	slices.SortFunc(missing, func(a, b int) int { return cmp.Compare(rowOf(refs[a]), rowOf(refs[b])) })
	for _, i := range missing {
		snapshot.Resources[i] = load(refs[i])
		bytes += textBytes(snapshot.Resources[i])
		r.resources.reserve(len(refs), bytes)
		r.withoutSet.reserve(len(refs), bytes)
		r.bodies.reserve(len(refs), bytes)
		r.links.reserve(len(refs), bytes)
	}
	return snapshot
}

func textBytes(r *state.Resource) int { return len(r.Text) + len(r.LinksText) + len(r.Stamps.Start) }

// Outline is like Snapshot, but its resources are those of [Reader.WithoutCiphertext].
func (r *Reader) Outline(e Entry) *state.Snapshot { return r.snapshot(e, r.WithoutCiphertext) }

// Apart is like Outline, but loads only the resources that another entry lacks or has changed. Neither entry may be a gap.
func (r *Reader) Apart(e, other Entry) []*state.Resource {
	refs := r.references(other)
	others := make(map[uint64]int, len(refs))
	for _, ref := range refs {
		others[rowOf(ref)]++
	}
	var apart []*state.Resource
	for _, ref := range r.references(e) {
		if others[rowOf(ref)]--; others[rowOf(ref)] < 0 {
			apart = append(apart, r.WithoutCiphertext(ref))
		}
	}
	return apart
}

// Resource returns the resource with a reference, or nil for 0.
func (r *Reader) Resource(ref uint64) *state.Resource {
	if ref == 0 {
		return nil
	}
	return r.resources.get(ref, func() (*state.Resource, int) {
		if setOf(ref) == 0 {
			return r.resourceIn(ref)
		}
		resource := r.WithoutCiphertext(ref)
		resource.Secrets = r.withClasses(ref, r.ciphertextsOf(ref))
		return resource, textBytes(resource)
	})
}

// WithoutCiphertext is like Resource, but does not read the resource's set. Its secrets are then empty.
func (r *Reader) WithoutCiphertext(ref uint64) *state.Resource {
	if setOf(ref) == 0 {
		return r.Resource(ref)
	}
	resource := *r.withoutSet.get(rowOf(ref), func() (*state.Resource, int) { return r.resourceIn(rowOf(ref)) })
	resource.Row = ref
	return &resource
}

func (r *Reader) row(number uint64) row {
	stored, err := decodeRow(r.rows.item(number))
	r.store.Must(store.Rows, codec.SerialKey(number), err)
	return stored
}

func (r *Reader) resourceIn(number uint64) (_ *state.Resource, bytes int) {
	stored := r.row(number)
	resource := &state.Resource{Row: number, Stamps: state.NewStamps(stored.stamps), Secrets: r.withClasses(number, stored.secrets)}
	if stored.trace != 0 {
		trace := r.traces.get(stored.trace, func() (*string, int) {
			text := string(r.Part(stored.trace))
			return &text, len(text)
		})
		resource.Stamps = state.Stamps{Start: stored.stamps, Trace: *trace}
	}
	resource.Body = r.bodies.get(stored.body, func() (*state.Body, int) {
		body, err := state.ParseBody(r.Part(stored.body))
		r.store.Must(store.Parts, codec.SerialKey(stored.body), err)
		body.BodyPart = stored.body
		return body, len(body.Text)
	})
	resource.Links = r.links.get(stored.links, func() (*state.Links, int) {
		links, err := state.ParseLinks(r.Part(stored.links))
		r.store.Must(store.Parts, codec.SerialKey(stored.links), err)
		links.LinksPart = stored.links
		return links, len(links.LinksText)
	})
	return resource, textBytes(resource) + len(stored.stamps)
}

// Rows is a set of rows.
type Rows map[uint64]bool

// Has reports whether the row of a reference is in the set.
func (r Rows) Has(ref uint64) bool { return r[rowOf(ref)] }

// RowsWhere returns the rows whose body's JSON text passes a test. It tests each distinct body once,
// and reads no ciphertext.
func (r *Reader) RowsWhere(test func(body []byte) bool) Rows {
	parts, rows := map[uint64]bool{}, Rows{}
	for number, content := range r.AllParts() {
		if test(content) {
			parts[number] = true
		}
	}
	if len(parts) > 0 {
		for number, item := range r.rows.all(r.meta.Rows) {
			if body, _ := binary.Uvarint(item); parts[body] { // a row starts with its body
				rows[number] = true
			}
		}
	}
	return rows
}

// VerifyRows requires the rows and the sets of ciphertext to be numbered without holes, and each row
// to refer to parts that are there.
func (r *Reader) VerifyRows() {
	for number, item := range r.rows.all(r.meta.Rows) {
		if part, sound := LastPartOf(item); !sound || part > r.meta.Parts {
			r.store.Must(store.Rows, codec.SerialKey(number), errors.New("it refers to a part that is not there"))
		}
	}
	if r.meta.Has(store.Ciphertexts) {
		for range r.sets.all(r.meta.Ciphertexts) {
			continue
		}
	}
}
