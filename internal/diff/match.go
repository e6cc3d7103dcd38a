package diff

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/stackhist/hist/internal/state"
)

const unmatched = -1

// pairing says which member of an old list became which member of a new one.
type pairing struct {
	before, after []any
	origin        []int  // for each new member, its old index or unmatched
	kept          []bool // for each old member
	// guessed is set when members were paired that differ in meaning.
	guessed bool
}

// match pairs the members of two lists: equal ones first, then those that are only respelled,
// then objects with the same key, then those that have the most in common. What is left pairs by
// its place only if nothing says that it is another thing.
func match(before, after []any, respelled strictness) *pairing {
	p := &pairing{before: before, after: after, origin: make([]int, len(after)), kept: make([]bool, len(before))}
	for i := range p.origin {
		p.origin[i] = unmatched
	}
	p.pairBy(func(member any) uint64 { return digest(member, exact) })
	p.pairBy(func(member any) uint64 { return digest(member, respelled) })
	p.pairBy(keyOf)
	p.pairSimilarObjects()
	for i, from := range p.origin {
		if from == unmatched && i < len(before) && !p.kept[i] && mayBeEdit(before[i], after[i]) {
			p.pair(i, i)
			p.guessed = true
		}
	}
	return p
}

func (p *pairing) pair(from, to int) { p.origin[to], p.kept[from] = from, true }

// keyNames are the fields by which the members of lists are commonly told apart, the likeliest first.
var keyNames = []string{"name", "Name", "Sid", "key", "Key", "id", "Id", "ID"}

// noKey is the key of a member that has none. It pairs with nothing.
const noKey = math.MaxUint64

func keyOf(member any) uint64 {
	object, _ := member.(map[string]any)
	for _, name := range keyNames {
		if key, _ := object[name].(string); key != "" {
			return xxh3.HashStringSeed(key, xxh3.HashString(name))
		}
	}
	return noKey
}

// mayBeEdit reports whether a member that has nothing in common with another can be an edit of it.
// Objects must have the same fields, and be more than a key with other things under it.
func mayBeEdit(before, after any) bool {
	was, wasObject := before.(map[string]any)
	is, isObject := after.(map[string]any)
	if !wasObject || !isObject {
		return true
	}
	if keyOf(before) != noKey && len(was) > 1 {
		return false
	}
	return maps.EqualFunc(was, is, func(any, any) bool { return true })
}

// pairBy pairs leftover members with equal keys, and leaves in place those that it can.
func (p *pairing) pairBy(key func(any) uint64) {
	oldKeys, newKeys := make([]uint64, len(p.before)), make([]uint64, len(p.after))
	for i, kept := range p.kept {
		if !kept {
			oldKeys[i] = key(p.before[i])
		}
	}
	for i, from := range p.origin {
		if from != unmatched {
			continue
		}
		newKeys[i] = key(p.after[i])
		if i < len(p.kept) && !p.kept[i] && oldKeys[i] == newKeys[i] && newKeys[i] != noKey {
			p.pair(i, i)
		}
	}
	waiting := map[uint64][]int{}
	for i, kept := range p.kept {
		if !kept && oldKeys[i] != noKey {
			waiting[oldKeys[i]] = append(waiting[oldKeys[i]], i)
		}
	}
	for i, from := range p.origin {
		if queue := waiting[newKeys[i]]; from == unmatched && len(queue) > 0 {
			p.pair(queue[0], i)
			waiting[newKeys[i]] = queue[1:]
		}
	}
}

// commonFeature is how many members may share a field's value before it stops telling them
// apart. The bound also keeps the pairing of long lists linear.
const commonFeature = 16

// pairSimilarObjects pairs leftover objects by the values that they share, rare ones counting most.
func (p *pairing) pairSimilarObjects() {
	holders := map[uint64][]int{}
	for i, kept := range p.kept {
		if !kept {
			for _, feature := range features(p.before[i]) {
				holders[feature] = append(holders[feature], i)
			}
		}
	}
	type candidate struct {
		from, to int
		score    float64
	}
	var candidates []candidate
	for to, from := range p.origin {
		if from != unmatched || len(holders) == 0 {
			continue
		}
		scores := map[int]float64{}
		for _, feature := range features(p.after[to]) {
			if sharing := holders[feature]; len(sharing) <= commonFeature {
				for _, from := range sharing {
					scores[from] += 1 / float64(len(sharing))
				}
			}
		}
		for from, score := range scores {
			candidates = append(candidates, candidate{from, to, score})
		}
	}
	distance := func(c candidate) int { return max(c.from-c.to, c.to-c.from) }
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.score, a.score), distance(a)-distance(b), a.to-b.to, a.from-b.from)
	})
	for _, c := range candidates {
		if !p.kept[c.from] && p.origin[c.to] == unmatched {
			p.pair(c.from, c.to)
		}
	}
}

// features returns, sorted, a digest of each field and value in an object and the objects in it.
func features(value any) []uint64 {
	var found []uint64
	var collect func(value any, seed uint64)
	collect = func(value any, seed uint64) {
		object, _ := value.(map[string]any)
		for key, member := range object {
			if state.IsBookkeeping(key, false) {
				continue
			}
			place := xxh3.HashStringSeed(key, seed)
			if _, nested := member.(map[string]any); nested {
				collect(member, place)
			} else if d := digest(member, loose); d != 0 {
				found = append(found, mix(place+d))
			}
		}
	}
	collect(value, 0)
	slices.Sort(found)
	return found
}

// complete reports whether each member has a counterpart, so that the list itself gained and
// lost nothing. A member swapped for another counts only while none moved.
func (p *pairing) complete() bool {
	return len(p.before) == len(p.after) && !slices.Contains(p.origin, unmatched) && (!p.guessed || !p.reordered())
}

// reordered reports whether members that stayed changed their order.
func (p *pairing) reordered() bool {
	last := unmatched
	for _, from := range p.origin {
		if from != unmatched {
			if from < last {
				return true
			}
			last = from
		}
	}
	return false
}

// Pair returns, for each of some new values, the index of the old one that it most likely was, or -1.
func Pair(before, after []any) []int { return match(before, after, loose).origin }

// NameOf returns the name that tells a member of a list from the others, or "". It goes by the given
// keys or, without any, by the usual ones.
func NameOf(member any, keys []string) string {
	object, _ := member.(map[string]any)
	var parts []string
	for _, key := range keys {
		if text, isPlain := plainText(object[key]); isPlain && text != "" {
			parts = append(parts, text)
		}
	}
	for _, key := range keyNames {
		if text, _ := object[key].(string); text != "" && len(parts) == 0 {
			return text
		}
	}
	return strings.Join(parts, "/")
}
