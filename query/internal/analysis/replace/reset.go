package replace

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/history"
)

// Reset is a version in which resources have new ids although the run replaced none: they were
// created again, because the state or the cloud had lost them.
type Reset struct {
	analysis.Head
	Ordinal int
	URNs    []state.URN
	// Whole is set when the state was started anew, providers and all.
	Whole bool
	// SameIDs is set if each has the id that it had.
	SameIDs bool
	// Imported is set when they came back by an import, with the ids that they had.
	Imported bool

	events []index.Event
}

// Places has each resource at the version.
func (r *Reset) Places(h *history.History) []analysis.Place {
	return analysis.AtURNs(h, r.Ordinal, r.URNs...)
}

// findReset returns a Reset for those of a version's new incarnations that are no replacements, or nil.
func findReset(h *history.History, ordinal int, events, replaced []index.Event) *Reset {
	v, counts := &h.Versions[ordinal], h.Recorded(ordinal).Counts
	uncounted := len(replaced) - replacementsIn(counts)
	if uncounted <= 0 || v.AfterGap {
		return nil
	}
	noneCounted := uncounted == len(replaced)
	if noneCounted && startedAnew(h, events, counts) {
		return newReset(h, ordinal, replaced, true)
	}
	foundGone := lists.Where(replaced, func(e index.Event) bool { return h.FoundGone(h.Record(e.Before).URN, ordinal) })
	if len(foundGone) >= uncounted {
		return newReset(h, ordinal, foundGone, false)
	}
	var again []index.Event
	for _, e := range replaced {
		// Beside real replacements, only what has no other cause can be told from them.
		if (noneCounted || !hasCause(h, &e)) && !e.Early && !h.Record(e.Before).PendingReplacement && !h.LeftOldCopy(h.Record(e.After).URN, ordinal) {
			again = append(again, e)
		}
	}
	if len(again) > uncounted && v.Refreshing { // the run's refresh gave these a cause
		again = lists.Where(again, func(e index.Event) bool { return len(h.Record(e.Before).Disagreements()) == 0 })
	}
	if len(again) > uncounted { // a secret may have
		again = lists.Where(again, func(e index.Event) bool { return !e.Has(isUnreadableInput) })
	}
	creations := uncounted + v.Tally.Created - uncountedCreations(h, events)
	if len(again) != uncounted || counts["create"]+counts["import"] < creations {
		return nil
	}
	return newReset(h, ordinal, again, false)
}

func isUnreadableInput(c index.Change) bool { return c.Side == diff.Inputs && c.Unknown }

// hasCause reports whether an event changed something that can force a replacement.
func hasCause(h *history.History, e *index.Event) bool {
	return e.Has(func(c index.Change) bool {
		return c.Real() && (h.IsReadableInput(e, c) || c.Side == diff.Options && c.Path == "provider")
	})
}

func replacementsIn(counts map[string]int) int {
	return max(counts["replace"], counts["create-replacement"]+counts["import-replacement"])
}

// startedAnew reports whether what no update replaces is new: the stack resource, or a default
// provider whose configuration does not account for it.
func startedAnew(h *history.History, events []index.Event, counts map[string]int) bool {
	for _, e := range events {
		switch urn := h.Numbered(e.Identity).URN(); {
		case e.Created() || e.Deleted():
		case urn.Type() == state.RootType:
			if was := h.Record(e.Before).Created; was != "" && was != h.Record(e.After).Created {
				return true
			}
		case e.Replaced && urn.IsDefaultProvider():
			reconfigured := e.Has(func(c index.Change) bool { return c.Side == diff.Inputs && c.Real() })
			if counts["create"] > 0 || !reconfigured {
				return true
			}
		}
	}
	return false
}

// mayBeRecreation reports whether new incarnations follow a gap with no run counting a replacement:
// the gap may hide a deletion.
func mayBeRecreation(h *history.History, ordinal int) bool {
	if !h.Versions[ordinal].AfterGap {
		return false
	}
	for at := h.Previous(ordinal) + 1; at <= ordinal; at++ {
		if replacementsIn(h.Recorded(at).Counts) > 0 {
			return false
		}
	}
	return true
}

func newReset(h *history.History, ordinal int, events []index.Event, whole bool) *Reset {
	r := &Reset{
		Head:    analysis.New("reset", !h.CleanRunSince(ordinal), analysis.Warning, h.Onset(ordinal)),
		Ordinal: ordinal, Whole: whole, events: events,
		URNs: lists.Map(events, func(e index.Event) state.URN { return h.Record(e.After).URN }),
	}
	r.SameIDs = !slices.ContainsFunc(events, func(e index.Event) bool { return history.Touches(&e, diff.Options, "id") })
	if !whole && r.SameIDs && h.Recorded(ordinal).Counts["import"] >= len(events) {
		r.Imported, r.Severity = true, analysis.Info
	}
	return r
}

// uncountedCreations counts the new resources that Pulumi does not count as created.
func uncountedCreations(h *history.History, events []index.Event) int {
	return lists.Count(events, func(e index.Event) bool {
		return e.Created() && (h.Numbered(e.Identity).URN().IsDefaultProvider() || h.Record(e.After).External)
	})
}
