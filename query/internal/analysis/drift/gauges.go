package drift

import (
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/query/internal/history"
)

// gaugeReads is how many refreshes must change an output before it counts as moving by itself.
const gaugeReads = 3

// isGauge reports whether most refreshes of a resource have changed an output. It needs no values
// of a checkpoint.
func (l *Ledger) isGauge(id *index.Identity, path string) bool {
	if l.gauges[id.Number] == nil {
		l.gauges[id.Number] = gaugesOf(l.flaps.History, id)
	}
	return l.gauges[id.Number][path]
}

func gaugesOf(h *history.History, id *index.Identity) map[string]bool {
	changes, reads := map[string]int{}, 0
	for ordinal := id.URNs[0].Ordinal + 1; ordinal < len(h.Versions) && (id.Gone == index.Never || ordinal < id.Gone); ordinal++ {
		if h.Reads(ordinal) {
			reads++
		}
		for _, c := range h.ReadingIn(id, ordinal).OutputChanges("") {
			if !c.Added() && !c.Removed() {
				changes[c.Path.String()]++
			}
		}
	}
	for _, e := range h.Timeline(id) {
		for _, c := range e.Changes {
			moves := c.Side == diff.Outputs && c.Real() && !c.Added && !c.Removed
			if moves && h.Looks(e.Ordinal) && !e.Replaced && h.ReadingIn(id, e.Ordinal) == nil {
				changes[c.Path]++
			}
		}
	}
	// Each preview compares with the same state, so what counts is a value that the one before did not have.
	const sampled = 32
	previews, last, previewed := h.Previews(), map[string]uint64{}, map[string]int{}
	for _, p := range previews[max(len(previews)-sampled, 0):] {
		for _, c := range history.ReadingOf(h.ReadingsOf(p), id).OutputChanges("") {
			if path, digest := c.Path.String(), diff.Digest(c.New); last[path] != digest {
				last[path] = digest
				previewed[path]++
				changes[path] = max(changes[path], previewed[path]) // a refresh finds again what a preview did
			}
		}
	}
	gauges := map[string]bool{}
	for path, n := range changes {
		// However often it moves, what the program sets is no gauge.
		gauges[path] = n >= gaugeReads && 2*n > reads && !h.RecordUpTo(id, h.Latest()).Has(diff.Inputs, path)
	}
	return gauges
}
