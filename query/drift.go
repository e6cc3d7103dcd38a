package query

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// Outcome is what became of a drift.
type Outcome string

// The outcomes.
const (
	// Reverted means that a later run put the value or resource back, or did away with the drifted state.
	Reverted Outcome = "reverted"
	// Adopted means that a successful, untargeted update kept the drifted state.
	Adopted Outcome = "adopted"
	Open    Outcome = "open"
)

// Drift is a change that a refresh found, made outside Pulumi.
type Drift struct {
	URN URN `json:"urn"`
	// Path is empty if the resource was gone.
	Path string `json:"path"`
	// Kind is Changed or Deleted.
	Kind Action `json:"kind"`
	Old  Value  `json:"old,omitzero"`
	New  Value  `json:"new,omitzero"`
	// It happened after LastSeen, the last version to write or read the resource, and before DetectedAt.
	LastSeen   string  `json:"last_seen"`
	DetectedAt string  `json:"detected_at"`
	Outcome    Outcome `json:"outcome"`
	SettledAt  *string `json:"settled_at"`
	// LastSet is the update that last set the value that drifted.
	LastSet *Update `json:"last_set,omitempty"`
	Finding

	identity *index.Identity
	ordinal  int
}

// NotDrift is a change by a refresh that is no drift, and why.
type NotDrift struct {
	URN        URN    `json:"urn"`
	DetectedAt string `json:"detected_at"`
	Change
	Reason string `json:"reason"`
}

// Ledger is the drift of a stack: what is open first, and then the newest.
type Ledger struct {
	Drift []*Drift `json:"drift"`
	// Vanished groups the deletions that took all resources of a provider.
	Vanished []*Vanished `json:"vanished"`
	// Ignored is filled only if the filter asks for all.
	Ignored []NotDrift `json:"ignored"`
	// Refreshes counts the refreshes that were looked at.
	Refreshes int `json:"refreshes"`
	// Notes say what drift the history cannot show.
	Notes []string `json:"notes"`
}

// Drift lists what refreshes found changed or gone.
func (h *History) Drift(f Filter) (*Ledger, error) {
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	return h.drift(s), nil
}

func (h *History) drift(s *scope) *Ledger {
	ledger := &Ledger{Drift: []*Drift{}, Ignored: []NotDrift{}, Notes: []string{}}
	var hiding []string
	for ordinal := s.to; ordinal >= s.from; ordinal-- {
		switch v := &h.versions[ordinal]; {
		case v.Kind == state.KindRefresh:
			ledger.Refreshes++
			for _, e := range h.events(s, ordinal) {
				h.enter(ledger, &e, s.all)
			}
		case v.Kind != state.KindUpdate:
		case h.recordsEdits() && h.recorded(ordinal).Events != nil:
			ledger.Drift = append(ledger.Drift, h.revertedInRun(s, ordinal)...)
		case v.Refreshing:
			hiding = append(hiding, v.Label)
		}
	}
	if slices.Reverse(hiding); len(hiding) > 0 {
		ledger.Notes = append(ledger.Notes, fmt.Sprintf("%s ran with --refresh (%s). That hides drift: what such a run finds and reverts is in no checkpoint.",
			words.Count(len(hiding), "update"), either(len(hiding) > 4, "the last was "+hiding[len(hiding)-1], words.List(hiding, 4))))
	}
	slices.SortStableFunc(ledger.Drift, func(a, b *Drift) int { return worseFirst(&a.Finding, &b.Finding) })
	ledger.Vanished = h.vanished(ledger.Drift)
	return ledger
}

// enter sorts what a refresh did to one resource into the ledger.
func (h *History) enter(ledger *Ledger, e *index.Event, all bool) {
	if e.Created() || !all && !e.Deleted() && !e.Has(func(c index.Change) bool { return c.Side == diff.Outputs && c.Real() }) {
		return
	}
	j := h.newDriftJudge(e)
	ignore := func(c Change, reason string) {
		if all {
			ledger.Ignored = append(ledger.Ignored, NotDrift{j.identity.URNAt(e.Ordinal), h.label(e.Ordinal), c, reason})
		}
	}
	if e.Deleted() {
		if reason := j.notGone(); reason != "" {
			ignore(Change{}, reason)
		} else {
			ledger.Drift = append(ledger.Drift, j.deletion())
		}
		return
	}
	for _, c := range j.changes {
		if c.Side == diff.Options || c.Unknown || c.Side == diff.Outputs && j.inputShows(c) {
			continue
		}
		if reason := j.notDrift(c); reason != "" {
			ignore(h.change(j.before, j.after, c), reason)
		} else {
			ledger.Drift = append(ledger.Drift, j.changed(c))
		}
	}
}

// newDrift makes an entry. The verdict is a sentence about the version that settled it.
func (h *History) newDrift(id *index.Identity, ordinal int, path string, outcome Outcome, settled int, verdict string) *Drift {
	seen := h.lastSeen(id, ordinal)
	d := &Drift{
		URN: id.URNAt(ordinal), Path: path, Kind: Changed, LastSeen: h.label(seen), DetectedAt: h.label(ordinal),
		Outcome: outcome, SettledAt: h.labelOrNil(settled), identity: id, ordinal: ordinal,
		Finding: newFinding("drift", outcome == Open, Warning, mark(id), path, h.versions[ordinal].Key),
	}
	d.cite("happened", fmt.Sprintf("between %s (%s) and %s (%s), which saw it; the history does not show who did it",
		d.LastSeen, h.timeOf(seen), d.DetectedAt, h.timeOf(ordinal)))
	if path == "" {
		d.Kind = Deleted
	}
	set := h.lastSet(id, diff.Inputs, path, ordinal-1)
	if set != nil {
		update := h.update(set.Ordinal)
		d.LastSet = &update
		d.cite(either(path == "", "last write", "last set"), h.describeOrigin(set.Ordinal))
	}
	d.cite("outcome", string(outcome)+": "+verdict)
	switch {
	case !d.Open:
		d.advise("Nothing is left to do.", h.blameCommand(id, path))
	case d.Kind == Deleted:
		d.advise("The next update creates it again. If it was deleted on purpose, take it out of the program first.", h.pulumi("preview"))
	default:
		d.advise("The next update may put the program's value back. To keep the new one, put it in the program first.", h.pulumi("preview", "--diff"))
	}
	return d
}

// lastSeen returns the last version before ordinal in which a provider wrote or read a resource.
func (h *History) lastSeen(id *index.Identity, ordinal int) int {
	for ordinal--; ordinal > 0; ordinal-- {
		if h.isFull(ordinal, state.KindRefresh) || h.isFull(ordinal, state.KindUpdate) && h.versions[ordinal].Refreshing {
			break
		}
		if e := h.eventAt(id, ordinal); e != nil && (e.Created() || wrote(e)) {
			break
		}
	}
	return max(ordinal, 0)
}

// revertedInRun returns the drift that the engine's events show `up --refresh` to have found.
func (h *History) revertedInRun(s *scope, ordinal int) []*Drift {
	var found []*Drift
	for _, seen := range h.recorded(ordinal).Events.Refreshed {
		id := h.holder(URN(seen.URN), ordinal)
		if id == nil || !s.admits(id) {
			continue
		}
		e, paths := h.eventAt(id, ordinal), seen.Paths
		if seen.Gone {
			paths = []string{""}
		}
		for _, path := range paths {
			if path != "" && slices.ContainsFunc(h.flapsOf(id), func(f *Flap) bool { return state.Overlap(f.Path, path) && f.flippedAt(ordinal) }) {
				continue
			}
			outcome, settled, verdict := Reverted, ordinal, "by the same run, as the engine's events show"
			if kept := e != nil && (seen.Gone && e.Deleted() || !seen.Gone && touches(e, diff.Outputs, path)); kept {
				outcome, verdict = Adopted, "the run did not put the earlier state back"
				if !h.isFull(ordinal, state.KindUpdate) {
					outcome, settled, verdict = h.fate(id, ordinal, func(e *index.Event) string {
						return when(e.Created() || !e.Deleted() && touches(e, diff.Inputs, path), "set again")
					})
				}
			}
			d := h.newDrift(id, ordinal, path, outcome, settled, verdict)
			d.Summary = fmt.Sprintf("%s had been %s outside Pulumi", words.Join(" of ", path, d.URN.Short()), d.Kind)
			found = append(found, d)
		}
	}
	return found
}

// fate follows a drift through the later versions. ends says how an event did away with the
// drifted state, or returns "".
func (h *History) fate(id *index.Identity, ordinal int, ends func(*index.Event) string) (Outcome, int, string) {
	for later := ordinal + 1; later < len(h.versions); later++ {
		if e := h.eventAt(id, later); e != nil {
			if how := ends(e); how != "" {
				return Reverted, later, how + " in " + h.describe(later)
			}
		}
		if h.isFull(later, state.KindUpdate) || h.isFull(later, state.KindDestroy) {
			return Adopted, later, "left as it was by " + h.describe(later)
		}
	}
	return Open, index.Never, either(ordinal == h.latest(), "no run has followed", "no full update has succeeded since")
}
