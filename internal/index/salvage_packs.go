package index

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"
)

// foundPack is a pack that holds the items from first to last.
type foundPack struct {
	first, last uint64
	age         age
}

// savePacks saves the rows and parts that survive, and marks the others as lost in their places.
func (s *salvager) savePacks() {
	hashes := map[uint64][]byte{}
	for hash := range s.finds[hashesBucket] {
		if record, _, ok := s.best(hashesBucket, hash); ok {
			d := newDecoder(record)
			hashes[d.uint()] = []byte(hash)
		}
	}
	rows := s.choosePacks(rowsBucket, func(_ uint64, item []byte) bool {
		stored, err := decodeRow(item)
		s.meta.Parts = max(s.meta.Parts, stored.body, stored.links)
		return isLostRow(item) || err == nil && min(stored.body, stored.links) > 0
	})
	parts := s.choosePacks(partsBucket, func(number uint64, item []byte) bool {
		if !hasTag(item, wholePart) {
			return hasTag(item, chunkedPart) || hasTag(item, lostPart)
		}
		hash := xxh3.Hash128(item[1:]).Bytes()
		return hashes[number] == nil || bytes.Equal(hashes[number], hash[:])
	})
	s.meta.Rows = s.fillPacks(rowsBucket, rows, s.meta.Rows, func(uint64) []byte { return nil })
	s.meta.Parts = s.fillPacks(partsBucket, parts, s.meta.Parts, func(number uint64) []byte {
		return append([]byte{lostPart}, hashes[number]...)
	})
}

// choosePacks returns, in order, the packs whose items are all sound. A commit that was cut short
// leaves packs whose numbers the next one gives again; of two that overlap, only a younger counts.
func (s *salvager) choosePacks(b bucket, sound func(number uint64, item []byte) bool) []foundPack {
	var found []foundPack
	for _, key := range s.keys(b) {
		payload, age, ok := s.best(b, key)
		p, err := decodePack([]byte(key), payload)
		ok = ok && err == nil
		for i, item := range p.items {
			ok = ok && sound(p.first+uint64(i), item)
		}
		if ok {
			found = append(found, foundPack{p.first, p.first + uint64(len(p.items)) - 1, age})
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
func (s *salvager) fillPacks(b bucket, packs []foundPack, count uint64, lost func(number uint64) []byte) uint64 {
	var last uint64
	filler := packWriter{bucket: b, last: &last}
	fillUpTo := func(number uint64) {
		for last < number {
			filler.add(&s.saved.batch, lost(last+1))
		}
		filler.flush(&s.saved.batch)
	}
	for _, p := range packs {
		fillUpTo(p.first - 1)
		payload, _, _ := s.best(b, string(serialKey(p.last)))
		s.saved.put(b, serialKey(p.last), payload)
		last = p.last
	}
	fillUpTo(count)
	return last
}
