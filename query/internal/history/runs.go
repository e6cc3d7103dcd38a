package history

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Latest returns the newest version, or index.Never.
func (h *History) Latest() int { return len(h.Versions) - 1 }

// Label returns the name by which users know a version.
func (h *History) Label(ordinal int) string { return h.Versions[ordinal].Label }

// Labels returns the label of each version.
func (h *History) Labels(ordinals []int) []string { return lists.Map(ordinals, h.Label) }

// Previous returns the last version before ordinal that has a state, or index.Never.
func (h *History) Previous(ordinal int) int {
	for earlier := ordinal - 1; earlier >= 0; earlier-- {
		if h.Versions[earlier].Gap == "" {
			return earlier
		}
	}
	return index.Never
}

// Next returns the first version after ordinal that has a state, or index.Never.
func (h *History) Next(ordinal int) int {
	for later := ordinal + 1; later < len(h.Versions); later++ {
		if h.Versions[later].Gap == "" {
			return later
		}
	}
	return index.Never
}

// LastBefore returns the last version with a state before an end, which may be index.Never.
func (h *History) LastBefore(end int) int {
	if end == index.Never {
		return h.Previous(len(h.Versions))
	}
	return h.Previous(end)
}

// EndsInGap reports whether the index lacks the state of the newest version.
func (h *History) EndsInGap() bool { return len(h.Versions) > 0 && h.Versions[h.Latest()].Gap != "" }

// Recorded returns what the backend recorded about the run that made a version.
func (h *History) Recorded(ordinal int) *state.Update {
	if h.updates[ordinal] == nil {
		h.updates[ordinal] = h.Reader.Update(ordinal)
		h.maskErrors(h.updates[ordinal].Events, ordinal)
	}
	return h.updates[ordinal]
}

// RecordsEdits reports whether state edits are versions of their own, as on Pulumi Cloud.
func (h *History) RecordsEdits() bool { return h.Stack().RecordsEdits }

// NoEditBefore reports whether nothing but what made a version can have changed the state since the one before.
func (h *History) NoEditBefore(ordinal int) bool {
	return h.RecordsEdits() || h.Reader.Entry(ordinal).Writes == index.WritesAllRead
}

// IsRefresh reports whether a version only read the cloud.
func (h *History) IsRefresh(ordinal int) bool { return h.Versions[ordinal].Kind == state.KindRefresh }

// IsFull reports whether a version is a run of the given kind that reached every resource.
func (h *History) IsFull(ordinal int, kind string) bool {
	v := &h.Versions[ordinal]
	return v.Kind == kind && v.Result == state.Succeeded && !v.Targeted && v.Gap == ""
}

// IsClean reports whether a version is an update or destroy that reached every resource.
func (h *History) IsClean(ordinal int) bool {
	return h.IsFull(ordinal, state.KindUpdate) || h.IsFull(ordinal, state.KindDestroy)
}

// CleanRunSince reports whether a clean run has followed a version. A finding about something
// that happened, and does not last, is open until one has.
func (h *History) CleanRunSince(ordinal int) bool { return h.NextClean(ordinal) != index.Never }

// NextClean returns the first clean run after a version, or index.Never.
func (h *History) NextClean(ordinal int) int {
	for later := ordinal + 1; later < len(h.Versions); later++ {
		if h.IsClean(later) {
			return later
		}
	}
	return index.Never
}

// CountFull counts the full runs of a kind from one version until before another.
func (h *History) CountFull(kind string, from, until int) int {
	n := 0
	for ordinal := from; ordinal < until; ordinal++ {
		if h.IsFull(ordinal, kind) {
			n++
		}
	}
	return n
}

// LastUpdate returns the last version before ordinal that ran the program, or index.Never.
func (h *History) LastUpdate(ordinal int) int {
	for earlier := ordinal - 1; earlier >= 0; earlier-- {
		if h.Versions[earlier].Kind == state.KindUpdate {
			return earlier
		}
	}
	return index.Never
}

// IsRerun reports whether an update had the clean commit and config of the one before.
func (h *History) IsRerun(ordinal int) bool {
	v := &h.Versions[ordinal]
	if v.Kind != state.KindUpdate || v.Code == 0 || v.AfterGap {
		return false
	}
	last := h.LastUpdate(ordinal)
	return last != index.Never && h.Versions[last].Code == v.Code
}

// IsNewCode reports whether a run had a clean commit or a config that the update before had not.
func (h *History) IsNewCode(ordinal int) bool {
	return !h.IsRefresh(ordinal) && h.Versions[ordinal].Code != 0 && !h.IsRerun(ordinal)
}

// Uncounted reports whether a run kept counts, and has none of the given kinds of step.
func (h *History) Uncounted(ordinal int, kinds ...string) bool {
	counts := h.Recorded(ordinal).Counts
	return counts != nil && !slices.ContainsFunc(kinds, func(kind string) bool { return counts[kind] > 0 })
}

// OnlyRefreshed reports whether an update had a refresh phase, and then wrote no resource that it already had.
// All that changed in their outputs was then read.
func (h *History) OnlyRefreshed(ordinal int) bool {
	return h.Versions[ordinal].Refreshing && h.Uncounted(ordinal, "update", "replace", "create-replacement", "import", "import-replacement")
}

// CountsNoDeletion reports whether a run's counts show that it did not remove a resource. Pulumi
// never counts default providers.
func (h *History) CountsNoDeletion(ordinal int, urn URN) bool {
	return h.Uncounted(ordinal, "delete", "discard", "replace") && !urn.IsDefaultProvider()
}

// ToldToReplace reports whether a run was given resources to replace. It does not record which.
func (h *History) ToldToReplace(ordinal int) bool {
	return h.Recorded(ordinal).Flag("replace", "target-replace")
}

// Onset identifies the moment at which something first showed in a version. It goes by the last
// recorded version before, since an index built later may lack the live state that showed it.
func (h *History) Onset(ordinal int) string {
	if ordinal == 0 {
		return ""
	}
	key, _, _ := strings.Cut(h.Versions[ordinal-1].Key, "+")
	return key
}
