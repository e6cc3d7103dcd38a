package repair

import (
	"slices"

	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/refs"
)

// OutOfOrder are the references that named a later entry.
type OutOfOrder struct{ Faults []integrity.Fault }

// Cycle is references that no order can satisfy.
type Cycle []CycleLink

// CycleLink is one reference of a Cycle. Kind and Target are as in a fault.
type CycleLink struct {
	From         state.URN
	Kind, Target string
}

func (OutOfOrder) grounds() {}
func (Cycle) grounds()      {}

// mendOrder puts every entry after what it needs, and disturbs the order as little as it can.
func (m *mender) mendOrder() error {
	late := lists.Where(integrity.Check(m.asSnapshot()), func(f integrity.Fault) bool { return f.Problem == integrity.OutOfOrder })
	if len(late) == 0 {
		return nil
	}
	g := newNeedGraph(m.entries)
	deferred := g.deferring()
	if len(deferred) < len(m.entries) {
		m.refuseCycle(g.cycle(deferred))
		return nil
	}
	order, moved := g.gentler(deferred, g.hoisting(deferred))
	movers := lists.Map(moved, func(i int) *draftEntry { return m.entries[i] })
	m.entries = lists.Map(order, func(i int) *draftEntry { return g.entries[i] })
	if len(movers) == 0 {
		return nil
	}
	entries := m.byURN()
	m.edit(Moved, urnsOf(movers), OutOfOrder{lists.Prefer(late, func(f integrity.Fault) bool {
		target := preferLive(entries[refs.TargetURN(f.Kind, f.Target)])
		return target != nil && target.restored == nil
	})})
	return nil
}

func (m *mender) refuseCycle(cycle Cycle) {
	m.block("cycle", lists.Map(cycle, func(link CycleLink) state.URN { return link.From }), cycle)
}

// needGraph holds which entries, by position, need and supply which targets. Any one entry with a
// URN satisfies a reference to it, an old copy too.
type needGraph struct {
	entries   []*draftEntry
	needs     [][]need
	suppliers map[string][]int
}

func newNeedGraph(entries []*draftEntry) *needGraph {
	g := &needGraph{entries: entries, suppliers: map[string][]int{}}
	for i, e := range entries {
		for _, target := range e.supplies() {
			g.suppliers[target] = append(g.suppliers[target], i)
		}
	}
	g.needs = lists.Map(entries, func(e *draftEntry) []need {
		return lists.Where(e.needs(), func(n need) bool { return g.suppliers[n.target] != nil })
	})
	return g
}

// deferring returns the order in which each entry waits for what it needs. It leaves out the
// entries that wait for ever.
func (g *needGraph) deferring() []int {
	var order []int
	supplied, waiting, lacks := map[string]bool{}, map[string][]int{}, make([]int, len(g.entries))
	for i := range g.entries {
		for _, n := range g.needs[i] {
			if !supplied[n.target] {
				waiting[n.target], lacks[i] = append(waiting[n.target], i), lacks[i]+1
			}
		}
		if lacks[i] > 0 {
			continue
		}
		for ready := []int{i}; len(ready) > 0; {
			next := ready[0]
			order, ready = append(order, next), ready[1:]
			for _, target := range g.entries[next].supplies() {
				for _, waiter := range waiting[target] {
					lacks[waiter]--
					if lacks[waiter] == 0 {
						at, _ := slices.BinarySearch(ready, waiter)
						ready = slices.Insert(ready, at, waiter)
					}
				}
				supplied[target], waiting[target] = true, nil
			}
		}
	}
	return order
}

// hoisting returns the order in which each entry pulls what it needs ahead of itself. Of several
// suppliers it takes the first in a valid order, which cannot lead into a cycle.
func (g *needGraph) hoisting(valid []int) []int {
	first := map[string]int{}
	for _, i := range slices.Backward(valid) {
		for _, target := range g.entries[i].supplies() {
			first[target] = i
		}
	}
	var order []int
	placed, supplied := make([]bool, len(g.entries)), map[string]bool{}
	var place func(i int)
	place = func(i int) {
		if placed[i] {
			return
		}
		placed[i] = true
		unmet := lists.Where(g.needs[i], func(n need) bool { return !supplied[n.target] })
		lacking := lists.Map(unmet, func(n need) int { return first[n.target] })
		slices.Sort(lacking)
		for _, supplier := range lacking {
			place(supplier)
		}
		order = append(order, i)
		for _, target := range g.entries[i].supplies() {
			supplied[target] = true
		}
	}
	for i := range g.entries {
		place(i)
	}
	return order
}

// gentler joins two valid orders. Between the points at which both have placed the same entries,
// it takes the one that moves fewer.
func (g *needGraph) gentler(a, b []int) (order, moved []int) {
	start, highest := 0, 0
	for end := range a {
		highest = max(highest, a[end], b[end])
		if highest > end {
			continue
		}
		part, movers := b[start:end+1], g.movers(b[start:end+1])
		if fewer := g.movers(a[start : end+1]); len(fewer) < len(movers) {
			part, movers = a[start:end+1], fewer
		}
		order, moved, start = append(order, part...), append(moved, movers...), end+1
	}
	return order, moved
}

// movers returns the entries outside a longest run that keeps its order. A restored entry had no
// place to be moved from.
func (g *needGraph) movers(order []int) []int {
	order = lists.Where(order, func(i int) bool { return g.entries[i].restored == nil })
	var ends []int // of the runs of each length
	before := map[int]int{}
	for _, i := range order {
		length, _ := slices.BinarySearch(ends, i)
		before[i] = -1
		if length > 0 {
			before[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	stays := map[int]bool{}
	if len(ends) > 0 {
		for i := ends[len(ends)-1]; i >= 0; i = before[i] {
			stays[i] = true
		}
	}
	return lists.Where(order, func(i int) bool { return !stays[i] })
}

// cycle returns one cycle among the entries that an order could not place.
func (g *needGraph) cycle(order []int) Cycle {
	placed := make([]bool, len(g.entries))
	for _, i := range order {
		placed[i] = true
	}
	var path Cycle
	visited := map[int]int{}
	for i := slices.Index(placed, false); ; {
		if at, seen := visited[i]; seen {
			return path[at:]
		}
		unmet := lists.Where(g.needs[i], func(n need) bool {
			return !slices.ContainsFunc(g.suppliers[n.target], func(supplier int) bool { return placed[supplier] })
		})[0]
		visited[i], path = len(path), append(path, CycleLink{g.entries[i].URN, unmet.kind, unmet.target})
		i = g.suppliers[unmet.target][0]
	}
}
