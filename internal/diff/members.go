package diff

import (
	"bytes"
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

// notOptions are members of a body that are compared elsewhere, or that tell nothing.
var notOptions = map[string]bool{"aliases": true, "deletedWith": true, "replaceWith": true, "viewOf": true, "sequenceNumber": true}

// comparer compares the bodies of two records, and decodes only the members whose text does not
// prove them equal.
type comparer struct {
	decoder       Decoder
	before, after *state.Resource
	changes       []Change
	// inputs are kept since an output often repeats one, and has then changed in the same way.
	inputs map[string]*suspect
}

// suspect is a member that may have changed.
type suspect struct {
	was, is []byte
	changes []Change
}

// provenEqual is false where the text has holes, since their ciphertexts may differ.
func provenEqual(a, b []byte) bool {
	return bytes.Equal(a, b) && bytes.IndexByte(a, state.SecretHole) < 0
}

func (c *comparer) properties(side Side, was, is []byte) {
	if !provenEqual(was, is) {
		const usual = 32
		c.members(side, rawjson.AppendMembers(make([]rawjson.Pair, 0, usual), was), rawjson.AppendMembers(make([]rawjson.Pair, 0, usual), is))
	}
}

func (c *comparer) members(side Side, earlier, later []rawjson.Pair) {
	suspects := findSuspects(earlier, later)
	for _, key := range slices.Sorted(maps.Keys(suspects)) {
		s := suspects[key]
		if provenEqual(s.was, s.is) || state.IsBookkeeping(key, true) || side == Options && notOptions[key] {
			continue
		}
		if input := c.inputs[key]; side == Outputs && input != nil && bytes.Equal(input.was, s.was) && bytes.Equal(input.is, s.is) {
			s.changes = input.changes
		} else {
			var w walker
			w.descend(key, key, c.decode(side, s.was, c.before), c.decode(side, s.is, c.after))
			s.changes = w.changes
		}
		for _, change := range s.changes {
			// CLI releases differ in how they spell an option that is not set.
			if change.Side = side; side != Options || change.Cosmetic&(Empty|Order) == 0 {
				c.changes = append(c.changes, change)
			}
		}
	}
	if side == Inputs {
		c.inputs = suspects
	}
}

func (c *comparer) decode(side Side, text []byte, r *state.Resource) any {
	if side == Options && string(text) == "false" {
		return state.Absent
	}
	return c.decoder(text, r.Secrets)
}

// findSuspects returns all members but those that are equal and as far from the start, or else
// from the end, in both lists.
func findSuspects(earlier, later []rawjson.Pair) map[string]*suspect {
	same := func(a, b rawjson.Pair) bool { return bytes.Equal(a.Key, b.Key) && provenEqual(a.Value, b.Value) }
	oldEnd, newEnd := len(earlier), len(later)
	for oldEnd > 0 && newEnd > 0 && same(earlier[oldEnd-1], later[newEnd-1]) {
		oldEnd, newEnd = oldEnd-1, newEnd-1
	}
	if oldEnd+newEnd == 0 {
		return nil
	}
	suspects := map[string]*suspect{}
	for i := range max(oldEnd, newEnd) {
		if i < min(oldEnd, newEnd) && same(earlier[i], later[i]) {
			continue
		}
		for _, members := range [][]rawjson.Pair{earlier[:oldEnd], later[:newEnd]} {
			if i < len(members) && suspects[string(members[i].Key)] == nil {
				suspects[string(members[i].Key)] = new(suspect)
			}
		}
	}
	// Of equal keys the last counts, even if it was skipped above.
	for _, m := range earlier {
		if s := suspects[string(m.Key)]; s != nil {
			s.was = m.Value
		}
	}
	for _, m := range later {
		if s := suspects[string(m.Key)]; s != nil {
			s.is = m.Value
		}
	}
	return suspects
}
