package flap

import (
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// oscillations returns the changes if the value keeps going back with nobody meaning it to.
func (f *Finder) oscillations(flips Flips) Flips {
	flips = withoutOneOffs(flips)
	if flips.Returns() < repeated {
		return nil
	}
	if f.isRespelledUnasked(flips) || f.cloudKeepsSetting(flips) {
		return flips
	}
	byRefresh, byUpdate := flips.ByRefresh(), flips.ByUpdate()
	if len(byRefresh) > 0 && len(byUpdate) <= len(byRefresh)+1 {
		return nil // drift, and the updates that undid it
	}
	if f.unprompted(flips) > 0 || DecidedBy(f.History, byUpdate) != "" || f.isRestless(byUpdate) || f.redeployments(flips) >= minFlips {
		return flips
	}
	return nil
}

// isRespelledUnasked reports whether the spelling keeps changing with no new commit.
func (f *Finder) isRespelledUnasked(flips Flips) bool {
	return flips.Count(func(x Flip) bool { return x.Cosmetic != 0 && !f.onNewCode(x) }) >= repeated
}

// cloudKeepsSetting reports whether refreshes find the value changed more often than not.
func (f *Finder) cloudKeepsSetting(flips Flips) bool {
	read, quiet := flips.ByRefresh(), f.quietRefreshes(flips)
	if len(read) == repeated {
		return quiet == 0 && read[0].New == read[1].New
	}
	return len(read) >= minFlips && len(read) > quiet
}

// withoutOneOffs drops, where most refreshes read one same value, a refresh that read a value of its
// own, and the change that undid it. That is drift amid the flap.
func withoutOneOffs(flips Flips) Flips {
	brought, read := map[uint64]int{flips[0].Old: 1}, map[uint64]int{}
	refreshes, usual := 0, 0
	for _, x := range flips {
		brought[x.New]++
		if x.ByRefresh {
			read[x.New]++
			refreshes++
			usual = max(usual, read[x.New])
		}
	}
	if usual < repeated || !most(usual, refreshes) {
		return flips
	}
	isOneOff := func(value uint64) bool { return read[value] == 1 && brought[value] == 1 }
	return flips.where(func(x Flip) bool { return x.Cosmetic != 0 || !isOneOff(x.New) && !isOneOff(x.Old) })
}

// redeployments counts the changes that come with a commit that had already changed the value, as
// when two pipelines deploy one stack.
func (f *Finder) redeployments(flips Flips) int {
	n, seen := 0, map[uint64]bool{}
	if first := f.LastUpdate(flips[0].Ordinal); first != index.Never {
		seen[f.Versions[first].Code] = true
	}
	for _, x := range flips.where(f.onNewCode) {
		code := f.Versions[x.Ordinal].Code
		if seen[code] {
			n++
		}
		seen[code] = true
	}
	return n
}

// isRestless reports whether a value goes back and forth in most updates, with no new commit and no
// change of config to account for it. With a commit each, it is as likely a canary's weight.
func (f *Finder) isRestless(flips Flips) bool {
	unaccounted := 0
	for _, x := range flips {
		last := f.LastUpdate(x.Ordinal)
		newConfig := last != index.Never && f.Versions[last].Config != f.Versions[x.Ordinal].Config
		if !f.onNewCode(x) && !newConfig {
			unaccounted++
		}
	}
	updates := f.CountFull(state.KindUpdate, flips[0].Ordinal, flips.Last().Ordinal+1)
	return flips.Returns() >= minFlips && most(unaccounted, updates)
}

// Circumstance is a fact about a run that a value should not depend on, by its key in the run's record.
type Circumstance string

// The circumstances.
const (
	InCI            Circumstance = "ci.system"
	OperatingSystem Circumstance = "pulumi.os"
	Branch          Circumstance = "git.headName"
)

// DecidedBy returns the circumstance of each run that tells which value the run wrote, or "".
func DecidedBy(h *history.History, flips Flips) Circumstance {
	for _, c := range []Circumstance{InCI, OperatingSystem, Branch} {
		if len(flips) >= minFlips && decides(h, c, flips) {
			return c
		}
	}
	return ""
}

// decides reports whether enough flips came with a change of circumstance, and equal ones wrote equal values.
func decides(h *history.History, c Circumstance, flips Flips) bool {
	written, together := map[string]uint64{}, 0
	for _, x := range flips {
		fact, last := h.Recorded(x.Ordinal).Environment[string(c)], h.LastUpdate(x.Ordinal)
		if last != index.Never && h.Recorded(last).Environment[string(c)] != fact {
			together++
		}
		if earlier, seen := written[fact]; seen && earlier != x.New {
			return false
		}
		written[fact] = x.New
	}
	return together >= minFlips && len(written) < len(flips)
}
