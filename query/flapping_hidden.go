package query

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// hiddenFlaps finds a flap that begins and ends inside each run, as under `up --refresh`. Its sign
// is a modification time that moves run after run while the resource holds still.
func (h *History) hiddenFlaps(id *index.Identity, recorded []*Flap) []*Flap {
	if len(recorded) > 0 { // those account for it
		return nil
	}
	flips := h.idleWrites(id)
	if len(flips) == 0 {
		return nil
	}
	r := h.record(flips[len(flips)-1].After)
	if !r.managed() || len(r.InitErrors) > 0 {
		return nil
	}
	respelled := disagreements(r)
	// A secret may really have been changed a few times over, unless a refresh had something to flip.
	explained := len(respelled) > 0 && !slices.ContainsFunc(flips, func(f flip) bool { return !h.versions[f.Ordinal].Refreshing })
	if !explained && slices.ContainsFunc(flips, hasUnreadableInput) && lists.Count(flips, h.onRerun) < 2 && len(flips) < 2*minFlips {
		return nil
	}
	flaps := lists.Map(respelled, func(c diff.Change) *Flap {
		cause := Oscillation
		if c.Cosmetic&diff.Order != 0 {
			cause = Reorder
		} else if c.Cosmetic&diff.JSONFormat != 0 {
			cause = JSONFormat
		}
		return h.newFlap(id, c.OldPath.String(), cause, flips)
	})
	// With no update counted, a secret output that changes on each read would look the same.
	readOnly := slices.ContainsFunc(flips, func(f flip) bool { return len(f.Changes) > 0 && h.uncounted(f.Ordinal, "update") })
	if len(flaps) == 0 && !readOnly {
		flaps = append(flaps, h.newFlap(id, "", Unseen, flips))
	}
	return flaps
}

// disagreements returns where a resource's outputs spell its inputs in a way that a provider may act on.
func disagreements(r *record) []diff.Change {
	return lists.Where(diff.Properties(diff.Inputs, r.side(diff.Inputs), r.side(diff.Outputs)), func(c diff.Change) bool {
		return c.Cosmetic&(diff.Order|diff.JSONFormat|diff.Case|diff.LineEndings) != 0
	})
}

// hiddenEffect tells from a run's counts whether the resources that it wrote were updated or only read.
func (h *History) hiddenEffect(ordinal int, cause FlapCause) Effect {
	if h.uncounted(ordinal, "update") {
		return Harmless
	}
	// A refresh alone cannot move the time and leave no trace.
	if cause == Unseen || h.recorded(ordinal).Counts["update"] >= lists.Count(h.reader.Events(ordinal), func(e index.Event) bool { return e.Modified && !e.Replaced }) {
		return Updates
	}
	return UnknownEffect
}

func hasUnreadableInput(f flip) bool {
	return f.Has(func(c index.Change) bool { return c.Side == diff.Inputs && c.Unknown })
}

// idleWrites returns the updates that wrote a resource without changing it, where at least
// minFlips came in a row. A row ends at an update that could have done so and left it alone.
func (h *History) idleWrites(id *index.Identity) []flip {
	var found, row []flip
	end := func() {
		if len(row) >= minFlips {
			found = append(found, row...)
		}
		row = nil
	}
	events := h.timeline(id)
	for i := range events {
		e := &events[i]
		for ordinal := events[max(i-1, 0)].Ordinal + 1; ordinal < e.Ordinal && len(row) > 0; ordinal++ {
			if h.isFull(ordinal, state.KindUpdate) && (h.versions[ordinal].Refreshing || !h.versions[row[len(row)-1].Ordinal].Refreshing) {
				end()
			}
		}
		if v := &h.versions[e.Ordinal]; e.Touched() && !e.Renamed && !e.Early && !v.AfterGap && v.Kind == state.KindUpdate {
			row = append(row, flip{Event: e})
		}
	}
	end()
	return found
}

func (h *History) explainHiddenFlap(f *Flap) {
	last := f.flips[len(f.flips)-1]
	f.Summary = fmt.Sprintf("%s was written in %d runs, and ended each as it began", f.URN.Short(), f.Flips)
	f.cite("sign", fmt.Sprintf("its modification time moved in %d updates from %s to %s, and nothing else did", f.Flips, f.First, f.Last))
	if h.versions[last.Ordinal].Refreshing {
		f.cite("hidden", "these runs had --refresh, so a value can flip and flip back between two checkpoints")
	}
	if f.Cause != Unseen {
		r := h.record(last.After)
		path, _ := state.ParsePath(f.Path) // it was printed from one
		show := func(side diff.Side) Value { return h.show(r, side, path, path.Get(r.side(side))) }
		f.Summary += ": probably " + f.Path + ", " + f.Reason
		f.cite("input, output", Contrast(show(diff.Inputs), show(diff.Outputs), evidenceWidth))
		h.adviseOnFlap(f, true)
		return
	}
	f.advise("A refresh by itself shows which property comes back changed.", h.pulumi("refresh", "--preview-only", "--diff"))
	if hasUnreadableInput(last) {
		f.advise("One of its secret inputs may be what changes; with the key, hist can tell.", h.command("ingest", "--decrypt"))
	}
}
