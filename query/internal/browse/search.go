package browse

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/safe"
)

// Match is a place where a text came or went.
type Match struct {
	// URN is empty for stack config.
	URN     state.URN
	Ordinal int
	Side    diff.Side
	Path    state.Path
	// NamedPath is as in a safe.Change.
	NamedPath string
	// Inner is the place within a string of JSON, YAML or several lines, and Part what is there.
	Inner string
	Part  safe.Value
	// Left is set where it went. Value holds the text: it is the old value then, and otherwise the new one.
	Left  bool
	Value safe.Value
	// EchoesInput is set for an output that only repeats a match among the inputs.
	EchoesInput, Bookkeeping bool
}

// Search lists, newest first, where a text came into or left a value, a key, a cloud id or the config.
func Search(h *history.History, s history.Scope, mask safe.Mask, text string, ignoreCase bool) []Match {
	search := searcher{History: h, mask: mask, ignoreCase: ignoreCase}
	search.text = search.fold(text)
	for _, e := range search.candidates(s) {
		search.event(e)
	}
	for ordinal := s.From; ordinal <= s.To && !s.Narrowed(); ordinal++ {
		search.config(ordinal)
	}
	slices.SortStableFunc(search.matches, func(a, b Match) int { return b.Ordinal - a.Ordinal })
	return search.matches
}

type searcher struct {
	*history.History
	mask       safe.Mask
	text       string
	ignoreCase bool
	matches    []Match
}

func (s *searcher) fold(text string) string {
	if s.ignoreCase {
		return strings.ToLower(text)
	}
	return text
}

func (s *searcher) fits(text string) bool { return strings.Contains(s.fold(text), s.text) }

// candidates returns the events whose rows may hold the text.
func (s *searcher) candidates(scope history.Scope) []*index.Event {
	part := []byte(longestUnescaped(s.text))
	mayHold := func(body []byte) bool { // a byte string is stored in base64
		return bytes.Contains(body, part) || s.ignoreCase && bytes.Contains(bytes.ToLower(body), part) || bytes.Contains(body, []byte(sig.ByteString))
	}
	rows := s.Reader.RowsWhere(mayHold)
	var found []*index.Event
	for _, id := range s.Identities(scope) {
		events := s.Timeline(id)
		for i, e := range events {
			if scope.Covers(e.Ordinal) && (rows.Has(e.Before) || rows.Has(e.After)) {
				found = append(found, &events[i])
			}
		}
	}
	// Rows are stored in the order of versions, and read several times as fast in that order.
	slices.SortStableFunc(found, func(a, b *index.Event) int { return a.Ordinal - b.Ordinal })
	return found
}

// longestUnescaped returns the longest part of a text that no JSON encoder would escape.
func longestUnescaped(text string) string {
	longest := ""
	for _, part := range strings.FieldsFunc(text, func(c rune) bool { return c < ' ' || c > '~' || strings.ContainsRune(`"\/<>&'+`, c) }) {
		if len(part) > len(longest) {
			longest = part
		}
	}
	return longest
}

func (s *searcher) event(e *index.Event) {
	type place struct {
		path, inner string
		left        bool
	}
	seen := map[place]bool{}
	compared := s.Compare(e)
	for _, c := range compared.Changes {
		// A member that changed as it moved has a change of its own.
		if c.Side == diff.Options && c.Path[0] != "id" || c.Cosmetic == diff.Order {
			continue
		}
		for _, m := range s.matchesIn(compared.With(c)) {
			at := place{m.Path.String(), m.Inner, m.Left}
			m.URN, m.Ordinal = s.Numbered(e.Identity).URNAt(e.Ordinal), e.Ordinal
			m.EchoesInput = c.Side == diff.Outputs && seen[at]
			m.Bookkeeping = c.Side == diff.Outputs && providers.IsBookkeeping(m.URN.Type(), at.path)
			seen[at] = true
			s.matches = append(s.matches, m)
		}
	}
}

func (s *searcher) config(ordinal int) {
	v := &s.Versions[ordinal]
	if v.Config == 0 || ordinal > 0 && s.Versions[ordinal-1].Config == v.Config {
		return
	}
	for _, c := range history.CompareConfig(cmp.Or(s.ConfigAt(ordinal-1), &state.Update{}), s.Recorded(ordinal)) {
		for _, m := range s.matchesIn(c) {
			m.Path, m.NamedPath, m.Ordinal = c.Path, "", ordinal
			s.matches = append(s.matches, m)
		}
	}
}

// matchesIn returns the leaves on the side of a change that has the text more often than the other.
func (s *searcher) matchesIn(c history.Change) []Match {
	left, came := s.find(c.Before, c.Side, c.OldPath, c.Old), s.find(c.After, c.Side, c.Path, c.New)
	for i := range left {
		left[i].Left = true
	}
	more, fewer := left, came
	switch {
	case len(left) == len(came):
		return nil
	case len(left) < len(came):
		more, fewer = came, left
	}
	stayed := map[string]int{}
	for _, m := range fewer {
		stayed[m.Part.String()]++
	}
	var moved []Match
	for _, m := range more {
		stayed[m.Part.String()]--
		if stayed[m.Part.String()] < 0 {
			moved = append(moved, m)
		}
	}
	return moved
}

func (s *searcher) find(r *history.Record, side diff.Side, path state.Path, value any) []Match {
	var found []Match
	state.Leaves(value, path, func(path state.Path, leaf any) {
		if s.has(leaf) || slices.ContainsFunc(path, s.has) {
			found = append(found, s.within(Match{Side: side, Path: path, NamedPath: s.mask.Named(r, side, path), Value: s.mask.At(r, side, path, leaf)})...)
		}
	})
	return found
}

// within splits the match of a string into those of its places, if it has any.
func (s *searcher) within(whole Match) []Match {
	whole.Part = whole.Value
	places := whole.Value.Find(s.fits)
	if len(places) == 0 {
		return []Match{whole}
	}
	return lists.Map(places, func(inner safe.Inner) Match {
		whole.Inner, whole.Part = inner.Place, inner.New
		return whole
	})
}

// has reports whether a leaf or a key holds the text.
func (s *searcher) has(leaf any) bool {
	switch leaf := leaf.(type) {
	case string:
		return s.fits(leaf)
	case state.Special:
		return s.fits(leaf.Identity)
	case float64, bool:
		return s.mask.Value(leaf, false).String() == s.text
	}
	return false
}
