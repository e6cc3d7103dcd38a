package flap

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

const (
	// minFlips is how often an input must change before it can flap. Two changes are one edit and its revert.
	minFlips = 3
	// manyFlips are too many to be edits, even with a new commit each.
	manyFlips = 2 * minFlips
	// repeated is how often a sign must show before it is no accident.
	repeated = 2
)

// rule returns those of one input's changes that a cause accounts for.
type rule struct {
	cause Cause
	flips func(*Finder, Flips) Flips
}

// rules are tried in order.
var rules = []rule{
	{Reorder, (*Finder).reorderings},
	{JSONFormat, (*Finder).reformattings},
	{DefaultInjection, (*Finder).injections},
	{DefaultInjection, (*Finder).injectionsInDocument},
	{Volatile, (*Finder).freshValues},
	{Oscillation, (*Finder).oscillations},
}

// judge returns why the changes of one input are a flap, and which of them are; or no cause.
func (f *Finder) judge(flips Flips) (Cause, Flips) {
	if len(flips) < minFlips {
		return "", nil
	}
	for _, r := range rules {
		if own := r.flips(f, flips); len(own) >= minFlips {
			return r.cause, own
		}
	}
	return "", nil
}

func (f *Finder) reorderings(flips Flips) Flips { return f.respellings(flips, diff.Order) }

func (f *Finder) reformattings(flips Flips) Flips {
	return f.respellings(flips, diff.JSONFormat|diff.YAMLFormat)
}

// respellings returns the changes with a label, unless they look like edits: a few, each on a new
// clean commit, and none going back.
func (f *Finder) respellings(flips Flips, label diff.Labels) Flips {
	own := flips.where(func(x Flip) bool { return x.Cosmetic&label != 0 })
	if len(own) < manyFlips && own.Count(f.onNewCode) == len(own) && own.Returns() == 0 {
		return nil
	}
	return own
}

func (f *Finder) onNewCode(x Flip) bool { return f.IsNewCode(x.Ordinal) }

// injections returns the changes in which a refresh adds a value and an update takes it out again.
// A value that some refresh did not find, or that differs each time, was set by someone.
func (f *Finder) injections(flips Flips) Flips {
	own := flips.where(func(x Flip) bool { return x.ByRefresh && x.Added || !x.ByRefresh && x.Removed })
	added := own.where(func(x Flip) bool { return x.Added })
	removals := len(own) - len(added)
	if len(added) == 0 || removals == 0 || max(len(added), removals) < repeated {
		return nil
	}
	newInCloud := func(x Flip) bool { return x.Added && history.Touches(x.Event, diff.Outputs, x.Path) }
	if added[1:].Count(newInCloud) == 0 {
		return own // the cloud had the value all along
	}
	if len(added)-added.Count(newInCloud) >= repeated { // it mostly had, and the other times are no part of the flap
		return own.where(func(x Flip) bool { return !newInCloud(x) })
	}
	if added.Count(func(x Flip) bool { return x.New != added[0].New }) > 0 || f.quietRefreshes(own) > 0 {
		return nil
	}
	return own
}

// injectionsInDocument returns the changes in which a refresh gives a document with members that
// the cloud had all along, and those in which an update puts the program's text back.
func (f *Finder) injectionsInDocument(flips Flips) Flips {
	written := map[uint64]bool{}
	own := flips.where(func(x Flip) bool {
		if x.restates() && x.Real() && !x.Added && !x.Removed {
			written[x.Old] = true
			return true
		}
		return !x.ByRefresh && written[x.New]
	})
	reads := own.ByRefresh()
	if len(reads) < repeated || len(reads) == len(own) {
		return nil
	}
	changes := f.CompareInput(reads.Last().Event, reads.Last().Path).Changes
	if len(changes) == 0 || causeOfDifference(changes[0]) != DefaultInjection {
		return nil
	}
	return own
}

// quietRefreshes counts the refreshes that came between an update's flip and the next flip, and so
// found nothing to change.
func (f *Finder) quietRefreshes(flips Flips) int {
	quiet := 0
	for i, next := range flips[1:] {
		if flips[i].ByRefresh {
			continue
		}
		for ordinal := flips[i].Ordinal + 1; ordinal < next.Ordinal; ordinal++ {
			if f.IsFull(ordinal, state.KindRefresh) && !f.Versions[ordinal].AfterGap {
				quiet++
			}
		}
	}
	return quiet
}

// isShuffled reports whether refreshes have read one list of the program's in several orders.
func (f *Finder) isShuffled(flips Flips) bool {
	read := map[uint64]uint64{}
	for i, x := range flips {
		// A refresh that also read an edit gives another list, in whatever order.
		if !x.ByRefresh || x.ChangedAt(x.Path, func(c index.Change) bool { return c.Side == diff.Inputs && c.Real() }) {
			continue
		}
		if earlier, seen := read[x.Old]; seen && earlier != x.New || i > 0 && flips[i-1].ByRefresh && flips[i-1].New == x.Old {
			return true
		}
		read[x.Old] = x.New
	}
	return len(read) > 0 && f.quietRefreshes(flips) > 0
}

// freshValues returns the updates' changes if they bring new values that nobody wrote: values that
// hold the time of the run, or that change on most reruns of the same clean commit and config.
func (f *Finder) freshValues(flips Flips) Flips {
	own := flips.where(func(x Flip) bool { return x.Cosmetic == 0 && !x.ByRefresh })
	if len(own) < minFlips || !most(len(own)-own.Returns(), len(own)) {
		return nil
	}
	// A time that other updates leave alone is renewed on purpose, as by a monthly rotation.
	followsFlip := func(x Flip) bool { return own.At(f.LastUpdate(x.Ordinal)) }
	if own.Clocks() >= repeated && slices.ContainsFunc(own, followsFlip) {
		return own
	}
	reruns := 0
	for ordinal := own[0].Ordinal; ordinal <= own.Last().Ordinal; ordinal++ {
		if f.IsFull(ordinal, state.KindUpdate) && f.IsRerun(ordinal) {
			reruns++
		}
	}
	if !most(f.unprompted(flips), reruns) {
		return nil
	}
	return own
}

// unprompted counts the changes on a rerun of the same clean commit and config, other than those
// that undo a refresh or finish what a failed run had not reached.
func (f *Finder) unprompted(flips Flips) int {
	n, earlier := 0, index.Never
	for _, x := range flips {
		last := f.LastUpdate(x.Ordinal)
		if f.IsRerun(x.Ordinal) && (earlier == last || earlier < last && f.IsFull(last, state.KindUpdate)) {
			n++
		}
		earlier = x.Ordinal
	}
	return n
}

// isProgramsInput rules out what the program does not set: the inputs of a resource that is only
// read, and new values under ignoreChanges, which only the refresh within a run can have brought.
func (f *Finder) isProgramsInput(path string, cause Cause, flips Flips) bool {
	last := flips.Last()
	after := f.Record(last.After)
	ignored := cause == Volatile && f.Versions[last.Ordinal].Refreshing && after.OptionCovers("ignoreChanges", state.PathOf(path))
	return !after.External && !f.Record(last.Before).External && !ignored
}

// isPartOf reports whether a flap is a respelling inside a list that is reordered in the same runs.
// Its path is then no lasting place, and the list stands for it.
func isPartOf(part, list *Verdict) bool {
	isRespelling := part.Cause == DefaultInjection || part.Cause == Reorder || part.Cause == JSONFormat
	if list.Cause != Reorder || !isRespelling || !strings.HasPrefix(part.Path, list.Path+"[") {
		return false
	}
	return !slices.ContainsFunc(part.Flips, func(x Flip) bool { return !list.Flips.At(x.Ordinal) })
}

// hasStopped reports whether more chances to flip have passed since the last flip than ever did
// between two, and at least two.
func (f *Finder) hasStopped(flips Flips) bool {
	needsRefresh := len(flips.ByRefresh()) > 0
	chances := func(x Flip, until int) int {
		if needsRefresh && !x.ByRefresh {
			return f.CountFull(state.KindRefresh, x.Ordinal+1, until)
		}
		return f.CountFull(state.KindUpdate, x.Ordinal+1, until)
	}
	longest := 1
	for i, next := range flips[1:] {
		longest = max(longest, chances(flips[i], next.Ordinal))
	}
	return chances(flips.Last(), len(f.Versions)) > longest
}
