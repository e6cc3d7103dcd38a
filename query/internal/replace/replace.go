// Package replace traces each replacement back to its first cause.
package replace

import (
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/finding"
	"github.com/stackhist/hist/query/internal/timeline"
)

// Found is a stack's replacements, one by one and grouped under their causes, newest first.
type Found struct {
	Replacements []*Replacement
	Cascades     []*Cascade
	Resets       []*Reset
}

// Replacement is a new incarnation of a resource. It is an echo of its Cascade.
type Replacement struct {
	finding.Head
	*Link
	Cascade *Cascade
}

// Places has the version that replaced it.
func (r *Replacement) Places(h *timeline.History) []finding.Place {
	return finding.AtURNs(h, r.Cascade.Ordinal, r.URN)
}

// Find traces the replacements in a scope. With a resource, it keeps the cascades in which that
// resource has a part.
func Find(h *timeline.History, s timeline.Scope) *Found {
	found := &Found{}
	for ordinal := s.To; ordinal >= s.From; ordinal-- {
		if h.Versions[ordinal].Tally.Replaced > 0 && !mayBeRecreation(h, ordinal) {
			found.addVersion(h, s, ordinal)
		}
	}
	return found
}

func (f *Found) addVersion(h *timeline.History, s timeline.Scope, ordinal int) {
	events := h.Reader.Events(ordinal)
	replaced := lists.Where(events, func(e index.Event) bool {
		return e.Replaced && !h.Reader.Identity(e.Identity).URN().IsDefaultProvider()
	})
	t := newTracer(h)
	if reset := findReset(h, ordinal, events, replaced); reset != nil {
		if h.AdmitsAny(s, ordinal, reset.URNs...) {
			f.Resets = append(f.Resets, reset)
		}
		for i := range reset.events {
			t.newLink(&reset.events[i]).Cause = Recreated
		}
		replaced = lists.Where(replaced, func(e index.Event) bool { return t.links[keyOf(&e)] == nil })
	}
	var links []*Link
	for i := range replaced {
		l := t.trace(&replaced[i])
		if s.Admits(l.Identity) || s.Resource != nil && s.Admits(l.Root().Identity) {
			links = append(links, l)
		}
	}
	groups := lists.Group(links, (*Link).Root)
	slices.SortStableFunc(groups, func(a, b []*Link) int { return len(b) - len(a) })
	for _, members := range groups {
		c := newCascade(h, ordinal, members)
		f.Cascades = append(f.Cascades, c)
		for _, l := range members {
			head := finding.New("replacement", c.Open, c.Severity, timeline.FirstURN(l.Identity), h.Onset(ordinal))
			head.EchoOf = c.ID
			f.Replacements = append(f.Replacements, &Replacement{head, l, c})
		}
	}
}
