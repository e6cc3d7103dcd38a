// Package refs finds broken references: the faults for which Pulumi refuses a state, and the outputs
// that a StackReference lost while something read them.
package refs

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/history"
)

// Analyzer finds the broken references.
var Analyzer = &analysis.Analyzer[*Verdict]{
	Kind: analysis.Kind{Key: "refs", Open: "BROKEN", Resolved: "HEALED", One: "broken reference", Many: "broken references"},
	Run:  func(p *analysis.Pass) []*Verdict { return Find(p.History, p.Scope) },
}

// StackReference is the Kind of a reference between stacks. The other kinds are package integrity's.
const StackReference = "stackReference"

// Verdict is one episode of a broken reference.
type Verdict struct {
	analysis.Head
	Kind string
	// Target is a URN or, for a provider, its URN, "::" and its id.
	Target  string
	Problem string
	// Until is the first version without it, or index.Never.
	From, Until int
	// Referrers held the reference at From.
	Referrers []state.URN
	// Echoes are the other kinds of reference that broke with the same target.
	Echoes []*Verdict

	// Either Fault or Upstream is set.
	Fault    *Fault
	Upstream *Upstream
}

// TargetURN returns the URN in a fault's target.
func TargetURN(kind, target string) state.URN {
	if kind == integrity.Provider {
		return state.ProviderRef(target).URN()
	}
	return state.URN(target)
}

// URN returns the resource that is referred to.
func (v *Verdict) URN() state.URN { return TargetURN(v.Kind, v.Target) }

// Find lists the broken references: the open ones first, and then the newest.
func Find(h *history.History, s history.Scope) []*Verdict {
	var found []*Verdict
	for _, v := range slices.Concat(faults(h), ofOtherStacks(h), BetweenStacks(h)) {
		if s.Meets(v.From, v.Until) && h.AdmitsAny(s, v.From, append([]state.URN{v.URN()}, v.Referrers...)...) {
			found = append(found, v)
		}
	}
	slices.SortStableFunc(found, func(a, b *Verdict) int { return cmp.Or(analysis.WorseFirst(&a.Head, &b.Head), b.From-a.From) })
	return found
}

// faults judges every fault. One lost resource breaks every kind of reference to it, and the first
// stands for the others.
func faults(h *history.History) []*Verdict {
	type onset struct {
		target  string
		ordinal int
	}
	var all []*Verdict
	firsts := map[onset]*Verdict{}
	for _, episode := range h.Reader.Faults() {
		v := judgeFault(h, episode)
		all = append(all, v)
		first := firsts[onset{v.Target, v.From}]
		if first == nil || first.Until != v.Until || first.Problem != v.Problem {
			firsts[onset{v.Target, v.From}] = v
			continue
		}
		v.EchoOf = first.ID
		first.Echoes = append(first.Echoes, v)
	}
	return all
}

// Places has the target for as long as the reference was broken, and each referrer while it held it.
func (v *Verdict) Places(h *history.History) []analysis.Place {
	last := analysis.LastOf(h, v.Until)
	target, remaining := h.Holder(v.URN(), v.From), v.Referrers
	if v.Upstream != nil {
		target = h.Holder(v.Upstream.Via, v.From)
	} else {
		remaining = v.Fault.Last.Referrers
	}
	var places []analysis.Place
	if target != nil || len(v.Referrers) == 0 {
		places = append(places, analysis.Place{Identity: target, First: v.From, Last: last, Origin: true})
	}
	stayed := map[int]bool{}
	for _, urn := range remaining {
		if id := h.Holder(urn, last); id != nil {
			stayed[id.Number] = true
		}
	}
	for _, urn := range v.Referrers {
		place := analysis.Place{Identity: h.Holder(urn, v.From), First: v.From, Last: last}
		if id := place.Identity; id != nil && !stayed[id.Number] {
			_, later := h.Split(id, v.From)
			if at := slices.IndexFunc(later, mayEndReference); at >= 0 {
				place.Last = min(last, later[at].Ordinal-1)
			}
		}
		places = append(places, place)
	}
	return places
}

func mayEndReference(e index.Event) bool {
	return e.Deleted() || e.Has(func(c index.Change) bool { return c.Side == diff.Options })
}
