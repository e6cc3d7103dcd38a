// Package doctor runs the analyses on one history, each at most once and only when it is asked for,
// and ties together verdicts of different kinds that have one cause.
package doctor

import (
	"sync"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/drift"
	"github.com/stackhist/hist/query/internal/flap"
	"github.com/stackhist/hist/query/internal/hazard"
	"github.com/stackhist/hist/query/internal/outputs"
	"github.com/stackhist/hist/query/internal/refs"
	"github.com/stackhist/hist/query/internal/replace"
	"github.com/stackhist/hist/query/internal/runs"
	"github.com/stackhist/hist/query/internal/timeline"
)

// Checkup gives the verdicts of every kind within one scope.
type Checkup struct {
	*timeline.History
	Scope timeline.Scope
	Flaps *flap.Finder

	refs        func() []*refs.Verdict
	flapping    func() []*flap.Verdict
	ledger      func() *drift.Ledger
	hazards     func() []*hazard.Verdict
	replaced    func() *replace.Found
	lostOutputs func() []*outputs.Loss
	dropped     func() []*runs.Dropped
	leftovers   func() leftovers
}

// leftovers are found together, since unfinished work may be the echo of a failure.
type leftovers struct {
	unfinished []*runs.Unfinished
	failures   []*runs.Failure
}

// New returns a Checkup that has not looked at anything yet.
func New(h *timeline.History, s timeline.Scope) *Checkup {
	c := &Checkup{History: h, Scope: s, Flaps: flap.NewFinder(h)}
	onlyDrift := s
	onlyDrift.All = false
	c.refs = sync.OnceValue(func() []*refs.Verdict { return refs.Find(h, s) })
	c.flapping = sync.OnceValue(c.findFlapping)
	c.ledger = sync.OnceValue(func() *drift.Ledger { return drift.Find(c.Flaps, onlyDrift) })
	c.hazards = sync.OnceValue(func() []*hazard.Verdict { return hazard.Find(h, s, c.Ledger().Contests) })
	c.replaced = sync.OnceValue(c.findReplaced)
	c.lostOutputs = sync.OnceValue(func() []*outputs.Loss { return outputs.Find(h, s) })
	c.dropped = sync.OnceValue(c.findDropped)
	c.leftovers = sync.OnceValue(c.findLeftovers)
	return c
}

// Refs returns the broken references.
func (c *Checkup) Refs() []*refs.Verdict { return c.refs() }

// Flapping returns the inputs that flap.
func (c *Checkup) Flapping() []*flap.Verdict { return c.flapping() }

// LostOutputs returns the outputs that vanished.
func (c *Checkup) LostOutputs() []*outputs.Loss { return c.lostOutputs() }

// Dropped returns the removals that no run counts.
func (c *Checkup) Dropped() []*runs.Dropped { return c.dropped() }

// Ledger returns all that is known of drift.
func (c *Checkup) Ledger() *drift.Ledger { return c.ledger() }

// Drift returns what refreshes found changed or gone.
func (c *Checkup) Drift() []*drift.Verdict { return c.Ledger().Drift }

// Vanished returns the providers whose resources a refresh found gone.
func (c *Checkup) Vanished() []*drift.Vanished { return c.Ledger().Vanished }

// Hazards returns what has destroyed resources unasked, or may.
func (c *Checkup) Hazards() []*hazard.Verdict { return c.hazards() }

// Cascades returns the replacements by their causes.
func (c *Checkup) Cascades() []*replace.Cascade { return c.replaced().Cascades }

// Replacements returns the replacements one by one.
func (c *Checkup) Replacements() []*replace.Replacement { return c.replaced().Replacements }

// Untraced counts the replacements that a brief scope leaves out.
func (c *Checkup) Untraced() int { return c.replaced().Untraced }

// Resets returns the versions that created resources again.
func (c *Checkup) Resets() []*replace.Reset { return c.replaced().Resets }

// Failures returns the series of failed runs.
func (c *Checkup) Failures() []*runs.Failure { return c.leftovers().failures }

// Unfinished returns the work that is undone and, if the scope asks for all, that which was.
func (c *Checkup) Unfinished() []*runs.Unfinished {
	return lists.Where(c.leftovers().unfinished, func(u *runs.Unfinished) bool { return c.Scope.All || u.Open })
}

// findLeftovers makes a failure the echo of a state that broke with it, since Pulumi cannot run on one.
func (c *Checkup) findLeftovers() leftovers {
	unfinished := runs.FindUnfinished(c.History, c.Scope)
	failures := runs.FindFailures(c.History, c.Scope, unfinished)
	for _, f := range failures {
		if ref := lists.Find(c.Refs(), func(ref *refs.Verdict) bool { return ref.Fault != nil && ref.From == f.Ordinals[0] }); ref != nil {
			f.EchoOf = ref.ID
		}
	}
	return leftovers{unfinished, failures}
}

// findDropped makes a removal the echo of a state that was started anew, or of the reference that it broke.
func (c *Checkup) findDropped() []*runs.Dropped {
	found := runs.FindDropped(c.History, c.Scope)
	for _, d := range found {
		reset := lists.Find(c.Resets(), func(r *replace.Reset) bool { return r.Ordinal == d.Ordinal && r.Whole })
		ref := lists.Find(c.Refs(), func(ref *refs.Verdict) bool { return ref.From == d.Ordinal && state.URN(ref.Target) == d.URNs[0] })
		switch {
		case reset != nil:
			d.EchoOf = reset.ID
		case ref != nil && len(d.URNs) == 1:
			d.EchoOf = ref.ID
		}
	}
	return found
}

// findFlapping makes the flap of a list the echo of its having two owners.
func (c *Checkup) findFlapping() []*flap.Verdict {
	found := c.Flaps.Find(c.Scope)
	for _, f := range found {
		contests := func(v *hazard.Verdict) bool {
			return v.Contest != nil && v.Contest.Owner == f.Identity && state.Overlap(v.Contest.Path, f.Path)
		}
		if cause := lists.Find(c.Hazards(), contests); cause != nil {
			f.EchoOf = cause.ID
		}
	}
	return found
}

// findReplaced makes the replacements that a flap brings about its echoes.
func (c *Checkup) findReplaced() *replace.Found {
	found := replace.Find(c.History, c.Scope)
	for _, cascade := range found.Cascades {
		root := cascade.Root
		brings := func(f *flap.Verdict) bool {
			return f.Effect == flap.Replaces && len(root.Changes) > 0 && f.Path == root.Changes[0].Path.String() && f.Flips.At(root.Event.Ordinal)
		}
		if cause := lists.Find(c.Flaps.Of(root.Identity), brings); cause != nil {
			cascade.EchoOf = cause.ID
		}
	}
	return found
}
