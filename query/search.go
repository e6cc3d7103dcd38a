package query

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
)

// Match is a place where a text came or went.
type Match struct {
	// URN is empty for stack config.
	URN  URN    `json:"urn"`
	Side string `json:"side"`
	Path string `json:"path"`
	// Event is "appeared" or "left".
	Event string `json:"event"`
	// Value holds the text: the new value where it appeared, and the old one where it left.
	Value Value `json:"value"`
	// EchoesInput is set for an output that only repeats a match among the inputs.
	EchoesInput bool `json:"echoes_input,omitempty"`
	Update

	ordinal int
}

// Search lists, newest first, where a text came into or left a value, a key, a cloud id or the
// config. Letter case counts. Secrets cannot be searched.
func (h *History) Search(text string, f Filter) ([]Match, error) {
	if text == "" {
		return nil, errors.New("the text to search for is empty\ngive a value or a part of one")
	}
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	search := searcher{History: h, text: text, matches: []Match{}}
	// Rows are sifted by their JSON, so only by a part that no encoder would escape.
	plain := []byte(slices.MaxFunc(append(strings.FieldsFunc(text, func(c rune) bool {
		return c < ' ' || c > '~' || strings.ContainsRune(`"\/<>&'+`, c)
	}), ""), func(a, b string) int { return len(a) - len(b) }))
	rows := map[uint64]bool{}
	for row := range h.reader.RowsWhere(func(body []byte) bool { return bytes.Contains(body, plain) }) {
		rows[row] = true
	}
	var events []*index.Event
	for _, id := range h.identities(s) {
		timeline := h.timeline(id)
		for i, e := range timeline {
			if s.covers(e.Ordinal) && (rows[e.Before] || rows[e.After]) {
				events = append(events, &timeline[i])
			}
		}
	}
	// Rows are stored in the order of versions, and read several times as fast in that order.
	slices.SortStableFunc(events, func(a, b *index.Event) int { return a.Ordinal - b.Ordinal })
	for _, e := range events {
		search.event(h.reader.Identity(e.Identity), e)
	}
	for ordinal := s.from; ordinal <= s.to && !s.narrowed(); ordinal++ {
		search.config(ordinal)
	}
	slices.SortStableFunc(search.matches, func(a, b Match) int { return b.ordinal - a.ordinal })
	return search.matches, nil
}

type searcher struct {
	*History
	text    string
	matches []Match
}

func (s *searcher) event(id *index.Identity, e *index.Event) {
	before, after, changes := s.changesOf(e)
	inputs := map[[2]string]bool{}
	for _, c := range changes {
		if c.Side == diff.Options && c.Path[0] != "id" {
			continue
		}
		s.compare(before, after, c, func(m Match) {
			m.URN, m.ordinal, m.Update = id.URNAt(e.Ordinal), e.Ordinal, s.update(e.Ordinal)
			m.EchoesInput = c.Side == diff.Outputs && inputs[[2]string{m.Path, m.Event}]
			inputs[[2]string{m.Path, m.Event}] = true
			s.matches = append(s.matches, m)
		})
	}
}

func (s *searcher) config(ordinal int) {
	v := &s.versions[ordinal]
	if v.Config == 0 || ordinal > 0 && s.versions[ordinal-1].Config == v.Config {
		return
	}
	before, after := cmp.Or(s.configAt(ordinal-1), &state.Update{}), s.recorded(ordinal)
	eachConfigChange(before, after, func(was, is *record, c diff.Change) {
		s.compare(was, is, c, func(m Match) {
			m.Side, m.Path, m.ordinal, m.Update = "config", configPath(c.Path), ordinal, s.update(ordinal)
			s.matches = append(s.matches, m)
		})
	})
}

// compare reports the leaves on the side of a change that has the text more often than the other.
func (s *searcher) compare(before, after *record, c diff.Change, report func(Match)) {
	find := func(r *record, path state.Path, value any, event string) (found []Match) {
		state.Leaves(value, path, func(path state.Path, leaf any) {
			if s.has(leaf) || slices.ContainsFunc(path, func(step any) bool { _, isKey := step.(string); return isKey && s.has(step) }) {
				found = append(found, Match{Side: c.Side.String(), Path: path.String(), Event: event, Value: s.show(r, c.Side, path, leaf)})
			}
		})
		return found
	}
	left, came := find(before, c.OldPath, c.Old, "left"), find(after, c.Path, c.New, "appeared")
	if len(left) < len(came) {
		left, came = came, left
	} else if len(left) == len(came) {
		return
	}
	stayed := map[string]bool{}
	for _, m := range came {
		stayed[m.Value.String()] = true
	}
	for _, m := range left {
		if !stayed[m.Value.String()] {
			report(m)
		}
	}
}

func (s *searcher) has(leaf any) bool {
	switch leaf := leaf.(type) {
	case string:
		return strings.Contains(leaf, s.text)
	case state.Special:
		return strings.Contains(leaf.Identity, s.text)
	case float64, bool:
		return Value{leaf, true}.String() == s.text
	}
	return false
}
