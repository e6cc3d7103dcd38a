package query

import (
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
)

// WholeStack stands in a Mark for no resource in particular.
const WholeStack = -1

// Mark is a place in the history at which a finding shows.
type Mark struct {
	// Resource is the number of a [Resource], or WholeStack.
	Resource int
	// First and Last are the ordinals of versions, and are included.
	First, Last int
	// Origin is set for the resource that the others follow: the root of a cascade, or the target
	// of a broken reference.
	Origin bool
}

// Marks returns, by id, where the findings of a diagnosis of this history show. An origin comes
// before what follows from it.
func (h *History) Marks(d *Diagnosis) map[string][]Mark {
	m := marker{History: h, age: d.ages, faults: h.reader.Faults(), marks: map[string][]Mark{}}
	for _, f := range d.Refs {
		m.ref(f)
	}
	for _, f := range d.Flapping {
		for _, flip := range f.flips {
			m.add(f.ID, f.identity, flip.Ordinal, flip.Ordinal, false)
		}
	}
	for _, f := range d.Drift {
		m.add(f.ID, f.identity, f.ordinal, f.ordinal, false)
	}
	for _, f := range d.Cascades {
		m.tree(f, f.Root)
	}
	for _, f := range d.Replacements.Replacements {
		m.points(f.ID, f.Version, f.URN)
	}
	for _, f := range d.Resets {
		m.points(f.ID, f.Version, f.URNs...)
	}
	for _, f := range d.Vanished {
		m.points(f.ID, f.Version, f.URNs...)
	}
	for _, f := range d.Dropped {
		m.points(f.ID, f.Version, f.URNs...)
	}
	for _, f := range d.LostOutputs {
		m.points(f.ID, f.Version, f.URN)
	}
	for _, f := range d.Unfinished {
		m.add(f.ID, h.holder(f.URN, f.from), f.from, m.before(f.until), false)
	}
	for _, f := range d.Failures {
		for i, ordinal := range f.ordinals {
			if i > 0 && f.ordinals[i-1] == ordinal-1 {
				m.marks[f.ID][len(m.marks[f.ID])-1].Last = ordinal
			} else {
				m.add(f.ID, nil, ordinal, ordinal, false)
			}
		}
	}
	return m.marks
}

type marker struct {
	*History
	age    map[string]int
	faults []*index.Episode
	marks  map[string][]Mark
}

// add marks a resource, or the stack if the state never held one of that name.
func (m *marker) add(finding string, id *index.Identity, first, last int, origin bool) {
	mark := Mark{WholeStack, first, max(first, last), origin}
	if id != nil {
		mark.Resource = id.Number
	}
	m.marks[finding] = append(m.marks[finding], mark)
}

func (m *marker) ordinal(label string) int { return m.latest() - m.age[label] }

// before returns the last version of a span that ends at until, which may be index.Never.
func (m *marker) before(until int) int {
	if until == index.Never {
		return m.latest()
	}
	return until - 1
}

func (m *marker) points(finding, version string, urns ...URN) {
	at := m.ordinal(version)
	for _, urn := range urns {
		m.add(finding, m.holder(urn, at), at, at, false)
	}
}

func (m *marker) tree(c *Cascade, node *Node) {
	at := c.ordinal
	if node.Version != "" {
		at = m.ordinal(node.Version)
	}
	m.add(c.ID, m.holder(node.URN, at), at, at, node == c.Root && len(node.Children) > 0)
	for _, child := range node.Children {
		m.tree(c, child)
	}
}

// ref marks the target for as long as the reference was broken, and each referrer while it held it.
func (m *marker) ref(f *Ref) {
	last, remaining := m.before(f.until), f.Referrers
	target := m.holder(targetURN(f.Kind, f.Target), f.from)
	if f.Upstream != nil {
		target = m.holder(f.Via, f.from)
	}
	if target != nil || len(f.Referrers) == 0 {
		m.add(f.ID, target, f.from, last, true)
	}
	for _, fault := range m.faults {
		if fault.From == f.from && fault.Kind == f.Kind && fault.First.Target == f.Target {
			remaining = fault.Last.Referrers
		}
	}
	stayed := map[int]bool{}
	for _, urn := range remaining {
		if id := m.holder(urn, last); id != nil {
			stayed[id.Number] = true
		}
	}
	for _, urn := range f.Referrers {
		id, end := m.holder(urn, f.from), last
		if id != nil && !stayed[id.Number] {
			_, later := m.split(id, f.from)
			if at := slices.IndexFunc(later, relinks); at >= 0 {
				end = min(last, later[at].Ordinal-1)
			}
		}
		m.add(f.ID, id, f.from, end, false)
	}
}

// relinks reports whether an event may have ended one of a resource's references.
func relinks(e index.Event) bool {
	return e.Deleted() || e.Has(func(c index.Change) bool { return c.Side == diff.Options })
}
