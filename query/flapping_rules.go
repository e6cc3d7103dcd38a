package query

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// minFlips is how often an input must change before it can count as flapping.
const minFlips = 3

// flip is one change of one input. In a hidden flap it has no Change.
type flip struct {
	*index.Event
	*index.Change
}

// judge returns why the changes of one input are a flap, and which of them are; or no cause.
func (h *History) judge(flips []flip) (FlapCause, []flip) {
	if len(flips) < minFlips {
		return "", nil
	}
	for _, rule := range []struct {
		cause FlapCause
		test  func([]flip) []flip
	}{
		{Reorder, func(flips []flip) []flip { return h.respellings(flips, diff.Order) }},
		{JSONFormat, func(flips []flip) []flip { return h.respellings(flips, diff.JSONFormat) }},
		{DefaultInjection, h.injections},
		{Volatile, h.freshValues},
		{Oscillation, h.oscillations},
	} {
		if own := rule.test(flips); len(own) >= minFlips {
			return rule.cause, own
		}
	}
	return "", nil
}

// isProgramsInput rules out what the program does not set: the inputs of a resource that is only
// read, and new values under ignoreChanges, which only the refresh within a run can have brought.
func (h *History) isProgramsInput(path string, cause FlapCause, flips []flip) bool {
	last := flips[len(flips)-1]
	r := h.record(last.After)
	parsed, _ := state.ParsePath(path) // it was printed from one
	ignored := cause == Volatile && h.versions[last.Ordinal].Refreshing && r.optionCovers("ignoreChanges", parsed)
	return !r.External && !h.record(last.Before).External && !ignored
}

// isPartOf reports whether a flap is a respelling inside a list that is reordered in the same runs.
// Its path is then no lasting place, and the list stands for it.
func (f *Flap) isPartOf(list *Flap) bool {
	return list.Cause == Reorder && strings.HasPrefix(f.Path, list.Path+"[") &&
		(f.Cause == DefaultInjection || f.Cause == Reorder || f.Cause == JSONFormat) &&
		!slices.ContainsFunc(f.flips, func(x flip) bool { return !list.flippedAt(x.Ordinal) })
}

// respellings returns the changes with a label, unless they look like edits: a few, each on a new
// clean commit, and none going back.
func (h *History) respellings(flips []flip, label diff.Labels) []flip {
	own := lists.Where(flips, func(f flip) bool { return f.Cosmetic&label != 0 })
	if len(own) < 2*minFlips && lists.Count(own, h.onNewCommit) == len(own) && len(returning(own)) == 0 {
		return nil
	}
	return own
}

// injections returns the changes in which a refresh adds a value and an update takes it out again.
// A value that some refresh did not find, or that differs each time, was set by someone.
func (h *History) injections(flips []flip) []flip {
	own := lists.Where(flips, func(f flip) bool { return h.isRefresh(f.Ordinal) && f.Added || !h.isRefresh(f.Ordinal) && f.Removed })
	added := lists.Where(own, func(f flip) bool { return f.Added })
	if len(added) < 2 && len(own)-len(added) < 2 || len(added) == 0 || len(added) == len(own) {
		return nil
	}
	newInCloud := func(f flip) bool { return f.Added && touches(f.Event, diff.Outputs, f.Path) }
	if lists.Count(added[1:], newInCloud) == 0 {
		return own // the cloud had the value all along
	}
	if len(added)-lists.Count(added, newInCloud) >= 2 { // it mostly had, and the other times are no part of the flap
		return lists.Where(own, func(f flip) bool { return !newInCloud(f) })
	}
	if lists.Count(added, func(f flip) bool { return f.New != added[0].New }) > 0 || h.quietRefreshes(own, own[len(own)-1].Ordinal) > 0 {
		return nil
	}
	return own
}

// quietRefreshes counts the refreshes, up to a version, that came after an update's flip and
// found nothing to change.
func (h *History) quietRefreshes(flips []flip, until int) int {
	quiet := 0
	for i, f := range flips {
		end := until + 1
		if i+1 < len(flips) {
			end = flips[i+1].Ordinal
		}
		for ordinal := f.Ordinal + 1; ordinal < end && !h.isRefresh(f.Ordinal); ordinal++ {
			if h.isFull(ordinal, state.KindRefresh) && !h.versions[ordinal].AfterGap {
				quiet++
			}
		}
	}
	return quiet
}

// freshValues returns the updates' changes if they bring new values that nobody wrote: values that
// hold the time of the run, or that change on most reruns of the same clean commit and config.
func (h *History) freshValues(flips []flip) []flip {
	own := lists.Where(flips, func(f flip) bool { return f.Real() && !h.isRefresh(f.Ordinal) })
	if len(own) < minFlips || 2*len(returning(own)) >= len(own) {
		return nil
	}
	if lists.Count(own, func(f flip) bool { return f.Clock }) >= 2 {
		return own
	}
	reruns := 0
	for ordinal := own[0].Ordinal; ordinal <= own[len(own)-1].Ordinal; ordinal++ {
		if h.isFull(ordinal, state.KindUpdate) && h.isRerun(ordinal) {
			reruns++
		}
	}
	unprompted := h.unprompted(flips)
	if unprompted == 0 || 2*unprompted <= reruns {
		return nil
	}
	return own
}

// oscillations returns the changes if the value keeps going back with nobody meaning it to.
func (h *History) oscillations(flips []flip) []flip {
	if flips = h.withoutOneOffs(flips); len(returning(flips)) < 2 {
		return nil
	}
	byRefresh := lists.Where(flips, func(f flip) bool { return h.isRefresh(f.Ordinal) })
	byUpdate := lists.Where(flips, func(f flip) bool { return !h.isRefresh(f.Ordinal) })
	quiet := h.quietRefreshes(flips, flips[len(flips)-1].Ordinal)
	switch {
	case lists.Count(flips, func(f flip) bool { return f.Cosmetic != 0 && !h.onNewCommit(f) }) >= 2:
	case len(byRefresh) >= minFlips && len(byRefresh) > quiet:
	case len(byRefresh) == 2 && quiet == 0 && byRefresh[0].New == byRefresh[1].New:
	case len(byRefresh) > 0 && len(byUpdate) <= len(byRefresh)+1: // drift, and the updates that undid it
		return nil
	case h.unprompted(flips) > 0, h.decidedBy(byUpdate) != "", h.isRestless(byUpdate), h.redeployments(flips) >= minFlips:
	default:
		return nil
	}
	return flips
}

// withoutOneOffs drops, where most refreshes read one same value, a refresh that read a value of its
// own, and the change that undid it. That is drift amid the flap.
func (h *History) withoutOneOffs(flips []flip) []flip {
	brought, read := map[uint64]int{flips[0].Old: 1}, map[uint64]int{}
	refreshes, usual := 0, 0
	for _, f := range flips {
		if brought[f.New]++; h.isRefresh(f.Ordinal) {
			read[f.New]++
			refreshes, usual = refreshes+1, max(usual, read[f.New])
		}
	}
	if usual < 2 || 2*usual <= refreshes {
		return flips
	}
	oneOff := func(value uint64) bool { return read[value] == 1 && brought[value] == 1 }
	return lists.Where(flips, func(f flip) bool { return f.Cosmetic != 0 || !oneOff(f.New) && !oneOff(f.Old) })
}

// unprompted counts the changes on a rerun of the same clean commit and config, other than those
// that undo a refresh or finish what a failed run had not reached.
func (h *History) unprompted(flips []flip) int {
	n := 0
	for i, f := range flips {
		last, earlier := h.lastRun(f.Ordinal), index.Never
		if i > 0 {
			earlier = flips[i-1].Ordinal
		}
		if h.onRerun(f) && (earlier == last || earlier < last && h.isFull(last, state.KindUpdate)) {
			n++
		}
	}
	return n
}

// redeployments counts the changes that come with a commit that had already changed the value, as
// when two pipelines deploy one stack.
func (h *History) redeployments(flips []flip) int {
	seen := map[uint64]bool{}
	if first := h.lastRun(flips[0].Ordinal); first != index.Never {
		seen[h.versions[first].Code] = true
	}
	return lists.Count(flips, func(f flip) bool {
		if !h.onNewCommit(f) {
			return false
		}
		code := h.versions[f.Ordinal].Code
		again := seen[code]
		seen[code] = true
		return again
	})
}

// isRestless reports whether a value goes back and forth in most updates, with no new commit and no
// change of config to account for it. With a commit each, it is as likely a canary's weight.
func (h *History) isRestless(flips []flip) bool {
	runs := 0
	for ordinal := flips[0].Ordinal; ordinal <= flips[len(flips)-1].Ordinal; ordinal++ {
		if h.isFull(ordinal, state.KindUpdate) {
			runs++
		}
	}
	unaccounted := lists.Count(flips, func(f flip) bool {
		last := h.lastRun(f.Ordinal)
		return !h.onNewCommit(f) && (last == index.Never || h.versions[last].Config == h.versions[f.Ordinal].Config)
	})
	return len(returning(flips)) >= minFlips && 2*unaccounted > runs
}

// environmentKeys are the facts about a run that a value should not depend on.
var environmentKeys = map[string]string{
	"git.headName": "the branch that was deployed",
	"ci.system":    "whether it ran in CI",
	"pulumi.os":    "the operating system that it ran on",
}

// decidedBy returns the fact about each run that tells which value the run wrote, or "".
func (h *History) decidedBy(flips []flip) string {
	for _, key := range []string{"ci.system", "pulumi.os", "git.headName"} {
		written := map[string]uint64{}
		decides := len(flips) >= minFlips && !slices.ContainsFunc(flips, func(f flip) bool {
			fact, last := h.recorded(f.Ordinal).Environment[key], h.lastRun(f.Ordinal)
			earlier, seen := written[fact]
			written[fact] = f.New
			return seen && earlier != f.New || last == index.Never || h.recorded(last).Environment[key] == fact
		})
		if decides && len(written) < len(flips) {
			return key
		}
	}
	return ""
}

// returning returns the flips that bring back an earlier value.
func returning(flips []flip) []flip {
	seen := map[uint64]bool{}
	return lists.Where(flips, func(f flip) bool {
		seen[f.Old] = true
		return seen[f.New] && f.New != f.Old
	})
}

// lastRun returns the last version before ordinal that ran the program, or index.Never.
func (h *History) lastRun(ordinal int) int {
	for ordinal--; ordinal >= 0 && h.versions[ordinal].Kind != state.KindUpdate; {
		ordinal--
	}
	return max(ordinal, index.Never)
}

// isRerun reports whether an update had the clean commit and config of the one before.
func (h *History) isRerun(ordinal int) bool {
	v, last := &h.versions[ordinal], h.lastRun(ordinal)
	return v.Kind == state.KindUpdate && v.Code != 0 && last != index.Never && h.versions[last].Code == v.Code && !v.AfterGap
}

func (h *History) onRerun(f flip) bool { return h.isRerun(f.Ordinal) }

func (h *History) onNewCommit(f flip) bool {
	return !h.isRefresh(f.Ordinal) && h.versions[f.Ordinal].Code != 0 && !h.isRerun(f.Ordinal)
}

// hasStopped reports whether more chances to flip have passed since the last flip than ever did
// between two, and at least two.
func (h *History) hasStopped(flips []flip) bool {
	byRefresh := slices.ContainsFunc(flips, func(f flip) bool { return h.isRefresh(f.Ordinal) })
	chances := func(f flip, end int) int {
		kind, n := state.KindUpdate, 0
		if byRefresh && !h.isRefresh(f.Ordinal) {
			kind = state.KindRefresh
		}
		for ordinal := f.Ordinal + 1; ordinal < end; ordinal++ {
			if h.isFull(ordinal, kind) {
				n++
			}
		}
		return n
	}
	longest := 1
	for i, f := range flips[1:] {
		longest = max(longest, chances(flips[i], f.Ordinal))
	}
	return chances(flips[len(flips)-1], len(h.versions)) > longest
}
