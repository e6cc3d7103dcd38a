package salvage

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/internal/index/internal/derived"
	"github.com/stackhist/hist/internal/index/internal/facts"
	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/lists"
)

// A salvage learns which versions there were from the entries, then from the derived table of
// versions, then from the label, and last from the numbers that are missing.

// candidate is an entry that the last commit may have had.
type candidate struct {
	facts.Entry
	age age
	// sure is set if the last commit itself names it.
	sure           bool
	wasProvisional bool
	// version is what the derived tables say of it, if anything.
	version derived.Version
}

// roster returns the entries of the last commit, in order.
func (s *salvager) roster() []candidate {
	want := s.meta.Stack.Versions
	var roster []candidate
	labels := map[string]bool{}
	for _, c := range s.candidates() {
		withdrawn := c.Provisional && c.Label != s.meta.Stack.Latest || labels[c.Label]
		if c.sure || !withdrawn && (len(roster) < want || !s.counted) {
			roster = append(roster, c)
			labels[c.Label] = true
		}
	}
	slices.SortFunc(roster, func(a, b candidate) int { return strings.Compare(a.Key, b.Key) })
	if !s.counted {
		want = max(want, highestNumber(roster))
	}
	roster = withPlaceholders(roster, want-len(roster))
	for i := range roster {
		roster[i].Provisional = roster[i].Provisional && i == len(roster)-1
	}
	s.meta.LostUnnamed = s.meta.LostUnnamed || len(roster) < want || !s.counted
	return roster
}

// candidates returns one for each key that is named anywhere, the likeliest first.
func (s *salvager) candidates() []candidate {
	byKey := map[string]candidate{}
	for key := range s.finds[store.Entries] {
		if c, ok := s.newestEntry(key); ok {
			byKey[key] = c
		}
	}
	for key := range s.finds[store.Versions] {
		for record, age := range s.copies(store.Versions, key) {
			if v, err := derived.DecodeVersion([]byte(key), record); err == nil {
				s.addVersion(byKey, v, age)
			}
		}
	}
	labels := map[string]bool{}
	for _, c := range byKey {
		labels[c.Label] = true
	}
	for _, e := range facts.LastEntries(s.meta.Stack) {
		if c, found := byKey[e.Key]; found {
			c.sure = c.sure || s.counted
			byKey[e.Key] = c
		} else if !labels[e.Label] || !facts.IsLive(e.Key) {
			byKey[e.Key] = candidate{Entry: e, age: old, sure: s.counted}
		}
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b candidate) int {
		return cmp.Or(
			lists.TrueFirst(a.sure, b.sure),
			lists.TrueFirst(a.Gap == "", b.Gap == ""),
			lists.TrueFirst(b.Placeholder(), a.Placeholder()),
			cmp.Compare(a.age, b.age),
			strings.Compare(a.Key, b.Key),
		)
	})
}

// newestEntry picks among the copies of an entry by what only moves one way.
func (s *salvager) newestEntry(key string) (candidate, bool) {
	var copies []candidate
	for record, age := range s.copies(store.Entries, key) {
		if e, err := facts.DecodeEntry([]byte(key), record); err == nil {
			copies = append(copies, candidate{Entry: e, age: age, sure: age == current, wasProvisional: e.Provisional})
		}
	}
	if len(copies) == 0 {
		return candidate{}, false
	}
	c := slices.MinFunc(copies, func(a, b candidate) int {
		return cmp.Or(lists.TrueFirst(a.sure, b.sure), lists.TrueFirst(a.Gap == "", b.Gap == ""), cmp.Compare(b.ReadAt, a.ReadAt), cmp.Compare(b.FramePart, a.FramePart),
			lists.TrueFirst(b.Provisional, a.Provisional), lists.TrueFirst(a.Described, b.Described), lists.TrueFirst(a.Classified, b.Classified), cmp.Compare(a.age, b.age))
	})
	mayBeFilled := c.age == old || c.age == recent && len(s.finds[store.States][key]) > 0
	if c.Gap != "" && mayBeFilled {
		c.Gap = facts.Lost
	}
	return c, true
}

// addVersion adds what a record of the derived table tells of an entry.
func (s *salvager) addVersion(byKey map[string]candidate, v derived.Version, age age) {
	c, found := byKey[v.Key]
	if !found {
		c = candidate{Entry: facts.Entry{Key: v.Key, Label: v.Label, Gap: facts.Lost, Provisional: v.Provisional}, age: old}
	}
	sure := age == current && !s.meta.Stale
	if c.age != current {
		c.LostUpdate = c.LostUpdate || !c.Described && v.Config != 0
		c.Provisional = c.Provisional && v.Provisional
		if c.Gap != "" && (sure || v.Gap == "") {
			c.Gap = cmp.Or(v.Gap, facts.Lost)
		}
	}
	// Of earlier copies, a later one has gained its state or its update record.
	gained := c.version.Key == "" || c.version.Gap != "" && v.Gap == "" || c.version.Config == 0 && v.Config != 0
	if sure || gained {
		c.version = v
	}
	c.sure = c.sure || sure
	byKey[v.Key] = c
}

func highestNumber(roster []candidate) int {
	highest := 0
	for _, c := range roster {
		if n, err := strconv.Atoi(c.Label); err == nil {
			highest = max(highest, n)
		}
	}
	return highest
}

// withPlaceholders adds up to limit entries for the numbers that are missing, each ahead of the next
// higher one. Without them, a later version would be blamed for their changes.
func withPlaceholders(roster []candidate, limit int) []candidate {
	position := map[string]int{}
	for i, c := range roster {
		position[c.Label] = i
	}
	var before string
	for n := highestNumber(roster); n > 0 && limit > 0; n-- {
		label := strconv.Itoa(n)
		at, found := position[label]
		switch {
		case !found:
			key := facts.PlaceholderKey(before, n)
			roster = append(roster, candidate{Entry: facts.Entry{Key: key, Label: label, Gap: facts.Lost, LostUpdate: true}})
			limit--
		case at > 0:
			before, _, _ = strings.Cut(roster[at-1].Key, "+")
		default:
			before = ""
		}
	}
	slices.SortFunc(roster, func(a, b candidate) int { return strings.Compare(a.Key, b.Key) })
	return roster
}
