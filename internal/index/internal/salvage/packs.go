package salvage

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/index/internal/codec"
	"github.com/stackhist/hist/internal/index/internal/facts"
	"github.com/stackhist/hist/internal/index/internal/store"
)

// foundPack is a pack that holds the items from first to last.
type foundPack struct {
	first, last uint64
	age         age
}

// savePacks saves the rows, ciphertexts and parts that survive, and marks the others as lost in their places.
func (s *salvager) savePacks() {
	hashes := map[uint64][]byte{}
	for hash := range s.finds[store.Hashes] {
		record, _, _ := s.best(store.Hashes, hash)
		if part, err := facts.DecodeHash(nil, record); err == nil {
			hashes[part] = []byte(hash)
		}
	}
	rows := s.choosePacks(store.Rows, func(_ uint64, item []byte) bool {
		part, sound := facts.LastPartOf(item)
		s.meta.Parts = max(s.meta.Parts, part)
		return sound
	})
	sets := s.choosePacks(store.Ciphertexts, func(uint64, []byte) bool { return true })
	parts := s.choosePacks(store.Parts, func(number uint64, item []byte) bool { return facts.IsSoundPart(item, hashes[number]) })
	empty := func(uint64) []byte { return nil }
	s.meta.Rows = s.fillPacks(store.Rows, rows, s.meta.Rows, empty)
	s.meta.Ciphertexts = s.fillPacks(store.Ciphertexts, sets, s.meta.Ciphertexts, empty)
	s.meta.Parts = s.fillPacks(store.Parts, parts, s.meta.Parts, func(number uint64) []byte { return facts.LostPart(hashes[number]) })
}

// choosePacks returns, in order, the packs whose items are all sound. A commit that was cut short
// leaves packs whose numbers the next one gives again; of two that overlap, only a younger counts.
func (s *salvager) choosePacks(b store.Bucket, sound func(number uint64, item []byte) bool) []foundPack {
	var found []foundPack
	for _, key := range s.keys(b) {
		payload, age, ok := s.best(b, key)
		p, err := facts.DecodePack([]byte(key), payload)
		if !ok || err != nil {
			continue
		}
		for number, item := range p.Items() {
			ok = ok && sound(number, item)
		}
		if ok {
			found = append(found, foundPack{p.First, p.Last, age})
		}
	}
	slices.SortFunc(found, func(a, b foundPack) int { return cmp.Compare(a.first, b.first) })
	outranked := make([]bool, len(found))
	for i, p := range found {
		for j := i + 1; j < len(found) && found[j].first <= p.last; j++ {
			outranked[i] = outranked[i] || found[j].age <= p.age
			outranked[j] = outranked[j] || p.age <= found[j].age
		}
	}
	var chosen []foundPack
	for i, p := range found {
		if !outranked[i] {
			chosen = append(chosen, p)
		}
	}
	return chosen
}

// fillPacks saves packs, and a lost item for each number up to count that they leave out. It
// returns the highest number.
func (s *salvager) fillPacks(b store.Bucket, packs []foundPack, count uint64, lost func(number uint64) []byte) uint64 {
	var last uint64
	filler := facts.PackWriter{Bucket: b, Last: &last}
	fillUpTo := func(number uint64) {
		for last < number {
			filler.Add(&s.saved, lost(last+1))
		}
		filler.Flush(&s.saved)
	}
	for _, p := range packs {
		fillUpTo(p.first - 1)
		payload, _, _ := s.best(b, string(codec.SerialKey(p.last)))
		s.saved.Put(b, codec.SerialKey(p.last), payload)
		last = p.last
	}
	fillUpTo(count)
	return last
}
