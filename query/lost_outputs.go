package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// LostOutputs are top-level outputs that vanished while their resource stayed.
type LostOutputs struct {
	URN     URN      `json:"urn"`
	Version string   `json:"version"`
	Paths   []string `json:"paths"`
	// Values are the last that they had, by path.
	Values     map[string]Value `json:"values"`
	RestoredAt *string          `json:"restored_at"`
	Finding

	ordinal int
}

func (h *History) lostOutputs(s *scope) []*LostOutputs {
	found := []*LostOutputs{}
	for _, id := range h.identities(s) {
		if id.Events < 2 {
			continue
		}
		for _, e := range h.timeline(id) {
			if !s.covers(e.Ordinal) || !e.Has(func(c index.Change) bool { return c.Side == diff.Outputs && c.Removed && c.Real() }) {
				continue
			}
			if lost := h.lostIn(id, &e); lost != nil && (s.all || lost.Open) {
				found = append(found, lost)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *LostOutputs) int { return cmp.Or(worseFirst(&a.Finding, &b.Finding), b.ordinal-a.ordinal) })
	return found
}

func (h *History) lostIn(id *index.Identity, e *index.Event) *LostOutputs {
	before, after := h.record(e.Before), h.record(e.After)
	vanished := func(side diff.Side, key string) bool {
		return !state.IsEmpty(state.Step(before.side(side), key)) && after.side(side)[key] == nil
	}
	keys := lists.Where(slices.Sorted(maps.Keys(before.side(diff.Outputs))), func(key string) bool {
		return key != "__provider" && !state.IsBookkeeping(key, true) && vanished(diff.Outputs, key) && !vanished(diff.Inputs, key)
	})
	if len(keys) == 0 || after.External || after.URN.IsProvider() {
		return nil
	}
	restored, ended := h.restoredAt(id, e.Ordinal, keys)
	_, dynamic := after.side(diff.Inputs)["__provider"]
	// Providers retire outputs of their own, and programs their exports. That matters where
	// something read them, or where the program's own code lost them.
	now := h.record(h.rowAt(id, h.latest())).side(diff.Outputs)
	missing := lists.Where(keys, func(key string) bool { return now[key] == nil })
	readers := h.readersOfLost(before, e, missing, !ended)
	lost := &LostOutputs{
		URN: after.URN, Version: h.label(e.Ordinal), Values: map[string]Value{}, RestoredAt: h.labelOrNil(restored), ordinal: e.Ordinal,
		Finding: newFinding("lost", !ended && (after.Custom || len(readers) > 0), Info, mark(id), h.onset(e.Ordinal)),
	}
	if lost.Open && (dynamic || len(readers) > 0 || len(keys) > len(after.side(diff.Outputs))) {
		lost.Severity = Warning
	}
	lost.cite("lost in", h.describe(e.Ordinal))
	lost.cite("when", h.doubt(e))
	for i, key := range keys {
		path := state.Path{key}
		lost.Paths, lost.Values[path.String()] = append(lost.Paths, path.String()), h.show(before, diff.Outputs, path, before.side(diff.Outputs)[key])
		if i < 5 {
			lost.cite("last value", path.String()+" = "+brief(lost.Values[path.String()]))
		}
	}
	lost.Summary = fmt.Sprintf("%s lost the %s %s in %s", after.URN.Short(), words.Choose(len(keys), "output", "outputs"), words.List(lost.Paths, 4), lost.Version)
	if lost.Open && len(missing) < len(keys) {
		lost.cite("still gone", words.List(missing, 4)+"; the rest came back")
	}
	lost.cite("read by", words.List(readers, 3))
	advice := "See all the outputs that it had."
	if dynamic && touches(e, diff.Inputs, "__provider") {
		lost.cite("cause", "probably the dynamic provider's code, __provider, which changed in the same update")
		advice = "Give the dynamic provider an update method that returns every output. Their last values are here:"
	}
	if restored != index.Never {
		lost.cite("restored in", h.describeOrigin(restored))
	}
	lost.advise(advice, h.blameCommand(id, "", "--at", h.label(h.previous(e.Ordinal))))
	return lost
}

// restoredAt returns the version in which all of some outputs are back, and whether that or the
// resource's deletion has happened.
func (h *History) restoredAt(id *index.Identity, ordinal int, keys []string) (restored int, ended bool) {
	_, later := h.split(id, ordinal)
	for _, e := range later {
		if e.Deleted() {
			return index.Never, true
		}
		if e.Has(func(c index.Change) bool { return c.Side == diff.Outputs && c.Added }) {
			outputs := h.record(e.After).side(diff.Outputs)
			if !slices.ContainsFunc(keys, func(key string) bool { return outputs[key] == nil }) {
				return e.Ordinal, true
			}
		}
	}
	return index.Never, false
}

// readersOfLost names the other stacks that miss lost stack outputs, or the resources whose inputs
// had held lost outputs of a resource.
func (h *History) readersOfLost(before *record, e *index.Event, keys []string, open bool) []string {
	var readers []string
	switch {
	case !open:
	case before.Type == state.RootType:
		for _, stack := range h.neighbours() {
			h.visit(stack, func(other *History) {
				if slices.ContainsFunc(other.stackRefs(), func(ref *Ref) bool {
					return ref.Open && URN(ref.Target) == before.URN && slices.Contains(keys, ref.Output)
				}) {
					readers = append(readers, "stack "+stack.String())
				}
			})
		}
	default:
		for _, r := range h.snapshot(h.previous(e.Ordinal)).Resources {
			if slices.ContainsFunc(r.PropertyDependencies, func(d state.PropertyDependency) bool {
				return d.On == before.URN && slices.ContainsFunc(keys, func(key string) bool {
					return holds(r.Inputs()[d.Property], before.side(diff.Outputs)[key])
				})
			}) {
				readers = append(readers, r.URN.Short())
			}
		}
	}
	return readers
}
