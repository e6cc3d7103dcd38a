package index

import (
	"encoding/json"
	"slices"

	"github.com/stackhist/hist/internal/state"
)

// Entry is one state of a stack as its source gave it, or a place in the history that has none.
type Entry struct {
	// Key orders the entries. It is the source's own key; that of a write of the live checkpoint
	// is from [Writer.NewWrite].
	Key string
	// Label is the version as users name it. Once given, it stays.
	Label string
	// Gap says why the state is not in the index; it is empty when it is.
	Gap Gap
	// Flaw says what was wrong with the entry's files, if anything.
	Flaw string
	// ReadAt is when the entry was fetched, in Unix seconds.
	ReadAt int64
	// Provisional marks a live checkpoint that was read while the stack was locked.
	Provisional bool
	// Backup marks a backup copy that stands in for a history entry.
	Backup bool
	// Described is set when the update record is the source's own.
	Described bool
	// Writes says whether the writes between the entry before and this one were read.
	Writes Writes

	classified bool
	// lostUpdate is set while a stand-in takes the place of an update record that damage has cost.
	lostUpdate    bool
	update, frame uint64 // parts
}

// Gap is a reason why an entry has no state.
type Gap string

// The reasons for a gap.
const (
	Damaged    Gap = "damaged"
	Pruned     Gap = "pruned"
	NotFetched Gap = "not fetched"
	// Lost is a state that the index had, and that damage to its file has cost.
	Lost Gap = "lost"
)

func (e *Entry) encode() []byte {
	var out encoder
	out.string(e.Label)
	out.string(string(e.Gap))
	out.string(e.Flaw)
	out.int64(e.ReadAt)
	out.flags(e.Provisional, e.Backup, e.Described, e.classified, e.lostUpdate, e.Writes == WritesPartlyRead, e.Writes == WritesAllRead)
	out.uint(e.update)
	out.uint(e.frame)
	return out
}

func decodeEntry(key, record []byte) (Entry, error) {
	d := newDecoder(record)
	e := Entry{Key: string(key), Label: d.string(), Gap: Gap(d.string()), Flaw: d.string(), ReadAt: d.int64()}
	var partlyRead, allRead bool
	d.flags(&e.Provisional, &e.Backup, &e.Described, &e.classified, &e.lostUpdate, &partlyRead, &allRead)
	if partlyRead {
		e.Writes = WritesPartlyRead
	} else if allRead {
		e.Writes = WritesAllRead
	}
	e.update, e.frame = d.uint(), d.uint()
	return e, d.done()
}

func (r *Reader) entry(key string) Entry {
	e, err := decodeEntry([]byte(key), r.store.require(entriesBucket, []byte(key)))
	r.store.must(entriesBucket, []byte(key), err)
	return e
}

func (r *Reader) loadEntries() []Entry {
	var entries []Entry
	for key, record := range r.store.scan(entriesBucket, nil) {
		e, err := decodeEntry(key, record)
		r.store.must(entriesBucket, key, err)
		entries = append(entries, e)
	}
	if len(entries) != r.meta.Entries {
		r.store.damaged("it holds %d of its %d entries", len(entries), r.meta.Entries)
	}
	return entries
}

func (r *Reader) updateOf(e Entry) *state.Update {
	update := new(state.Update)
	r.store.must(partsBucket, serialKey(e.update), json.Unmarshal(r.part(e.update), update))
	return update
}

// A row is one resource as one or more versions hold it: its body, its links, and what churns.
type row struct {
	body, links uint64 // parts
	stamps      string
	ciphertexts []string
}

func (w row) encode(out encoder) encoder {
	out.uint(w.body)
	out.uint(w.links)
	out.string(w.stamps)
	out.uint(uint64(len(w.ciphertexts)))
	for _, ciphertext := range w.ciphertexts {
		out.string(ciphertext)
	}
	return out
}

func decodeRow(item []byte) (row, error) {
	d := newDecoder(item)
	w := row{body: d.uint(), links: d.uint(), stamps: d.string()}
	for range d.count() {
		w.ciphertexts = append(w.ciphertexts, d.string())
	}
	return w, d.done()
}

func (r *Reader) row(number uint64) row {
	w, err := decodeRow(r.rows.item(number))
	r.store.must(rowsBucket, serialKey(number), err)
	return w
}

// putState stores the resources that no earlier version shares, and the list of all.
func (w *Writer) putState(key string, snapshot *state.Snapshot) {
	numbers := make([]uint64, len(snapshot.Resources))
	var item encoder
	for i, r := range snapshot.Resources {
		if r.Row == 0 {
			if r.BodyPart == 0 {
				r.BodyPart = w.putPart(r.Text)
			}
			if r.LinksPart == 0 {
				r.LinksPart = w.putPart(r.LinksText)
			}
			fresh := row{body: r.BodyPart, links: r.LinksPart, stamps: string(r.Stamps)}
			for _, secret := range r.Secrets {
				fresh.ciphertexts = append(fresh.ciphertexts, secret.Ciphertext)
			}
			item = fresh.encode(item[:0])
			r.Row = w.rowPacks.add(&w.batch, item)
		}
		numbers[i] = r.Row
	}
	w.batch.put(statesBucket, []byte(key), encodeNumbers(numbers))
}

// encodeNumbers writes each number as its distance from the one before.
func encodeNumbers[T int | uint64](numbers []T) []byte {
	out := make(encoder, 0, 3*len(numbers)+4)
	out.uint(uint64(len(numbers)))
	var last T
	for _, n := range numbers {
		out.int64(int64(n - last))
		last = n
	}
	return out
}

func decodeNumbers[T int | uint64](record []byte) ([]T, error) {
	d := newDecoder(record)
	numbers := make([]T, d.count())
	var last T
	for i := range numbers {
		last += T(d.int64())
		numbers[i] = last
	}
	return numbers, d.done()
}

func (r *Reader) rowsOf(e Entry) []uint64 {
	numbers, err := decodeNumbers[uint64](r.store.require(statesBucket, []byte(e.Key)))
	if slices.Contains(numbers, 0) {
		err = errMalformed
	}
	r.store.must(statesBucket, []byte(e.Key), err)
	return numbers
}

func (r *Reader) snapshotOf(e Entry) *state.Snapshot {
	if e.Gap != "" {
		return nil
	}
	numbers := r.rowsOf(e)
	snapshot := &state.Snapshot{Frame: r.part(e.frame), Resources: make([]*state.Resource, len(numbers))}
	var missing []int
	for i, number := range numbers {
		snapshot.Resources[i] = r.resources.find(number)
		if snapshot.Resources[i] == nil {
			missing = append(missing, i)
		}
	}
	// In the order of storage, so that each pack is read once.
	slices.SortFunc(missing, func(a, b int) int { return int(numbers[a] - numbers[b]) })
	bytes := 0
	for _, resource := range snapshot.Resources {
		if resource != nil {
			bytes += textBytes(resource)
		}
	}
	for _, i := range missing {
		snapshot.Resources[i] = r.Resource(numbers[i])
		bytes += textBytes(snapshot.Resources[i])
		r.resources.reserve(len(numbers), bytes)
		r.bodies.reserve(len(numbers), bytes)
		r.links.reserve(len(numbers), bytes)
	}
	return snapshot
}

// Resource returns the resource in a row, or nil for row 0.
func (r *Reader) Resource(number uint64) *state.Resource {
	if number == 0 {
		return nil
	}
	return r.resources.get(number, func() (*state.Resource, int) {
		stored := r.row(number)
		resource := &state.Resource{Row: number, Stamps: []byte(stored.stamps), Secrets: r.secretsOf(number, stored)}
		resource.Body = r.bodies.get(stored.body, func() (*state.Body, int) {
			body, err := state.ParseBody(r.part(stored.body))
			r.store.must(partsBucket, serialKey(stored.body), err)
			body.BodyPart = stored.body
			return body, len(body.Text)
		})
		resource.Links = r.links.get(stored.links, func() (*state.Links, int) {
			links, err := state.ParseLinks(r.part(stored.links))
			r.store.must(partsBucket, serialKey(stored.links), err)
			links.LinksPart = stored.links
			return links, len(links.LinksText)
		})
		return resource, textBytes(resource)
	})
}

func textBytes(r *state.Resource) int { return len(r.Text) + len(r.LinksText) + len(r.Stamps) }
