package history

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
)

// EverDependents returns the cloud resources that at some time depended on a resource or were its
// children. One pass over the timelines serves every version, where a state would serve only its own.
func (h *History) EverDependents(id *index.Identity) []*index.Identity {
	if h.dependents != nil {
		return h.dependents[id.Number]
	}
	h.dependents = map[int][]*index.Identity{}
	for _, dependent := range h.AllIdentities() {
		for _, e := range h.Timeline(dependent) {
			if !e.Created() && !e.Has(movesResource) {
				continue
			}
			for _, on := range h.StandsOn(&e) {
				addOnce(h.dependents, on, dependent)
			}
		}
	}
	return h.dependents[id.Number]
}

func movesResource(c index.Change) bool {
	return c.Side == diff.Options && (c.Path == "parent" || c.Path == "dependencies")
}

// StandsOn returns the numbers of the parent and dependencies that an event left a cloud resource with.
func (h *History) StandsOn(e *index.Event) []int {
	r := h.outline(e.After)
	if r == nil || !r.Custom || r.Delete {
		return nil
	}
	var targets []int
	for _, urn := range slices.Concat([]URN{r.Parent}, r.Dependencies) {
		if target := h.Holder(urn, e.Ordinal); target != nil {
			targets = append(targets, target.Number)
		}
	}
	return targets
}
