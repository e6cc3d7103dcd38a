// Package replace traces each replacement back to its first cause.
package replace

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/history"
)

// The analyzers find the replacements by their causes, the replacements one by one, and the versions
// that created resources again without replacing them.
var (
	CascadeAnalyzer = &analysis.Analyzer[*Cascade]{
		Kind: analysis.Kind{Key: "cascades", Open: "REPLACED", Resolved: "REPLACED", One: "cause of replacement", Many: "causes of replacement"},
		Run:  func(p *analysis.Pass) []*Cascade { return FoundIn(p).Cascades },
	}
	ReplacementAnalyzer = &analysis.Analyzer[*Replacement]{
		Kind: analysis.Kind{Key: "replacements", Open: "REPLACED", Resolved: "REPLACED", One: "replacement", Many: "replacements"},
		Run:  func(p *analysis.Pass) []*Replacement { return FoundIn(p).Replacements },
	}
	ResetAnalyzer = &analysis.Analyzer[*Reset]{
		Kind: analysis.Kind{Key: "resets", Open: "RESET", Resolved: "RESET", One: "state reset", Many: "state resets"},
		Run:  func(p *analysis.Pass) []*Reset { return FoundIn(p).Resets },
	}
)

// FoundIn traces the replacements of a pass. Those that a flap brings about are its echoes.
var FoundIn = analysis.Shared(func(p *analysis.Pass) *Found {
	found := Find(p.History, p.Scope)
	for _, cascade := range found.Cascades {
		root := cascade.Root
		brings := func(f *flap.Verdict) bool {
			atRoot := f.Hidden() || len(root.Changes) > 0 && f.Path == root.Changes[0].Path.String()
			return f.Effect == flap.Replaces && atRoot && f.Flips.At(root.Event.Ordinal)
		}
		if cause := lists.Find(flap.FinderOf(p).Of(root.Identity), brings); cause != nil {
			cascade.EchoOf = cause.ID
		}
	}
	return found
})

// Found is a stack's replacements, one by one and grouped under their causes, newest first.
type Found struct {
	Replacements []*Replacement
	Cascades     []*Cascade
	Resets       []*Reset
	// Untraced counts the replacements that a brief scope leaves out.
	Untraced int
}

// briefReplacements is how many a brief answer traces before it only counts those that are over.
const briefReplacements = 2000

// Replacement is a new incarnation of a resource. It is an echo of its Cascade.
type Replacement struct {
	analysis.Head
	*Link
	Cascade *Cascade
}

// Places has the version that replaced it.
func (r *Replacement) Places(h *history.History) []analysis.Place {
	return analysis.AtURNs(h, r.Cascade.Ordinal, r.URN)
}

// Find traces the replacements in a scope. With a resource, it keeps the cascades in which that
// resource has a part.
func Find(h *history.History, s history.Scope) *Found {
	found := &Found{}
	for ordinal := s.To; ordinal >= s.From; ordinal-- {
		switch {
		case s.Brief && !s.Narrowed() && len(found.Replacements) >= briefReplacements && h.CleanRunSince(ordinal):
			found.Untraced += h.Versions[ordinal].Tally.Replaced
		case h.Versions[ordinal].Tally.Replaced > 0 && !mayBeRecreation(h, ordinal), mayHideReplacements(h, ordinal):
			found.addVersion(h, s, ordinal)
		case firstOldCopies(h, ordinal):
			found.addCascades(h, s, ordinal, newTracer(h).traceOldCopies(ordinal), nil)
		}
	}
	return found
}

func (f *Found) addVersion(h *history.History, s history.Scope, ordinal int) {
	events := h.AllEvents(ordinal)
	replaced := lists.Where(events, func(e index.Event) bool {
		return e.Replaced && !h.Numbered(e.Identity).URN().IsDefaultProvider() && !lost.IsRevival(h, &e)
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
	replaced = append(restoredAndReplaced(h, ordinal, events, len(replaced)), replaced...)
	var links []*Link
	for i := range replaced {
		links = append(links, t.trace(&replaced[i]))
	}
	f.addCascades(h, s, ordinal, links, t.followers(events, links))
}

func (f *Found) addCascades(h *history.History, s history.Scope, ordinal int, replaced, followers []*Link) {
	admits := func(l *Link) bool { return s.Admits(l.Identity) || s.Resource != nil && s.Admits(l.Root().Identity) }
	groups := lists.Group(lists.Where(replaced, admits), (*Link).Root)
	slices.SortStableFunc(groups, func(a, b []*Link) int { return len(b) - len(a) })
	following := map[*Link][]*Link{}
	for _, l := range lists.Where(followers, admits) {
		following[l.Root()] = append(following[l.Root()], l)
	}
	for _, members := range groups {
		c := newCascade(h, ordinal, members, following[members[0].Root()])
		f.Cascades = append(f.Cascades, c)
		for _, l := range members {
			head := analysis.New("replacement", c.Open, c.Severity, history.FirstURN(l.Identity), h.Onset(ordinal))
			head.EchoOf = c.ID
			f.Replacements = append(f.Replacements, &Replacement{head, l, c})
		}
	}
}
