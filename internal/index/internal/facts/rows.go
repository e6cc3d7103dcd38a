package facts

import (
	"math"

	"github.com/stackhist/hist/internal/index/internal/codec"
	"github.com/stackhist/hist/internal/state"
)

// A row is a resource without its ciphertexts. Pulumi encrypts every secret anew in every run, so
// those are stored by themselves, as one numbered set for each resource. A run that only
// re-encrypts a resource adds a set, and no row.
//
// A state, an event and [state.Resource] name a resource by a reference, which holds both numbers.
// Formats 1 and 2 had no sets, and their rows hold the ciphertexts.
type row struct {
	body, links uint64 // parts
	// The stamps are the text here, followed by the part trace unless that is 0.
	stamps  string
	trace   uint64
	secrets []state.Secret
}

func reference(row, set uint64) uint64 { return set<<32 | row }

func rowOf(ref uint64) uint64 { return ref & math.MaxUint32 }

func setOf(ref uint64) uint64 { return ref >> 32 }

// Holds reports whether a reference is to numbers that have been given out.
func (m *Meta) Holds(ref uint64) bool { return rowOf(ref) <= m.Rows && setOf(ref) <= m.Ciphertexts }

func (w row) encode(out codec.Encoder) codec.Encoder {
	out.Uint(w.body)
	out.Uint(w.links)
	out.String(w.stamps)
	out.Uint(0) // the ciphertexts of earlier formats
	out.Uint(w.trace)
	return out
}

func decodeRow(item []byte) (row, error) {
	d := codec.NewDecoder(item)
	w := row{body: d.Uint(), links: d.Uint(), stamps: d.String()}
	for range d.Count() {
		w.secrets = append(w.secrets, state.Secret{Ciphertext: d.String()})
	}
	if d.More() {
		w.trace = d.Uint()
	}
	if min(w.body, w.links) == 0 {
		d.Fail()
	}
	return w, d.Done()
}

// LastPartOf returns the highest part that an item of the rows refers to, and whether the item is sound.
func LastPartOf(item []byte) (part uint64, sound bool) {
	stored, err := decodeRow(item)
	return max(stored.body, stored.links, stored.trace), err == nil || isLost(item)
}

// isLost reports whether an item only keeps the number of a row or a set that damage has cost.
func isLost(item []byte) bool { return len(item) == 0 }

func (w *Writer) newRow(body, links uint64, stamps state.Stamps) row {
	fresh := row{body: body, links: links, stamps: stamps.Start}
	if stamps.Trace != "" {
		fresh.trace = w.putPart([]byte(stamps.Trace))
	}
	return fresh
}

// putResource stores what is new in a resource, and gives it its reference.
func (w *Writer) putResource(r *state.Resource) {
	if r.BodyPart == 0 {
		r.BodyPart = w.putPart(r.Text)
	}
	if r.LinksPart == 0 {
		r.LinksPart = w.putPart(r.LinksText)
	}
	var number uint64
	if last := r.Stored; last != nil && last.LinksPart == r.LinksPart && last.Stamps == r.Stamps {
		number = rowOf(last.Row)
	} else {
		w.item = w.newRow(r.BodyPart, r.LinksPart, r.Stamps).encode(w.item[:0])
		number, r.Stored = w.rows.Add(w.batch, w.item), r
	}
	r.Row = reference(number, w.putSet(r.Secrets))
}

// encodeState writes the rows of the references, and then their sets if there are any.
func encodeState(refs []uint64) []byte {
	out, numbers := make(codec.Encoder, 0, 4*len(refs)+8), make([]int, len(refs))
	var places, sets []int
	for i, ref := range refs {
		if numbers[i] = int(rowOf(ref)); setOf(ref) != 0 {
			places, sets = append(places, i), append(sets, int(setOf(ref)))
		}
	}
	if out.Numbers(numbers); len(sets) > 0 {
		out.Numbers(places)
		out.Numbers(sets)
	}
	return out
}

// DecodeState returns the references in a record of the states.
func DecodeState(_, record []byte) ([]uint64, error) {
	d := codec.NewDecoder(record)
	rows := d.Numbers()
	var places, sets []int
	if d.More() {
		places, sets = d.Numbers(), d.Numbers()
	}
	refs := make([]uint64, len(rows))
	for i, number := range rows {
		if refs[i] = uint64(number); refs[i] == 0 || setOf(refs[i]) != 0 {
			return nil, codec.ErrMalformed
		}
	}
	for i, place := range places {
		if i >= len(sets) || place < 0 || place >= len(refs) {
			return nil, codec.ErrMalformed
		}
		refs[place] = reference(refs[place], uint64(sets[i]))
	}
	return refs, d.Done()
}
