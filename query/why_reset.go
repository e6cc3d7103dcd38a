package query

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// Reset is a version in which resources have new ids although the run replaced none: they were
// created again, because the state or the cloud had lost them.
type Reset struct {
	Version string `json:"version"`
	// Whole is set when the state was started anew, providers and all.
	Whole bool  `json:"whole"`
	URNs  []URN `json:"urns"`
	Finding

	ordinal    int
	identities map[int]bool
}

// reset returns a Reset for those of a version's new incarnations that are no replacements, or nil.
func (h *History) reset(ordinal int, events, replaced []index.Event) *Reset {
	counts := h.recorded(ordinal).Counts
	uncounted := len(replaced) - replacementsIn(counts)
	if uncounted <= 0 || h.versions[ordinal].AfterGap {
		return nil
	}
	if uncounted == len(replaced) && h.startedAnew(events, counts) {
		return h.newReset(ordinal, replaced, true)
	}
	again := lists.Where(replaced, func(e index.Event) bool {
		// Beside real replacements, only what has no other cause can be told from them.
		explained := uncounted < len(replaced) && e.Has(func(c index.Change) bool {
			return c.Real() && (c.Side == diff.Inputs && !c.Generated || c.Side == diff.Options && c.Path == "provider")
		})
		return !explained && !e.Early && !h.record(e.Before).PendingReplacement && !h.leftOldCopy(&e)
	})
	if len(again) > uncounted && h.versions[ordinal].Refreshing { // the run's refresh gave these a cause
		again = lists.Where(again, func(e index.Event) bool { return len(disagreements(h.record(e.Before))) == 0 })
	}
	if len(again) != uncounted || counts["create"]+counts["import"] < uncounted+h.versions[ordinal].Tally.Created-h.uncountedCreations(events) {
		return nil
	}
	return h.newReset(ordinal, again, false)
}

func replacementsIn(counts map[string]int) int {
	return max(counts["replace"], counts["create-replacement"]+counts["import-replacement"])
}

// startedAnew reports whether what no update replaces is new: the stack resource, or a default
// provider whose configuration does not account for it.
func (h *History) startedAnew(events []index.Event, counts map[string]int) bool {
	return slices.ContainsFunc(events, func(e index.Event) bool {
		if e.Created() || e.Deleted() {
			return false
		}
		urn := h.reader.Identities()[e.Identity].URN()
		if urn.Type() == state.RootType {
			return h.record(e.Before).Created != "" && h.record(e.Before).Created != h.record(e.After).Created
		}
		reconfigured := e.Has(func(c index.Change) bool { return c.Side == diff.Inputs && c.Real() })
		return e.Replaced && urn.IsDefaultProvider() && (counts["create"] > 0 || !reconfigured)
	})
}

// mayBeRecreation reports whether new incarnations follow a gap with no run counting a replacement:
// the gap may hide a deletion.
func (h *History) mayBeRecreation(ordinal int) bool {
	if !h.versions[ordinal].AfterGap {
		return false
	}
	for at := h.previous(ordinal) + 1; at <= ordinal; at++ {
		if replacementsIn(h.recorded(at).Counts) > 0 {
			return false
		}
	}
	return true
}

func (h *History) newReset(ordinal int, replaced []index.Event, whole bool) *Reset {
	v := &h.versions[ordinal]
	r := &Reset{
		Version: v.Label, Whole: whole, ordinal: ordinal, identities: map[int]bool{},
		URNs:    lists.Map(replaced, func(e index.Event) URN { return h.record(e.After).URN }),
		Finding: newFinding("reset", h.isNews(ordinal), Warning, h.onset(ordinal)),
	}
	for _, e := range replaced {
		r.identities[e.Identity] = true
	}
	before := h.label(h.previous(ordinal))
	r.cite("update", h.describe(ordinal))
	were := shortNames(r.URNs, 2) + words.Choose(len(replaced), " was", " were")
	newID := func(e index.Event) bool { return touches(&e, diff.Options, "id") }
	switch {
	case whole:
		r.Summary = fmt.Sprintf("the state was started anew between %s and %s: %s have new ids, and none was replaced", before, v.Label, words.Count(len(replaced), "resource"))
		r.cite("cause", "the providers have new ids too, so the state was emptied, or this is another deployment of the same program")
	case h.recorded(ordinal).Counts["import"] >= len(replaced) && !slices.ContainsFunc(replaced, newID):
		r.Summary, r.Severity = fmt.Sprintf("%s imported again in %s, not replaced", were, v.Label), Info
		r.cite("cause", "probably taken out of the state after "+before)
		r.advise("The cloud id is the same, so nothing is left to do.", h.command("diff", v.Label))
		return r
	default:
		r.Summary = fmt.Sprintf("%s created again in %s, not replaced", were, v.Label)
		r.cite("cause", "found gone by "+either(v.Refreshing, "the run's refresh", "a refresh within the run")+", or taken out of the state after "+before)
	}
	r.advise("What "+before+" held may still exist in the cloud; its ids are in that version.", h.command("diff", v.Label))
	return r
}

// uncountedCreations counts the new resources that Pulumi does not count as created.
func (h *History) uncountedCreations(events []index.Event) int {
	return lists.Count(events, func(e index.Event) bool {
		return e.Created() && (h.reader.Identities()[e.Identity].URN().IsDefaultProvider() || h.record(e.After).External)
	})
}

func (h *History) leftOldCopy(e *index.Event) bool {
	urn := h.record(e.After).URN
	return slices.ContainsFunc(h.unfinishedWork(), func(old *index.Episode) bool {
		return old.Kind == index.PendingDelete && old.From == e.Ordinal && URN(old.First.Target) == urn
	})
}
